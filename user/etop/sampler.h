/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes snapshots from the library, on a schedule. */
#ifndef ETOP_SAMPLER_H
#define ETOP_SAMPLER_H

#include <time.h>

#include "model.h"

struct sampler {
	struct etop *etop;
	struct snapshot now, before;
	bool threads; /* take those too */
	double delay_s;
	double due_s;
};

/*
 * Takes a snapshot. If that has no rates, for want of one to compare with, the
 * next is due sooner than usual. Returns 0 or a negative errno value.
 */
int sampler_take(struct sampler *sampler);

/* Until the next is due; 0 if it is. */
struct timespec sampler_time_left(const struct sampler *sampler);

void sampler_close(struct sampler *sampler);

/* Fills a snapshot with all but its tasks. Returns 0 or a library error. */
int read_machine(struct etop *etop, struct snapshot *snapshot);

#endif
