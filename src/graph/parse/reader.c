#include "graph/parse/reader.h"

#include "core/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void tropic_reading_free(tropic_reading *reading)
{
    const tropic_graph_info *info = &reading->info;
    const tropic_graph_column columns[] = {info->from, info->to, info->weight, info->direction,
                                           info->reverse};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        free((void *)columns[i].name);
    for (int i = 0; i < reading->warning_count; i++)
        free(reading->warnings[i]);
    free(reading->zones);
}

tropic_status tropic_add_entry(tropic_reader *reader, int32_t from, int32_t to,
                               tropic_number weight)
{
    if (tropic_number_as_real(weight) == 0) {
        if (reader->options.zeros == TROPIC_ZEROS_NONE || reader->edges.rule.real_zero == 0)
            return TROPIC_OK;
        reader->zeros += from != to;
    }
    return tropic_add_edge(reader, from, to, weight);
}

/* Control characters become spaces. */
static char *copy_as_line(tropic_text text)
{
    const size_t length = tropic_text_length(text);
    char *copy = tropic_host_zeros((int64_t)length + 1, 1, "a note about a file");
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = (char)(tropic_is_control(text.at[i]) ? ' ' : text.at[i]);
    return copy;
}

tropic_status tropic_warn(tropic_reader *reader, int64_t line, const char *format, ...)
{
    tropic_reading *reading = &reader->reading;
    char place[32] = "", cause[TROPIC_MESSAGE_BYTES], message[2 * TROPIC_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (line)
        snprintf(place, sizeof place, ":%" PRId64, line);
    snprintf(message, sizeof message, "%.900s%s: %s", reader->source.path, place, cause);
    if (reading->warning_count == TROPIC_MOST_WARNINGS) /* more than there are kinds */
        return TROPIC_OK;
    char *copy = reading->warnings[reading->warning_count] = copy_as_line(tropic_text_of(message));
    reading->warning_count += copy != NULL;
    return copy ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
}

tropic_status tropic_note_column(tropic_graph_column *column, int index, tropic_text name)
{
    free((void *)column->name);
    *column = (tropic_graph_column){index + 1, NULL};
    if (tropic_text_is_empty(name))
        return TROPIC_OK;
    column->name = copy_as_line(name);
    return column->name ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
}
