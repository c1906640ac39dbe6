/* A piece of a line. */
#ifndef TROPIC_GRAPH_SPAN_H
#define TROPIC_GRAPH_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every buffer that spans point into has this many readable bytes after its text, so that
 * parsers may load a word at a time. */
enum { TROPIC_SPAN_PADDING = 16 };

typedef struct tropic_span {
    const char *at, *end;
} tropic_span;

static inline size_t tropic_span_length(tropic_span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool tropic_span_is_empty(tropic_span span)
{
    return span.at == span.end;
}

static inline bool tropic_span_starts(tropic_span span, const char *prefix)
{
    const size_t length = strlen(prefix);
    return tropic_span_length(span) >= length && memcmp(span.at, prefix, length) == 0;
}

static inline bool tropic_span_has(tropic_span span, char c)
{
    return memchr(span.at, c, tropic_span_length(span)) != NULL;
}

/* These stand in for <ctype.h>, whose answers depend on the locale. */
static inline bool tropic_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool tropic_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool tropic_is_control(char c)
{
    return (unsigned char)c < ' ' || c == '\x7f';
}

static inline char tropic_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether the span is the lower-case `word`, in any case. */
static inline bool tropic_span_is(tropic_span span, const char *word)
{
    for (; span.at < span.end && *word; span.at++, word++)
        if (tropic_lower(*span.at) != *word)
            return false;
    return span.at == span.end && !*word;
}

/* Without blanks and no-break spaces at either end. */
static inline tropic_span tropic_span_trim(tropic_span span)
{
    while (span.at < span.end &&
           (tropic_is_blank(*span.at) || tropic_span_starts(span, "\xc2\xa0")))
        span.at += tropic_is_blank(*span.at) ? 1 : 2;
    while (span.at < span.end) {
        const bool wide =
            span.end[-1] == '\xa0' && span.end - span.at > 1 && span.end[-2] == '\xc2';
        if (!wide && !tropic_is_blank(span.end[-1]))
            break;
        span.end -= wide ? 2 : 1;
    }
    return span;
}

/* Eight bytes, the first one lowest. */
static inline uint64_t tropic_load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

#define TROPIC_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

#endif
