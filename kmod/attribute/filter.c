// SPDX-License-Identifier: GPL-2.0-only
/*
 * All that is steady or slow ends in the filter's level: idle power, leakage, a task
 * that never sleeps. So only the innovation, what the filter did not foresee, teaches
 * the estimates, each by the innovation in its own regressor. With a quiet counter,
 * the innovation is the change from the last interval. The noisier the counter, the
 * more intervals the filter takes the mean of.
 */
#include "filter.h"

#define MAX_VARIANCE (1LL << 50)

/*
 * An innovation beyond so many deviations may be a glitch, and counts no more than
 * that.
 */
#define MAX_SCORE 3

/* The filter learns how much noise there is, over so many intervals. */
#define NOISE_INTERVALS 32

/* One reading of a loaded i7 deviates by 3 to 5%. */
#define FIRST_NOISE (ETOP_ONE / 256)

/* A variance in milliseconds. Broadwell's lateness deviates by 0.04 ms. */
#define FIRST_LATENESS (ETOP_ONE / 256)

/* What is learned of either stays within this factor of those. */
#define MAX_FACTOR 256

/* A variance for each second. An idle i7's seconds deviate by 0.9%. */
#define LEVEL_DRIFT (ETOP_ONE / 10000)

/* This part of the anchors' variance is left once they have had the innovation. */
#define ANCHOR_PARTS 3

/* This part of what wrong estimates add is taken to last, and the rest to pass. */
#define LASTING_PARTS 16

/* A count is 61 uJ at most, which deviates by this much. */
#define ROUNDING_NJ (18 * ETOP_NJ_PER_UJ)

/* The next interval sets the level, and teaches nothing. */
void etop_filter_forget_level(struct etop_filter *filter)
{
	filter->level_variance = MAX_VARIANCE;
}

void etop_filter_init(struct etop_filter *filter)
{
	etop_filter_forget_level(filter);
	filter->noise = FIRST_NOISE;
	filter->lateness[false] = FIRST_LATENESS;
	filter->lateness[true] = FIRST_LATENESS;
}

void etop_observation_begin(struct etop_observation *obs,
			    struct etop_filter *filter, s64 span)
{
	*obs = (struct etop_observation){
		.span = span,
		.stretch = etop_ratio(filter->span, span, 256 * ETOP_ONE),
		.per_ns = (ETOP_ONE << 32) / etop_max(span, ETOP_US),
	};
	obs->recall = etop_times(filter->kept, obs->stretch);
	filter->span = span;
	filter->residual.innovation = etop_limited(filter->residual.innovation);
	filter->residual.level = etop_limited(filter->residual.level);
}

/*
 * Takes the filter through an interval with these variances, and returns the
 * innovation's.
 */
static s64 advance(struct etop_filter *filter, struct etop_observation *obs,
		   s64 noise, s64 drift, s64 reading)
{
	s64 level = etop_min(filter->level_variance + drift, MAX_VARIANCE);
	s64 cross = etop_clamp(etop_scale(filter->covariance, obs->stretch),
			       -MAX_VARIANCE, MAX_VARIANCE);
	s64 total = etop_scale(filter->total_variance, obs->stretch);
	s64 variance;

	total = etop_scale(etop_min(total, MAX_VARIANCE / 256), obs->stretch);
	variance = total + 2 * cross + level + noise + reading;
	cross += level;

	filter->kept = etop_ratio(reading, variance, ETOP_ONE);
	obs->level_gain = etop_ratio(cross, variance, ETOP_ONE);
	filter->total_variance = etop_scale(reading, ETOP_ONE - filter->kept);
	filter->covariance = etop_scale(reading, obs->level_gain);
	filter->level_variance =
		etop_max(level - etop_scale(cross, obs->level_gain), 0);
	return variance;
}

static void adapt(s64 *variance, s64 evidence, s64 first)
{
	*variance = etop_clamp(*variance + etop_times(*variance, evidence) /
						   NOISE_INTERVALS,
			       first / MAX_FACTOR, first * MAX_FACTOR);
}

/*
 * An innovation should be of the expected size, and unrelated to the last. A reading
 * that is late or early is put right by the next, so it shows as innovations of
 * opposite signs.
 */
static void learn_noise(struct etop_filter *filter, s64 score, bool began_idle)
{
	s64 size = etop_times(score, score) - ETOP_ONE;
	s64 echo = -etop_times(score, filter->last_score);

	/* The more of the innovation is the reading's, the less it says of the tasks. */
	adapt(&filter->noise, etop_times(size / 2, ETOP_ONE - filter->kept),
	      FIRST_NOISE);
	adapt(&filter->lateness[began_idle], 2 * echo + size / 2,
	      FIRST_LATENESS);
	filter->last_score = score;
}

