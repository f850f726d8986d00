/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares etop's scores with its targets. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include "score.h"

struct verdict {
	const char *scene; /* or a kind of scene */
	bool busy;
	const char *measure;
	double value, limit;
	bool met;
};

struct verdicts {
	struct verdict *list;
	int count;
};

/* Both add to @verdicts, but not for a target that needs a method left out. */
void judge_scene(struct verdicts *verdicts, const struct score *score);
void judge_together(struct verdicts *verdicts, const struct score *scores,
		    int nr_scores);

static inline int count_missed(const struct verdicts *verdicts, int first)
{
	int missed = 0;

	for (int i = first; i < verdicts->count; i++)
		missed += !verdicts->list[i].met;
	return missed;
}

#endif /* BENCH_TARGETS_H */
