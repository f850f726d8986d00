// SPDX-License-Identifier: GPL-2.0-only
/* All batteries as one, which measure the system while they alone power it. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "discharge.h"
#include "source.h"
#include "base/sysfs.h"
#include "base/util.h"

#define INTERVAL_MS 1000
#define HOUR_S 3600
#define MOST_WATTS 1000
#define UNKNOWN_RATE (UINT16_MAX / 1e3) /* as some firmware marks it */

struct supplies {
	bool measure; /* or only count them, which asks no slow firmware */
	int batteries;
	bool discharging, fed;
	double watts, stored_joules;
	struct level level;
};

struct batteries {
	struct source source;
	struct discharge discharge;
};

static double rate(int dir, const char *name)
{
	/* Drivers differ on the sign of a discharge. */
	double value = fabs(sysfs_micro(dir, name));

	return value == UNKNOWN_RATE ? NAN : value;
}

/* A battery gives watts and watt-hours, or else amperes and ampere-hours. */
static void add_battery(int dir, struct supplies *all)
{
	struct text status = sysfs_text(dir, "status");
	double joules = HOUR_S * fabs(sysfs_micro(dir, "energy_now"));
	double volts = fabs(sysfs_micro(dir, "voltage_now")), watts;
	bool discharging = !strcmp(status.chars, "Discharging");

	if (isnan(joules)) {
		double coulombs = HOUR_S * fabs(sysfs_micro(dir, "charge_now"));

		joules = coulombs * volts;
		all->level.coulombs += coulombs;
		if (discharging)
			all->level.volts = volts;
	} else {
		all->level.joules += joules;
	}
	all->stored_joules += joules;
	all->fed |= !strcmp(status.chars, "Charging");
	if (!discharging)
		return;
	all->discharging = true;
	watts = rate(dir, "power_now");
	all->watts += watts > 0 ? watts : rate(dir, "current_now") * volts;
}

static void visit_supply(int dir, void *context)
{
	struct supplies *all = context;

	/* Such as a mouse's. */
	if (sysfs_is(dir, "scope", "Device"))
		return;
	if (!sysfs_is(dir, "type", "Battery")) {
		all->fed |= all->measure && sysfs_micro(dir, "online") > 0;
		return;
	}
	if (all->measure && sysfs_is(dir, "present", "0"))
		return;
	all->batteries++;
	if (all->measure)
		add_battery(dir, all);
}

static struct supplies survey(bool measure)
{
	struct supplies all = { .measure = measure };

	sysfs_each("/sys/class/power_supply", visit_supply, &all);
	return all;
}

static enum read_result read_batteries(struct source *source,
				       struct reading *reading)
{
	struct discharge *discharge = &((struct batteries *)source)->discharge;
	struct supplies all = survey(true);
	double by_fall;

	if (!all.batteries)
		return survey(false).batteries ? READ_PAUSED : READ_GONE;
	reading->stored_joules = all.stored_joules;
	if (all.fed || !all.discharging) {
		*discharge = (struct discharge){ 0 };
		return READ_PAUSED;
	}
	/* This clock shows a suspend, in which the charge falls too. */
	by_fall =
		discharge_watts(discharge, all.level, clock_s(CLOCK_BOOTTIME));
	/* Firmware says 0 until it has a value, and some never has one. */
	reading->watts = all.watts > 0 ? all.watts : by_fall;
	errno = ENODATA;
	return isnan(reading->watts) ? READ_FAILED : READ_DONE;
}

void battery_find(void)
{
	struct batteries *batteries;

	if (!survey(false).batteries)
		return;
	batteries = allocated(calloc(1, sizeof(*batteries)));
	batteries->source = (struct source){ .name = "battery",
					     .devices = "system",
					     .interval_ms = INTERVAL_MS,
					     .most_watts = MOST_WATTS,
					     .read = read_batteries };
	source_start(&batteries->source);
}
