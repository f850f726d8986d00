// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning who draws what, from how the counter moves as tasks come and go.
 *
 * Each window is one equation in the weights of those who ran. Its surprise is
 * shared out by how unsure each weight is, so that a new task learns fast and
 * leaves the known ones alone. The floor is apart: it is measured only while
 * the package is really idle, since one learned under load swallows part of a
 * steady task.
 */
#include "split.h"

#define ENOUGH_CALM_NS (20 * ETOP_MS)

/* Long against a counter's update, short against a chip cooling down. */
#define CALM_MEMORY_NS (4 * ETOP_SECOND)
#define BUSY_MEMORY_NS (256 * ETOP_MS)

/* Surprises are judged by a typical task, which takes this long to measure. */
#define WARM_UP_NS (8 * ETOP_MS)

/* By what part a measured floor is taken to be off. */
#define SEEN_FLOOR_ERROR 128

/* A weight stays within this factor of the typical one. */
#define WEIGHT_RANGE 16
#define MIN_TYPICAL (ETOP_WATT / 1024)

/*
 * Half of what a weight has beyond so many typical ones stays in doubt. More
 * excess than the limit counts for nothing, lest a step overshoot.
 */
#define USUAL_RANGE 2
#define MAX_EXCESS (4 * ETOP_ONE)

/* How much each variance starts with, and gains in a second of use. */
#define TASK_DRIFT ETOP_PERCENT(5)
#define AWAKE_VARIANCE ETOP_PERCENT(20)
#define AWAKE_DRIFT ETOP_PERCENT(2)
#define FLOOR_VARIANCE ETOP_ONE
#define FLOOR_DRIFT (ETOP_ONE / 10000)

/* A window is never trusted more than this, nor a surprise beyond 3 sigma. */
#define MIN_NOISE (ETOP_ONE >> 12)
#define NOISE_MEMORY 64
#define MAX_SIGMAS 3
#define MAX_FACTOR (4096 * ETOP_ONE)

/* How often a running task tells its program about its weights. */
#define SHARE_NS (2 * ETOP_MS)

/* Tasks in every window for this long go by a policy's verdicts on DRAM. */
#define INSEPARABLE_NS (48 * ETOP_MS)

#define LN_2 ETOP_PERCENT(69)
#define USUAL_MEMORY_NS (256 * ETOP_MS)

void etop_model_init(struct etop_model *model, u64 floor_uw)
{
	unsigned int stage;

	for_each_stage(stage)
		model->awake[stage].variance = AWAKE_VARIANCE;
	model->noise = ETOP_ONE;
	etop_model_fix_floor(model, floor_uw);
}

/* With 0, it is to be learned. */
void etop_model_fix_floor(struct etop_model *model, u64 floor_uw)
{
	if (floor_uw) {
		model->floor = (struct etop_estimate){
			.value = etop_min(etop_power(floor_uw, ETOP_MS),
					  ETOP_MAX_WEIGHT),
		};
		model->floor_source = ETOP_FLOOR_FIXED;
	} else if (model->floor_source == ETOP_FLOOR_FIXED) {
		model->floor_source = ETOP_FLOOR_UNKNOWN;
	}
}

/* The floor stays as it is until new idleness has been measured. */
void etop_model_forget_means(struct etop_model *model)
{
	model->calm = (struct etop_mean){};
	model->busy = (struct etop_mean){};
}

/* Whether it is told apart from the weights, to a tenth of a typical one. */
bool etop_model_knows_awake(const struct etop_model *model)
{
	const struct etop_estimate *awake = &model->awake[0];
	unsigned int trial;

	for_each_trial(trial)
		if (etop_abs(awake->errors[trial]) >= model->typical / 10)
			return false;
	return true;
}

