/* What the library asks of its host, where SMPI would be wrong or too slow. The linker's --wrap
 * sends the calls here. */
#include "simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER(result, name, ...)                               \
    result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result wrapped_##name(__VA_ARGS__)

void *zeros(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

void host_begin(host *self, int rank)
{
    *self = (host){.rank = rank, .next_event = INFINITY, .alarm = sg_sem_init(0)};
    sg_actor_self_set_data(self);
}

double host_now(void)
{
    return fmax(simgrid_get_clock(), this_host()->busy_until);
}

double host_launch(double seconds)
{
    return this_host()->busy_until = host_now() + seconds;
}

void host_sleep_until(host *self, double time)
{
    const double least = 1e-8; /* above the simulator's precision */
    self->sleeps = true;
    if (isinf(time))
        sg_sem_acquire(self->alarm);
    else
        sg_sem_acquire_timeout(self->alarm, fmax(time - simgrid_get_clock(), 0) + least);
    self->sleeps = false;
}

void host_wake(host *self)
{
    const bool sleeps = self->sleeps;
    self->sleeps = false;
    if (sleeps)
        sg_sem_release(self->alarm);
}

WRAPPER(double, omp_get_wtime, void)
{
    return host_now();
}

WRAPPER(const char *, tropic_name_call, const char *name)
{
    const char *previous = this_host()->running_call;
    this_host()->running_call = name;
    return previous;
}

WRAPPER(int, MPI_Comm_split_type, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    (void)type, (void)info;
    return MPI_Comm_split(comm, this_host()->rank / cluster.node_ranks, key, node);
}

/* No simulated rank fails, so none sends a notice. */
WRAPPER(int, MPI_Iprobe, int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    (void)source, (void)tag, (void)comm, (void)status;
    *found = 0;
    return MPI_SUCCESS;
}

/* ---- Small collectives. SMPI's nonblocking ones send from every rank to every other. ---- */

/* The library waits for these two at once. */
WRAPPER(int, MPI_Ibcast, void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
        MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Bcast(data, count, type, root, comm);
}

WRAPPER(int, MPI_Iallgather, const void *mine, int count, MPI_Datatype type, void *all, int each,
        MPI_Datatype each_type, MPI_Comm comm, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Allgather(mine, count, type, all, each, each_type, comm);
}

/* An allreduce of all ranks. It ends as recursive doubling would, after the last has come. */
typedef struct meeting {
    int ranks, arrived, left, bytes;
    double end;
    char values[1024];
    host *hosts[];
} meeting;

WRAPPER(int, MPI_Iallreduce, const void *in_place, void *values, int count, MPI_Datatype type,
        MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    static meeting *gathering;
    host *self = this_host();
    int ranks, size;
    MPI_Comm_size(comm, &ranks);
    MPI_Type_size(type, &size);
    if (in_place != MPI_IN_PLACE || self->meeting || count * size > (int)sizeof gathering->values)
        abort();
    if (gathering) {
        MPI_Reduce_local(values, gathering->values, count, type, op);
    } else {
        gathering = zeros(sizeof *gathering + (size_t)ranks * sizeof(host *));
        *gathering = (meeting){.ranks = ranks, .bytes = count * size};
        memcpy(gathering->values, values, (size_t)gathering->bytes);
    }
    meeting *joined = self->meeting = gathering;
    self->result = values;
    self->request = request;
    *request = (MPI_Request)joined; /* anything but the null request */
    joined->end = fmax(joined->end, host_now() + ceil(log2(ranks)) * cluster.latency);
    joined->hosts[joined->arrived++] = self;
    if (joined->arrived < ranks)
        return MPI_SUCCESS;
    gathering = NULL;
    for (int i = 0; i < ranks; i++)
        if (joined->hosts[i]->awaited == joined)
            host_wake(joined->hosts[i]);
    return MPI_SUCCESS;
}

static bool leave_meeting(host *self)
{
    meeting *joined = self->meeting;
    if (joined->arrived < joined->ranks) {
        self->awaited = joined;
        return false;
    }
    if (joined->end > host_now()) {
        self->next_event = fmin(self->next_event, joined->end);
        return false;
    }
    memcpy(self->result, joined->values, (size_t)joined->bytes);
    *self->request = MPI_REQUEST_NULL;
    self->meeting = NULL;
    if (++joined->left == joined->ranks)
        free(joined);
    return true;
}

/* ---- Polling. A rank that yields sleeps until what it polled for can have changed. ---- */

WRAPPER(int, MPI_Test, MPI_Request *request, int *done, MPI_Status *status)
{
    host *self = this_host();
    if (self->meeting && request == self->request) {
        *done = leave_meeting(self);
        return MPI_SUCCESS;
    }
    *done = *request == MPI_REQUEST_NULL; /* which SMPI would not say */
    const int code = *done ? MPI_SUCCESS : PMPI_Test(request, done, status);
    if (*done) {
        self->last_progress = host_now();
        self->request_count = 0; /* the list may hold this one */
        self->next_event = 0;
    } else if (self->request_count < MOST_REQUESTS) {
        self->requests[self->request_count++] = request;
    }
    return code;
}

static void await_any_request(const host *self)
{
    MPI_Request requests[MOST_REQUESTS];
    int count = 0, first;
    for (int i = 0; i < self->request_count; i++) {
        int seen = 0;
        while (seen < count && requests[seen] != *self->requests[i])
            seen++;
        requests[seen] = *self->requests[i];
        count += seen == count;
    }
    MPI_Request before[MOST_REQUESTS];
    memcpy(before, requests, sizeof before);
    MPI_Waitany(count, requests, &first, MPI_STATUS_IGNORE);
    for (int i = 0; i < self->request_count && first != MPI_UNDEFINED; i++)
        if (*self->requests[i] == before[first])
            *self->requests[i] = MPI_REQUEST_NULL;
}

/* SMPI cannot wait for a message or a time, so then the rank polls, ever less often. */
WRAPPER(int, sched_yield, void)
{
    const double shortest_pause = 2e-5, of_the_wait = 0.05, now = host_now();
    host *self = this_host();
    const double pause = fmax(shortest_pause, of_the_wait * (now - self->last_progress));
    if (self->next_event <= now)
        ;
    else if (self->request_count && isinf(self->next_event))
        await_any_request(self);
    else if (self->request_count)
        host_sleep_until(self, fmin(self->next_event, now + pause));
    else if (isfinite(self->next_event) || self->awaits_wire || self->awaited)
        host_sleep_until(self, self->next_event);
    self->next_event = INFINITY;
    self->awaits_wire = false;
    self->awaited = NULL;
    self->request_count = 0;
    return 0;
}

WRAPPER(int, MPI_Wait, MPI_Request *request, MPI_Status *status)
{
    for (int done = 0; wrapped_MPI_Test(request, &done, status) == MPI_SUCCESS && !done;)
        wrapped_sched_yield();
    return MPI_SUCCESS;
}
