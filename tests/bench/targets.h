/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds etop's scores against what it should achieve. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include "score.h"

struct verdict {
	const char *scene;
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
void judge_confidence(struct verdicts *verdicts, const struct score *scores,
		      int nr_scores);

#endif /* BENCH_TARGETS_H */