/* The variance that the last reading adds to a rate. */
static s64 reading_variance(const struct etop_observation *obs,
			    struct etop_filter *filter,
			    const struct etop_setting *setting)
{
	s64 timing =
		etop_squared(setting->edge_deviation * ETOP_ONE / ETOP_MS) +
		filter->lateness[setting->ends_idle];

	filter->edge_noise =
		etop_scale(etop_energy(setting->edge_power, ETOP_MS),
			   etop_sqrt(timing)) +
		ROUNDING_NJ;
	return etop_squared(etop_mul(filter->edge_noise, obs->per_ns, 32)) + 1;
}

static void aim(struct etop_terms *terms, s64 innovation, s64 variance)
{
	s64 limit = MAX_SCORE * ETOP_ONE, score, size;
	unsigned int trial;

	terms->per_deviation = (1LL << 62) / etop_max(etop_sqrt(variance), 16)
			       << 2;
	score = etop_score(terms, innovation);
	terms->score = etop_clamp(score, -limit, limit);
	terms->taken = score == terms->score ?
			       ETOP_ONE :
			       etop_ratio(limit, etop_abs(score), ETOP_ONE);
	size = etop_min(etop_abs(score), MAX_SCORE * ETOP_ONE);
	terms->comfort = ETOP_ONE - etop_times(size, size) / 2;
	for_each_trial(trial)
		terms->trials[trial] = etop_clamp(
			etop_score(terms, terms->errors[trial]), -limit, limit);
}

/*
 * Works out what the anchors make of the residual's innovation, once all terms are
 * added.
 */
void etop_observation_weigh(struct etop_observation *obs,
			    struct etop_filter *filter,
			    const struct etop_setting *setting, u32 *random)
{
	struct etop_terms *anchors = &obs->anchors, *others = &obs->others;
	s64 shared = etop_min(anchors->variance, MAX_VARIANCE);
	s64 own = etop_min(others->variance + shared / ANCHOR_PARTS,
			   MAX_VARIANCE);
	s64 per_update = etop_min(etop_mul(ETOP_MS, obs->per_ns, 32), ETOP_ONE);
	s64 noise = etop_scale(setting->tasks,
			       etop_times(filter->noise, per_update));
	s64 drift = etop_squared(setting->power << ETOP_WATTS_TO_RATIO);
	s64 reading = reading_variance(obs, filter, setting);
	s64 innovation = filter->residual.innovation, fed, variance, luck;
	unsigned int trial;

	noise += etop_squared(etop_mul(setting->misplaced, obs->per_ns, 32));
	drift = etop_mul(etop_scale(drift, LEVEL_DRIFT), obs->span, 30);
	/* Under a noisy counter, a long memory does more good than a wary one. */
	fed = etop_scale(own, etop_ratio(own, own + reading, ETOP_ONE));
	obs->variance = advance(filter, obs, noise + fed - fed / LASTING_PARTS,
				drift + fed / LASTING_PARTS, reading) +
			own - fed;
	variance = obs->variance + shared - shared / ANCHOR_PARTS;

	/* Each trial meets noise like the real one's, but of either sign. */
	luck = etop_ratio(others->variance + anchors->variance, variance,
			  ETOP_ONE);
	luck = etop_scale(innovation, etop_sqrt(ETOP_ONE - luck));
	for_each_trial(trial) {
		others->errors[trial] += etop_either_way(random, luck);
		anchors->errors[trial] += others->errors[trial];
	}
	aim(anchors, innovation, variance);

	etop_absorb_innovation(obs, &filter->residual);
	learn_noise(filter,
		    etop_clamp(anchors->score, -MAX_SCORE * ETOP_ONE,
			       MAX_SCORE * ETOP_ONE),
		    setting->began_idle);
}

/* The anchors have had their part of the innovation. */
void etop_observation_go_on(struct etop_observation *obs,
			    const struct etop_filter *filter)
{
	aim(&obs->others, filter->residual.innovation, obs->variance);
}

/* The energy in the last reading that the next is expected to take back. */
s64 etop_filter_held(const struct etop_filter *filter)
{
	s64 held = etop_scale(etop_scale(filter->residual.innovation,
					 filter->kept),
			      filter->span);

	return etop_clamp(held, -MAX_SCORE * filter->edge_noise,
			  MAX_SCORE * filter->edge_noise);
}

/* The next reading takes nothing back after all. Returns what was held. */
s64 etop_filter_let_go(struct etop_filter *filter)
{
	s64 held = etop_filter_held(filter);

	filter->kept = 0;
	filter->total_variance = 0;
	filter->covariance = 0;
	return held;
}
