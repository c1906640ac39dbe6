#include "fake_collectives.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "fake_device.h"
#include "reference.h"
#include "testing.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANKS = 8, CHUNK_BYTES = 1 << 15, MOST_FLOWS = 512 };

typedef struct mailbox {
    atomic_bool full;
    tropic_collective_kind kind;
    int64_t bytes; /* of the whole message */
    int64_t chunk[CHUNK_BYTES / sizeof(int64_t)];
} mailbox;

typedef struct segment {
    atomic_int arrived;
    mailbox boxes[MOST_RANKS][MOST_RANKS]; /* from, to */
} segment;

struct tropic_clique {
    tropic_clique_id id;
    segment *shared; /* NULL once it is closed */
    int rank, ranks, groups;
    bool busy; /* `test` has yet to say that it is ready */
};

/* What goes to or comes from one peer. */
typedef struct flow {
    tropic_collective what;
    bool sends;
    int64_t done;
} flow;

typedef struct group {
    tropic_clique *clique;
    tropic_context *queue;
    int count;
    flow flows[MOST_FLOWS];
} group;

fake_collectives_state fake_network;
static group *forming;

static tropic_status load(tropic_context *context)
{
    (void)context;
    return fake_network.missing ? TROPIC_FAIL(TROPIC_UNSUPPORTED, "the stand-in is missing")
                                : TROPIC_OK;
}

static tropic_status make_id(tropic_clique_id *id)
{
    static int serial;
    snprintf(id->bytes, sizeof id->bytes, "/tropic-test-%d-%d", (int)getpid(), serial++);
    return fake_device_maybe_fail();
}

static tropic_status open_clique(tropic_context *queue, const tropic_clique_id *id, int rank,
                                 int ranks, tropic_clique **clique)
{
    (void)queue;
    TROPIC_TRY(fake_device_maybe_fail());
    if (fake_network.refuses)
        return TROPIC_FAIL(TROPIC_CUDA_ERROR, "the stand-in refuses this rank");
    const int file = shm_open(id->bytes, O_RDWR | O_CREAT, 0600);
    assert_true(ranks <= MOST_RANKS && file >= 0 && ftruncate(file, sizeof(segment)) == 0);
    segment *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED || !(*clique = malloc(sizeof **clique)))
        abort();
    **clique = (tropic_clique){*id, shared, rank, ranks, .busy = true};
    if (++shared->arrived == ranks)
        shm_unlink(id->bytes);
    fake_network.cliques++;
    return TROPIC_OK;
}

static tropic_status test(tropic_clique *clique, bool *ready)
{
    if (fake_network.link_is_down && clique->groups)
        return TROPIC_FAIL(TROPIC_CUDA_ERROR, "the link is down");
    *ready = clique->shared->arrived == clique->ranks;
    clique->busy &= !*ready;
    return TROPIC_OK;
}

static void combine(const tropic_collective *what, void *chunk, void *data, int64_t bytes)
{
    const int64_t count = bytes / (int64_t)ref_size(what->type);
    const tropic_matrix from = tropic_view(chunk, what->type, TROPIC_HOST, 1, count);
    const tropic_matrix to = tropic_view(data, what->type, TROPIC_HOST, 1, count);
    assert_true(what->type != TROPIC_I16 && !ref_is_bitwise(what->type));
    for (int64_t i = 0; i < count; i++) {
        const ref_value x = ref_get(&from, 0, 0, i), y = ref_get(&to, 0, 0, i);
        const bool less =
            tropic_type_is_float(what->type) ? x.real < y.real : x.integer < y.integer;
        if (less == (what->kind == TROPIC_REDUCE_TO_MIN))
            ref_set(&to, 0, 0, i, x);
    }
}