/* Also gives a new or renamed task the weights of its program. */
s64 etop_model_weight(struct etop_split *split, struct etop_payer *payer,
		      unsigned int class)
{
	u32 program;

	if (!payer || !split->setup.learn)
		return split->models[class].typical;

	program = etop_read_once(payer->program);
	if (program != payer->learned_as) {
		payer->learned_as = program;
		etop_program_inherit(split->setup.silicon, payer);
	}
	return payer->weights[class].value ?: split->models[class].typical;
}

/* The energy expected of being awake in the open window. */
s64 etop_model_awake(const struct etop_split *split, unsigned int class)
{
	unsigned int stage;
	s64 energy = 0;

	for_each_stage(stage)
		energy += etop_energy(split->models[class].awake[stage].value,
				      split->window.awake[stage]);
	return energy;
}

/* @energy was drawn in @span with nothing running. */
void etop_model_calm(struct etop_split *split, unsigned int class, s64 energy,
		     s64 span)
{
	struct etop_model *model = &split->models[class];
	s64 power = etop_mean_add(&model->calm, energy, span, CALM_MEMORY_NS);
	unsigned int trial;

	if (model->calm.time < ENOUGH_CALM_NS ||
	    model->floor_source == ETOP_FLOOR_FIXED)
		return;

	/* Typical was measured from a floor that was only a guess. */
	if (model->floor_source != ETOP_FLOOR_SEEN)
		model->busy = (struct etop_mean){};
	model->floor_source = ETOP_FLOOR_SEEN;
	model->floor.value = etop_min(power, ETOP_MAX_WEIGHT);
	model->floor.variance = 0;
	for_each_trial(trial)
		model->floor.errors[trial] = model->floor.value /
					     SEEN_FLOOR_ERROR *
					     ((int)trial - 1);
}

/* Takes the floor for one more task, beside those in the open window. */
static void guess_floor(struct etop_split *split, unsigned int class, s64 all)
{
	const struct etop_window *window = &split->window;
	struct etop_model *model = &split->models[class];
	s64 tasks = etop_ratio(window->time,
			       etop_max(window->end - window->start, 1),
			       MAX_FACTOR);
	s64 power = etop_div(all, ETOP_ONE + tasks, ETOP_RATIO_SHIFT);

	model->floor = (struct etop_estimate){
		.value = etop_min(power, ETOP_MAX_WEIGHT),
		.variance = FLOOR_VARIANCE,
	};
	model->floor_source = ETOP_FLOOR_GUESSED;
	etop_estimate_blur(&model->floor, power, &split->setup.silicon->random);
}

/* Gives weights to the tasks that have none, and keeps the others in range. */
static void admit(struct etop_split *split, unsigned int class, bool learning)
{
	s64 typical = split->models[class].typical;
	s64 high = etop_min(typical * WEIGHT_RANGE, ETOP_MAX_WEIGHT);
	struct etop_share *share;

	for_each_share(share, &split->window) {
		struct etop_estimate *weight;

		if (!share->payer || !share->time)
			continue;
		weight = &share->payer->weights[class];
		if (!weight->value) {
			*weight = (struct etop_estimate){
				.value = typical,
				.variance = ETOP_STRANGER,
			};
			etop_estimate_blur(weight, typical,
					   &split->setup.silicon->random);
		}
		if (share->payer->known & 1U << class)
			weight->value = etop_clamp(
				weight->value, typical / WEIGHT_RANGE, high);
		else if (!learning || weight->variance == ETOP_STRANGER)
			weight->value = typical;
	}
}

static void measure_typical(struct etop_model *model, s64 energy, s64 work)
{
	s64 power = etop_mean_add(&model->busy, energy, work, BUSY_MEMORY_NS);
	unsigned int trial;

	model->typical = etop_clamp(
		power, etop_max(model->floor.value / 256, MIN_TYPICAL),
		ETOP_MAX_WEIGHT);

	/* Until being awake is learned, its errors keep the weights' scale. */
	if (model->busy.time < WARM_UP_NS)
		for_each_trial(trial)
			model->awake[0].errors[trial] =
				model->typical * (3 * (int)trial - 2) / 4;
}

