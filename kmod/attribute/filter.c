// SPDX-License-Identifier: GPL-2.0-only
/*
 * All that is steady or slow ends in the filter's level: the floor, leakage, a task
 * that never sleeps. So only the news, what the filter did not foresee, teaches the
 * estimates, each by the news in its own regressor. With a quiet counter, news is
 * the change from the last window. The noisier the counter, the more windows the
 * filter takes the mean of.
 */
#include "filter.h"

#define MAX_VARIANCE (1LL << 50)

/* News beyond so many deviations may be a glitch, and counts no more than that. */
#define MAX_SCORE 3

/* The filter learns how much noise there is, over so many windows. */
#define NOISE_WINDOWS 32

/* One reading of a loaded i7 deviates by 3 to 5%. */
#define FIRST_NOISE (ETOP_ONE / 256)

/* A variance in milliseconds. Broadwell's lateness deviates by 0.04 ms. */
#define FIRST_LATENESS (ETOP_ONE / 256)

/* What is learned of either stays within this factor of those. */
#define MAX_FACTOR 256

/* A variance for each second. An idle i7's seconds deviate by 0.9%. */
#define LEVEL_DRIFT (ETOP_ONE / 10000)

/* This part of the doubt in the anchors is left once they have had the news. */
#define ANCHOR_PARTS 3

/* This part of what wrong estimates add is taken to last, and the rest to pass. */
#define LASTING_PARTS 16

/* A count is 61 uJ at most, which deviates by this much. */
#define ROUNDING_NJ (18 * ETOP_NJ_PER_UJ)

/* The next window sets the level, and teaches nothing. */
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

void etop_lesson_begin(struct etop_lesson *lesson, struct etop_filter *filter,
		       s64 span)
{
	*lesson = (struct etop_lesson){
		.span = span,
		.stretch = etop_ratio(filter->span, span, 256 * ETOP_ONE),
		.per_ns = (ETOP_ONE << 32) / etop_max(span, ETOP_US),
	};
	lesson->recall = etop_times(filter->kept, lesson->stretch);
	filter->span = span;
	filter->residual.news = etop_limited(filter->residual.news);
	filter->residual.level = etop_limited(filter->residual.level);
}

/* Takes the filter through a window with these variances, and returns the news'. */
static s64 advance(struct etop_filter *filter, struct etop_lesson *lesson,
		   s64 noise, s64 drift, s64 reading)
{
	s64 level = etop_min(filter->level_variance + drift, MAX_VARIANCE);
	s64 cross = etop_clamp(etop_scale(filter->covariance, lesson->stretch),
			       -MAX_VARIANCE, MAX_VARIANCE);
	s64 total = etop_scale(filter->total_variance, lesson->stretch);
	s64 variance;

	total = etop_scale(etop_min(total, MAX_VARIANCE / 256),
			   lesson->stretch);
	variance = total + 2 * cross + level + noise + reading;
	cross += level;

	filter->kept = etop_ratio(reading, variance, ETOP_ONE);
	lesson->level_gain = etop_ratio(cross, variance, ETOP_ONE);
	filter->total_variance = etop_scale(reading, ETOP_ONE - filter->kept);
	filter->covariance = etop_scale(reading, lesson->level_gain);
	filter->level_variance =
		etop_max(level - etop_scale(cross, lesson->level_gain), 0);
	return variance;
}

static void adapt(s64 *variance, s64 evidence, s64 first)
{
	*variance = etop_clamp(*variance + etop_times(*variance, evidence) /
						   NOISE_WINDOWS,
			       first / MAX_FACTOR, first * MAX_FACTOR);
}

/*
 * News should be of the expected size, and unrelated to the last. A reading that is
 * late or early is put right by the next, so it shows as news of opposite signs.
 */
