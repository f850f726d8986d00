/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_MODEL_H
#define _ETOP_SPLIT_MODEL_H

#include "split_silicon.h"

/*
 * A package draws extra power while it is busy, and in each of the first 3 ms
 * after it falls idle: on an i7, power falls within that time.
 */
#define ETOP_AWAKE_STAGES 4
#define ETOP_TAIL_NS ((ETOP_AWAKE_STAGES - 1) * ETOP_MS)

#define for_each_stage(stage) etop_for_few(stage, ETOP_AWAKE_STAGES)

/* What an estimate is multiplied by, and the filter's memory of that. */
struct etop_regressor {
	s64 news; /* what the filter did not foresee of it, over the span */
	s64 level;
};

/* The terms of the model that belong to no task. */
enum etop_term {
	ETOP_TERM_AWAKE, /* one for each stage */
	ETOP_TERM_TYPICAL = ETOP_TERM_AWAKE + ETOP_AWAKE_STAGES,
	ETOP_TERM_LAG, /* of the counter behind the work, in milliseconds */
	ETOP_TERM_LAWS, /* one for each trait */
	ETOP_TERMS = ETOP_TERM_LAWS + ETOP_TRAITS
};

/* What is known of one class of one package. */
struct etop_model {
	struct etop_estimate terms[ETOP_TERM_LAWS];
	struct etop_regressor regressors[ETOP_TERMS];
	struct etop_regressor residual;
	s64 guessed_from; /* the time behind a typical weight not yet learned */
	s64 usual_scale; /* of work to time */
	s64 spread; /* the variance of the weights of the tasks that run */

	/* The filter. Its variances are of watts, over the last window's span. */
	s64 span;
	s64 kept; /* the part of the last news that was taken for noise */
	s64 total_variance, covariance, level_variance;

	/* How noisy tasks are, and how late the counter is when busy and idle. */
	s64 noise;
	s64 lateness[2];
	s64 last_score;
	bool was_idle;
	s64 edge_noise; /* the deviation of the last reading, in nanojoules */
};

static inline s64 etop_typical(const struct etop_model *model)
{
	return model->terms[ETOP_TERM_TYPICAL].value;
}

static inline s64 etop_bounded(s64 value)
{
	return etop_clamp(value, -ETOP_MAX_WEIGHT, ETOP_MAX_WEIGHT);
}

/* The part of a weight that is not its own evidence, but the typical one. */
static inline s64 etop_strangeness(const struct etop_estimate *weight)
{
	return weight->variance * (ETOP_ONE / ETOP_STRANGER);
}

static inline s64 etop_weight(const struct etop_estimate *weight, s64 typical)
{
	return etop_clamp(weight->value + (typical * etop_strangeness(weight) >>
					   ETOP_RATIO_SHIFT),
			  0, ETOP_MAX_WEIGHT);
}

static inline void etop_set_weight(struct etop_estimate *weight, s64 power,
				   s64 typical)
{
	weight->value =
		etop_clamp(power, 0, ETOP_MAX_WEIGHT) -
		(typical * etop_strangeness(weight) >> ETOP_RATIO_SHIFT);
}

/* What a weight's variance is relative to. It can leave 0 by this. */
static inline s64 etop_weight_scale(s64 weight, s64 typical)
{
	return (weight + typical) / 2;
}

/* An estimate has changed by @step: so would the residuals of the past have. */
static inline void etop_model_revise(struct etop_model *model,
				     const struct etop_regressor *regressor,
				     s64 step)
{
	model->residual.news -= etop_energy(step, regressor->news);
	model->residual.level -= etop_energy(step, regressor->level);
}

struct etop_split;

void etop_model_init(struct etop_split *split, unsigned int class);
s64 etop_model_awake_scale(const struct etop_split *split, unsigned int class);
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span);

#endif /* _ETOP_SPLIT_MODEL_H */
