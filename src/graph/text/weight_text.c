#include "graph/text/weight_text.h"

#include "graph/text/dictionary.h"

#include <inttypes.h>

enum { LONGEST_GROUPED = 64 };

static char other_mark(char mark)
{
    return mark == ',' ? '.' : ',';
}

static const char *noun(bool along)
{
    return along ? "value" : "weight";
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && tropic_is_digit(*at))
        at++;
    return at;
}

/* The end of a leading "12,345,678", or NULL. */
static const char *skip_groups(tropic_text text, char separator)
{
    text.at += tropic_text_starts(text, "-") || tropic_text_starts(text, "+");
    const char *at = skip_digits(text.at, text.end), *first_separator = at;
    if (at == text.at || at - text.at > 3 || *text.at == '0')
        return NULL;
    while (at < text.end && *at == separator && skip_digits(at + 1, text.end) == at + 4)
        at += 4;
    return at > first_separator ? at : NULL;
}

static tropic_parsed parse_grouped(tropic_text text, char mark, tropic_number *number)
{
    char bare[LONGEST_GROUPED], *out = bare;
    const char *groups_end = skip_groups(text, other_mark(mark));
    if (!groups_end || tropic_text_length(text) > sizeof bare)
        return TROPIC_NOT_A_NUMBER;
    for (const char *at = text.at; at < text.end; at++)
        if (at >= groups_end || *at != other_mark(mark))
            *out++ = *at;
    return tropic_parse_number((tropic_text){bare, out}, mark, number);
}

bool tropic_looks_numeric(tropic_text text)
{
    tropic_number number;
    text = tropic_text_trim(text);
    return tropic_parse_number(text, '.', &number) != TROPIC_NOT_A_NUMBER ||
           tropic_parse_number(text, ',', &number) != TROPIC_NOT_A_NUMBER ||
           parse_grouped(text, '.', &number) != TROPIC_NOT_A_NUMBER ||
           parse_grouped(text, ',', &number) != TROPIC_NOT_A_NUMBER;
}

static void note_marks(tropic_spelling *spelling, const tropic_source *source, tropic_text text,
                       char mark)
{
    if (!tropic_text_has(text, mark)) {
        spelling->unmarked = true;
        return;
    }
    if (!spelling->mark) {
        spelling->mark = mark;
        spelling->first = tropic_excerpt_of(text);
        spelling->first_line = source->line;
        spelling->first_along = spelling->along;
    }
    spelling->certain = skip_groups(text, mark) != text.end;
}

bool tropic_starts_with_cell_error(tropic_text text)
{
    static const char *const errors[] = {"#N/A",  "#REF!",  "#VALUE!", "#DIV/0!", "#NAME?",
                                         "#NUM!", "#NULL!", "#SPILL!", "#CALC!",  "#ERROR!"};
    for (size_t i = 0; tropic_text_starts(text, "#") && i < sizeof errors / sizeof *errors; i++)
        if (tropic_text_starts(text, errors[i]))
            return true;
    return false;
}

bool tropic_marks_no_value(tropic_text text)
{
    return tropic_text_is_among(text, "NA NaN null ") || tropic_starts_with_cell_error(text);
}

bool tropic_is_missing_weight(tropic_text text)
{
    return tropic_text_is_empty(text) || tropic_marks_no_value(text) ||
           tropic_text_is_among(text, "N/A <NA> None \\N ");
}

/* As in NetworkX, an edge with no attributes weighs 1, unless the caller has named one. */
static tropic_status weigh_without_key(const tropic_spelling *spelling, const tropic_source *source,
                                       tropic_text dictionary, tropic_number *weight)
{
    tropic_text other;
    *weight = spelling->key ? tropic_real(NAN) : tropic_whole(1);
    if (dictionary.end[-1] != '}')
        return TROPIC_BAD_LINE(source, "the dictionary %s has no end",
                               tropic_excerpt_of(dictionary).text);
    if (spelling->key || tropic_text_is(dictionary, "{}"))
        return TROPIC_OK;
    tropic_blame_line(source, "%s has no 'weight'", tropic_excerpt_of(dictionary).text);
    if (tropic_find_in_dictionary(dictionary, NULL, &other))
        tropic_add_hint("name another key, as in --weight %s, or give --unweighted",
                        tropic_shell_word(other).text);
    else
        tropic_add_hint("--unweighted passes over it");
    return TROPIC_BAD_FILE;
}