/*
 * @energy was drawn in the open window, of @span, and is @telling of the tasks
 * that ran. Readies the window for billing, and returns whether to learn.
 */
bool etop_model_busy(struct etop_split *split, unsigned int class, s64 energy,
		     s64 span, bool telling)
{
	struct etop_model *model = &split->models[class];
	const struct etop_window *window = &split->window;
	s64 work = window->work[class];
	bool learning;

	if (model->floor_source == ETOP_FLOOR_UNKNOWN ||
	    (model->floor_source == ETOP_FLOOR_GUESSED && !split->setup.learn))
		guess_floor(split, class, etop_power(energy, span));
	if (work && (telling || model->busy.time < WARM_UP_NS))
		measure_typical(model,
				energy - etop_energy(model->floor.value, span) -
					etop_model_awake(split, class),
				work);

	learning = split->setup.learn && telling &&
		   model->busy.time >= WARM_UP_NS;
	admit(split, class, learning);
	return learning;
}

/* One window's equation, in watts, while its terms are being added up. */
struct equation {
	s64 per_ns; /* 1 / the span, as a ratio with 32 more places */
	s64 doubt; /* the variance of the prediction */
	struct etop_lesson lesson;
};

static s64 factor_of(const struct equation *equation, s64 time)
{
	return etop_min(etop_mul(time, equation->per_ns, 32), MAX_FACTOR);
}

static void add_term(struct equation *equation,
		     const struct etop_estimate *estimate, s64 factor)
{
	unsigned int trial;

	equation->lesson.surprise -= etop_scale(estimate->value, factor);
	equation->doubt +=
		etop_scale(etop_scale(estimate->variance, factor), factor);
	for_each_trial(trial)
		equation->lesson.trials[trial] -=
			etop_scale(estimate->errors[trial], factor);
}

static void drift(struct etop_estimate *estimate, s64 per_second, s64 time,
		  s64 limit)
{
	if (estimate->variance < limit)
		estimate->variance = etop_min(
			estimate->variance + etop_mul(per_second, time, 30),
			limit);
}

/*
 * Variances are measured by the typical weight. When that falls far, a weight
 * from before would seem sure, and its error would pass for everyone's noise.
 */
static void doubt_excess(struct etop_estimate *weight, s64 typical)
{
	s64 excess = weight->value - USUAL_RANGE * typical;

	if (excess <= 0)
		return;
	excess = etop_ratio(excess, typical, MAX_EXCESS) / 2;
	weight->variance =
		etop_max(weight->variance, etop_scale(excess, excess));
}

/* Bounds the surprise, and works out how much to make of it. */
static void weigh(struct etop_split *split, struct etop_model *model,
		  struct equation *equation)
{
	struct etop_lesson *lesson = &equation->lesson;
	/* In a held window, the noise of many samples averages out. */
	s64 samples = split->steady.samples ?: 1;
	s64 expected = etop_max(model->noise / samples, MIN_NOISE) +
		       etop_min(equation->doubt, MAX_FACTOR);
	s64 surprise = etop_ratio(lesson->surprise, model->typical,
				  MAX_SIGMAS * etop_sqrt(expected));
	unsigned int trial;

	model->noise +=
		(etop_scale(surprise, surprise) * samples - model->noise) *
		etop_min(samples, NOISE_MEMORY / 2) / NOISE_MEMORY;
	model->noise = etop_min(model->noise, MAX_FACTOR);
	lesson->gain = etop_div(ETOP_ONE, expected, ETOP_RATIO_SHIFT);
	lesson->surprise = etop_scale(model->typical, surprise);

	/* Each trial meets noise like the real one's, but of either sign. */
	for_each_trial(trial)
		lesson->trials[trial] =
			etop_clamp(lesson->trials[trial], -ETOP_MAX_POWER,
				   ETOP_MAX_POWER) +
			etop_random_sign(&split->setup.silicon->random,
					 lesson->surprise);
}

