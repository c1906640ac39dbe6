#include "schedule.h"

#include "numbers.h"
#include "output.h"
#include "progress.h"
#include "world.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>

static const double DEFAULT_INTERVAL = 30 * 60;
static const double ASSUMED_WRITE_RATE = 500e6; /* until a checkpoint has been timed */

static atomic_bool signalled;

static struct {
    bool enabled;
    double interval, limit;
    double last_save, last_step, longest_step, save_seconds;
    duty found;
} clocks;

static void note_signal(int number)
{
    (void)number;
    signalled = true;
}

static void die_tidily(int number)
{
    outputs_abandon();
    raise(number);
}

void catch_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    const struct sigaction die = {.sa_handler = die_tidily, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGUSR1, &note, NULL);
    for (int i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction old;
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(fatal[i], &die, NULL);
    }
    /* A write past the file size limit then fails like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

void schedule_begin(const options *given, double bytes)
{
    clocks.enabled = given->checkpoint != NULL;
    clocks.interval =
        isfinite(given->checkpoint_every) ? given->checkpoint_every : DEFAULT_INTERVAL;
    clocks.limit = given->time_limit;
    clocks.last_save = clocks.last_step = now();
    clocks.save_seconds = bytes / ASSUMED_WRITE_RATE;
}

/* The ranks may take two more steps before they all stop, and the disk may be having a bad day. */
static double seconds_to_reserve(void)
{
    return 3 * clocks.longest_step + 2 * clocks.save_seconds + fmin(0.1 * clocks.limit, 60);
}

static duty duty_at(double time)
{
    if (signalled)
        return SAVE_FOR_SIGNAL;
    if (time + seconds_to_reserve() >= clocks.limit)
        return SAVE_FOR_TIME_LIMIT;
    return time - clocks.last_save >= clocks.interval ? SAVE : KEEP_GOING;
}

duty schedule_step(void)
{
    if (!clocks.enabled) {
        if (atomic_exchange(&signalled, false))
            say("warning: SIGUSR1 is ignored, since there is no --checkpoint");
        return KEEP_GOING;
    }
    const double time = now();
    clocks.longest_step = fmax(clocks.longest_step, time - clocks.last_step);
    clocks.last_step = time;
    clocks.found = duty_at(time);
    return clocks.found;
}

duty schedule_agree(void)
{
    return clocks.enabled ? (duty)(int)max_over_ranks(clocks.found) : KEEP_GOING;
}

void schedule_saved(double seconds_taken)
{
    clocks.save_seconds = seconds_taken;
    clocks.last_save = clocks.last_step = now();
    clocks.found = KEEP_GOING;
}
