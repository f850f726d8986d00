/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A Kalman filter that follows the running total and the level of what the model
 * leaves unexplained, and the rule by which an estimate learns from the rest.
 * Rates are in watts or CPUs, and like variances have ETOP_RATIO_SHIFT places.
 */
#ifndef _ETOP_FILTER_H
#define _ETOP_FILTER_H

#include "lane.h"

/* With this, a sum of 2^12 variances fits in 63 bits. */
#define ETOP_MAX_INNOVATION (8192 * ETOP_ONE)

/* One interval takes at most this part off a deviation, since it may mislead. */
#define ETOP_MAX_SURER ETOP_PERCENT(67)

/* What an estimate is multiplied by, and the filter's memory of that. */
struct etop_regressor {
	s64 innovation; /* what the filter did not foresee of it */
	s64 level;
};

struct etop_filter {
	struct etop_regressor residual;
	s64 span; /* of the last interval, to which the variances are scaled */
	s64 kept; /* the part of the last innovation that was taken for noise */
	s64 total_variance, covariance, level_variance;

	/* How noisy tasks are, and how late the counter is when busy and idle. */
	s64 noise;
	s64 lateness[2];
	s64 last_score;
	s64 edge_noise; /* the deviation of the last reading, in nanojoules */
};

/* Some of the terms of an equation, and what they are to make of its innovation. */
struct etop_terms {
	s64 variance; /* what they give it */
	s64 errors[ETOP_TRIALS]; /* what it would be in each trial */

	s64 per_deviation; /* of the innovation, with 16 more places */
	s64 score; /* the innovation, in deviations */
	s64 trials[ETOP_TRIALS]; /* the same */
	s64 taken; /* the part of the innovation that is in @score */
	s64 comfort; /* how much surer the score makes the estimates, or less */
};

/* One interval's equation. The anchors learn first, and the others from what is left. */
struct etop_observation {
	s64 span;
	s64 stretch; /* the last interval's span over this one's */
	s64 per_ns; /* from an input to its rate, with 32 more places */
	s64 recall; /* the part of the last innovation that is still to be explained */
	s64 level_gain;
	s64 variance; /* of the innovation, were the anchors known */
	struct etop_terms anchors, others;
};

/* What an interval's noise goes by. Were it to go by the reading, it would be biased. */
struct etop_setting {
	s64 power; /* the mean that is expected */
	s64 edge_power; /* as the interval ends, or 0 if that end is exact */
	s64 edge_deviation; /* that of the last update's time */
	s64 tasks; /* about the sum of the squares of their powers */
	s64 misplaced; /* the energy of runs that may belong to another interval */
	bool began_idle, ends_idle;
};

static etop_inline s64 etop_limited(s64 innovation)
{
	return etop_clamp(innovation, -ETOP_MAX_INNOVATION,
			  ETOP_MAX_INNOVATION);
}

static etop_inline s64 etop_squared(s64 value)
{
	value = etop_min(etop_abs(value), ETOP_MAX_INNOVATION);
	return etop_scale(value, value);
}

/* @innovation in deviations. */
static etop_inline s64 etop_score(const struct etop_terms *terms,
				  s64 innovation)
{
	return etop_limited(etop_mul(innovation, terms->per_deviation,
				     ETOP_RATIO_SHIFT + 16));
}

/* Takes @regressor through the interval, in which it rose by @input. */
static etop_inline void etop_find_innovation(const struct etop_observation *obs,
					     struct etop_regressor *regressor,
					     s64 input)
{
	regressor->innovation = etop_limited(
		etop_mul(input, obs->per_ns, 32) - regressor->level +
		etop_scale(regressor->innovation, obs->recall));
}

static etop_inline void
etop_absorb_innovation(const struct etop_observation *obs,
		       struct etop_regressor *regressor)
{
	regressor->level += etop_scale(regressor->innovation, obs->level_gain);
}

/* @estimate, which may be off by @error, is multiplied by @innovation. */
static etop_inline void etop_add_term(struct etop_terms *terms,
				      const struct etop_estimate *estimate,
				      s64 error, s64 innovation)
{
	unsigned int trial;

	terms->variance += etop_squared(etop_energy(error, innovation));
	for_each_trial(trial)
		terms->errors[trial] -=
			etop_energy(estimate->errors[trial], innovation);
}

/*
 * Returns by how much that estimate is to change for each deviation of innovation,
 * and does the rest. Its own deviation grows by up to @drift, for the truth may have
 * moved.
 */
static etop_inline s64 etop_teach_term(const struct etop_terms *terms,
				       struct etop_estimate *estimate,
				       s64 error, s64 innovation, s64 drift)
{
	s64 gain = etop_clamp(etop_mul(etop_energy(error, innovation),
				       terms->per_deviation,
				       ETOP_RATIO_SHIFT + 16),
			      -ETOP_ONE, ETOP_ONE);
	s64 surer = etop_times(etop_times(gain, gain), terms->comfort);
	s64 step = etop_times(error, gain);
	unsigned int trial;

	estimate->deviation = etop_min(
		etop_times(estimate->deviation,
			   ETOP_ONE - etop_min(surer, ETOP_MAX_SURER)) +
			etop_times(drift,
				   etop_min(etop_abs(innovation), ETOP_ONE)) +
			1,
		ETOP_PRIOR_DEVIATION);
	for_each_trial(trial)
		estimate->errors[trial] =
			etop_bounded(estimate->errors[trial] +
				     etop_times(step, terms->trials[trial]));
	return step;
}

/* An estimate has changed by @step: so would the residuals of the past have. */
static etop_inline void etop_revise(struct etop_filter *filter,
				    const struct etop_regressor *regressor,
				    s64 step)
{
	filter->residual.innovation -= etop_energy(step, regressor->innovation);
	filter->residual.level -= etop_energy(step, regressor->level);
}

void etop_filter_forget_level(struct etop_filter *filter);
void etop_filter_init(struct etop_filter *filter);
void etop_observation_begin(struct etop_observation *obs,
			    struct etop_filter *filter, s64 span);
void etop_observation_weigh(struct etop_observation *obs,
			    struct etop_filter *filter,
			    const struct etop_setting *setting, u32 *random);
void etop_observation_go_on(struct etop_observation *obs,
			    const struct etop_filter *filter);
s64 etop_filter_held(const struct etop_filter *filter);
s64 etop_filter_let_go(struct etop_filter *filter);

#endif /* _ETOP_FILTER_H */
