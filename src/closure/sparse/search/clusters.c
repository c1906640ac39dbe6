#include "closure/sparse/search/clusters.h"

#include <string.h>

enum { NONE = -1 };

tropic_clusters tropic_take_clusters(tropic_comm *comm, int64_t vertices, int64_t rows)
{
    int32_t *all = tropic_take(comm, TROPIC_HOST, (2 * rows + 3 * vertices) * (int64_t)sizeof *all);
    if (!all)
        return (tropic_clusters){0};
    int32_t *rest = all + 2 * rows;
    return (tropic_clusters){all, all + rows, rest, rest + vertices, rest + 2 * vertices};
}

void tropic_find_clusters(const tropic_clusters *self, const tropic_csr *out,
                          const int32_t *sources, int64_t count, int64_t size)
{
    enum { PASSES = 8 };
    memset(self->first_row, NONE, (size_t)out->count * sizeof *self->first_row);
    memset(self->seen_from, NONE, (size_t)out->count * sizeof *self->seen_from);
    for (int32_t row = (int32_t)count - 1; row >= 0; row--) {
        self->next_row[row] = self->first_row[sources[row]];
        self->first_row[sources[row]] = row;
    }
    int64_t edges_left = PASSES * out->first[out->count];
    for (int32_t seed = 0, listed = 0; listed < count; seed++) {
        if (self->first_row[sources[seed]] == NONE)
            continue;
        const int64_t full = (listed / size + 1) * size;
        self->queue[0] = sources[seed];
        self->seen_from[sources[seed]] = seed;
        for (int32_t head = 0, tail = 1; head < tail && listed < full; head++) {
            const int32_t v = self->queue[head];
            for (int32_t row = self->first_row[v]; row != NONE; row = self->next_row[row])
                self->rows[listed++] = row;
            self->first_row[v] = NONE;
            for (int64_t e = out->first[v]; e < out->first[v + 1] && edges_left > 0;
                 e++, edges_left--)
                if (self->seen_from[out->other[e]] != seed) {
                    self->seen_from[out->other[e]] = seed;
                    self->queue[tail++] = out->other[e];
                }
        }
    }
}
