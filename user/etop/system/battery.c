// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "battery.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"

#define SUPPLIES "/sys/class/power_supply"
#define HOUR_S 3600
#define UNKNOWN_RATE (UINT16_MAX / 1e3) /* as some firmware marks it */

struct survey {
	struct battery all;
	bool discharging, fed;
	struct level level;
};

static double amount(int dir, const char *name)
{
	/* Drivers differ on the sign of a discharge. */
	return fabs(sysfs_micro(dir, name));
}

static double rate(int dir, const char *name)
{
	double value = amount(dir, name);

	return value == UNKNOWN_RATE ? NAN : value;
}

static double known_or(double value, double otherwise)
{
	return value > 0 ? value : otherwise;
}

/* A battery gives watts and watt-hours, or else amperes and ampere-hours. */
static void add_battery(int dir, struct survey *survey)
{
	struct battery *all = &survey->all;
	struct text status = sysfs_text(dir, "status");
	bool discharging = !strcmp(status.chars, "Discharging");
	double joules = HOUR_S * amount(dir, "energy_now"), full;
	double volts = amount(dir, "voltage_now"), watts;

	if (isnan(joules)) {
		double coulombs = HOUR_S * amount(dir, "charge_now");
		/* The present voltage sags under load, and the charge does not. */
		double nominal =
			known_or(amount(dir, "voltage_min_design"), volts);

		joules = coulombs * nominal;
		full = HOUR_S * amount(dir, "charge_full") * nominal;
		survey->level.coulombs += coulombs;
		if (discharging)
			survey->level.volts = volts;
	} else {
		full = HOUR_S * amount(dir, "energy_full");
		survey->level.joules += joules;
	}
	all->joules += joules;
	all->full_joules += known_or(full, NAN);
	all->percent = 100 * all->joules / all->full_joules;
	if (!all->count++ && isnan(all->percent))
		all->percent = integer_in(sysfs_text(dir, "capacity").chars);

	survey->fed |= !strcmp(status.chars, "Charging");
	if (!discharging)
		return;
	survey->discharging = true;
	watts = rate(dir, "power_now");
	all->watts += watts > 0 ? watts : rate(dir, "current_now") * volts;
}

/* Such as a mouse's battery. */
static bool is_peripheral(int dir)
{
	return sysfs_is(dir, "scope", "Device");
}

static void visit_supply(int dir, void *context)
{
	struct survey *survey = context;

	if (is_peripheral(dir))
		return;
	if (!sysfs_is(dir, "type", "Battery"))
		survey->fed |= sysfs_micro(dir, "online") > 0;
	else if (!sysfs_is(dir, "present", "0"))
		add_battery(dir, survey);
}

static void count_bay(int dir, void *count)
{
	*(int *)count += !is_peripheral(dir) &&
			 sysfs_is(dir, "type", "Battery");
}

int battery_bays(void)
{
	int count = 0;

	sysfs_each(SUPPLIES, count_bay, &count);
	return count;
}

struct battery battery_read(struct discharge *discharge)
{
	struct survey survey = { 0 };
	struct battery *all = &survey.all;

	sysfs_each(SUPPLIES, visit_supply, &survey);
	all->in_use = survey.discharging && !survey.fed;
	if (!all->in_use) {
		*discharge = (struct discharge){ 0 };
		all->watts = NAN;
		return *all;
	}
	/*
	 * Firmware says 0 until it has a value, and some never has one. This clock
	 * shows a suspend, in which the charge falls too.
	 */
	all->watts =
		known_or(all->watts, discharge_watts(discharge, survey.level,
						     clock_s(CLOCK_BOOTTIME)));
	return *all;
}