/* Moves one chunk if it can. True when the flow is through. */
static bool advance(const tropic_clique *clique, flow *next)
{
    const tropic_collective *what = &next->what;
    mailbox *box = next->sends ? &clique->shared->boxes[clique->rank][what->peer]
                               : &clique->shared->boxes[what->peer][clique->rank];
    const tropic_collective_kind kind = what->kind == TROPIC_RECEIVE ? TROPIC_SEND : what->kind;
    const int64_t bytes = tropic_min(what->bytes - next->done, CHUNK_BYTES);
    char *data = (char *)fake_device_reveal(what->data) + next->done;
    if (box->full == next->sends || bytes == 0)
        return bytes == 0 && !(next->sends && box->full);
    if (next->sends) {
        box->kind = kind;
        box->bytes = what->bytes;
        memcpy(box->chunk, data, (size_t)bytes);
    } else if (kind == TROPIC_SEND || kind == TROPIC_BROADCAST) {
        memcpy(data, box->chunk, (size_t)bytes);
    } else {
        combine(what, box->chunk, data, bytes);
    }
    assert_true(box->kind == kind && box->bytes == what->bytes);
    next->done += bytes;
    box->full = next->sends;
    return !next->sends && next->done == what->bytes;
}

static void free_if_unused(tropic_clique *clique)
{
    if (!clique->shared && !clique->groups)
        free(clique);
}

/* Flows between two ranks keep their order. */
static bool attempt(void *argument)
{
    group *self = argument;
    bool blocked[2][MOST_RANKS] = {{false}};
    int left = 0;
    for (int i = 0; i < self->count && self->clique->shared; i++) {
        flow *next = &self->flows[i];
        bool *waits = &blocked[next->sends][next->what.peer];
        *waits = *waits || fake_network.link_is_down || !advance(self->clique, next);
        if (*waits)
            self->flows[left++] = *next;
    }
    self->count = left;
    if (left)
        return false;
    self->clique->groups--;
    free_if_unused(self->clique);
    free(self);
    return true;
}

static void begin_group(void)
{
    assert_null(forming);
    if (!(forming = calloc(1, sizeof *forming)))
        abort();
}

static void add_flow(tropic_collective what, int peer, bool sends)
{
    assert_true(forming->count < MOST_FLOWS && peer >= 0 && peer < forming->clique->ranks);
    what.peer = peer;
    forming->flows[forming->count++] = (flow){what, sends, 0};
}

static tropic_status post(tropic_clique *clique, tropic_context *queue,
                          const tropic_collective *what)
{
    TROPIC_TRY(fake_device_maybe_fail());
    assert_true(what->bytes > 0 && !clique->busy &&
                (!forming->clique || forming->clique == clique));
    forming->clique = clique;
    forming->queue = queue;
    const bool pairs = what->kind == TROPIC_SEND || what->kind == TROPIC_RECEIVE;
    const bool outwards = what->kind == TROPIC_BROADCAST;
    fake_network.reductions += !pairs && !outwards;
    if (what->peer != clique->rank)
        add_flow(*what, what->peer, pairs ? what->kind == TROPIC_SEND : !outwards);
    for (int peer = 0; what->peer == clique->rank && peer < clique->ranks; peer++)
        if (peer != clique->rank)
            add_flow(*what, peer, outwards);
    return TROPIC_OK;
}

static tropic_status end_group(void)
{
    group *formed = forming;
    forming = NULL;
    if (!formed->clique) {
        free(formed);
        return TROPIC_OK;
    }
    formed->clique->groups++;
    formed->clique->busy = true;
    fake_device_enqueue(formed->queue, attempt, formed);
    return TROPIC_OK;
}

static void close_cliques(int count, tropic_clique *const *cliques, bool aborts)
{
    for (int i = 0; i < count; i++) {
        if (!cliques[i])
            continue;
        assert_true(aborts || !cliques[i]->groups);
        munmap(cliques[i]->shared, sizeof(segment));
        shm_unlink(cliques[i]->id.bytes);
        cliques[i]->shared = NULL;
        free_if_unused(cliques[i]);
        fake_network.cliques--;
    }
}

const tropic_collectives fake_collectives = {load,        make_id, open_clique, test,
                                             begin_group, post,    end_group,   close_cliques};
