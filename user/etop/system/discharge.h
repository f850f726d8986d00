/* SPDX-License-Identifier: GPL-2.0-only */
/* The power of batteries that tell no rate, from the steps in which they empty. */
#ifndef ETOP_DISCHARGE_H
#define ETOP_DISCHARGE_H

/* Each battery adds to one of the first two. */
struct level {
	double joules, coulombs;
	double volts; /* at which the coulombs are being drawn */
};

/* All zeroes is one that knows nothing. */
struct discharge {
	struct level level;
	double read_s, step_s; /* when the level was last read, and last fell */
	double step_joules; /* 0 until it has fallen */
	double span_s, span_joules; /* since when the fall is being summed */
	double watts; /* 0 until a span is complete */
	double owed_joules; /* the fall, less the power that was returned for it */
};

/* Call it about once a second. Returns NaN while the power is not known. */
double discharge_watts(struct discharge *discharge, struct level level,
		       double now_s);

#endif
