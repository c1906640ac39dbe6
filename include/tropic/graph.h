/* Tropic's file readers: Matrix Market, DIMACS, METIS, TNTP, edge lists, delimited matrices and
 * NumPy's .npy.
 *
 * Ownership  Paths, options and buffers are borrowed for the call.
 * Threads    Any calls may run at once. A graph never changes after it is read.
 * MPI        Nothing in this header is collective.
 * Errors     TROPIC_BAD_FILE: a file is missing, malformed, ambiguous or cut off, or holds a weight
 *            that the type cannot. tropic_last_error() names the file, the line and the cause, and
 *            the option that settles it, spelled as the command's flag (--skip-rows for skip_rows).
 *            Also TROPIC_IO_ERROR, TROPIC_OUT_OF_MEMORY, TROPIC_INVALID_ARGUMENT and
 *            TROPIC_UNSUPPORTED.
 * Locale     Results do not depend on it.
 */
#ifndef TROPIC_GRAPH_H
#define TROPIC_GRAPH_H

#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Graphs ---- */

#define TROPIC_GRAPH_MAX_ROW_BYTES 16777216 /* a line, or a row with line breaks in quotes */
/* A line of this length is always read. It stays small, since programs may size buffers by it. */
#define TROPIC_GRAPH_MAX_LINE_BYTES 65536
#define TROPIC_GRAPH_MAX_VERTICES INT32_MAX

typedef enum tropic_format {
    TROPIC_FORMAT_AUTO = 0,  /* by the contents, then by the name */
    TROPIC_FORMAT_MTX = 1,   /* Matrix Market; with no banner, coordinate general */
    TROPIC_FORMAT_GR = 2,    /* DIMACS */
    TROPIC_FORMAT_EDGES = 3, /* one edge a line */
    TROPIC_FORMAT_NPY = 4,   /* a dense square matrix */
    TROPIC_FORMAT_METIS = 5, /* one vertex's neighbours a line */
    TROPIC_FORMAT_TNTP = 6,  /* a traffic network */
    TROPIC_FORMAT_MATRIX = 7 /* a dense square matrix as delimited text, with or without labels */
} tropic_format;

/* Takes "auto", "mtx", "gr", "edges", "npy", "metis", "tntp" or "matrix". The error for another
 * name lists these. */
tropic_status tropic_format_from_name(const char *name, tropic_format *format);

/* The inverse, or NULL for an unknown value. */
const char *tropic_format_name(tropic_format format);

/* What a 0 in a dense matrix means. */
typedef enum tropic_zeros {
    TROPIC_ZEROS_AUTO = 0, /* an edge, with a warning if it may have been meant as none */
    TROPIC_ZEROS_EDGE = 1,
    TROPIC_ZEROS_NONE = 2
} tropic_zeros;

/* Start from TROPIC_GRAPH_OPTIONS_INIT. A zero field means the default. */
typedef struct tropic_graph_options {
    size_t size;
    tropic_format format;

    /* Decides which weight means no edge, and which of parallel edges is the best. */
    tropic_semiring semiring;
    /* Non-zero: the weights get `type`, which may not be u32 or u64. Otherwise or-and gives bool,
     * and a .npy file what tropic_npy_choose_type says. Text gives f64 for the -times semirings
     * or if any weight is no finite 64-bit integer, else i32 if (n - 1) max|w| fits, else i64. */
    int has_type;
    tropic_type type;

    int undirected; /* non-zero: each edge also runs backwards */
    int unweighted; /* non-zero: each edge weighs 1 */

    /* Lines to pass over at the top of a text file. Giving them ends the guessing about an edge
     * list's titles: all that may follow is one evident header. has_skip_rows with 0 lines says
     * that the first row is an edge. */
    int has_skip_rows;
    int64_t skip_rows;

    /* For edge lists and TNTP. Columns count from 1. Both vertices' are given or neither, and with
     * only those two, each edge weighs 1. */
    int from_column, to_column, weight_column;
    int delimiter; /* a character; ' ' stands for any run of spaces and tabs */

    int decimal_mark; /* of text weights: '.' or ','. The other one may then group thousands. */

    /* Each stands in for the column above, by its name in the header, in any case. The weight's may
     * also be a key of NetworkX's dictionaries. */
    const char *from_name, *to_name, *weight_name;

    tropic_zeros zeros; /* for .npy, delimited matrices and Matrix Market's arrays */

    /* Up to 255 columns of an edge list or of TNTP to keep for skims; see tropic_graph_along. Each
     * is a name, as for the weight, or a number from 1 as text. The weight may be among them. */
    const char *const *along;
    int64_t along_count;

    /* Non-zero: the caller honours tropic_graph_zones. Otherwise a file with zones is refused. */
    int takes_zones;
} tropic_graph_options;

