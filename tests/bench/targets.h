/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares etop's scores with its targets. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include "score.h"

struct check {
	const char *scene; /* or a kind of scene */
	bool busy;
	const char *measure;
	double value, limit;
	bool met;
};

struct checks {
	struct check *list;
	int count;
};

/* Both add to @checks, but not for a target that needs a method left out. */
void judge_scene(struct checks *checks, const struct score *score);
void judge_together(struct checks *checks, const struct score *scores,
		    int nr_scores);

static inline int count_missed(const struct checks *checks, int first)
{
	int missed = 0;

	for (int i = first; i < checks->count; i++)
		missed += !checks->list[i].met;
	return missed;
}

#endif /* BENCH_TARGETS_H */
