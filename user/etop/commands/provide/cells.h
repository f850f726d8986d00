/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a meter's line: cells, and the numbers and times in them. */
#ifndef ETOP_PROVIDE_CELLS_H
#define ETOP_PROVIDE_CELLS_H

#include "units.h"

#define LONGEST_LINE 4096
#define MOST_CELLS 256

/* Trimmed and unquoted, less any empty ones at the end. */
struct cells {
	int count;
	const char *cell[MOST_CELLS];
	char text[LONGEST_LINE + 1];
};

/* With ' ', any blanks separate, but not within "12 W" or a date and its time. */
void cells_split(struct cells *cells, const char *line, char separator);
bool has_separator(const char *line, char separator);

struct number {
	double value; /* NaN if the cell is no number */
	struct unit unit;
	char mark; /* its decimal mark, if it has one */
	bool ambiguous; /* that could group thousands too, as in 1,234 */
};

/* @mark is the decimal mark, or 0 if that is not known. */
struct number cell_number(const char *cell, char mark);

/* The seconds since midnight of a time of day, after any date; or NaN. */
double cell_time_of_day(const char *cell);
bool cell_is_date(const char *cell);

#endif