#define TROPIC_GRAPH_OPTIONS_INIT                                                                  \
    {                                                                                              \
        sizeof(tropic_graph_options), TROPIC_FORMAT_AUTO, TROPIC_MIN_PLUS, 0, TROPIC_F32, 0, 0, 0, \
            0, 0, 0, 0, 0, 0, NULL, NULL, NULL, TROPIC_ZEROS_AUTO, NULL, 0, 0                      \
    }

typedef struct tropic_graph tropic_graph;

/* Reads a file or a pipe, gzipped or not, in one pass on the calling thread. `options` may be
 * NULL. The caller destroys the graph; after a failure there is none. */
tropic_status tropic_graph_read(const char *path, const tropic_graph_options *options,
                                tropic_graph **graph);

/* Accepts NULL. */
void tropic_graph_destroy(tropic_graph *graph);

/* The edges, which belong to the graph: sorted by (from, to), one for each pair, self-loops
 * included. `weights` is not NULL, and none is NaN or the semiring's zero. This call and the next
 * six need a graph and cannot fail. */
const tropic_edges *tropic_graph_edges(const tropic_graph *graph);

/* One array of edges->count values for each of options.along, end to end and in the edges' order,
 * as tropic_closure_options.along takes them; NULL if none was asked for. They belong to the graph.
 * An edge has the values of the row whose weight won, or on a tie of the first such row. A missing
 * value is NaN, and gives a warning. */
const double *tropic_graph_along(const tropic_graph *graph);

/* The vertices that paths may start or end at but not cross, in ascending order: in TNTP, those
 * below <FIRST THRU NODE>. They belong to the graph. NULL, with *count 0, if there are none. */
const int32_t *tropic_graph_zones(const tropic_graph *graph, int64_t *count);

/* The number of edges that are not self-loops. */
int64_t tropic_graph_pair_count(const tropic_graph *graph);

/* How many of the file's weights were NaN or missing, and so gave no edge. */
int64_t tropic_graph_nan_count(const tropic_graph *graph);

/* What the user should hear about the file, one line for each index from 0, and then NULL. The text
 * belongs to the graph. */
const char *tropic_graph_warning(const tropic_graph *graph, int index);

#define TROPIC_GRAPH_NAME_BYTES 24

/* The file's own name for a vertex, or NULL if there is no such vertex. Matrix Market, DIMACS and
 * METIS count from 1, and a matrix without labels from 0. The text is in `buffer` or belongs to the
 * graph. It has no control characters, and is otherwise the file's bytes, which need not be valid
 * UTF-8. */
const char *tropic_graph_vertex_name(const tropic_graph *graph, int64_t vertex,
                                     char buffer[TROPIC_GRAPH_NAME_BYTES]);

/* The inverse, in logarithmic time. An unknown name is TROPIC_INVALID_ARGUMENT. */
tropic_status tropic_graph_find_vertex(const tropic_graph *graph, const char *name,
                                       int32_t *vertex);

/* A column of a table. One that was not used has the number 0. */
typedef struct tropic_graph_column {
    int number;       /* from 1 */
    const char *name; /* as tropic_graph_vertex_name gives text; NULL if no header names it */
} tropic_graph_column;

/* How a file was read. Start from TROPIC_GRAPH_INFO_INIT. The pointers belong to the graph. */
typedef struct tropic_graph_info {
    size_t size;
    tropic_format format;
    int directed;        /* 0: the file or the options say that every edge runs both ways */
    const void *no_path; /* the semiring's zero, as one element of the edges' type */
    tropic_graph_column from, to, weight;
    tropic_graph_column direction; /* marks each row as one-way or two-way */
    tropic_graph_column reverse;   /* the cost from `to` to `from`; a negative cost is no edge */
} tropic_graph_info;

