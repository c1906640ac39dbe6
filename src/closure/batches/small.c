/* Plain Floyd-Warshall that carries predecessors, on rows padded to whole vectors.
 *
 * Only a strict improvement changes a predecessor, and unlike the blocked order this one keeps each
 * row a tree, ties and cycles that break even included. That fails only if rounding lets a vertex
 * be nearer than its predecessor, which takes a float weight that beats the one. */
#include "closure/batches/small.h"

#include "core/arithmetic.h"
#include "cpu/simd/vector.h"

/* Predecessors are as wide as elements, so that one mask selects both. */
typedef struct tile {
    int64_t n, stride;
    element *distances;
    element_signed *before; /* or NULL */
    const tropic_matrix *matrices, *predecessors;
} tile;

/* Rows are too short to pay for a call of memcpy. The last vector may overlap. */
TROPIC_INLINE void copy_row(element *to, const element *from, int64_t n)
{
    for (int64_t j = 0; j < n; j += LANES)
        vector_store(to + tropic_min(j, n - LANES), vector_load(from + tropic_min(j, n - LANES)));
}

static void pack(const tile *self, const tropic_matrix *matrix, element zero)
{
    for (int64_t i = 0; i < self->n; i++) {
        element *row = self->distances + i * self->stride;
        const element *from = element_at(matrix, i, 0);
        vector_store(row + self->stride - LANES, vector_broadcast(zero));
        if (matrix->col_stride == 1 && self->n >= LANES)
            copy_row(row, from, self->n);
        else
            for (int64_t j = 0; j < self->n; j++)
                row[j] = from[j * matrix->col_stride];
    }
}

static void unpack(const tile *self, const tropic_matrix *matrix, const tropic_matrix *predecessors)
{
    for (int64_t i = 0, n = self->n; i < n; i++) {
        const element *row = self->distances + i * self->stride;
        element *to = element_at(matrix, i, 0);
        if (matrix->col_stride == 1 && n >= LANES)
            copy_row(to, row, n);
        else
            for (int64_t j = 0; j < n; j++)
                to[j * matrix->col_stride] = row[j];
        int32_t *vertices = self->before ? witness_at(predecessors, i, 0) : NULL;
        for (int64_t j = 0, step = predecessors->col_stride; vertices && j < n; j++)
            vertices[j * step] = (int32_t)self->before[i * self->stride + j];
    }
}

/* Of the one, and of the entries that are neither the zero nor NaN. */
typedef struct range {
    element low, high;
} range;

static range range_of(const tile *self, tropic_semiring semiring)
{
    const vector zero = vector_zero(semiring), one = vector_broadcast(scalar_one(semiring));
    vector low = one, high = one;
    for (int64_t at = 0; at < self->n * self->stride; at += LANES) {
        const vector entry = vector_load(self->distances + at);
        const vector x = vector_select(vector_equal(entry, zero), one, entry);
        low = vector_select(vector_less(x, low), x, low);
        high = vector_select(vector_less(high, x), x, high);
    }
    range found = {low[0], high[0]};
    for (int lane = 1; lane < LANES; lane++) {
        found.low = low[lane] < found.low ? low[lane] : found.low;
        found.high = high[lane] > found.high ? high[lane] : found.high;
    }
    return found;
}

/* Until a cycle shows, each term joins two paths of under n edges. */
static bool sums_fit(range weights, int64_t n)
{
    return 2 * (double)n * fmax(-(double)weights.low, (double)weights.high) <
           (double)ELEMENT_HIGHEST;
}

static void start(const tile *self, tropic_semiring semiring)
{
    const vector zero = vector_zero(semiring), none = (vector)((vector_signed){0} - 1);
    for (int64_t i = 0; i < self->n; i++) {
        const vector source = (vector)((vector_signed){0} + (element_signed)i);
        for (int64_t at = i * self->stride, end = at + self->stride; at < end; at += LANES) {
            const vector x = vector_clean(semiring, vector_load(self->distances + at));
            vector_store(self->distances + at, x);
            if (self->before)
                vector_store((element *)self->before + at,
                             vector_select(vector_equal(x, zero), none, source));
        }
        element *diagonal = self->distances + i * self->stride + i;
        *diagonal = scalar_sum(semiring, scalar_one(semiring), *diagonal);
        if (self->before)
            self->before[i * self->stride + i] = -1;
    }
}

/* The rows that reach a pivot, as offsets. */
typedef struct row_list {
    int64_t count;
    int32_t offsets[TROPIC_SMALL_VERTICES];
} row_list;

enum { STRIP = 2 };

/* `vectors` of the pivot's row, from column j on, stay in registers for all the rows. */
TROPIC_INLINE void relax_strip(tropic_semiring semiring, bool with_predecessors, int vectors,
                               const tile self, const row_list *rows, int64_t k, int64_t j)
{
    const int64_t plane = self.n * self.stride; /* from a distance to its predecessor */
    const element *pivot = self.distances + k * self.stride + j;
    vector onward[STRIP], before[STRIP];
    TROPIC_UNROLLED
    for (int64_t v = 0; v < vectors; v++) {
        onward[v] = vector_load(pivot + v * LANES);
        before[v] = with_predecessors ? vector_load(pivot + plane + v * LANES) : onward[v];
    }
    for (int64_t r = 0, count = rows->count; r < count; r++) {
        element *row = self.distances + j + rows->offsets[r];
        const vector weight = vector_broadcast(row[k - j]);
        TROPIC_UNROLLED
        for (int64_t v = 0; v < vectors; v++, row += LANES) {
            const vector term = vector_product(semiring, weight, onward[v]);
            const vector old = vector_load(row);
            /* In this order no load follows a store that is a multiple of 4 KiB away. */
            if (with_predecessors)
                vector_store(row + plane, vector_select(vector_beats(semiring, term, old),
                                                        before[v], vector_load(row + plane)));
            vector_store(row, vector_sum(semiring, old, term));
        }
    }
}

