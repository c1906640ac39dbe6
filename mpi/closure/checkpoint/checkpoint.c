#include "mpi/closure/checkpoint/checkpoint.h"

#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"
#include "mpi/closure/checkpoint/shares.h"
#include "mpi/io/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first are indexed by matrix. TEMPORARY is the one name under which a file is made ready. */
enum { TEMPORARY = MATRICES, MANIFEST, LOCK, FILES };
static const char *const NAMES[FILES] = {
    "rows.distances", "rows.predecessors", "rows.origins",     "rows.per-source", "rows.sums.1",
    "rows.sums.2",    "rows.sums.3",       "rows.sums.4",      "rows.sums.5",     "rows.sums.6",
    "rows.sums.7",    "rows.sums.8",       "manifest.partial", "manifest",        "tropic.lock"};

enum { BAND_BYTES = 4 << 20 };

static tropic_filename path_of(const tropic_mpi_checkpoint *store, int file)
{
    return tropic_filename_of("%s/%s", store->directory.text, NAMES[file]);
}

/* Agrees, and makes a refusal say which checkpoint it concerns. */
static void refuse(tropic_comm *comm, const tropic_mpi_checkpoint *store, const char *verdict)
{
    if (!tropic_agree(comm) && comm->status == TROPIC_BAD_FILE)
        tropic_reword(
            comm,
            tropic_filename_of("the checkpoint in %s %s", store->directory.text, verdict).text,
            ". It is left as it is; to start afresh, remove it or name another directory");
}

/* ---- Opening and closing ---- */

static tropic_status make_directories(const char *directory)
{
    tropic_filename path = tropic_filename_of("%s/", directory);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(path.text, F_OK) != 0 && mkdir(path.text, 0777) != 0 && errno != EEXIST)
            return TROPIC_FAIL(TROPIC_BAD_FILE, "cannot create %s: %s", path.text, strerror(errno));
        *slash = '/';
    }
    return TROPIC_OK;
}

static tropic_status in_use(const tropic_mpi_checkpoint *store)
{
    return TROPIC_FAIL(TROPIC_IO_ERROR, "another run is using the checkpoint in %s",
                       store->directory.text);
}

/* The directory's own lock stays on its node, but is the one that version 1.0 takes. */
static tropic_status lock_directory(tropic_mpi_checkpoint *store)
{
    const char *directory = store->directory.text;
    TROPIC_TRY(make_directories(directory));
    store->descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->descriptor >= 0 && !tropic_lock(store->descriptor, true))
        return in_use(store);
    const tropic_claim claim =
        tropic_claim_file(store->lock.path.text, true, &store->lock.descriptor);
    if (claim == TROPIC_IN_USE)
        return in_use(store);
    if (claim != TROPIC_CLAIMED)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "cannot write checkpoints in %s: %s", directory,
                           strerror(errno));
    store->owns_lock = true;
    return TROPIC_OK;
}

/* Stores -1 if there is none. */
static tropic_status read_manifest(tropic_mpi_checkpoint *store, int64_t *bytes)
{
    const tropic_filename path = path_of(store, MANIFEST);
    tropic_refresh_file(path.text);
    if (access(path.text, F_OK) != 0 && errno == ENOENT) {
        for (int file = 0; file < MANIFEST; file++)
            if (access(path_of(store, file).text, F_OK) == 0 &&
                !tropic_is_marked(path_of(store, file).text))
                return TROPIC_FAIL(TROPIC_BAD_FILE,
                                   "a checkpoint needs the name %s, which another file has; move "
                                   "that, or name another directory",
                                   path_of(store, file).text);
        return TROPIC_OK;
    }
    int file;
    TROPIC_TRY(tropic_file_open(path.text, &file, bytes));
    store->encoded = tropic_host_array(*bytes, 1, "a manifest");
    const tropic_status status =
        store->encoded ? tropic_file_read_at(path.text, file, 0, *bytes, store->encoded)
                       : TROPIC_OUT_OF_MEMORY;
    close(file);
    return status;
}

