// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning who draws what, from how power changes as tasks come and go.
 * docs/learning.md has the equations.
 *
 * What the model leaves unexplained goes through a Kalman filter, which follows
 * its running total and its level. All that is steady or slow ends in that level:
 * errors of the floor, leakage, a task that never sleeps. So only the news, what
 * the filter did not foresee, is explained by the weights, each by the news in its
 * own work. With a quiet counter, news is the change from the last window. The
 * noisier the counter, the more windows the filter takes the mean of.
 */
#include "split.h"

/* With these, a sum of 2^13 variances fits in 63 bits. */
#define MAX_NEWS (8192 * ETOP_ONE)
#define MAX_VARIANCE (1LL << 50)

/* Rounding alone leaves this much. */
#define NO_NEWS (ETOP_ONE >> 16)

#define MAX_SCORE (3 * ETOP_ONE)
#define MIN_TYPICAL (ETOP_WATT / 1024)
#define LN_2 ETOP_PERCENT(69)

/* One reading of a loaded i7 deviates by 3 to 5%. */
#define FIRST_NOISE (ETOP_ONE / 256)
#define MIN_NOISE (ETOP_ONE / 50000)

/* Variances in milliseconds. Broadwell's lateness deviates by 0.04 ms. */
#define FIRST_LATENESS (ETOP_ONE / 256)
#define MIN_LATENESS (ETOP_ONE / 65536)
#define MAX_LATENESS (64 * ETOP_ONE)

/* A count is 61 uJ at most, which deviates by this much. */
#define ROUNDING_NJ (18 * ETOP_NJ_PER_UJ)

#define LAG_VARIANCE (ETOP_ONE / 20)
#define LEVEL_DRIFT (ETOP_ONE / 10000)
#define WEIGHT_DRIFT (ETOP_ONE / 100000)
#define TREND_GAIN (ETOP_ONE / 2)
#define MEMORY_WINDOWS 32

#define USUAL_MEMORY_NS (256 * ETOP_MS)

/* One window's equation, in watts with ETOP_RATIO_SHIFT places. */
struct lesson {
	s64 per_ns; /* from an input to its rate, with 32 more places */
	s64 recall; /* the part of the last news that is still to be explained */
	s64 doubt; /* the variance that the estimates give the news */
	s64 errors[ETOP_TRIALS]; /* what the news would be in each trial */

	s64 per_deviation; /* of the news, with 16 more places */
	s64 score; /* the news, in deviations */
	s64 trials[ETOP_TRIALS]; /* the same */
	s64 level_gain;
};

static etop_inline s64 squared(s64 value)
{
	value = etop_min(etop_abs(value), MAX_NEWS);
	return etop_scale(value, value);
}

void etop_model_init(struct etop_split *split, unsigned int class)
{
	struct etop_model *model = &split->models[class];
	unsigned int stage;

	for_each_stage(stage)
		model->terms[ETOP_TERM_AWAKE + stage].variance =
			split->setup.learn ? ETOP_ONE : 0;
	model->terms[ETOP_TERM_TYPICAL].value = ETOP_WATT;
	model->terms[ETOP_TERM_TYPICAL].variance = ETOP_STRANGER;
	model->terms[ETOP_TERM_LAG].variance = LAG_VARIANCE;
	model->spread = ETOP_STRANGER;
	model->usual_scale = ETOP_ONE;
	model->level_variance = MAX_VARIANCE;
	model->noise = FIRST_NOISE;
	model->lateness[0] = FIRST_LATENESS;
	model->lateness[1] = FIRST_LATENESS;
}

/* Being awake has been measured at 0.5 to 1.2 floors, and at 1.6 or more tasks. */
s64 etop_model_awake_scale(const struct etop_split *split, unsigned int class)
{
	return etop_min(etop_scale(etop_typical(&split->models[class]),
				   split->models[class].usual_scale) +
				split->floors[class].power / 2,
			ETOP_MAX_WEIGHT);
}

/* Takes @regressor through the window, in which it rose at @rate. */
static etop_inline void find_news(const struct lesson *lesson,
				  struct etop_regressor *regressor, s64 rate)
{
	regressor->news =
		etop_clamp(rate + etop_scale(regressor->news, lesson->recall) -
				   regressor->level,
			   -MAX_NEWS, MAX_NEWS);
}

/* @estimate, whose variance is relative to @scale, is multiplied by @news. */
static etop_inline void add_term(struct lesson *lesson,
				 const struct etop_estimate *estimate, s64 news,
				 s64 scale)
{
	unsigned int trial;

	lesson->doubt += etop_scale(squared(etop_energy(scale, news)),
				    estimate->variance);
	for_each_trial(trial)
		lesson->errors[trial] -=
			etop_energy(estimate->errors[trial], news);
}

