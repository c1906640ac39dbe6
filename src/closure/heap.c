#include "closure/heap.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

tropic_status tropic_heap_create(int64_t vertices, tropic_heap *heap)
{
    *heap = (tropic_heap){.entries = tropic_host_array(vertices, sizeof *heap->entries, "a heap"),
                          .place = tropic_host_array(vertices, sizeof *heap->place, "a heap")};
    if (!heap->entries || !heap->place)
        return TROPIC_OUT_OF_MEMORY;
    memset(heap->place, -1, (size_t)vertices * sizeof *heap->place);
    return TROPIC_OK;
}

void tropic_heap_free(tropic_heap *heap)
{
    free(heap->entries);
    free(heap->place);
}

static void put(tropic_heap *heap, int64_t place, tropic_heap_entry entry)
{
    heap->entries[place] = entry;
    heap->place[entry.vertex] = (int32_t)place;
}

/* Moves the hole at `place` up or down to where `entry` belongs. */
static void settle(tropic_heap *heap, int64_t place, tropic_heap_entry entry)
{
    const tropic_heap_entry *entries = heap->entries;
    for (; place > 0 && entry.key < entries[(place - 1) / 2].key; place = (place - 1) / 2)
        put(heap, place, entries[(place - 1) / 2]);
    for (int64_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= entry.key)
            break;
        put(heap, place, entries[child]);
    }
    put(heap, place, entry);
}

void tropic_heap_set(tropic_heap *heap, int32_t vertex, double key)
{
    const int64_t place = heap->place[vertex] >= 0 ? heap->place[vertex] : heap->count++;
    settle(heap, place, (tropic_heap_entry){key, vertex});
}

tropic_heap_entry tropic_heap_pop(tropic_heap *heap)
{
    const tropic_heap_entry least = heap->entries[0];
    if (--heap->count > 0)
        settle(heap, 0, heap->entries[heap->count]);
    heap->place[least.vertex] = -1;
    return least;
}
