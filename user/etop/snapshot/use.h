/* SPDX-License-Identifier: GPL-2.0-only */
/* What something has used, in a form that can be added and subtracted. */
#ifndef ETOP_USE_H
#define ETOP_USE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <etop.h>

#include "../../derived.h"

#define USE_HISTORY 60

enum measure {
	MEASURE_UJ,
	MEASURE_CPU_UJ, /* these four are in the order of the classes */
	MEASURE_DRAM_UJ,
	MEASURE_GPU_UJ,
	MEASURE_OTHER_UJ,
	/* Its share of idle energy, which those above leave out. */
	MEASURE_CPU_IDLE_UJ,
	MEASURE_DRAM_IDLE_UJ,
	MEASURE_CHILDREN_UJ,
	MEASURE_RUNTIME_NS,
	MEASURE_WAKEUPS,
	MEASURES
};

/* The first: energy in all, and by class. */
#define ENERGY_MEASURES (MEASURE_OTHER_UJ + 1)

/* Any of the integers may be ETOP_ABSENT. */
struct use {
	uint64_t sum[MEASURES]; /* since it began, or totals were reset */
	uint64_t gain[MEASURES]; /* in the last interval */
	uint64_t lifetime_uj, uncertainty_uj;
	float history[USE_HISTORY]; /* watts by interval, the last first */
};

/* Absent only if both are. */
static inline uint64_t plus(uint64_t a, uint64_t b)
{
	return a == ETOP_ABSENT ? b : a + or_zero(b);
}

/* Never negative, and absent if either is. */
static inline uint64_t excess(uint64_t value, uint64_t over)
{
	if (value == ETOP_ABSENT || over == ETOP_ABSENT)
		return ETOP_ABSENT;
	return value > over ? value - over : 0;
}

/* @value times @part / @whole, rounded down, and never more than @value. */
static inline uint64_t portion(uint64_t value, uint64_t part, uint64_t whole)
{
	if (value == ETOP_ABSENT || part == ETOP_ABSENT)
		return ETOP_ABSENT;
	if (!or_zero(whole))
		return 0;
	if (part >= whole)
		return value;
	return (uint64_t)((unsigned __int128)value * part / whole);
}

/* Nanoseconds as seconds, or hertz as gigahertz. NaN if it is absent. */
static inline double billions(uint64_t count)
{
	return count == ETOP_ABSENT ? NAN : (double)count / 1e9;
}

/* Makes everything absent, ready for use_add(). */
void use_clear(struct use *use);
void use_add(struct use *use, const struct use *more);

/* Stops at zero. What is left has no known uncertainty. */
void use_subtract(struct use *use, const struct use *part);

/* The share of idle energy in a use's sum or gain. */
uint64_t use_idle(const uint64_t measures[MEASURES]);

/* One of the first five measures, with or without its share of idle energy. */
uint64_t use_energy(const uint64_t measures[MEASURES], enum measure which,
		    bool with_idle);

/* An enum etop_confidence, or -1. */
int use_confidence(const struct use *use);

/* NULL if it is absent. */
const char *confidence_name(int confidence);

#endif