/* Returns by how much @estimate is to change, and does the rest. */
static etop_inline s64 learn_term(const struct lesson *lesson,
				  struct etop_estimate *estimate, s64 news,
				  s64 scale, s64 max_variance)
{
	s64 reach = etop_clamp(etop_energy(scale, news), -MAX_NEWS, MAX_NEWS);
	s64 gain = etop_clamp(etop_mul(etop_scale(reach, estimate->variance),
				       lesson->per_deviation,
				       ETOP_RATIO_SHIFT + 16),
			      -ETOP_ONE, ETOP_ONE);
	s64 step = gain * lesson->score >> ETOP_RATIO_SHIFT;
	s64 learned = gain * gain >> ETOP_RATIO_SHIFT;
	unsigned int trial;

	/* Steps that keep going one way show that the truth has moved. */
	estimate->variance =
		etop_clamp(estimate->variance - learned +
				   etop_scale(etop_scale(step, estimate->trend),
					      TREND_GAIN) +
				   etop_scale(etop_min(squared(news), ETOP_ONE),
					      WEIGHT_DRIFT),
			   estimate->variance / 8 + 1, max_variance);
	estimate->trend = etop_clamp(estimate->trend + step -
					     estimate->trend / MEMORY_WINDOWS,
				     -ETOP_ONE, ETOP_ONE);

	gain = gain * scale >> ETOP_RATIO_SHIFT;
	for_each_trial(trial)
		estimate->errors[trial] = etop_bounded(
			estimate->errors[trial] +
			(gain * lesson->trials[trial] >> ETOP_RATIO_SHIFT));
	return gain * lesson->score >> ETOP_RATIO_SHIFT;
}

/* The variance of a reading of a counter that rises at @power, over a span. */
static s64 reading_variance(struct etop_split *split, struct etop_model *model,
			    const struct lesson *lesson, s64 power)
{
	s64 doubt = etop_ratio(split->edge.doubt, ETOP_MS, 2048 * ETOP_ONE);
	s64 timing =
		etop_sqrt(squared(doubt) + model->lateness[model->was_idle]);

	model->edge_noise =
		split->setup.exact ?
			0 :
			etop_scale(etop_energy(power, ETOP_MS), timing) +
				ROUNDING_NJ;
	return squared(etop_mul(model->edge_noise, lesson->per_ns, 32)) + 1;
}

/* Takes the filter through a window of @span, with these variances of noise. */
static s64 filter(struct etop_model *model, struct lesson *lesson, s64 stretch,
		  s64 noise, s64 drift, s64 reading)
{
	s64 level = etop_min(model->level_variance + drift, MAX_VARIANCE);
	s64 cross = etop_scale(model->covariance, stretch);
	s64 total = etop_min(etop_scale(model->total_variance, stretch),
			     MAX_VARIANCE / 256);
	s64 variance;

	total = etop_scale(total, stretch) + 2 * cross + level + noise;
	cross += level;
	variance = total + reading;

	model->kept = etop_ratio(reading, variance, ETOP_ONE);
	lesson->level_gain = etop_ratio(cross, variance, ETOP_ONE);
	model->total_variance = etop_scale(reading, ETOP_ONE - model->kept);
	model->covariance = etop_scale(reading, lesson->level_gain);
	model->level_variance =
		etop_max(level - etop_scale(cross, lesson->level_gain), 0);
	return variance;
}

/*
 * News should be of the expected size, and unrelated to the last. A reading that is
 * late or early is put right by the next, so it shows as news of opposite signs.
 */
static void learn_noise(struct etop_model *model, s64 score, bool idle)
{
	s64 *lateness = &model->lateness[model->was_idle];
	s64 size = squared(score) - ETOP_ONE;
	s64 echo = -etop_scale(score, model->last_score);

	model->noise = etop_clamp(
		model->noise + etop_scale(etop_scale(model->noise, size),
					  ETOP_ONE / MEMORY_WINDOWS),
		MIN_NOISE, ETOP_ONE);
	*lateness = etop_clamp(
		*lateness + etop_scale(etop_scale(*lateness, echo + size / 4),
				       2 * ETOP_ONE / MEMORY_WINDOWS),
		MIN_LATENESS, MAX_LATENESS);
	model->last_score = score;
	model->was_idle = idle;
}

