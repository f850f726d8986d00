/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a meter's line: cells, and the numbers, units and times in them. */
#ifndef ETOP_PROVIDE_CELLS_H
#define ETOP_PROVIDE_CELLS_H

#include <stdbool.h>

/* units.c: units, as they are written after a number or in a heading. */

enum quantity {
	QUANTITY_NONE,
	QUANTITY_POWER,
	QUANTITY_ENERGY,
	QUANTITY_TIME,
	QUANTITY_OTHER,
	QUANTITY_UNCLEAR, /* a unit that is unknown, or can be read in two ways */
};

struct unit {
	enum quantity quantity;
	double factor; /* to watts, joules or seconds */
};

#define NO_UNIT ((struct unit){ QUANTITY_NONE, 1 })

/* The unit that the whole text is, such as "mW" or "kilowatt-hours". */
struct unit unit_named(const char *text);

/* Such as "mW" or "[s]", or a dash or nothing for none. */
bool cell_is_unit(const char *cell);

/* What a heading such as "Power (mW)", "energyKWh" or "Time" says. */
struct unit heading_unit(const char *heading);

/* cells.c */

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
