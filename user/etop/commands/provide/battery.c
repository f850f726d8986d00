// SPDX-License-Identifier: GPL-2.0-only
/* The batteries measure the system, while they alone power it. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "source.h"
#include "base/util.h"
#include "system/battery.h"

#define INTERVAL_MS 1000
#define MOST_WATTS 1000

struct batteries {
	struct source source;
	struct discharge discharge;
};

static enum read_result read_batteries(struct source *source,
				       struct reading *reading)
{
	struct battery all =
		battery_read(&((struct batteries *)source)->discharge);

	if (!all.count)
		return battery_bays() ? READ_PAUSED : READ_GONE;
	reading->stored_joules = all.joules;
	if (!all.in_use)
		return READ_PAUSED;
	reading->watts = all.watts;
	errno = ENODATA;
	return isnan(reading->watts) ? READ_FAILED : READ_DONE;
}

void battery_find(void)
{
	struct batteries *batteries;

	if (!battery_bays())
		return;
	batteries = allocated(calloc(1, sizeof(*batteries)));
	batteries->source = (struct source){ .name = "battery",
					     .devices = "system",
					     .interval_ms = INTERVAL_MS,
					     .most_watts = MOST_WATTS,
					     .read = read_batteries };
	source_start(&batteries->source);
}
