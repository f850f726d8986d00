/* SPDX-License-Identifier: LGPL-2.1-only */
/* What both the library and the command derive from the module's values. */
#ifndef ETOP_DERIVED_H
#define ETOP_DERIVED_H

#include <stdbool.h>

#include <etop.h>

static inline uint64_t or_zero(uint64_t value)
{
	return value == ETOP_ABSENT ? 0 : value;
}

/* An enum etop_confidence, or -1 if there is nothing to grade. */
static inline int32_t confidence_grade(uint64_t uj, uint64_t uncertainty_uj)
{
	if (!or_zero(uj) || uncertainty_uj == ETOP_ABSENT)
		return -1;
	if (uncertainty_uj <= uj / 10)
		return ETOP_CONFIDENCE_HIGH;
	return uncertainty_uj <= uj / 3 ? ETOP_CONFIDENCE_MEDIUM :
					  ETOP_CONFIDENCE_LOW;
}

/* Whether the package has CPUs online, but no measured or given idle power. */
static inline bool lacks_idle_power(const struct etop_package *package)
{
	return package->cpus &&
	       package->floor_uw[ETOP_CLASS_CPU] == ETOP_ABSENT;
}

/* NULL unless the CPU is a hybrid one. */
static inline const char *core_type_name(int32_t type)
{
	if (type == ETOP_CORE_PERFORMANCE)
		return "performance";
	return type == ETOP_CORE_EFFICIENCY ? "efficiency" : NULL;
}

#endif
