/* SPDX-License-Identifier: GPL-2.0-only */
/* A running mean and standard deviation, by Welford's method. */
#ifndef ETOP_SPREAD_H
#define ETOP_SPREAD_H

#include <math.h>

/* Zero it first. */
struct spread {
	double mean;
	double deviation; /* with count - 1 degrees of freedom; NaN for one value */
	double count, squares;
};

static inline void spread_add(struct spread *spread, double value)
{
	double distance = value - spread->mean;

	spread->mean += distance / ++spread->count;
	spread->squares += distance * (value - spread->mean);
	spread->deviation = sqrt(spread->squares / (spread->count - 1));
}

#endif
