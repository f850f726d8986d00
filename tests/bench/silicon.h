/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated processors, and the truth about who made them draw what. */
#ifndef BENCH_SILICON_H
#define BENCH_SILICON_H

#include "laws.h"
#include "registers.h"

struct truth {
	double joules[DOMAINS]; /* above idle power */
	int64_t runtime;
};

/* Adds to @truth, which has an element for each of the schedule's tasks. */
struct silicon *new_silicon(const struct scene *scene,
			    const struct schedule *schedule, unsigned int seed,
			    struct truth *truth);
void free_silicon(struct silicon *silicon);

/* Calls come in order of time. Between them, all power is constant. */
int64_t silicon_next_event(const struct silicon *silicon);
void silicon_event(struct silicon *silicon, int64_t now);
void silicon_switch(struct silicon *silicon, const struct step *step);
void silicon_interrupt(struct silicon *silicon, int cpu, int64_t now,
		       bool begins);

/* read_uj() counts from here on. */
void silicon_load(struct silicon *silicon);

/* Brings the truth up to date. */
void silicon_settle(struct silicon *silicon, int64_t now);

#endif /* BENCH_SILICON_H */
