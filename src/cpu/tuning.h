/* Every constant of the CPU back end that sets only its speed. bench/README.md has the reasons. */
#ifndef TROPIC_CPU_TUNING_H
#define TROPIC_CPU_TUNING_H

/* ---- Threads ---- */

/* The least work for a thread: several times the cost of waking a team that is still spinning. */
#define TROPIC_CYCLES_PER_THREAD 25e3

enum {
    /* With this many tasks for each thread, their sizes need not match. */
    TROPIC_TASKS_PER_THREAD = 4,
    /* The largest C, in elements, of which each thread may keep a copy. */
    TROPIC_SMALL_C = 128 * 128,
    /* A block of C, in elements, whose packing costs next to nothing. */
    TROPIC_LARGE_BLOCK = 1024 * 1024,
    /* Threads share out k only if each gets this many terms for each thread. */
    TROPIC_SPLIT_DEPTH = 256
};

/* ---- The cost model ---- */

enum {
    TROPIC_BYTES_PER_CYCLE = 16,
    TROPIC_CALL_CYCLES = 100,
    /* In terms: a term with a witness, a term with a count, an element of A or B that is read, and
     * an element of C that is stored with a stride. */
    TROPIC_WITNESS_COST = 2,
    TROPIC_COUNT_COST = 4,
    TROPIC_READ_COST = 16,
    TROPIC_STRIDED_COST = 4,
    TROPIC_BACKWARD_CYCLES = 4 /* for each element of C */
};

/* ---- Which kernel ---- */

enum {
    /* Dots take from FEW to MOST columns, by the vector's width, and axpys FEW rows. */
    TROPIC_THIN_FEW = 4,
    TROPIC_THIN_MOST = 8,
    /* A skinny product has at most so many terms, and takes so many rows at once. Its long rows
     * hold at least so many vectors over the whole batch. */
    TROPIC_SKINNY_DEPTH = 16,
    TROPIC_SKINNY_SIDE = 8,
    TROPIC_SKINNY_VECTORS = 16,
    /* The most elements of one A, B and C together, for vectors to run along the batch. */
    TROPIC_TINY_ELEMENTS = 128,
    /* Packing pays beyond this many terms in all. */
    TROPIC_PACKED_TERMS = 32 * 32 * 32,
    TROPIC_PACKED_BOOL_TERMS = 64 * 64 * 64,
    /* Witnesses, counts and bools also need these sizes. */
    TROPIC_PACKED_SIDE = 16,
    TROPIC_PACKED_DEPTH = 64
};

/* ---- Sparse x dense ---- */

enum {
    TROPIC_SCALAR_TERM_CYCLES = 2,
    /* Vectors pay from this many columns, and transposing the sparse factor from that many. */
    TROPIC_SPARSE_PANEL_COLS = 3,
    TROPIC_SPARSE_TRANSPOSE_COLS = 12,
    /* A panel of contiguous rows is packed if each is used so often, and it stays in a cache. */
    TROPIC_SPARSE_REUSE = 16,
    TROPIC_CACHED_PANEL_BYTES = 4 << 20,
    TROPIC_MOST_PANEL_BYTES = 256 << 20
};

/* ---- Cache blocking ---- */

enum {
    /* In bytes. The first two stand in where the C library knows no size. */
    TROPIC_USUAL_L1 = 32 << 10,
    TROPIC_USUAL_L2 = 512 << 10,
    TROPIC_MOST_L2 = 4096 << 10,
    /* The eighths of L1 for a tile's rows of A, and of L2 for a block of B. */
    TROPIC_L1_EIGHTHS = 3,
    TROPIC_L2_EIGHTHS = 4,
    /* Bools become bits in blocks of this size. */
    TROPIC_BIT_ROWS = 480,
    TROPIC_BIT_COLS = 2048,
    TROPIC_BIT_DEPTH = 16384,
    /* Strips of grad_b this wide stay in cache while C's rows scatter into them. */
    TROPIC_BACKWARD_STRIP = 32,
    /* Where lines are short, a strip takes more of them, or more matrices, up to so many elements.
     */
    TROPIC_BACKWARD_WORK = 4096,
    /* A strip of grad_b with more rows than this is summed in a contiguous copy. */
    TROPIC_BACKWARD_DEPTH = 8
};

/* ---- Inside the kernels ---- */

/* The micro-kernel's tile, MR rows by NR columns, for so many vector registers. */
#define TROPIC_TILE_ROWS(registers) ((registers) == 32 ? 6 : 5)
#define TROPIC_TILE_VECTORS(registers) ((registers) == 32 ? 4 : 2)

enum {
    /* How far prefetches run ahead of a strided read, and of a batch. */
    TROPIC_ROWS_AHEAD = 8,
    TROPIC_MATRICES_AHEAD = 3,
    /* This many rows of A stay in cache from one strip to the next. */
    TROPIC_STRIP_HEIGHT = 256,
    /* How much of its long axis a skinny product takes at once. */
    TROPIC_SKINNY_RUN = 1024,
    /* What the thin and skinny kernels hold on the stack, and search for a witness at once. */
    TROPIC_HELD_BYTES = 32768,
    TROPIC_SEARCH_BYTES = 4096
};

/* ---- Pruning ---- */

/* It is tried from this k, and if the dense kernel takes so many cycles for each k. The first
 * sample then takes under 3%. */
#define TROPIC_PRUNE_LEAST_DEPTH 256
#define TROPIC_PRUNE_LEAST_CYCLES 1e4
/* A smaller product is probed for zeros if the dense kernel takes so many cycles in all. */
#define TROPIC_PRUNE_ZEROS_CYCLES 5e5
/* The first sample has so many rows and columns. The second has one for so many of those cycles. */
#define TROPIC_PRUNE_FIRST_LINES 8
#define TROPIC_PRUNE_LINE_CYCLES 1500

/* In dense terms: a term with a kept factor, and a term of a repair, which waits for memory. */
#define TROPIC_PRUNE_KEPT_COST 3.5
#define TROPIC_PRUNE_REPAIR_COST 16
/* In cycles: an element of C in each pass over it, and an element of A or B in the selection. */
#define TROPIC_PRUNE_PASS_CYCLES 1.5
#define TROPIC_PRUNE_SELECT_CYCLES 2.5
/* By spans: the cycles to form one, and the share of the dense kernel's time that tests them. */
#define TROPIC_PRUNE_SPAN_CYCLES 25
#define TROPIC_PRUNE_SPAN_SCAN 0.04
/* The estimate must stay below this share of the dense kernel's time. */
#define TROPIC_PRUNE_MOST_SHARE 0.75

/* A block's most terms, its most rows or columns, and the memory for what either of them keep. */
#define TROPIC_PRUNE_MOST_DEPTH 16384
#define TROPIC_PRUNE_MOST_LINES 8192
#define TROPIC_PRUNE_KEPT_BYTES (32 << 20)

#endif
