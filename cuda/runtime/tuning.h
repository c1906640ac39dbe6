/* The constants by which the CUDA back end picks a kernel and cuts its work. They set only its
 * speed. A kernel's own shape is a template argument beside it: see Shapes in packed/product.cuh.
 */
#ifndef TROPIC_CUDA_RUNTIME_TUNING_H
#define TROPIC_CUDA_RUNTIME_TUNING_H

/* ---- Which kernel ---- */

enum {
    /* The skinny kernel takes any C with so few terms, or twice as many with witnesses or counts.
     */
    TROPIC_CUDA_SKINNY_DEPTH = 4,
    /* It takes more terms for a C that is this narrow or this small: this many, and up to the most
     * if C has enough elements to fill the GPU. */
    TROPIC_CUDA_SKINNY_SIDE = 8,
    TROPIC_CUDA_SKINNY_AREA = 32 * 32,
    TROPIC_CUDA_SKINNY_SOME_TERMS = 32,
    TROPIC_CUDA_SKINNY_MOST_TERMS = 256,
    TROPIC_CUDA_THIN_SIDE = 12, /* a C this narrow would waste most of a tile */
    TROPIC_CUDA_TINY_AREA = 24 * 24,
    TROPIC_CUDA_NARROW_DEPTH = 32, /* from here narrow tiles beat the thin kernel */
    /* Packing needs these sizes, and this many terms in all. */
    TROPIC_CUDA_PACKED_SIDE = 48,
    TROPIC_CUDA_PACKED_DEPTH = 32,
    TROPIC_CUDA_PACKED_TERMS = 1 << 22,
    /* Plain f32 needs more, and so many uses of each packed element. */
    TROPIC_CUDA_PACKED_F32_TERMS = 1 << 28,
    TROPIC_CUDA_PACKED_F32_USES = 128,
    /* The time of the small tiles, in tenths of the large ones'. */
    TROPIC_CUDA_SMALL_TILE_TENTHS = 11
};

/* ---- Filling the GPU ---- */

enum {
    TROPIC_CUDA_ENOUGH_THREADS = 1 << 17,
    TROPIC_CUDA_PACK_BLOCKS = 8,   /* for each multiprocessor */
    TROPIC_CUDA_THREAD_TERMS = 16, /* the least for each thread that shares an element */
    /* In the skinny kernel: the least rows to repeat along, and the threads that go along a long
       axis before they turn to the next. */
    TROPIC_CUDA_SKINNY_ROWS = 4,
    TROPIC_CUDA_SKINNY_PIECE = 1024,
    /* Split-k: the most slices, and the least depth of one for tiles, and for a thin kernel whose
     * threads go down A or along k. */
    TROPIC_CUDA_MOST_SLICES = 512,
    TROPIC_CUDA_SLICE_DEPTH = 64,
    TROPIC_CUDA_SLICE_DEPTH_DOWN = 256,
    TROPIC_CUDA_SLICE_DEPTH_ALONG = 8192
};

/* ---- Gradients. These fix the order of the sums, so they also set their last bits. ---- */

enum {
    TROPIC_CUDA_SHALLOW_BYTES = 512, /* the most for a thread's own set of sums */
    TROPIC_CUDA_DEEP_BYTES =
        96 << 10, /* of shared memory for a block, whose warps have a set each */
    /* Lines are cut into segments until there are so many. A segment has at least so many elements
     * of each line, and so many of all lines. */
    TROPIC_CUDA_ENOUGH_LINES = 4096,
    TROPIC_CUDA_MOST_SEGMENTS = 256,
    TROPIC_CUDA_SEGMENT_LENGTH = 512,
    TROPIC_CUDA_SEGMENT_ELEMENTS = 4096
};

/* ---- Pruning ---- */

/* It is tried from this k, and if there are so many terms and so many more for each k. The sample
 * and the idle launches then take a Hopper under 3% of the dense kernel's time. */
#define TROPIC_CUDA_PRUNE_DEPTH 512
#define TROPIC_CUDA_PRUNE_TERMS 6.1e9
#define TROPIC_CUDA_SAMPLE_AREA 1.2e6
/* Below so many terms, a block of threads takes several rows. */
#define TROPIC_CUDA_SHORT_TERMS 2.5e10
/* Forced pruning takes the matrices of a batch one by one, so it leaves many small ones dense. */
#define TROPIC_CUDA_FORCED_BATCH 16
/* The terms to form for each element of C are ln k and so many more. With t terms, a share of e to
 * the minus t of random data needs a repair, whose cost grows with k. */
#define TROPIC_CUDA_FORMED_TERMS 2.0f
/* How far past its bound the first repair of an element looks, in spreads of the results. */
#define TROPIC_CUDA_REPAIR_SPREADS 3.0f
/* The soft minimum's temperature, in spreads of the results. */
#define TROPIC_CUDA_SOFTNESS 5.0f
/* A row or column with at most so many elements that are not the zero has all its terms formed. */
#define TROPIC_CUDA_SPARSE_LINE 12
/* A block of threads holds one row of a panel of C in shared memory. */
#define TROPIC_CUDA_PANEL_COLS 8192
#define TROPIC_CUDA_LEAST_PANEL_COLS 1024
#define TROPIC_CUDA_ROW_BYTES (112 << 10)
/* Its most threads, and the columns for each. */
#define TROPIC_CUDA_ROW_THREADS 512
#define TROPIC_CUDA_THREAD_COLS 16
/* For each thread: the elements of A in a round, and the packets of B in flight. */
#define TROPIC_CUDA_ROW_SPAN 4
#define TROPIC_CUDA_AHEAD 3

/* Costs in cycles of a multiprocessor, for 4 bytes: a dense term, a formed term, an element of C,
 * an element of B, and an element of A for each panel. */
#define TROPIC_CUDA_DENSE_TERM_CYCLES (1 / 74.0)
#define TROPIC_CUDA_FORMED_TERM_CYCLES 0.35
#define TROPIC_CUDA_C_CYCLES 1.0
#define TROPIC_CUDA_B_CYCLES 1.5
#define TROPIC_CUDA_A_CYCLES 0.8
/* The estimate must stay below the first share of the dense kernel's time. A run is given up when
 * the rows that exceed theirs have taken the second share more. */
#define TROPIC_CUDA_PRUNE_SHARE 0.7
#define TROPIC_CUDA_OVERRUN_SHARE 0.2

/* ---- Scratch memory, in bytes ---- */

enum {
    TROPIC_CUDA_LEAST_SCRATCH = 4 << 20, /* worth cutting a product for */
    /* Larger products go in pieces, whose packing costs under 1% of their time. */
    TROPIC_CUDA_MOST_SCRATCH = 1 << 30
};

/* ---- Host operands ---- */

enum {
    /* Tiles of this size compute for longer than their inputs take to arrive. */
    TROPIC_CUDA_HOST_TILE_SIDE = 8192,
    TROPIC_CUDA_HOST_TILE_DEPTH = 4096,
    TROPIC_CUDA_STAGING_BYTES = 16 << 20,
    /* Below this the driver's own staging of pageable memory, on one thread, is as good. */
    TROPIC_CUDA_STAGING_PAYS_FROM = 4 << 20,
    /* The copy engine is slow on shorter rows, and a call for each matrix on smaller matrices. */
    TROPIC_CUDA_SHORTEST_ROW_BYTES = 64,
    TROPIC_CUDA_SMALLEST_MATRIX_BYTES = 64 << 10
};

#endif
