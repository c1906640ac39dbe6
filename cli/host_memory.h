/* How much memory a rank may still take. */
#ifndef TROPIC_CLI_HOST_MEMORY_H
#define TROPIC_CLI_HOST_MEMORY_H

typedef struct memory_bound {
    double bytes;       /* infinite if nothing is known */
    const char *reason; /* the tightest of the limits */
} memory_bound;

/* An equal share, among `node_ranks`, of what the node and its control groups have left, within
 * this process's own limits. /proc and /sys are looked for under `root`, normally "". */
memory_bound host_memory_bound(const char *root, int node_ranks);

#endif
