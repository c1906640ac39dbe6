/* When to write a checkpoint, and when to stop: signals and clocks, each rank on its own. */
#ifndef TROPIC_CLI_SCHEDULE_H
#define TROPIC_CLI_SCHEDULE_H

#include "options.h"

/* In rising order of urgency. */
typedef enum duty { KEEP_GOING, SAVE, SAVE_FOR_TIME_LIMIT, SAVE_FOR_SIGNAL } duty;

/* SIGUSR1 asks for a checkpoint; signals that end the process first remove partial outputs.
 * MPI and GPU drivers load libraries that may take signals over, so the world calls it again
 * after starting each. */
void catch_signals(void);

/* Starts the clocks, for checkpoints of about `bytes`. */
void schedule_begin(const options *given, double bytes);

/* To be called after each step of work. Does not communicate. */
duty schedule_step(void);

/* Collective. The most urgent duty that any rank's last step found. */
duty schedule_agree(void);

void schedule_saved(double seconds_taken);

#endif