static tropic_status explain(const tropic_spelling *spelling, const tropic_source *source,
                             tropic_text text, tropic_parsed parsed)
{
    const tropic_excerpt shown = tropic_excerpt_of(text);
    const char *what = noun(spelling->along);
    if (parsed == TROPIC_BEYOND_F64)
        return TROPIC_BAD_LINE(source, "the %s %s is beyond the range of f64", what, shown.text);
    if (!tropic_looks_numeric(text))
        return TROPIC_BAD_LINE(source, "the %s \"%s\" is not a number", what, shown.text);
    if (spelling->given || !spelling->mark)
        return TROPIC_BAD_LINE(source,
                               "the %s \"%s\" is not a number with a decimal %s (see --decimal)",
                               what, shown.text, spelling->mark == ',' ? "comma" : "point");
    return TROPIC_BAD_LINE(source,
                           "the %s \"%s\" is not written like \"%s\" on line %" PRId64
                           "; give the decimal mark with --decimal point or --decimal comma",
                           what, shown.text, spelling->first.text, spelling->first_line);
}

/* A weight such as 1,234.5 or 1,234,567 shows which mark is which, if it agrees with earlier ones.
 */
static tropic_parsed learn_from_groups(tropic_spelling *spelling, tropic_text text,
                                       tropic_number *weight)
{
    for (const char *mark = ".,"; *mark; mark++) {
        const bool evident =
            tropic_parse_number(text, other_mark(*mark), weight) == TROPIC_NOT_A_NUMBER;
        if (evident && spelling->mark != other_mark(*mark) &&
            parse_grouped(text, *mark, weight) == TROPIC_PARSED) {
            spelling->mark = *mark;
            spelling->given = true;
            return TROPIC_PARSED;
        }
    }
    return TROPIC_NOT_A_NUMBER;
}

tropic_status tropic_parse_weight_slowly(tropic_spelling *spelling, const tropic_source *source,
                                         tropic_text text, tropic_number *weight)
{
    if (tropic_text_starts(text, "{") &&
        !tropic_find_in_dictionary(text, spelling->key ? spelling->key : "weight", &text))
        return weigh_without_key(spelling, source, text, weight);
    char mark = spelling->mark;
    if (!mark)
        mark = tropic_text_has(text, ',') ? ',' : '.';
    tropic_parsed parsed = tropic_parse_number(text, mark, weight);
    if (parsed == TROPIC_NOT_A_NUMBER) {
        text = tropic_text_trim(text); /* quotes may have kept blanks */
        if (tropic_is_missing_weight(text)) {
            *weight = tropic_real(NAN);
            return TROPIC_OK;
        }
        parsed = tropic_parse_number(text, mark, weight);
    }
    if (parsed == TROPIC_NOT_A_NUMBER)
        parsed = spelling->given ? parse_grouped(text, mark, weight)
                                 : learn_from_groups(spelling, text, weight);
    if (parsed != TROPIC_PARSED)
        return explain(spelling, source, text, parsed);
    if (!spelling->given && !spelling->certain)
        note_marks(spelling, source, text, mark);
    return TROPIC_OK;
}

tropic_status tropic_check_spelling(const tropic_spelling *spelling, tropic_source *source,
                                    char delimiter)
{
    /* Semicolons are the delimiter of the countries that write 1.234,5. */
    const bool continental = delimiter == ';';
    const bool doubtful = spelling->mark == ',' ? !continental : continental && spelling->unmarked;
    if (!spelling->mark || spelling->given || spelling->certain || !doubtful)
        return TROPIC_OK;
    source->line = spelling->first_line;
    return TROPIC_BAD_LINE(
        source,
        "in the %s \"%s\" the '%c' may be a decimal mark or a thousands "
        "separator; give the decimal mark with --decimal point or --decimal comma",
        noun(spelling->first_along), spelling->first.text, spelling->mark);
}
