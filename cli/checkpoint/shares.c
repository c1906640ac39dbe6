#include "shares.h"

#include "file.h"
#include "numbers.h"
#include "text.h"
#include "world.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define PREFIX "pivots."

/* The disk works on one band while the next is checksummed and copied. */
enum { BAND_BYTES = 4 << 20 };

static char *share_path(const char *directory, int64_t generation, int64_t rank)
{
    return new_text("%s/" PREFIX "%" PRId64 ".%" PRId64, directory, generation, rank);
}

static outcome open_share(file *share, const char *directory, int64_t generation, int64_t rank,
                          int flags)
{
    char *path = share_path(directory, generation, rank);
    const outcome result = path ? file_open(share, path, flags) : FAILED;
    free(path);
    return result;
}

static outcome write_bands(const file *share, const tropic_matrix *local, tropic_matrix *staging,
                           uint64_t *digest)
{
    const int64_t row_bytes = local->cols * size_of(local->type);
    const int64_t band_rows = divide_up(BAND_BYTES, row_bytes);
    if (local->memory == TROPIC_DEVICE)
        TRY(allocate_rows(band_rows, local->cols, local->type, TROPIC_HOST, staging));
    TRY(file_reserve(share, local->rows * row_bytes));
    for (int64_t row = 0; row < local->rows; row += band_rows) {
        const int64_t rows = smaller(band_rows, local->rows - row);
        const tropic_matrix part = tropic_view_block(*local, row, 0, rows, local->cols);
        const tropic_matrix band =
            staging->data ? tropic_view_block(*staging, 0, 0, rows, local->cols) : part;
        if (staging->data)
            TRY(check(tropic_copy(world.context, &part, &band)));
        *digest += digest_rows(&band, row);
        TRY(file_write(share, row * row_bytes, band.data, rows * row_bytes));
    }
    return file_flush(share);
}

static outcome write_share(const char *directory, int64_t generation, const tropic_matrix *local,
                           uint64_t *digest)
{
    if (local->rows == 0 || local->cols == 0)
        return DONE;
    file share;
    tropic_matrix staging = {0};
    TRY(open_share(&share, directory, generation, world.rank, O_WRONLY | O_CREAT | O_TRUNC));
    const outcome result = write_bands(&share, local, &staging, digest);
    release(&staging);
    file_close(&share);
    return result;
}

outcome shares_write(const char *directory, int64_t generation, const tropic_mpi_matrix *matrix,
                     uint64_t *digests)
{
    TRY(agree(write_share(directory, generation, &matrix->local, &digests[world.rank])));
    sum_over_ranks(digests, world.ranks);
    return DONE;
}

/* Columns that lie side by side both in a saved share and in this rank's. */
typedef struct column_run {
    int64_t saved, local, length;
} column_run;

typedef struct share_reader {
    const char *directory;
    const saved_core *core;
    const tropic_mpi_matrix *matrix;
    tropic_matrix line; /* one row of a saved share */
    column_run *runs;
    int64_t run_count;
    uint64_t *digests;
} share_reader;

/* Where an index lies among its owner's, when blocks are dealt in turn. */
static int64_t local_index(int64_t index, int64_t block, int64_t owners)
{
    return index / (block * owners) * block + index % block;
}

static void find_runs(share_reader *reader, int64_t saved_col)
{
    const int64_t block = reader->core->block, owners = reader->core->grid_cols;
    column_run *last = NULL;
    reader->run_count = 0;
    for (int64_t j = 0; j < reader->matrix->local.cols; j++) {
        const int64_t column = tropic_mpi_global_col(world.grid, &reader->matrix->layout, j);
        const int64_t saved = local_index(column, block, owners);
        if (column / block % owners != saved_col)
            continue;
        if (!last || last->saved + last->length != saved || last->local + last->length != j) {
            last = &reader->runs[reader->run_count++];
            *last = (column_run){saved, j, 0};
        }
        last->length++;
    }
}