/* Works out how much to make of the news, in a window that drew @energy. */
static void weigh(struct etop_split *split, unsigned int class,
		  struct lesson *lesson, s64 energy, s64 span, s64 stretch)
{
	struct etop_model *model = &split->models[class];
	const struct etop_window *window = &split->window;
	s64 news = model->residual.news, variance, reading;
	s64 power = etop_power(energy, span),
	    floor = split->floors[class].power;
	s64 busy = etop_max(power - floor, 0)
		   << (ETOP_RATIO_SHIFT - ETOP_WATT_SHIFT);
	s64 doubt = etop_min(lesson->doubt, MAX_VARIANCE);
	bool idle = window->ran_until < window->end, was_idle = model->was_idle;
	s64 noise = etop_scale(
		etop_scale(etop_min(etop_energy(etop_scale(etop_typical(model),
							   model->usual_scale),
						busy),
				    MAX_VARIANCE / 64),
			   model->noise),
		etop_ratio(ETOP_MS, span + ETOP_MS, ETOP_ONE));
	s64 drift = etop_scale(etop_scale(squared(power << 4), LEVEL_DRIFT),
			       etop_ratio(span, ETOP_SECOND, 16 * ETOP_ONE));
	unsigned int trial;

	model->was_idle = idle;
	reading = reading_variance(
		split, model, lesson,
		idle && window->ran_until + ETOP_TAIL_NS < window->end ? floor :
									 power);
	model->was_idle = was_idle;
	variance = filter(model, lesson, stretch, noise + doubt / 2,
			  drift + doubt / 2, reading);
	lesson->per_deviation = (1LL << 62) / etop_max(etop_sqrt(variance), 16)
				<< 2;

	lesson->score = etop_clamp(etop_mul(news, lesson->per_deviation,
					    ETOP_RATIO_SHIFT + 16),
				   -MAX_SCORE, MAX_SCORE);
	/* Each trial meets noise like the real one's, but of either sign. */
	for_each_trial(trial)
		lesson->trials[trial] = etop_clamp(
			etop_mul(etop_clamp(lesson->errors[trial], -MAX_NEWS,
					    MAX_NEWS),
				 lesson->per_deviation, ETOP_RATIO_SHIFT + 16) +
				etop_either_way(
					split->setup.silicon,
					etop_scale(
						lesson->score,
						etop_sqrt(
							ETOP_ONE -
							etop_ratio(doubt,
								   variance,
								   ETOP_ONE)))),
			-MAX_SCORE, MAX_SCORE);
	model->residual.level += etop_scale(news, lesson->level_gain);
	learn_noise(model, lesson->score, idle);
}

/* The mean of a trait in the open window, by the energy expected. */
static s64 mean_trait(const struct etop_window *window, unsigned int class,
		      unsigned int trait)
{
	return etop_ratio(window->traits[class][trait],
			  (window->energy[class] >> ETOP_TRAIT_SHIFT) + 1,
			  16 * ETOP_ONE);
}

/* How the energy expected would rise with an exponent. */
static s64 law_input(struct etop_split *split, unsigned int class,
		     unsigned int trait)
{
	s64 *usual = &split->setup.silicon->laws[class].usual[trait], mean;
	const struct etop_window *window = &split->window;

	if (!window->time || !(window->traits[class][trait] | *usual))
		return 0;
	mean = mean_trait(window, class, trait);
	etop_follow(usual, mean, window->time, *usual ? USUAL_MEMORY_NS : 0);
	return etop_scale(etop_scale(window->energy[class], LN_2),
			  mean - *usual);
}

static void set_typical(struct etop_model *model, s64 typical)
{
	typical = etop_clamp(typical, MIN_TYPICAL, ETOP_MAX_WEIGHT);
	etop_model_revise(model, &model->regressors[ETOP_TERM_TYPICAL],
			  typical - etop_typical(model));
	model->terms[ETOP_TERM_TYPICAL].value = typical;
}

/*
 * Until changes have shown the typical weight, being awake is taken for one more
 * task, and so is a floor that is not known.
 */
static void guess_typical(struct etop_split *split, unsigned int class,
			  s64 energy, s64 span)
{
	struct etop_model *model = &split->models[class];
	const struct etop_floor *floor = &split->floors[class];
	const struct etop_window *window = &split->window;
	s64 typical = etop_typical(model), time = 0, more = 0;
	const struct etop_share *share;

	for_each_share(share, window)
		time += share->parts[class].work;
	if (split->setup.learn)
		more = window->awake[0] + window->awake[1];
	if (floor->source == ETOP_FLOOR_ESTIMATED)
		more += span;
	else
		energy -= etop_energy(floor->power, span);
	time += etop_scale(more, model->usual_scale);

	etop_follow(&typical, etop_power(energy, time), time,
		    model->guessed_from);
	model->guessed_from =
		etop_min(model->guessed_from + time, USUAL_MEMORY_NS);
	set_typical(model, etop_max(typical, floor->power / 256));
}

