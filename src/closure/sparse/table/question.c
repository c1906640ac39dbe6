#include "closure/sparse/table/question.h"

#include "core/memory.h"
#include "core/view.h"

#include <stdlib.h>

tropic_answer tropic_answer_rows(const tropic_answer *answer, int64_t first, int64_t count)
{
    return (tropic_answer){answer->sources ? answer->sources + first : NULL,
                           tropic_view_rows(answer->distances, first, count),
                           tropic_view_rows(answer->predecessors, first, count),
                           tropic_view_rows(answer->origins, first, count),
                           tropic_view_rows(answer->sums, first, count),
                           answer->tallies ? answer->tallies + first : NULL};
}

int64_t tropic_answer_row_bytes(tropic_type type, const tropic_question *question)
{
    const int64_t integers = question->predecessors + (question->nearest_of > 0);
    return (int64_t)sizeof(tropic_tally) +
           question->cols * (question->distances * (int64_t)tropic_type_size(type) + 4 * integers +
                             8 * question->skims);
}

tropic_answer tropic_take_answer(tropic_comm *comm, tropic_type type,
                                 const tropic_question *question, tropic_memory memory,
                                 int64_t rows)
{
    const int64_t cols = question->cols;
    tropic_answer answer = {.distances = tropic_view(NULL, type, memory, rows, cols)};
    if (question->distances)
        answer.distances = tropic_take_matrix(comm, type, memory, rows, cols);
    if (question->predecessors)
        answer.predecessors = tropic_take_matrix(comm, TROPIC_I32, memory, rows, cols);
    if (question->nearest_of)
        answer.origins = tropic_take_matrix(comm, TROPIC_I32, memory, rows, cols);
    if (question->skims) {
        answer.sums = tropic_take_matrix(comm, TROPIC_F64, memory, question->skims * rows, cols);
        answer.sums.rows = rows;
        answer.sums = tropic_view_batched(answer.sums, question->skims, rows * cols);
    }
    if (question->tallies)
        answer.tallies = tropic_take_array(comm, rows, sizeof *answer.tallies);
    return answer;
}

void tropic_copy_answer(tropic_comm *comm, const tropic_answer *from, const tropic_answer *to)
{
    const tropic_matrix pairs[][2] = {{from->distances, to->distances},
                                      {from->predecessors, to->predecessors},
                                      {from->origins, to->origins},
                                      {from->sums, to->sums}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i][1].data)
            tropic_move(comm, comm->context, pairs[i][0], pairs[i][1]);
    for (int64_t row = 0; from->tallies && to->tallies && row < to->distances.rows; row++)
        to->tallies[row] = from->tallies[row];
}

void *tropic_new_table(tropic_comm *comm, tropic_table base, size_t bytes)
{
    tropic_table *made = comm->status == TROPIC_OK ? tropic_host_zeros(1, bytes, "a table") : NULL;
    if (made)
        *made = base;
    else
        tropic_close_table(base.inner);
    if (!made)
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    return made;
}

void tropic_close_table(tropic_table *table)
{
    for (tropic_table *inner; table; table = inner) {
        inner = table->inner;
        free(table);
    }
}