static outcome read_rows(share_reader *reader, const file *share, int64_t saved_row,
                         uint64_t *digest)
{
    const saved_core *core = reader->core;
    const tropic_matrix *local = &reader->matrix->local, *line = &reader->line;
    const int64_t bytes = size_of(local->type), line_bytes = line->cols * bytes;
    const int64_t lines =
        cyclic_count(reader->matrix->layout.rows, core->block, core->grid_rows, saved_row);
    int64_t size;
    TRY(file_size(share, &size));
    if (size != lines * line_bytes)
        return FAIL(BAD_INPUT, "%s has %" PRId64 " bytes, not %" PRId64, share->path, size,
                    lines * line_bytes);
    for (int64_t i = 0; i < local->rows; i++) {
        const int64_t row = tropic_mpi_global_row(world.grid, &reader->matrix->layout, i);
        const int64_t saved = local_index(row, core->block, core->grid_rows);
        if (row / core->block % core->grid_rows != saved_row)
            continue;
        TRY(file_read(share, saved * line_bytes, line->data, line_bytes));
        if (digest)
            *digest += digest_rows(line, saved);
        for (const column_run *run = reader->runs; run < reader->runs + reader->run_count; run++)
            memcpy(row_of(local, i) + run->local * bytes, row_of(line, 0) + run->saved * bytes,
                   (size_t)(run->length * bytes));
    }
    return DONE;
}

/* One column of the present grid checks each column of the saved one, so every row counts once. */
static outcome read_grid_column(share_reader *reader, int64_t saved_col)
{
    const saved_core *core = reader->core;
    const int64_t size = reader->matrix->layout.rows;
    const bool checks = saved_col % world.place->cols == world.place->col;
    reader->line.cols = cyclic_count(size, core->block, core->grid_cols, saved_col);
    find_runs(reader, saved_col);
    if (reader->line.cols == 0 || (!checks && reader->run_count == 0))
        return DONE;
    for (int64_t row = 0; row < core->grid_rows && row * core->block < size; row++) {
        const int64_t rank = row * core->grid_cols + saved_col;
        file share;
        if (open_share(&share, reader->directory, core->generation, rank, O_RDONLY) != DONE)
            return BAD_INPUT;
        const outcome result =
            read_rows(reader, &share, row, checks ? &reader->digests[rank] : NULL);
        file_close(&share);
        TRY(result);
    }
    return DONE;
}

static outcome read_mine(share_reader *reader)
{
    const tropic_mpi_matrix *matrix = reader->matrix;
    reader->runs = new_array(matrix->local.cols, sizeof(column_run));
    reader->digests =
        new_array(reader->core->grid_rows * reader->core->grid_cols, sizeof(uint64_t));
    if (!reader->runs || !reader->digests)
        return FAILED;
    TRY(allocate_rows(1, matrix->layout.cols, matrix->local.type, TROPIC_HOST, &reader->line));
    for (int64_t col = 0; col < reader->core->grid_cols; col++)
        TRY(read_grid_column(reader, col));
    return DONE;
}

static outcome verify(const share_reader *reader, const uint64_t *expected)
{
    const int ranks = (int)(reader->core->grid_rows * reader->core->grid_cols);
    sum_over_ranks(reader->digests, ranks);
    for (int rank = 0; rank < ranks; rank++)
        if (reader->digests[rank] != expected[rank])
            return FAIL(BAD_INPUT, "%s/" PREFIX "%" PRId64 ".%d fails its checksum",
                        reader->directory, reader->core->generation, rank);
    return DONE;
}

outcome shares_read(const char *directory, const saved_core *core, const uint64_t *digests,
                    const tropic_mpi_matrix *matrix)
{
    share_reader reader = {.directory = directory, .core = core, .matrix = matrix};
    outcome result = agree(read_mine(&reader));
    if (result == DONE)
        result = verify(&reader, digests);
    release(&reader.line);
    free(reader.runs);
    free(reader.digests);
    return result;
}

/* The generation of a share's file, or -1 for any other name. */
static int64_t generation_of(const char *name)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return -1;
    char *end;
    int64_t rank;
    const int64_t generation = strtoll(name + strlen(PREFIX), &end, 10);
    return generation > 0 && *end == '.' && parse_integer(end + 1, 0, INT32_MAX, &rank) ? generation
                                                                                        : -1;
}

void shares_keep_only(const char *directory, int64_t generation)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const int64_t found = generation_of(entry->d_name);
        if (found > 0 && found != generation)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}
