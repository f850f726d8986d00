/* SPDX-License-Identifier: GPL-2.0-only */
/* All of the machine's batteries as one, from sysfs. */
#ifndef ETOP_BATTERY_H
#define ETOP_BATTERY_H

#include <stdbool.h>

#include "discharge.h"

/* What the firmware does not tell is NaN. All zeroes is a machine without one. */
struct battery {
	int count; /* those that are present */
	bool in_use; /* they alone power the machine */
	double watts; /* while in use */
	double joules, full_joules, percent;
};

/* Counts empty bays too, and asks no slow firmware. */
int battery_bays(void);

/* Keep @discharge between calls. It gives watts where the firmware does not. */
struct battery battery_read(struct discharge *discharge);

#endif
