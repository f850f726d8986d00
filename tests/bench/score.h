/* SPDX-License-Identifier: GPL-2.0-only */
/* How far the methods are from the truth in one scene, over several seeds. */
#ifndef BENCH_SCORE_H
#define BENCH_SCORE_H

#include "trial.h"

struct statistic {
	int count;
	double sum, squares, worst;
};

/* In percent. */
struct errors {
	struct statistic share;
	struct statistic joules;
	struct statistic
		joules_with_idle; /* idle power is shared by CPU time */
};

struct confidence {
	int processes;
	int marked; /* as high-confidence */
	int right; /* of those: within a tenth of the truth */
};

/* Starts zeroed. The members after @errors are about etop alone. */
struct score {
	const struct scene *scene;
	struct errors errors[METHODS];
	struct confidence confidence;
	struct statistic idle_error; /* in percent, where it was learned */
	struct statistic waker_rank; /* of the first task, from 1 */
	struct statistic
		waker_absorbed; /* percent of its power taken for idle */
};

void add_trial(struct score *score, const struct trial *trial);

static inline double total(const double joules[DOMAINS])
{
	return joules[PACKAGE] + joules[DRAM];
}

static inline bool is_confident(const struct estimate *estimate)
{
	return estimate->uncertainty <= total(estimate->joules) / 10;
}

/* NAN if there is nothing to go by. */
static inline double mean(const struct statistic *statistic)
{
	return statistic->count ? statistic->sum / statistic->count : NAN;
}

double deviation(const struct statistic *statistic);
double best_formula(const struct score *score);

#endif /* BENCH_SCORE_H */