void tropic_open_checkpoint(tropic_comm *comm, tropic_mpi_checkpoint *store, const char *directory)
{
    const bool leads = comm->group.rank == 0;
    int64_t bytes = -1;
    store->directory = tropic_filename_of("%s", directory);
    store->lock.path = path_of(store, LOCK);
    if (leads)
        TROPIC_DO(comm, lock_directory(store));
    tropic_writer_join(comm, &store->lock, 0, 0);
    /* Every rank holds the lock, since ranks can outlive a killed launcher for a while. */
    for (int turn = 0; turn < 2 && tropic_agree(comm); turn++)
        if (leads == (turn == 0) && !tropic_lock(store->lock.descriptor, false))
            tropic_note(comm, in_use(store));
    if (leads)
        TROPIC_DO(comm, read_manifest(store, &bytes));
    if (!tropic_broadcast_bytes(comm, 0, &bytes, sizeof bytes) || bytes < 0)
        return;
    if (!leads && !(store->encoded = tropic_host_array(bytes, 1, "a manifest")))
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    if (tropic_broadcast_bytes(comm, 0, store->encoded, bytes))
        tropic_note(comm, tropic_decode_manifest(store->encoded, bytes, &store->saved));
    refuse(comm, store, "");
}

tropic_status tropic_check_outside(const tropic_mpi_checkpoint *store, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    struct stat theirs, ours;
    int64_t rank;
    bool is_taken = tropic_parse_share_name(name, &rank) > 0;
    for (int file = 0; file < FILES; file++)
        is_taken |= strcmp(name, NAMES[file]) == 0;
    if (is_taken && stat(tropic_directory_of(path).text, &theirs) == 0 &&
        stat(store->directory.text, &ours) == 0 && theirs.st_dev == ours.st_dev &&
        theirs.st_ino == ours.st_ino)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "the output %s has the name of one of the checkpoint's own files", path);
    return TROPIC_OK;
}

/* On rank 0. Removes what the manifest in force does not name, and returns the next generation. */
static int64_t tidy(const tropic_mpi_checkpoint *store, const tropic_saved_core *replaced)
{
    for (int file = 0; file <= TEMPORARY; file++)
        if (store->encoded ? file == TEMPORARY : tropic_is_marked(path_of(store, file).text))
            unlinkat(store->descriptor, NAMES[file], 0);
    return tropic_tidy_shares(store->directory.text, replaced, store->saved.core.generation);
}

static void close_rows(tropic_mpi_checkpoint *store)
{
    for (int matrix = 0; matrix < MATRICES; matrix++)
        tropic_writer_close(&store->rows[matrix]);
}

tropic_status tropic_discard(tropic_mpi_checkpoint *store)
{
    const tropic_saved_core replaced = store->saved.core;
    if (store->owns_lock && store->encoded) {
        if (unlinkat(store->descriptor, NAMES[MANIFEST], 0) != 0 && errno != ENOENT)
            return TROPIC_CANNOT("remove", path_of(store, MANIFEST).text);
        fsync(store->descriptor);
    }
    close_rows(store);
    free(store->encoded);
    store->encoded = NULL;
    store->saved = (tropic_manifest){0};
    if (store->owns_lock)
        tidy(store, &replaced);
    return TROPIC_OK;
}

void tropic_mpi_checkpoint_close(tropic_mpi_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    close_rows(checkpoint);
    if (checkpoint->owns_lock && checkpoint->is_open && !checkpoint->encoded)
        tidy(checkpoint, &checkpoint->saved.core);
    if (checkpoint->owns_lock)
        unlink(checkpoint->lock.path.text);
    tropic_writer_close(&checkpoint->lock);
    if (checkpoint->descriptor >= 0)
        close(checkpoint->descriptor);
    free(checkpoint->encoded);
    free(checkpoint);
}

