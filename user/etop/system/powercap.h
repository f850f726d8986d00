/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own reading of the counters, to compare with etop's. */
#ifndef ETOP_POWERCAP_H
#define ETOP_POWERCAP_H

#include <stdint.h>

#include "cpu.h"

struct zone {
	struct text dir;
	struct text name; /* what etop calls the domain */
	uint64_t range_uj; /* at which it wraps */
	uint64_t last_uj;
	uint64_t uj; /* since the first reading; absent once a reading fails */
};

struct powercap {
	struct zone *zones;
	size_t count;
};

#define POWERCAP_DIR "/sys/class/powercap"
#define POWERCAP_FIRST_ZONE POWERCAP_DIR "/intel-rapl:0"

/* Finds the zones, if any, and takes their first reading. Free the zones. */
struct powercap powercap_open(const char *dir);

/* Call it at least once in each wrap, which can be under three minutes. */
void powercap_read(struct powercap *powercap);

/*
 * The zone's joules, or NaN. powercap rounds its unit, as 2^-16 J to 15.3 uJ:
 * that is undone if the true unit is so close.
 */
double zone_joules(const struct zone *zone, uint64_t unit_pj);

/* The same, but in the given unit where powercap is known to take another. */
double zone_joules_on(const struct cpu *cpu, const struct zone *zone,
		      uint64_t unit_pj);

#endif
