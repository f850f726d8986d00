/* SPDX-License-Identifier: GPL-2.0-only */
/* How other tools divide the energy between two of their readings. */
#ifndef BENCH_FORMULAS_H
#define BENCH_FORMULAS_H

#include "base.h"

/* METRION's weight for each of two busy siblings. */
#define METRION_SMT_WEIGHT 1.15

struct process {
	int64_t ticks; /* the rise of utime and stime */
	bool seen; /* with ticks, by an earlier scan */
	bool alive; /* at this scan */
	double runtime;
	double work; /* weight * cycles * dAPERF / dMPERF */

	/* The result. Both start at zero. */
	double joules, idle_joules;
};

struct interval {
	double joules;
	double idle_joules; /* only METRION is calibrated */
	int64_t all_ticks, busy_ticks; /* of all CPUs */
	struct process *processes;
	int nr_processes;
};

void scaphandre(const struct interval *interval);
void kepler(const struct interval *interval);
void powerjoular(const struct interval *interval);
void metrion(const struct interval *interval);

#endif /* BENCH_FORMULAS_H */
