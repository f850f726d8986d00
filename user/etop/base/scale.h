/* SPDX-License-Identifier: GPL-2.0-only */
/* Quantities and charts as text for people, in what the locale can show. */
#ifndef ETOP_SCALE_H
#define ETOP_SCALE_H

#include "text.h"

#define EIGHTHS 8

struct glyphs {
	const char *full, *empty; /* of a bar */
	const char *eighths[EIGHTHS + 1]; /* of a cell, from below */
	const char *fork, *last_fork, *trunk; /* of a tree, 3 columns each */
	const char *axis, *tick, *rule;
	const char *rising, *falling, *more;
};

const struct glyphs *glyphs(void);

/* Three digits and a unit, such as "1.25 kW". "-" if it is not known. */
struct text scaled_watts(double watts);
struct text scaled_joules(uint64_t uj);
struct text scaled_grams(double grams);

/* Such as "3 h 20 min". */
struct text scaled_time(double seconds);

/* The next round number, such as 30 or 1.5, that is at least this. */
double round_scale(double value);

#endif
