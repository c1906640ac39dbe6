#include "mpi/comm/turns.h"

#include "mpi/comm/message.h"

typedef struct token {
    tropic_mpi_transfer transfer;
    tropic_event *gate;
    tropic_message message;
    char byte;
} token;

struct tropic_turns {
    bool is_first; /* it begins without the token, and so awaits it after each turn */
    token in, out;
};

static bool advance(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    token *self = (token *)transfer;
    return tropic_mpi_reached(comm, self->gate) &&
           tropic_message_advance(comm, &self->message, 1) == 1;
}

static void address(token *self, int peer, bool sends)
{
    self->transfer.advance = advance;
    self->message = (tropic_message){&self->byte, 1, peer, TROPIC_TURN_TAG, .sends = sends};
}

tropic_turns *tropic_turns_take(tropic_comm *comm)
{
    tropic_turns *self = tropic_on_device(comm) ? tropic_take_array(comm, 1, sizeof *self) : NULL;
    if (self)
        self->out.gate = tropic_take_event(comm);
    return self;
}

void tropic_turns_join(tropic_comm *comm, tropic_turns *self, const tropic_sharers *sharers)
{
    /* NCCL's kernels wait on the device, so they are preempted in any case. */
    if (!self || sharers->count == 1 || comm->network->uses_cliques)
        return;
    comm->network->turns = self;
    self->is_first = sharers->is_first;
    address(&self->in, sharers->previous, false);
    address(&self->out, sharers->next, true);
}

bool tropic_takes_turns(const tropic_comm *comm, double updates)
{
    return comm->network->turns && updates >= comm->network->grid->least_turn_updates;
}

static void launch(tropic_comm *comm, token *self)
{
    if (comm->network->grid->broken)
        return;
    self->message.posted = self->message.completed = 0;
    tropic_mpi_launch(comm, &self->transfer);
}

void tropic_turn_begin(tropic_comm *comm)
{
    tropic_turns *self = comm->network->turns;
    if (!self->is_first)
        launch(comm, &self->in);
    tropic_mpi_wait(comm, &self->in.transfer);
    tropic_mpi_wait(comm, &self->out.transfer);
}

void tropic_turn_end(tropic_comm *comm)
{
    tropic_turns *self = comm->network->turns;
    tropic_mpi_record(comm, comm->context, self->out.gate);
    launch(comm, &self->out);
    if (self->is_first)
        launch(comm, &self->in);
}
