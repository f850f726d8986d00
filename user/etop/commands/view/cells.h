/* SPDX-License-Identifier: GPL-2.0-only */
/* Values as text for people, in what the locale can show. */
#ifndef ETOP_VIEW_CELLS_H
#define ETOP_VIEW_CELLS_H

#include "table.h"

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

/* The next round number, such as 30 or 1.5, that is at least this. */
double round_scale(double value);

/* The lines that lead to a row in a tree. The caller frees it. */
char *row_branches(const struct row *row);

/* What follows its name, such as " (312 ended)". */
struct text row_note(const struct row *row);

/* So many columns wide, up to USE_HISTORY. The caller frees it. */
char *row_sparkline(const struct table *table, const struct row *row,
		    int width);

#endif
