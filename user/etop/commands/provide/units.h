/* SPDX-License-Identifier: GPL-2.0-only */
/* Units, as they are written after a number or in a heading. */
#ifndef ETOP_PROVIDE_UNITS_H
#define ETOP_PROVIDE_UNITS_H

#include <stdbool.h>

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

#endif
