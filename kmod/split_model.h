/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_MODEL_H
#define _ETOP_SPLIT_MODEL_H

#include "split_filter.h"
#include "split_silicon.h"

/*
 * A package draws extra power while it is busy, and sheds that in steps in the
 * first 3 ms after it falls idle: on an i7, power falls within that time.
 */
#define ETOP_AWAKE_STAGES 4
#define ETOP_TAIL_NS ((ETOP_AWAKE_STAGES - 1) * ETOP_MS)

#define for_each_stage(stage) etop_for_few(stage, ETOP_AWAKE_STAGES)

/* The terms of the model that belong to no task. */
enum etop_term {
	ETOP_TERM_AWAKE, /* one for each stage: what is shed at its end */
	ETOP_TERM_LAG =
		ETOP_TERM_AWAKE + ETOP_AWAKE_STAGES, /* in milliseconds */
	ETOP_TERM_DOZE, /* how much more the counter lags on an idle package */
	ETOP_PACKAGE_TERMS, /* the estimates of the rest are in struct etop_laws */
	ETOP_TERM_TYPICAL = ETOP_PACKAGE_TERMS,
	ETOP_TERM_COMMON,
	ETOP_TERM_EXPONENTS, /* one for each trait */
	ETOP_TERMS = ETOP_TERM_EXPONENTS + ETOP_TRAITS
};

/* What is known of one class of one package. */
struct etop_model {
	struct etop_filter filter;
	struct etop_estimate terms[ETOP_PACKAGE_TERMS];
	struct etop_regressor regressors[ETOP_TERMS];
	s64 awake_scale; /* what the deviations of the stages are parts of */
	u32 lessons;
	u32 settled; /* those since one had news of a task that is little known */
};

/* What the package draws in @stage for being awake. */
static inline s64 etop_awake_power(const struct etop_model *model,
				   unsigned int stage)
{
	s64 power = 0;

	for (; stage < ETOP_AWAKE_STAGES; stage++)
		power += model->terms[ETOP_TERM_AWAKE + stage].value;
	return etop_min(power, ETOP_MAX_WEIGHT);
}

struct etop_split;

void etop_model_init(struct etop_model *model, bool learn);
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span);

#endif /* _ETOP_SPLIT_MODEL_H */
