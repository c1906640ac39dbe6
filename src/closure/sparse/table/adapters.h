/* Tables that work on another's rows. Each is collective, and owns the inner table. */
#ifndef TROPIC_CLOSURE_TABLE_ADAPTERS_H
#define TROPIC_CLOSURE_TABLE_ADAPTERS_H

#include "closure/sparse/table/question.h"

/* Answers any question but the nearest, from the inner table's whole rows. */
tropic_question tropic_question_of_whole_rows(const tropic_solver *solver,
                                              const tropic_question *question);
tropic_table *tropic_adapt_whole_rows(tropic_comm *comm, tropic_table *inner,
                                      const tropic_question *question);

/* Gives the nearest, from a row for each source. It has no predecessors. */
tropic_question tropic_question_of_each_source(const tropic_question *question);
tropic_table *tropic_adapt_to_nearest(tropic_comm *comm, tropic_table *inner,
                                      const tropic_question *question);

/* Copies the rows of a table on the host to outputs in any memory. */
tropic_table *tropic_adapt_to_device(tropic_comm *comm, tropic_table *inner);

#endif
