/* cmocka, with the headers that it needs first, and assertions on statuses. */
#ifndef TROPIC_TESTS_TESTING_H
#define TROPIC_TESTS_TESTING_H

#include <tropic/tropic.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

/* The exit status that CTest shows as skipped. */
enum { TEST_SKIPPED = 77 };

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails with the library's message. */
#define assert_ok(call) check_status((call), TROPIC_OK, "", __FILE__, __LINE__)

/* The call returns `status`, and the library's message holds `text`. */
#define assert_refused(call, status, text) check_status((call), status, text, __FILE__, __LINE__)

void check_status(tropic_status got, tropic_status want, const char *text, const char *file,
                  int line);

#ifdef __cplusplus
}
#endif

#endif
