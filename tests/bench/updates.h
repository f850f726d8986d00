/* SPDX-License-Identifier: GPL-2.0-only */
/* When a package's counters move. docs/accuracy.md credits the measurements. */
#ifndef BENCH_UPDATES_H
#define BENCH_UPDATES_H

#include "dice.h"
#include "scene.h"

struct updates {
	const struct hardware *hardware;
	struct dice dice;
	int64_t period;
	int64_t grid; /* when the next one would come if it were punctual */
	double tooth; /* of Ice Lake's saw */
	bool skipped; /* the last one */
};

/* @millisecond is this chip's idea of one. */
struct updates plan_updates(const struct hardware *hardware,
			    int64_t millisecond, struct dice dice);
int64_t next_update(struct updates *updates);
bool skips_update(struct updates *updates, bool idle);

#endif /* BENCH_UPDATES_H */
