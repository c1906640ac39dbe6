/* The per-thread message behind tropic_last_error(). */
#ifndef TROPIC_CORE_ERROR_H
#define TROPIC_CORE_ERROR_H

#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TROPIC_MESSAGE_BYTES = 1024 };

/* Records "<running call>: <text>" for this thread. The arguments may include the last error. */
void tropic_record_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records a message as it stands, such as one from another thread or rank. */
void tropic_adopt_error(const char *message);

/* Names the public call that this thread is in (NULL: none), and returns the previous name. */
const char *tropic_name_call(const char *name);

/* A macro, so that compilers and analysers see which status comes back. */
#define TROPIC_FAIL(status, ...) (tropic_record_error(__VA_ARGS__), (status))

#define TROPIC_TRY(expression)                            \
    do {                                                  \
        const tropic_status tropic_tried_ = (expression); \
        if (tropic_tried_ != TROPIC_OK)                   \
            return tropic_tried_;                         \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
