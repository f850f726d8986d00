/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial plays one scene on one seed's silicon, to several methods at once. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "method.h"
#include "silicon.h"

struct trial {
	const struct scene *scene;
	unsigned int seed;
	unsigned int methods; /* a bit for each */
	int64_t start, end; /* of the work that is scored */
	int nr_tasks;
	struct truth *truth[METHODS]; /* on the silicon that each has watched */
	struct answer answers[METHODS];
};

struct trial run_trial(const struct scene *scene, unsigned int seed,
		       unsigned int chosen);
void free_trial(struct trial *trial);

#endif /* BENCH_TRIAL_H */