TROPIC_INLINE void relax(tropic_semiring semiring, bool with_predecessors, const tile self,
                         const row_list *rows, int64_t k)
{
    int64_t j = 0;
    for (; j + (int64_t)STRIP * LANES <= self.stride; j += (int64_t)STRIP * LANES)
        relax_strip(semiring, with_predecessors, STRIP, self, rows, k, j);
    if (j < self.stride)
        relax_strip(semiring, with_predecessors, 1, self, rows, k, j);
}

/* Quicker to compare than a float. */
TROPIC_INLINE element_bits bits_of(element x)
{
    element_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Asks for a row of the batch's next matrix, if there is one. */
TROPIC_INLINE void fetch_row(const tropic_matrix *batch, int64_t size, int64_t i)
{
    if (batch->batch < 2 || !batch->data || batch->col_stride != 1)
        return;
    const char *row =
        (const char *)batch->data + (batch->batch_stride + i * batch->row_stride) * size;
    for (int64_t at = 0; at < batch->cols * size; at += CACHE_LINE)
        __builtin_prefetch(row + at);
}

TROPIC_INLINE bool pivot_in(tropic_semiring semiring, const tile self)
{
    /* Listed first, since a branch on each row's entry would often be mispredicted. */
    row_list rows = {0};
    for (int64_t k = 0; k < self.n; k++) {
        if (self.distances[k * self.stride + k] != scalar_one(semiring))
            return false;
        int64_t count = 0;
#pragma GCC unroll 4
        for (int64_t at = 0; at < self.n * self.stride; at += self.stride) {
            rows.offsets[count] = (int32_t)at;
            count += bits_of(self.distances[at + k]) != bits_of(scalar_zero(semiring));
        }
        fetch_row(self.matrices, sizeof(element), k);
        fetch_row(self.predecessors, sizeof(int32_t), k);
        rows.count = count;
        if (self.before)
            relax(semiring, true, self, &rows, k);
        else
            relax(semiring, false, self, &rows, k);
    }
    /* Rounding can close a cycle behind its pivots. */
    for (int64_t k = 0; ELEMENT_IS_FLOAT && k < self.n; k++)
        if (self.distances[k * self.stride + k] != scalar_one(semiring))
            return false;
    return true;
}

static bool rows_are_trees(const tile *self)
{
    for (int64_t i = 0; i < self->n; i++) {
        const element_signed *before = self->before + i * self->stride;
        uint8_t walk_of[TROPIC_SMALL_VERTICES] = {0};
        walk_of[i] = UINT8_MAX;
        for (int64_t j = 0; j < self->n; j++) {
            if (before[j] < 0)
                continue;
            int64_t v = j;
            for (; v >= 0 && !walk_of[v]; v = (int64_t)before[v])
                walk_of[v] = (uint8_t)(j + 1);
            if (v < 0 || (walk_of[v] == j + 1))
                return false;
        }
    }
    return true;
}

static bool close_small(tropic_semiring semiring, const tropic_matrix *matrix,
                        const tropic_matrix *predecessors, void *workspace)
{
    const int64_t n = matrix->rows, stride = (n + LANES - 1) / LANES * LANES;
    element_signed *before = predecessors->data ? (element_signed *)workspace + n * stride : NULL;
    const tile self = {n, stride, workspace, before, matrix, predecessors};
    const bool multiplies = semiring_multiplies(semiring);
    const bool accumulates = !ELEMENT_IS_LOGICAL && (multiplies || semiring_adds(semiring));
    pack(&self, matrix, scalar_zero(semiring));
    const range weights = accumulates ? range_of(&self, semiring) : (range){0, 0};
    const bool improves =
        accumulates && scalar_sum(semiring, weights.low, weights.high) != scalar_one(semiring);
    if ((multiplies && (double)weights.low < 0) ||
        (ELEMENT_IS_INTEGER && improves && (multiplies || !sums_fit(weights, n))))
        return false;
    start(&self, semiring);
    if (!WITH_CONSTANT_SEMIRING(semiring, pivot_in, self))
        return false;
    if (ELEMENT_IS_FLOAT && improves && self.before && !rows_are_trees(&self))
        return false;
    if (ELEMENT_IS_INTEGER && accumulates && !improves) {
        /* A distance that saturated to the zero is the product of two that did not. */
        const range distances = range_of(&self, semiring);
        const element worst = semiring_minimises(semiring) ? distances.high : distances.low;
        if (scalar_is_zero(semiring, scalar_product(semiring, worst, worst)))
            return false;
    }
    unpack(&self, matrix, predecessors);
    return true;
}

const tropic_small_kernel TROPIC_KERNEL(tropic_small_kernel) = {close_small};