/* ---- Resuming ---- */

static tropic_status compare(const tropic_identity *saved, const tropic_identity *job)
{
    static const char *const flags[] = {"-o", "--pred", "--origins", "--per-source", "--along"};
    static const char *const asks[ASKS] = {"--targets", "--no-through", "--cutoff", "--nearest",
                                           "--along"};
    if (saved->semiring != job->semiring)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is for the semiring %s, not %s",
                           tropic_semiring_name((tropic_semiring)saved->semiring),
                           tropic_semiring_name((tropic_semiring)job->semiring));
    if (saved->vertices == job->vertices && saved->type != job->type)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is for the type %s, not %s",
                           tropic_type_name((tropic_type)saved->type),
                           tropic_type_name((tropic_type)job->type));
    if (saved->vertices != job->vertices || saved->graph != job->graph)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is from another graph");
    for (int i = 0; i < ASKS; i++)
        if (saved->asks[i] != job->asks[i])
            return TROPIC_FAIL(TROPIC_BAD_FILE, "is from a run %s %s",
                               !saved->asks[i] ? "without"
                               : job->asks[i]  ? "with other"
                                               : "with",
                               asks[i]);
    if (saved->names != job->names)
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "is from another graph, whose vertices have other names");
    if (saved->rows != job->rows || saved->sources != job->sources)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is for other --sources");
    for (int matrix = 0; matrix < MATRICES; matrix++)
        if (tropic_writes(saved, matrix) != tropic_writes(job, matrix))
            return TROPIC_FAIL(TROPIC_BAD_FILE, "is from a run %s %s",
                               tropic_writes(saved, matrix) ? "with" : "without",
                               flags[tropic_min(matrix, SUMS)]);
    return TROPIC_OK;
}

void tropic_match_checkpoint(tropic_comm *comm, const tropic_mpi_checkpoint *store,
                             const tropic_identity *job, bool is_dense)
{
    if (!tropic_agree(comm) || !store->encoded)
        return;
    tropic_note(comm, compare(&store->saved.job, job));
    if (is_dense && (store->saved.order_count > 0 || store->saved.method != TROPIC_METHOD_AUTO))
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_BAD_FILE,
                              "is from this graph as a list of edges, not as a dense matrix"));
    refuse(comm, store, "");
}

/* The ranks take turns at bands of the finished rows, and hand them to `copy` unless it is NULL. */
static uint64_t read_rows(tropic_comm *comm, const tropic_mpi_checkpoint *store, int matrix,
                          tropic_writer *copy)
{
    const tropic_identity *job = &store->saved.job;
    const tropic_filename path = path_of(store, matrix);
    const int64_t rows = store->saved.rows.count,
                  row_bytes = tropic_row_offset(job, matrix, 1) - TROPIC_NPY_HEADER_BYTES;
    const int64_t height = tropic_ceil_div(BAND_BYTES, tropic_max(row_bytes, 1));
    const tropic_mark mark = comm->held;
    tropic_matrix band = tropic_take_matrix(comm, tropic_result_type(job, matrix), TROPIC_HOST,
                                            height, tropic_result_cols(job, matrix));
    char header[TROPIC_NPY_HEADER_BYTES] = "", expected[TROPIC_NPY_HEADER_BYTES];
    int file = -1;
    int64_t size, digest = 0;
    tropic_result_header(job, matrix, expected);
    tropic_refresh_file(path.text);
    TROPIC_DO(comm, tropic_file_open(path.text, &file, &size));
    TROPIC_DO(comm, tropic_file_read_at(path.text, file, 0, sizeof header, header));
    if (memcmp(header, expected, sizeof header) != 0)
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_BAD_FILE, "%s has the wrong header", path.text));
    if (copy)
        tropic_writer_append(comm, copy, header, comm->group.rank == 0 ? sizeof header : 0);
    for (int64_t start = 0;
         start < rows && tropic_agree(comm) && (start == 0 || tropic_carry_on(comm));
         start += height * comm->group.ranks) {
        const int64_t first = tropic_min(start + comm->group.rank * height, rows);
        band.rows = tropic_min(height, rows - first);
        TROPIC_DO(comm, tropic_file_read_at(path.text, file, tropic_row_offset(job, matrix, first),
                                            band.rows * row_bytes, band.data));
        digest = (int64_t)((uint64_t)digest + tropic_digest_rows(comm, &band, first));
        if (copy)
            tropic_writer_append(comm, copy, band.data, band.rows * row_bytes);
    }
    if (file >= 0)
        close(file);
    tropic_release(comm, mark);
    return (uint64_t)tropic_reduced(comm, TROPIC_REDUCE_SUM, digest);
}

