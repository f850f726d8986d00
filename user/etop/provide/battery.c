// SPDX-License-Identifier: GPL-2.0-only
/* All batteries as one, which measure the system while they alone power it. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "source.h"
#include "sysfs.h"
#include "util.h"

#define INTERVAL_MS 1000
#define HOUR_S 3600

struct supplies {
	bool measure; /* or only count them, which asks no slow firmware */
	int batteries;
	bool discharging, fed;
	double watts, stored_joules;
};

/* A battery gives watts and watt-hours, or else amperes and ampere-hours. */
static double either(int folder, const char *in_watts, const char *in_amperes)
{
	double value = sysfs_micro(folder, in_watts);

	if (isnan(value))
		value = sysfs_micro(folder, in_amperes) *
			sysfs_micro(folder, "voltage_now");
	/* Drivers differ on the sign of a discharge. */
	return fabs(value);
}

static void visit_supply(int folder, void *context)
{
	struct supplies *all = context;

	/* Such as a mouse's. */
	if (sysfs_is(folder, "scope", "Device"))
		return;
	if (!sysfs_is(folder, "type", "Battery")) {
		all->fed |= all->measure && sysfs_micro(folder, "online") > 0;
		return;
	}
	if (all->measure && sysfs_is(folder, "present", "0"))
		return;
	all->batteries++;
	if (!all->measure)
		return;

	all->stored_joules +=
		HOUR_S * either(folder, "energy_now", "charge_now");
	all->fed |= sysfs_is(folder, "status", "Charging");
	if (sysfs_is(folder, "status", "Discharging")) {
		all->discharging = true;
		all->watts += either(folder, "power_now", "current_now");
	}
}

static struct supplies survey(bool measure)
{
	struct supplies all = { .measure = measure };

	sysfs_each("/sys/class/power_supply", visit_supply, &all);
	return all;
}

static enum read_result read_batteries(struct source *source
				       __attribute__((unused)),
				       struct reading *reading)
{
	struct supplies all = survey(true);

	if (!all.batteries)
		return survey(false).batteries ? READ_PAUSED : READ_GONE;
	reading->stored_joules = all.stored_joules;
	if (all.fed || !all.discharging)
		return READ_PAUSED;
	/* Firmware says 0 until it has a figure. */
	if (!(all.watts > 0)) {
		errno = ENODATA;
		return READ_FAILED;
	}
	reading->watts = all.watts;
	return READ_DONE;
}

void battery_find(void)
{
	struct source *source;

	if (!survey(false).batteries)
		return;
	source = allocated(malloc(sizeof(*source)));
	*source = (struct source){ .name = "battery",
				   .devices = "system",
				   .interval_ms = INTERVAL_MS,
				   .read = read_batteries };
	source_start(source);
}
