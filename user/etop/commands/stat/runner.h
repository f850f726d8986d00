/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one command, measured or not. */
#ifndef ETOP_STAT_RUNNER_H
#define ETOP_STAT_RUNNER_H

#include "study.h"

struct runner {
	struct etop *etop;
	int signals; /* from spawn_catch_signals() */
	int stop_signal; /* the one that asked us to stop, or 0 */
	double kernel_watts; /* of kernel threads, before any command; or NaN */
};

/* Finds kernel_watts, which takes a moment. It comes before the first run. */
void runner_watch_kernel(struct runner *runner);

/* Waits for so long, or until it is asked to stop. */
void runner_pause(struct runner *runner, double seconds);

/* Returns the command's status, or else ours after saying why. */
int runner_run(struct runner *runner, char **argv);

/*
 * The same, with its values and, unless that is NULL, its curve. Returns whether
 * it was measured. The status is in the run either way.
 */
bool runner_measure(struct runner *runner, char **argv, struct run *run,
		    struct curve *curve);

#endif