/* How much the prediction would rise with each law, in typical tasks. */
static void find_law_factors(struct etop_split *split, s64 span,
			     s64 factors[ETOP_TRAITS])
{
	const struct etop_window *window = &split->window;
	struct etop_silicon *silicon = split->setup.silicon;
	s64 tasks = etop_ratio(etop_power(window->energy, span),
			       split->models[ETOP_CLASS_CPU].typical,
			       MAX_FACTOR);
	s64 part = etop_ratio(window->time, window->time + USUAL_MEMORY_NS,
			      ETOP_ONE);
	unsigned int trait;
	s64 unusual;

	for_each_trait(trait) {
		factors[trait] = 0;
		if (window->energy < 16 ||
		    (!window->traits[trait] && !silicon->usual[trait]))
			continue;
		unusual = etop_ratio(window->traits[trait], window->energy / 16,
				     16 * ETOP_ONE) -
			  silicon->usual[trait];
		silicon->usual[trait] += etop_scale(unusual, part);
		factors[trait] = etop_scale(etop_scale(unusual, tasks), LN_2);
	}
}

static void learn_laws(struct etop_split *split,
		       const struct etop_lesson *in_watts,
		       const s64 factors[ETOP_TRAITS])
{
	s64 typical = split->models[ETOP_CLASS_CPU].typical;
	struct etop_lesson lesson = { .gain = in_watts->gain };
	unsigned int i;

	if (!(factors[0] | factors[1] | factors[2]))
		return;
	lesson.surprise = etop_ratio(in_watts->surprise, typical, MAX_FACTOR);
	for_each_trial(i)
		lesson.trials[i] =
			etop_ratio(in_watts->trials[i], typical, MAX_FACTOR);
	for_each_trait(i)
		if (factors[i])
			etop_silicon_learn(split->setup.silicon, i, &lesson,
					   factors[i]);
}

static void add_law(struct equation *equation, const struct etop_estimate *law,
		    s64 factor, s64 typical)
{
	unsigned int trial;

	equation->doubt +=
		etop_scale(etop_scale(law->variance, factor), factor);
	for_each_trial(trial)
		equation->lesson.trials[trial] -= etop_scale(
			typical, etop_scale(law->errors[trial], factor));
}

static void learn_power(struct etop_estimate *estimate,
			const struct etop_lesson *lesson, s64 factor, s64 low)
{
	if (factor && estimate->variance)
		estimate->value = etop_clamp(
			etop_estimate_learn(estimate, lesson, factor), low,
			ETOP_MAX_WEIGHT);
}

static void learn_weight(struct etop_model *model, struct etop_payer *payer,
			 unsigned int class, const struct etop_lesson *lesson,
			 s64 factor)
{
	struct etop_estimate *weight = &payer->weights[class];

	learn_power(weight, lesson, factor, model->typical / WEIGHT_RANGE);
	if (weight->variance < ETOP_STRANGER / 2)
		payer->known |= 1U << class;
}