static void learn_noise(struct etop_filter *filter, s64 score, bool began_idle)
{
	s64 size = etop_times(score, score) - ETOP_ONE;
	s64 echo = -etop_times(score, filter->last_score);

	/* The more of the news is the reading's, the less it says of the tasks. */
	adapt(&filter->noise, etop_times(size / 2, ETOP_ONE - filter->kept),
	      FIRST_NOISE);
	adapt(&filter->lateness[began_idle], 2 * echo + size / 2,
	      FIRST_LATENESS);
	filter->last_score = score;
}

/* The variance that the last reading adds to a rate. */
static s64 reading_variance(const struct etop_lesson *lesson,
			    struct etop_filter *filter,
			    const struct etop_setting *setting)
{
	s64 timing = etop_squared(setting->edge_doubt * ETOP_ONE / ETOP_MS) +
		     filter->lateness[setting->ends_idle];

	filter->edge_noise =
		etop_scale(etop_energy(setting->edge_power, ETOP_MS),
			   etop_sqrt(timing)) +
		ROUNDING_NJ;
	return etop_squared(etop_mul(filter->edge_noise, lesson->per_ns, 32)) +
	       1;
}

static void aim(struct etop_terms *terms, s64 news, s64 variance)
{
	s64 limit = MAX_SCORE * ETOP_ONE, score, size;
	unsigned int trial;

	terms->per_deviation = (1LL << 62) / etop_max(etop_sqrt(variance), 16)
			       << 2;
	score = etop_score(terms, news);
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

/* Works out what the anchors make of the residual's news, once all terms are added. */
void etop_lesson_weigh(struct etop_lesson *lesson, struct etop_filter *filter,
		       const struct etop_setting *setting, u32 *random)
{
	struct etop_terms *anchors = &lesson->anchors,
			  *others = &lesson->others;
	s64 shared = etop_min(anchors->doubt, MAX_VARIANCE);
	s64 doubt =
		etop_min(others->doubt + shared / ANCHOR_PARTS, MAX_VARIANCE);
	s64 updates = etop_min(etop_mul(ETOP_MS, lesson->per_ns, 32), ETOP_ONE);
	s64 noise =
		etop_scale(setting->tasks, etop_times(filter->noise, updates));
	s64 drift = etop_squared(setting->power << ETOP_WATTS_TO_RATIO);
	s64 reading = reading_variance(lesson, filter, setting);
	s64 news = filter->residual.news, fed, variance, luck;
	unsigned int trial;

	noise += etop_squared(etop_mul(setting->misplaced, lesson->per_ns, 32));
	drift = etop_mul(etop_scale(drift, LEVEL_DRIFT), lesson->span, 30);
	/* Under a noisy counter, a long memory does more good than a wary one. */
	fed = etop_scale(doubt, etop_ratio(doubt, doubt + reading, ETOP_ONE));
	lesson->variance = advance(filter, lesson,
				   noise + fed - fed / LASTING_PARTS,
				   drift + fed / LASTING_PARTS, reading) +
			   doubt - fed;
	variance = lesson->variance + shared - shared / ANCHOR_PARTS;

	/* Each trial meets noise like the real one's, but of either sign. */
	luck = etop_ratio(others->doubt + anchors->doubt, variance, ETOP_ONE);
	luck = etop_scale(news, etop_sqrt(ETOP_ONE - luck));
	for_each_trial(trial) {
		others->errors[trial] += etop_either_way(random, luck);
		anchors->errors[trial] += others->errors[trial];
	}
	aim(anchors, news, variance);

	etop_absorb_news(lesson, &filter->residual);
	learn_noise(filter,
		    etop_clamp(anchors->score, -MAX_SCORE * ETOP_ONE,
			       MAX_SCORE * ETOP_ONE),
		    setting->began_idle);
}

/* The anchors have had their part of the news. */
void etop_lesson_go_on(struct etop_lesson *lesson,
		       const struct etop_filter *filter)
{
	aim(&lesson->others, filter->residual.news, lesson->variance);
}

/* The energy in the last reading that the next is expected to take back. */
s64 etop_filter_held(const struct etop_filter *filter)
{
	s64 held = etop_scale(etop_scale(filter->residual.news, filter->kept),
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
