/* Host allocation that reports its failures. Everything here is released by free(). */
#ifndef TROPIC_CORE_MEMORY_H
#define TROPIC_CORE_MEMORY_H

#include <stdbool.h>
#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Uninitialised room for `count` >= 0 items, aligned to a cache line; a large block asks for huge
 * pages. On failure it returns NULL and records an error that names `what` and the bytes. */
void *tropic_host_array(int64_t count, size_t item_bytes, const char *what);

/* The same, cleared. */
void *tropic_host_zeros(int64_t count, size_t item_bytes, const char *what);

/* False for a page that nothing has touched yet. */
bool tropic_is_resident(const void *address);

#ifdef __cplusplus
}
#endif

#endif