/* @energy was drawn in the open window, of @span. */
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span)
{
	struct etop_model *model = &split->models[class];
	struct etop_window *window = &split->window;
	struct equation equation = {
		.per_ns = (ETOP_ONE << 32) /
			  etop_max(window->end - window->start, ETOP_US),
		.lesson.surprise = etop_power(energy, span),
	};
	bool waking = etop_window_is_waking(window);
	s64 laws[ETOP_TRAITS] = {}, awake[ETOP_AWAKE_STAGES];
	struct etop_estimate *weight;
	struct etop_share *share;
	unsigned int i;

	/* What ran without an account would be learned by those beside it. */
	if (window->shares[0].time)
		return;

	if (model->floor_source == ETOP_FLOOR_GUESSED)
		drift(&model->floor, FLOOR_DRIFT, span, FLOOR_VARIANCE);
	add_term(&equation, &model->floor, ETOP_ONE);
	for_each_stage(i) {
		struct etop_estimate stage;

		awake[i] = factor_of(&equation, window->awake[i]);
		if (!awake[i])
			continue;
		drift(&model->awake[i], AWAKE_DRIFT, window->awake[i],
		      AWAKE_VARIANCE);
		stage = model->awake[i];
		/* What is not being learned must not slow the others down. */
		if (!i && !waking)
			stage.variance = 0;
		add_term(&equation, &stage, awake[i]);
	}
	for_each_share(share, window) {
		if (!share->time)
			continue;
		weight = &share->payer->weights[class];
		drift(weight, TASK_DRIFT, share->time, ETOP_STRANGER);
		doubt_excess(weight, model->typical);
		add_term(&equation, weight,
			 factor_of(&equation, share->work[class]));
	}
	if (class == ETOP_CLASS_CPU) {
		/* Core counters fix the weights whatever being awake costs. */
		if (split->cores.level.span)
			for_each_trial(i)
				equation.lesson.trials[i] += etop_scale(
					model->awake[0].errors[i], awake[0]);
		find_law_factors(split, span, laws);
		for_each_trait(i)
			if (laws[i])
				add_law(&equation,
					&split->setup.silicon->laws[i], laws[i],
					model->typical);
	}

	weigh(split, model, &equation);

	if (!waking)
		awake[0] = 0;
	learn_power(&model->floor, &equation.lesson, ETOP_ONE, 0);
	for_each_stage(i)
		learn_power(&model->awake[i], &equation.lesson, awake[i], 0);
	for_each_share(share, window)
		if (share->time)
			learn_weight(model, share->payer, class,
				     &equation.lesson,
				     factor_of(&equation, share->work[class]));
	learn_laws(split, &equation.lesson, laws);

	/* A package that is busy draws no less than one that just was. */
	model->awake[0].value =
		etop_max(model->awake[0].value, model->awake[1].value);
}

static bool is_inseparable(const struct etop_share *share)
{
	return share->payer && share->time &&
	       share->payer->unbroken == INSEPARABLE_NS &&
	       share->work[ETOP_CLASS_DRAM] != share->time;
}

/*
 * Timing shows only the sum of the tasks that are never absent, so their weights
 * would stay as they were when they started. Cache misses are the better guide:
 * give them one weight, which keeps that sum.
 */
void etop_model_trust_verdicts(struct etop_split *split)
{
	struct etop_window *window = &split->window;
	s64 length = etop_min(window->end - window->start, INSEPARABLE_NS);
	struct etop_mean common = {};
	struct etop_share *share;
	s64 weight;

	for_each_share(share, window) {
		struct etop_payer *payer = share->payer;

		if (!payer || !share->time)
			continue;
		if (payer->seen_until != (u32)window->start)
			payer->unbroken = 0;
		payer->seen_until = window->end;
		payer->unbroken =
			etop_min(payer->unbroken + length, INSEPARABLE_NS);
		if (is_inseparable(share)) {
			common.energy += etop_energy(
				payer->weights[ETOP_CLASS_DRAM].value,
				share->work[ETOP_CLASS_DRAM]);
			common.time += share->work[ETOP_CLASS_DRAM];
		}
	}
	if (!common.time)
		return;

	weight = etop_min(etop_power(common.energy, common.time),
			  ETOP_MAX_WEIGHT);
	for_each_share(share, window)
		if (is_inseparable(share))
			share->payer->weights[ETOP_CLASS_DRAM].value = weight;
}

/* Passes on what the window's tasks have learned to their programs. */
void etop_model_share(struct etop_split *split)
{
	s64 typical[ETOP_BILLED_CLASSES];
	struct etop_share *share;
	unsigned int class;

	for_each_class(class)
		typical[class] = split->models[class].typical;
	for_each_share(share, &split->window) {
		struct etop_payer *payer = share->payer;

		if (!payer || !(payer->known & 1U << ETOP_CLASS_CPU))
			continue;
		payer->unshared += etop_min(share->time, ETOP_SECOND);
		if (payer->unshared >= SHARE_NS)
			etop_program_share(split->setup.silicon, payer,
					   typical);
	}
}
