/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads of different power, each in a process of its own. */
#ifndef ETOP_LOADS_H
#define ETOP_LOADS_H

#include <stdbool.h>
#include <sys/types.h>

enum load_id {
	LOAD_PAUSE,
	LOAD_INTEGER,
	LOAD_FLOAT,
	LOAD_MEMORY,
	LOADS
};

struct load {
	const char *name;
	const char *instructions;
	void (*prepare)(void); /* or NULL */
	void (*step)(void); /* a fixed amount of work, of some microseconds */
	int cpu;
};

/* loads.c: the load as this CPU can run it. The caller sets its cpu. */
struct load load_choose(enum load_id id, bool simulated);

/* worker.c. A failure ends the program, and no worker outlives that. */

struct worker {
	pid_t pid;
	int socket;
};

/* By the scheduler's clock, not etop's. */
struct effort {
	double cpu_s;
	double steps;
};

/* Returns once it is ready, asleep, and has a name that etop has not seen. */
struct worker worker_hire(const struct load *load);

/* Has it run in bursts for this long. */
void worker_start(const struct worker *worker, double seconds);

/* Waits until it has done so, and sleeps again. */
struct effort worker_wait(const struct worker *worker);

void worker_dismiss(const struct worker *worker);

#endif
