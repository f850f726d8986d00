// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "use.h"
#include "base/util.h"

void use_clear(struct use *use)
{
	for (int i = 0; i < MEASURES; i++)
		use->sum[i] = use->gain[i] = ETOP_ABSENT;
	use->lifetime_uj = use->uncertainty_uj = ETOP_ABSENT;
	memset(use->history, 0, sizeof(use->history));
}

void use_add(struct use *restrict use, const struct use *restrict more)
{
	for (int i = 0; i < MEASURES; i++) {
		use->sum[i] = plus(use->sum[i], more->sum[i]);
		use->gain[i] = plus(use->gain[i], more->gain[i]);
	}
	use->lifetime_uj = plus(use->lifetime_uj, more->lifetime_uj);
	use->uncertainty_uj = plus(use->uncertainty_uj, more->uncertainty_uj);
	for (int i = 0; i < USE_HISTORY; i++)
		use->history[i] += more->history[i];
}

void use_subtract(struct use *restrict use, const struct use *restrict part)
{
	for (int i = 0; i < MEASURES; i++) {
		use->sum[i] = excess(use->sum[i], or_zero(part->sum[i]));
		use->gain[i] = excess(use->gain[i], or_zero(part->gain[i]));
	}
	use->uncertainty_uj = ETOP_ABSENT;
	for (int i = 0; i < USE_HISTORY; i++) {
		float left = use->history[i] - part->history[i];

		use->history[i] = left > 0 ? left : 0;
	}
}

uint64_t use_idle(const uint64_t measures[MEASURES])
{
	return plus(measures[MEASURE_CPU_IDLE_UJ],
		    measures[MEASURE_DRAM_IDLE_UJ]);
}

uint64_t use_energy(const uint64_t measures[MEASURES], enum measure which,
		    bool with_idle)
{
	uint64_t uj = measures[which];

	if (!with_idle || uj == ETOP_ABSENT)
		return uj;
	if (which == MEASURE_CPU_UJ)
		return plus(uj, measures[MEASURE_CPU_IDLE_UJ]);
	if (which == MEASURE_DRAM_UJ)
		return plus(uj, measures[MEASURE_DRAM_IDLE_UJ]);
	return which == MEASURE_UJ ? plus(uj, use_idle(measures)) : uj;
}

int use_confidence(const struct use *use)
{
	return confidence_grade(use->lifetime_uj, use->uncertainty_uj);
}

const char *confidence_name(int confidence)
{
	static const char *const names[] = {
		[ETOP_CONFIDENCE_LOW] = "low",
		[ETOP_CONFIDENCE_MEDIUM] = "medium",
		[ETOP_CONFIDENCE_HIGH] = "high",
	};

	return (size_t)confidence < ARRAY_SIZE(names) ? names[confidence] :
							NULL;
}
