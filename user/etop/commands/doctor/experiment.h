/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the loads and takes the readings. A failure ends the program. */
#ifndef ETOP_EXPERIMENT_H
#define ETOP_EXPERIMENT_H

#include "judge.h"
#include "snapshot/model.h"
#include "system/powercap.h"

struct lab {
	struct etop *etop;
	struct load loads[LOADS];
	int package; /* where they run */
	int cores; /* how many they run on */
	struct powercap powercap;
	/* Packages, domains and totals, as of powercap's first and last. */
	struct snapshot first, last;
	double other_cpu_s, watched_s;
};

/* Chooses the loads and their cores, and takes the first readings. */
void lab_open(struct lab *lab, struct etop *etop, bool simulated);
void lab_close(struct lab *lab);

struct experiment lab_run(struct lab *lab, double seconds);

#endif
