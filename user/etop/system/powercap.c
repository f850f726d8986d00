// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <etop.h>

#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"
#include "powercap.h"

#define MOST_ROUNDING 0.003

static uint64_t read_uj(const struct zone *zone, const char *name)
{
	double uj =
		integer_in(sysfs_read("%s/%s", zone->dir.chars, name).chars);

	return is_between(uj, 0, 0x1p63) ? (uint64_t)uj : ETOP_ABSENT;
}

/* Zone intel-rapl:N:M is a part of intel-rapl:N, which is "package-PLACE". */
static struct text domain_name(const char *dir)
{
	struct text name = text_printable(sysfs_read("%s/name", dir).chars);
	struct text parent = text_format("%s", dir);
	const char *kind = name.chars;

	if (!strncmp(kind, "package-", strlen("package-")))
		return name;
	if (!strncmp(kind, "psys", strlen("psys")))
		return text_format("psys");
	if (!strcmp(kind, "core"))
		kind = "cores";
	else if (!strcmp(kind, "uncore"))
		kind = "gpu";

	*strrchr(parent.chars, ':') = '\0';
	parent = sysfs_read("%s/name", parent.chars);
	return text_format("%s%s", kind, strchrnul(parent.chars, '-'));
}

struct powercap powercap_open(const char *dir)
{
	/* AMD's zones have this name too. intel-rapl-mmio repeats some. */
	glob_t found = sysfs_glob("%s/intel-rapl:*", dir);
	struct powercap powercap = { .count = found.gl_pathc };

	if (!powercap.count)
		return powercap;
	powercap.zones = allocated(calloc(powercap.count, sizeof(struct zone)));
	for (size_t i = 0; i < powercap.count; i++) {
		struct zone *zone = &powercap.zones[i];

		zone->dir = text_format("%s", found.gl_pathv[i]);
		zone->name = domain_name(zone->dir.chars);
		zone->range_uj = read_uj(zone, "max_energy_range_uj");
		zone->last_uj = read_uj(zone, "energy_uj");
		if (zone->range_uj == ETOP_ABSENT ||
		    zone->last_uj == ETOP_ABSENT)
			zone->uj = ETOP_ABSENT;
	}
	globfree(&found);
	return powercap;
}

void powercap_read(struct powercap *powercap)
{
	for (size_t i = 0; i < powercap->count; i++) {
		struct zone *zone = &powercap->zones[i];
		uint64_t uj = read_uj(zone, "energy_uj");

		if (uj == ETOP_ABSENT || uj > zone->range_uj ||
		    zone->last_uj > zone->range_uj)
			zone->uj = ETOP_ABSENT;
		if (zone->uj == ETOP_ABSENT)
			continue;
		if (uj < zone->last_uj)
			zone->uj += zone->range_uj;
		zone->uj += uj - zone->last_uj;
		zone->last_uj = uj;
	}
}

/* How many times the given unit the zone's own is. */
static double unit_ratio(const struct zone *zone, uint64_t unit_pj)
{
	return (double)zone->range_uj * 1e6 / UINT32_MAX / (double)unit_pj;
}

double zone_joules(const struct zone *zone, uint64_t unit_pj)
{
	double excess = unit_ratio(zone, unit_pj);

	return etop_joules(zone->uj) /
	       (fabs(excess - 1) < MOST_ROUNDING ? excess : 1);
}

/* On Broadwell-DE, powercap alone lacks the fixed DRAM unit of its Xeon kin. */
double zone_joules_on(const struct cpu *cpu, const struct zone *zone,
		      uint64_t unit_pj)
{
	if (!strcmp(cpu->family.chars, "6") &&
	    !strcmp(cpu->model.chars, "86") &&
	    !strncmp(zone->name.chars, "dram", strlen("dram")))
		return etop_joules(zone->uj) / unit_ratio(zone, unit_pj);
	return zone_joules(zone, unit_pj);
}