static void check_rows(tropic_comm *comm, const tropic_mpi_checkpoint *store, int matrix,
                       tropic_writer *copy)
{
    if (read_rows(comm, store, matrix, copy) != store->saved.rows.digests[matrix])
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_BAD_FILE, "%s fails its checksum",
                                    path_of(store, matrix).text));
}

void tropic_resume(tropic_comm *comm, const tropic_mpi_checkpoint *store,
                   const tropic_dist_matrix *core)
{
    if (!tropic_agree(comm))
        return;
    tropic_refresh_directory(store->lock.path.text);
    if (store->saved.core.generation)
        tropic_read_shares(comm, store->directory.text, &store->saved, core);
    for (int matrix = 0; matrix < MATRICES && store->saved.rows.count > 0; matrix++)
        if (tropic_writes(&store->saved.job, matrix))
            check_rows(comm, store, matrix, NULL);
    refuse(comm, store, "is damaged: ");
}

/* ---- Saving ---- */

static tropic_status prepare_rows(tropic_mpi_checkpoint *store, int matrix)
{
    tropic_writer *rows = &store->rows[matrix];
    const bool is_new = store->saved.rows.count == 0;
    /* A file that no manifest vouches for may be a second name for a published result. */
    if (is_new)
        unlinkat(store->descriptor, NAMES[matrix], 0);
    rows->descriptor =
        is_new ? tropic_create_marked(rows->path.text) : open(rows->path.text, O_RDWR | O_CLOEXEC);
    if (rows->descriptor < 0)
        return TROPIC_CANNOT("write", rows->path.text);
    tropic_set_mark(rows->descriptor, true);
    return TROPIC_OK;
}

void tropic_open_saved_rows(tropic_comm *comm, tropic_mpi_checkpoint *store,
                            const tropic_identity *job)
{
    const int64_t done = store->saved.rows.count;
    close_rows(store);
    for (int matrix = 0; matrix < MATRICES; matrix++) {
        if (!tropic_writes(job, matrix))
            continue;
        const int64_t offset = done ? tropic_row_offset(job, matrix, done) : 0;
        store->rows[matrix].path = path_of(store, matrix);
        if (comm->group.rank == 0)
            TROPIC_DO(comm, prepare_rows(store, matrix));
        tropic_writer_join(comm, &store->rows[matrix], offset, offset);
    }
}

static tropic_status switch_manifest(const tropic_mpi_checkpoint *store, const char *encoded,
                                     int64_t bytes)
{
    const tropic_filename path = path_of(store, TEMPORARY);
    const int file = tropic_create_marked(path.text);
    if (file < 0)
        return TROPIC_CANNOT("create", path.text);
    tropic_status status = tropic_file_write_at(path.text, file, 0, bytes, encoded);
    if (status == TROPIC_OK)
        status = tropic_file_flush(path.text, file);
    close(file);
    TROPIC_TRY(status);
    TROPIC_TRY(tropic_file_flush(store->directory.text, store->descriptor));
    if (renameat(store->descriptor, NAMES[TEMPORARY], store->descriptor, NAMES[MANIFEST]) != 0)
        return TROPIC_CANNOT("replace the manifest in", store->directory.text);
    return TROPIC_OK;
}

