/* The one source of the product kernels, compiled for each instruction set and element type. Its
 * parts are headers, so that the compiler reads the intrinsics only once. */
#include "cpu/kernels.h"

#include "cpu/kernels/stream.h"
#include "cpu/kernels/strip.h"

#ifdef TROPIC_ELEMENT_B8
#include "cpu/kernels/bits.h"
#else
#include "cpu/kernels/packed.h"
#endif

const tropic_kernels TROPIC_KERNEL(tropic_kernels) = {
    .lanes = LANES,
    .strips = multiply_strips,
    .dots = multiply_dots,
    .row_sums = multiply_row_sums,
#ifdef TROPIC_ELEMENT_B8
    .tile_rows = STRIP_ROWS,
    .tile_cols = LANES,
    .to_bits = bools_to_bits,
    .widen = bools_to_words,
    .narrow = words_to_bools,
#else
    .tile_rows = TILE_ROWS,
    .tile_cols = TILE_COLS,
    .packed = multiply_packed,
#endif
};
