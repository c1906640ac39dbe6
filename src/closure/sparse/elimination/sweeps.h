/* Turns an elimination into the two sweeps that give a source's row.
 *
 * A best path climbs through eliminated vertices, crosses the core, and descends again. Lanes have
 * a slot for each vertex, then a port for each core vertex. The sweep up ends in the ports; their
 * product with the closed core goes back into them; and the sweep down starts from them. */
#ifndef TROPIC_CLOSURE_SWEEPS_H
#define TROPIC_CLOSURE_SWEEPS_H

#include "closure/sparse/elimination/elimination.h"

/* Builds both sweeps on the host. It adds to the elimination's upward and downward edges. The
 * sweeps start zeroed, and tropic_free_sweep follows, also after a failure. */
tropic_status tropic_plan_sweeps(const tropic_algebra *algebra, int64_t vertices,
                                 tropic_elimination *elimination, bool by_levels, tropic_sweep *up,
                                 tropic_sweep *down);

void tropic_free_sweep(tropic_sweep *sweep);

#endif