/* At the power cap the total stays as it is, and the clock shows the changes. */
static s64 to_usual_speed(const struct etop_split *split, unsigned int class)
{
	const struct etop_laws *laws = &split->setup.silicon->laws[class];

	if (class != ETOP_CLASS_CPU || !split->throttled || !split->window.time)
		return ETOP_ONE;
	return etop_exp2(
		etop_clamp(etop_energy(laws->exponents[ETOP_TRAIT_SPEED].value,
				       laws->usual[ETOP_TRAIT_SPEED] -
					       mean_trait(&split->window, class,
							  ETOP_TRAIT_SPEED)),
			   -ETOP_ONE, ETOP_ONE));
}

static struct etop_estimate *term_at(struct etop_split *split,
				     unsigned int class, unsigned int term)
{
	return term < ETOP_TERM_LAWS ?
		       &split->models[class].terms[term] :
		       &split->setup.silicon->laws[class]
				.exponents[term - ETOP_TERM_LAWS];
}

static s64 scale_of(const struct etop_split *split, unsigned int class,
		    unsigned int term)
{
	if (term < ETOP_TERM_TYPICAL)
		return etop_model_awake_scale(split, class);
	return term == ETOP_TERM_TYPICAL ? etop_typical(&split->models[class]) :
					   ETOP_WATT;
}

/*
 * Adds the tasks to the equation, and returns the energy expected of them. Only a
 * task's coming and going is news of its own: a change of speed is everyone's.
 */
static s64 add_tasks(struct etop_split *split, unsigned int class,
		     struct lesson *lesson)
{
	struct etop_model *model = &split->models[class];
	struct etop_regressor strangers = {};
	s64 typical = etop_typical(model), energy = 0;
	struct etop_share *share;

	for_each_share(share, &split->window) {
		const struct etop_estimate *weight =
			&share->payer->weights[class];
		struct etop_part *part = &share->parts[class];
		s64 strange = etop_scale(part->scale, etop_strangeness(weight));

		if (!(share->time | part->time.news | part->time.level))
			continue;
		part->weight = etop_weight(weight, typical);
		energy += etop_energy(part->weight, part->work);
		find_news(lesson, &part->time,
			  etop_mul(share->time, lesson->per_ns, 32));
		add_term(lesson, weight,
			 etop_scale(part->time.news, part->scale),
			 etop_weight_scale(part->weight, typical));
		strangers.news += etop_scale(part->time.news, strange);
		strangers.level += etop_scale(part->time.level, strange);
	}
	model->regressors[ETOP_TERM_TYPICAL] = strangers;
	return energy;
}

/* Adds the other terms, given the @rest of the energy that is not the tasks'. */
static void add_others(struct etop_split *split, unsigned int class,
		       struct lesson *lesson, s64 rest)
{
	struct etop_model *model = &split->models[class];
	const struct etop_window *window = &split->window;
	s64 per_ns = etop_scale(lesson->per_ns, to_usual_speed(split, class));
	s64 inputs[ETOP_TERMS] = {};
	unsigned int i;

	for_each_stage(i) {
		inputs[ETOP_TERM_AWAKE + i] = window->awake[i];
		rest -= etop_energy(model->terms[ETOP_TERM_AWAKE + i].value,
				    window->awake[i]);
	}
	if (class == ETOP_CLASS_CPU)
		inputs[ETOP_TERM_LAG] = etop_energy(
			window->first_power - window->last_power, ETOP_MS);
	for_each_trait(i)
		inputs[ETOP_TERM_LAWS + i] = law_input(split, class, i);

	find_news(lesson, &model->residual, etop_mul(rest, per_ns, 32));
	for (i = 0; i < ETOP_TERMS; i++) {
		struct etop_regressor *regressor = &model->regressors[i];

		if (i != ETOP_TERM_TYPICAL &&
		    (inputs[i] | regressor->news | regressor->level))
			find_news(lesson, regressor,
				  etop_mul(inputs[i], lesson->per_ns, 32));
		if (etop_abs(regressor->news) > NO_NEWS)
			add_term(lesson, term_at(split, class, i),
				 regressor->news, scale_of(split, class, i));
	}
}

/* The tasks that are known show what is typical, and how tasks spread round it. */
struct census {
	s64 time, energy, spread;
};

