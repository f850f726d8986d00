// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/sysfs.h"
#include "system/cpu.h"
#include "system/policy/policy.h"
#include "setting.h"

#define CPUS "devices/system/cpu/"

/* The library does not tell how often providers report. This is their default. */
#define PROVIDER_INTERVAL_S 1

static bool says(const char *dir, const char *name, const char *text)
{
	return !strcmp(sysfs_read("%s/%s", dir, name).chars, text);
}

static double number_at(const char *dir, const char *name)
{
	return integer_in(sysfs_read("%s/%s", dir, name).chars);
}

static json_object *flag_or_null(double number)
{
	return isnan(number) ? NULL : jsonl_flag(number != 0);
}

static json_object *text_or_null(struct text text)
{
	return text.chars[0] ? jsonl_string(text.chars) : NULL;
}

/* Each that is in use, with commas between. */
static json_object *governors(const char *sysfs)
{
	glob_t policies = sysfs_glob("%s/" CPUS "cpufreq/policy*", sysfs);
	struct text all = { "" };

	for (size_t i = 0; i < policies.gl_pathc; i++) {
		struct text one =
			sysfs_read("%s/scaling_governor", policies.gl_pathv[i]);

		if (!strstr(all.chars, one.chars))
			all = text_format("%s%s%s", all.chars,
					  all.chars[0] ? "," : "", one.chars);
	}
	globfree(&policies);
	return text_or_null(all);
}

static json_object *turbo(const char *sysfs)
{
	double on = 1 - number_at(sysfs, CPUS "intel_pstate/no_turbo");

	return flag_or_null(isnan(on) ? number_at(sysfs, CPUS "cpufreq/boost") :
					on);
}

static void add_limits(json_object *limits, const char *zone)
{
	for (int i = 0;; i++) {
		struct text name = sysfs_read("%s/constraint_%d_name", zone, i);
		double uw = integer_in(
			sysfs_read("%s/constraint_%d_power_limit_uw", zone, i)
				.chars);
		double us = integer_in(
			sysfs_read("%s/constraint_%d_time_window_us", zone, i)
				.chars);
		json_object *limit;

		if (!name.chars[0])
			return;
		if (!(uw > 0))
			continue;
		limit = jsonl_append(limits, jsonl_object());
		jsonl_add(limit, "zone",
			  text_or_null(sysfs_read("%s/name", zone)));
		jsonl_add(limit, "name", text_or_null(name));
		jsonl_add(limit, "watts", jsonl_number(uw / 1e6));
		jsonl_add(limit, "seconds", jsonl_number(us / 1e6));
		jsonl_add(limit, "enabled",
			  flag_or_null(number_at(zone, "enabled")));
	}
}

static json_object *power_limits(const char *sysfs)
{
	glob_t zones = sysfs_glob("%s/class/powercap/*:*", sysfs);
	json_object *limits = zones.gl_pathc ? jsonl_array() : NULL;

	for (size_t i = 0; i < zones.gl_pathc; i++)
		add_limits(limits, zones.gl_pathv[i]);
	globfree(&zones);
	return limits;
}

static void add_supplies(json_object *setting, const char *sysfs)
{
	glob_t supplies = sysfs_glob("%s/class/power_supply/*", sysfs);
	double online = NAN, percent = NAN;

	for (size_t i = 0; i < supplies.gl_pathc; i++) {
		const char *supply = supplies.gl_pathv[i];

		/* Such as a mouse. */
		if (says(supply, "scope", "Device"))
			continue;
		if (says(supply, "type", "Battery"))
			percent = fmin(percent, number_at(supply, "capacity"));
		else
			online = fmax(online, number_at(supply, "online"));
	}
	globfree(&supplies);
	jsonl_add(setting, "mains", flag_or_null(online));
	jsonl_add(setting, "battery_percent", jsonl_number(percent));
}

void setting_add_machine(json_object *setting, const char *sysfs)
{
	struct cpu cpu = cpu_identify();
	time_t now = time(NULL);
	struct utsname kernel;
	struct text date;

	uname(&kernel);
	strftime(date.chars, sizeof(date.chars), "%FT%TZ", gmtime(&now));
	jsonl_add(setting, "date", text_or_null(date));
	jsonl_add(setting, "cpu", text_or_null(cpu.name));
	jsonl_add(setting, "cpus", jsonl_count(sysconf(_SC_NPROCESSORS_ONLN)));
	jsonl_add(setting, "simulated", jsonl_flag(cpu.simulated));
	jsonl_add(setting, "kernel", jsonl_string(kernel.release));
	jsonl_add(setting, "governor", governors(sysfs));
	jsonl_add(setting, "turbo", turbo(sysfs));
	jsonl_add(setting, "smt",
		  flag_or_null(number_at(sysfs, CPUS "smt/active")));
	jsonl_add(setting, "power_limits", power_limits(sysfs));
	add_supplies(setting, sysfs);
}

int setting_add_etop(json_object *setting, struct etop *etop, double *update_s)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package package;
	struct etop_info info;
	double filtered = NAN;
	int got = etop_get_info(etop, &info, sizeof(info));

	if (got)
		return got;
	*update_s = 1 / (double)info.hz;
	while ((got = etop_next_package(etop, &cursor, &package,
					sizeof(package))) > 0) {
		if (package.update_ns != ETOP_ABSENT)
			*update_s = fmax(*update_s,
					 (double)package.update_ns / 1e9);
		if (package.filtered >= 0)
			filtered = fmax(filtered, package.filtered);
	}
	if (!cursor.next)
		*update_s = PROVIDER_INTERVAL_S;

	jsonl_add(setting, "energy_filtering", flag_or_null(filtered));
	jsonl_add(setting, "etop_version", jsonl_string(etop_version()));
	jsonl_add(setting, "hz", jsonl_count(info.hz));
	jsonl_add(setting, "learning", jsonl_flag(info.learning == 1));
	jsonl_add(setting, "policy", jsonl_string(policy_in_force()));
	return got;
}

double cpu_celsius(const char *sysfs)
{
	glob_t chips = sysfs_glob("%s/class/hwmon/*", sysfs);
	double hottest = NAN;

	/* The first sensor of each is that of the whole package. */
	for (size_t i = 0; i < chips.gl_pathc; i++) {
		const char *chip = chips.gl_pathv[i];

		if (says(chip, "name", "coretemp") ||
		    says(chip, "name", "k10temp"))
			hottest = fmax(hottest, number_at(chip, "temp1_input"));
	}
	globfree(&chips);
	return hottest / 1000;
}
