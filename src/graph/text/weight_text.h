/* Weights as text files spell them, with decimal points or decimal commas. */
#ifndef TROPIC_GRAPH_TEXT_WEIGHT_TEXT_H
#define TROPIC_GRAPH_TEXT_WEIGHT_TEXT_H

#include "graph/text/number.h"
#include "graph/text/source.h"

/* What a file's numbers have shown so far. Starts out cleared, but for what the caller gives. */
typedef struct tropic_spelling {
    char mark;        /* the decimal mark, or 0 before the first */
    bool given;       /* by the caller, or by a weight with thousands separators */
    bool certain;     /* some weight has a mark that cannot be a thousands separator */
    bool unmarked;    /* some weight has no mark */
    bool along;       /* the text in hand is no weight, but a value for a skim */
    bool first_along; /* and so was `first` */
    const char *key;  /* of the weight in a dictionary, if the caller names it */
    int64_t first_line;
    tropic_excerpt first; /* the first weight with a mark */
} tropic_spelling;

/* A missing weight comes out as NaN. */
tropic_status tropic_parse_weight_slowly(tropic_spelling *spelling, const tropic_source *source,
                                         tropic_text text, tropic_number *weight);

static inline tropic_status tropic_parse_weight(tropic_spelling *spelling,
                                                const tropic_source *source, tropic_text text,
                                                tropic_number *weight)
{
    int32_t value;
    if (!tropic_parse_short_digits(text, &value))
        return tropic_parse_weight_slowly(spelling, source, text, weight);
    spelling->unmarked = true;
    *weight = tropic_whole(value);
    return TROPIC_OK;
}

/* Call after the last weight: refuses a file whose marks may all be thousands separators. */
tropic_status tropic_check_spelling(const tropic_spelling *spelling, tropic_source *source,
                                    char delimiter);

/* Whether the text is a number under either decimal mark. */
bool tropic_looks_numeric(tropic_text text);

/* Whether the text is what R, pandas, a database or a spreadsheet writes where it has no value. */
bool tropic_marks_no_value(tropic_text text);

/* Whether it starts with a spreadsheet's error, such as #N/A. */
bool tropic_starts_with_cell_error(tropic_text text);

/* The same for a weight, where other words cannot be names. An empty one is missing too. */
bool tropic_is_missing_weight(tropic_text text);

#endif