static void teach_tasks(struct etop_split *split, unsigned int class,
			const struct lesson *lesson, struct census *census)
{
	struct etop_model *model = &split->models[class];
	s64 typical = etop_typical(model);
	s64 per_typical = etop_div(ETOP_ONE, typical, ETOP_RATIO_SHIFT);
	struct etop_share *share;

	for_each_share(share, &split->window) {
		struct etop_estimate *weight = &share->payer->weights[class];
		struct etop_part *part = &share->parts[class];
		s64 before = part->weight, known, apart, step;

		part->time.level +=
			etop_scale(part->time.news, lesson->level_gain);
		if (etop_abs(part->time.news) > NO_NEWS) {
			step = learn_term(lesson, weight,
					  etop_scale(part->time.news,
						     part->scale),
					  etop_weight_scale(before, typical),
					  ETOP_STRANGER);
			etop_set_weight(weight, before + step, typical);
			part->weight = etop_weight(weight, typical);
			etop_model_revise(model, &part->time,
					  etop_scale(part->weight - before,
						     part->scale));
		}
		if (!share->time ||
		    share < split->window.shares + ETOP_FIRST_SHARE)
			continue;

		known = ETOP_ONE - etop_strangeness(weight);
		apart = etop_min(etop_scale(part->weight - typical,
					    per_typical),
				 4 * ETOP_ONE);
		census->spread += etop_scale(
			share->time,
			etop_scale(squared(apart) -
					   etop_scale(known, weight->variance),
				   squared(known)));
		known = etop_scale(share->time, squared(squared(known)));
		census->energy += etop_energy(part->weight, known);
		census->time += known;
	}
}

static void teach_others(struct etop_split *split, unsigned int class,
			 const struct lesson *lesson)
{
	struct etop_model *model = &split->models[class];
	unsigned int i;

	for (i = 0; i < ETOP_TERMS; i++) {
		struct etop_regressor *regressor = &model->regressors[i];
		struct etop_estimate *term;
		s64 step, before;

		regressor->level +=
			etop_scale(regressor->news, lesson->level_gain);
		if (etop_abs(regressor->news) <= NO_NEWS)
			continue;
		term = term_at(split, class, i);
		before = term->value;
		step = learn_term(lesson, term, regressor->news,
				  scale_of(split, class, i),
				  i < ETOP_TERM_TYPICAL ? ETOP_ONE :
							  ETOP_STRANGER);
		if (i >= ETOP_TERM_LAWS)
			etop_laws_change(&split->setup.silicon->laws[class],
					 i - ETOP_TERM_LAWS, step);
		else if (i == ETOP_TERM_LAG)
			term->value = etop_clamp(before + step, -ETOP_WATT / 4,
						 ETOP_WATT);
		else
			term->value = etop_clamp(
				before + step,
				i == ETOP_TERM_TYPICAL ? before / 2 + 1 : 0,
				ETOP_MAX_WEIGHT);
		etop_model_revise(model, regressor, term->value - before);
	}
}

/* The open window drew @energy in @span. Leaves its shares with their new weights. */
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span)
{
	struct etop_model *model = &split->models[class];
	const struct etop_window *window = &split->window;
	s64 stretch = etop_ratio(model->span, span, 256 * ETOP_ONE), typical;
	struct lesson lesson = {
		.per_ns = (ETOP_ONE << 32) / etop_max(span, ETOP_US),
		.recall = etop_scale(model->kept, stretch),
	};
	struct census census = {};

	if (window->time) {
		etop_follow(&model->usual_scale,
			    etop_ratio(window->work[class], window->time,
				       ETOP_MAX_SCALE),
			    window->time, model->guessed_from);
		if (model->terms[ETOP_TERM_TYPICAL].variance >
		    ETOP_STRANGER / 2)
			guess_typical(split, class, energy, span);
	}
	model->span = span;

	add_others(split, class, &lesson,
		   energy - etop_energy(split->floors[class].power, span) -
			   add_tasks(split, class, &lesson));
	weigh(split, class, &lesson, energy, span, stretch);
	if (!split->setup.learn) {
		model->edge_noise = 0;
		return;
	}
	teach_tasks(split, class, &lesson, &census);
	teach_others(split, class, &lesson);

	if (census.time) {
		typical = etop_typical(model);
		etop_follow(&typical, etop_power(census.energy, census.time),
			    census.time, USUAL_MEMORY_NS);
		set_typical(model, typical);
		etop_follow(&model->spread,
			    etop_ratio(census.spread, census.time, ETOP_ONE),
			    census.time, USUAL_MEMORY_NS);
	}
	model->residual.news =
		etop_clamp(model->residual.news, -MAX_NEWS, MAX_NEWS);
	model->residual.level =
		etop_clamp(model->residual.level, -MAX_NEWS, MAX_NEWS);
}
