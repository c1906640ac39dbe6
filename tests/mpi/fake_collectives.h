/* A stand-in for NCCL on the fake device, through shared memory.
 *
 * It is as strict as NCCL may be. A send ends only when it has been received, a group holds up its
 * queue until then, and a rank that stops leaves its peers waiting until they abort. Collectives
 * that meet in different orders or sizes fail an assertion. */
#ifndef TROPIC_TESTS_FAKE_COLLECTIVES_H
#define TROPIC_TESTS_FAKE_COLLECTIVES_H

#include "core/collectives.h"

typedef struct fake_collectives_state {
    int cliques;        /* that are open */
    int64_t reductions; /* posted so far */
    bool missing;       /* loading fails */
    bool refuses;       /* opening fails */
    bool link_is_down;  /* groups never end, and asking tells so */
} fake_collectives_state;

extern fake_collectives_state fake_network;
extern const tropic_collectives fake_collectives;

#endif