/* On rank 0, before any new file is made. */
static int64_t clear_the_way(const tropic_mpi_checkpoint *store)
{
    unlinkat(store->descriptor, NAMES[TEMPORARY], 0);
    return tropic_tidy_shares(store->directory.text, &(tropic_saved_core){0},
                              store->saved.core.generation);
}

void tropic_save(tropic_comm *comm, tropic_mpi_checkpoint *store, tropic_manifest next,
                 const tropic_dist_matrix *core)
{
    if (!tropic_agree(comm))
        return;
    const tropic_mark mark = comm->held;
    const bool leads = comm->group.rank == 0;
    const tropic_saved_core old = store->saved.core;
    for (int matrix = 0; matrix < MATRICES; matrix++)
        if (store->rows[matrix].descriptor >= 0)
            TROPIC_DO(comm, tropic_file_flush(store->rows[matrix].path.text,
                                              store->rows[matrix].descriptor));
    const int64_t generation =
        tropic_reduced(comm, TROPIC_REDUCE_MAX, leads ? clear_the_way(store) : 0);
    if (core && next.core.pivots_done != old.pivots_done) {
        uint64_t *digests = tropic_take_array(comm, comm->group.ranks, sizeof *digests);
        next.core = (tropic_saved_core){generation, next.core.pivots_done, next.core.block,
                                        comm->group.rows, comm->group.cols};
        next.share_digests = digests;
        tropic_write_shares(comm, store->directory.text, &next.core, core, digests);
    } else {
        next.core = core ? old : (tropic_saved_core){0};
        next.share_digests = store->saved.share_digests;
    }
    char *encoded = NULL;
    int64_t bytes = 0;
    TROPIC_DO(comm, tropic_encode_manifest(&next, &encoded, &bytes));
    if (tropic_agree(comm) && leads)
        tropic_note(comm, switch_manifest(store, encoded, bytes));
    const bool switched = tropic_agree(comm);
    free(switched ? store->encoded : encoded);
    if (switched) {
        store->encoded = encoded;
        tropic_note(comm, tropic_decode_manifest(encoded, bytes, &store->saved));
    }
    /* The old generation goes only once the rename is sure to outlast a crash. */
    if (leads)
        TROPIC_DO(comm, tropic_file_flush(store->directory.text, store->descriptor));
    if (leads && switched == tropic_works(comm))
        tidy(store, &old);
    if (!tropic_agree(comm))
        tropic_reword(comm, "no checkpoint was written: ", "");
    tropic_release(comm, mark);
}

/* link() refuses a name that exists, so the link gets there by a rename, with its lock. */
static bool link_rows(tropic_mpi_checkpoint *store, int matrix, const tropic_mpi_output *output)
{
    const tropic_filename step = path_of(store, TEMPORARY);
    const bool linked = tropic_lock(store->rows[matrix].descriptor, true) &&
                        link(store->rows[matrix].path.text, step.text) == 0 &&
                        rename(step.text, output->partial.path.text) == 0;
    unlink(step.text);
    return linked;
}

void tropic_deliver_rows(tropic_comm *comm, tropic_mpi_checkpoint *store, int matrix,
                         tropic_mpi_output *output)
{
    tropic_writer *rows = &store->rows[matrix];
    if (tropic_reduced(comm, TROPIC_REDUCE_MAX,
                       comm->group.rank == 0 && tropic_works(comm) &&
                           link_rows(store, matrix, output))) {
        tropic_writer_close(&output->partial);
        output->partial.descriptor = rows->descriptor;
        rows->descriptor = -1;
        return;
    }
    /* Only a file opened after all have closed it is sure to show the other ranks' bytes. */
    tropic_writer_close(rows);
    tropic_agree(comm);
    check_rows(comm, store, matrix, &output->partial);
}