#define TROPIC_GRAPH_INFO_INIT                                                                   \
    {                                                                                            \
        sizeof(tropic_graph_info), TROPIC_FORMAT_AUTO, 0, NULL, {0, NULL}, {0, NULL}, {0, NULL}, \
            {0, NULL},                                                                           \
        {                                                                                        \
            0, NULL                                                                              \
        }                                                                                        \
    }

tropic_status tropic_graph_describe(const tropic_graph *graph, tropic_graph_info *info);

/* ---- Lists of vertices ---- */

/* A list may be longer than the graph has vertices by this many. */
#define TROPIC_GRAPH_MAX_REPEATS 16777216

/* Reads vertices by name, in order, from a file with the encodings, quotes and limits of an edge
 * list. A row is one name, or several between commas, semicolons or tabs. If `graph` is NULL the
 * names are 0 to n - 1, as in a .npy file; otherwise n is not used. The caller passes *vertices to
 * free(). It is NULL for an empty list, and after a failure. */
tropic_status tropic_graph_read_vertices(const tropic_graph *graph, int64_t n, const char *path,
                                         int32_t **vertices, int64_t *count);

/* The same for one row in memory. An unknown name is TROPIC_INVALID_ARGUMENT. */
tropic_status tropic_graph_parse_vertices(const tropic_graph *graph, int64_t n, const char *row,
                                          int32_t **vertices, int64_t *count);

/* ---- Dense .npy matrices, block by block ---- */

/* What a header says. Element (i, j) is number i * cols + j of the data, or j * rows + i in
 * Fortran order. */
typedef struct tropic_npy {
    int64_t rows, cols;
    int64_t data_offset; /* in bytes, from the start of the file */
    int kind;            /* NumPy's letter: 'b' (bool), 'i', 'u' or 'f' */
    int item_bytes;      /* 1, 2, 4 or 8 */
    int big_endian;
    int fortran_order;
} tropic_npy;

/* Non-zero if `path` is a regular file that starts like a .npy file, so that it can be read by
 * blocks. It reads six bytes, and nothing from a pipe. */
int tropic_npy_is_file(const char *path);

/* Reads the header of a two-dimensional array, and checks the file's size against it. */
tropic_status tropic_npy_read_header(const char *path, tropic_npy *npy);

#define TROPIC_NPY_HEADER_BYTES 128

/* The header of a C-order matrix of `type` in this machine's byte order. The data follows it. */
tropic_status tropic_npy_format_header(tropic_type type, int64_t rows, int64_t cols,
                                       char header[TROPIC_NPY_HEADER_BYTES]);

/* The type for a stored matrix: bool for or-and, else the stored type if the semiring takes it.
 * float16 widens to f32; bool, int8, uint8 and uint16 to i32; uint32 and uint64 to i64. */
tropic_status tropic_npy_choose_type(const tropic_npy *npy, tropic_semiring semiring,
                                     tropic_type *type);

/* Converts `count` stored elements, of any alignment, to contiguous `elements` of `type`. The two
 * may be one buffer if their elements have one size.
 *
 * NaN, a stored bool's false, and the semiring's zero in a stored int16, int32 or int64 all become
 * the zero of `type`. Floats round. TROPIC_BAD_FILE reports a fraction for an integer type or a
 * value beyond the type's range, by `path` and by its row and column, for which `first` is the
 * number in the file of the run's first element. The NaNs are added to *nan_count, if not NULL. */
tropic_status tropic_npy_convert(const char *path, const tropic_npy *npy, int64_t first,
                                 int64_t count, const void *stored, tropic_semiring semiring,
                                 tropic_type type, void *elements, int64_t *nan_count);

/* Fills `block`, one host matrix of any type and strides, from the file's block of that shape at
 * (row, col), converted as above. It reads no other part of the file. After TROPIC_BAD_FILE or
 * TROPIC_IO_ERROR the block's contents are unspecified. */
tropic_status tropic_npy_read_block(const char *path, const tropic_npy *npy, int64_t row,
                                    int64_t col, tropic_semiring semiring,
                                    const tropic_matrix *block, int64_t *nan_count);

#ifdef __cplusplus
}
#endif

#endif
