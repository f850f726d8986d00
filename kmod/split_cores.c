// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-core counters, which tell apart even two tasks that never sleep.
 *
 * A core is read on its own CPUs' time, out of step with the package, so its
 * readings cannot be cut into windows. Instead they are compared with what the
 * weights expected of the core lately. The ratio corrects the work done there
 * at once, and the weights of its tasks little by little.
 *
 * The package draws more than its cores: some for being awake at all, and some
 * in step with them. How much of each is learned here too.
 */
#include "split.h"

/* No core draws this much, so a larger step is a reset. */
#define MAX_CORE_POWER (1024 * ETOP_WATT)

/* The last update of a run is lost in a rest as long as this. */
#define LONG_REST_NS (256 * ETOP_MS)
#define REST_PARTS 64
#define IDLE_MEMORY_NS (64 * ETOP_SECOND)

#define CORE_MEMORY 16 /* readings */
#define MAX_BIAS 8
#define ADOPT_NS (64 * ETOP_MS)

/* Long against the time between a core's reading and the package's. */
#define BLOCK_NS (32 * ETOP_MS)
#define SETTLING_NS (8 * ETOP_MS)
#define BLOCK_NOISE 32
#define BUSY_PARTS 4

/* Blocks are alike within this part, and pooled for this long. */
#define LEVEL_PARTS 8
#define LEVEL_MEMORY_NS (2 * ETOP_SECOND)

/* With nothing else to go by, most of what is outside the cores is fixed. */
#define GAIN_DEVIATION ETOP_PERCENT(50)
#define AWAKE_WATTS 25
#define MAX_WATTS (4096 * ETOP_ONE)

void etop_cores_init(struct etop_split *split)
{
	struct etop_outside *outside = &split->cores.with_level;
	unsigned int trial;

	split->cores.coverage = ETOP_ONE;
	outside->gain.value = ETOP_ONE;
	outside->gain_variance = etop_scale(GAIN_DEVIATION, GAIN_DEVIATION);
	outside->awake_variance = AWAKE_WATTS * AWAKE_WATTS * ETOP_ONE;
	for_each_trial(trial)
		outside->gain.errors[trial] = GAIN_DEVIATION * ((int)trial - 1);
}

static void compare(struct etop_split *split, struct etop_core *core,
		    s64 energy)
{
	struct etop_core_meter *meter = &split->cores;
	/* One update more or less must not sway a core that has hardly run. */
	s64 ballast =
		etop_energy(split->models[ETOP_CLASS_CPU].typical, ETOP_MS) + 1;
	s64 ratio;

	if (core->expected) {
		core->recent_expected -= core->recent_expected / CORE_MEMORY;
		core->recent_measured -= core->recent_measured / CORE_MEMORY;
	}
	core->recent_expected += core->expected;
	core->recent_measured =
		etop_clamp(core->recent_measured + energy, 0, 1LL << 56);
	meter->recent_expected += core->expected;
	meter->recent_measured =
		etop_clamp(meter->recent_measured + energy, 0, 1LL << 56);
	meter->block.cores += energy;

	ratio = etop_ratio(core->recent_measured + ballast,
			   etop_scale(core->recent_expected, meter->coverage) +
				   ballast,
			   MAX_BIAS * ETOP_ONE);
	core->bias = etop_max(ratio, ETOP_ONE / MAX_BIAS) - ETOP_ONE;
}

/* What a core draws at rest, as for interrupts, says nothing of its tasks. */
static bool has_rested(const struct etop_split *split,
		       const struct etop_core *core, s64 time)
{
	return time >= LONG_REST_NS &&
	       core->expected <=
		       etop_energy(split->models[ETOP_CLASS_CPU].typical,
				   time / REST_PARTS);
}

void etop_core_read(struct etop_split *split, struct etop_core *core,
		    const struct etop_reading *reading)
{
	struct etop_core_meter *meter = &split->cores;
	s64 time = etop_min(reading->time - core->read_at, 1LL << 48);
	u32 step = reading->counts - core->raw;
	s64 energy = etop_mul(step, ETOP_SECOND, split->setup.core_shift);

	/* Siblings read the same counter, and their lanes are taken in turn. */
	if (time <= 0)
		return;

	if (core->read_at &&
	    energy <= etop_energy(MAX_CORE_POWER, time + 8 * ETOP_MS)) {
		core->counts += step;
		if (!has_rested(split, core, time))
			compare(split, core,
				energy - etop_energy(meter->floor,
						     etop_min(time,
							      ETOP_MAX_SPAN)));
		else
			meter->floor = etop_mean_add(&meter->idle, energy, time,
						     IDLE_MEMORY_NS);
	}
	core->read_at = reading->time;
	core->raw = reading->counts;
	core->expected = 0;
}

/*
 * The same for the last of many readings, after the work that they cover. What is
 * expected is then ahead of it, by half a tick more than usual, and the reading
 * must weigh as much as them all.
 */
void etop_core_read_late(struct etop_split *split, struct etop_core *core,
			 const struct etop_reading *reading)
{
	s64 time = etop_min(reading->time - core->read_at, ETOP_MAX_SPAN);
	s64 ahead = split->window.end - reading->time + ETOP_MS / 2, kept;

	if (time <= 0)
		return;
	ahead = etop_scale(core->expected,
			   etop_ratio(ahead, time + ahead, ETOP_ONE));
	kept = etop_ratio(CORE_MEMORY * ETOP_MS,
			  time + (CORE_MEMORY - 1) * ETOP_MS, ETOP_ONE);

	core->expected -= ahead;
	etop_core_read(split, core, reading);
	core->expected = ahead;
	core->recent_expected = etop_scale(core->recent_expected, kept);
	core->recent_measured = etop_scale(core->recent_measured, kept);
}

static void adopt(struct etop_payer *payer, s64 bias, s64 time)
{
	struct etop_estimate *weight = &payer->weights[ETOP_CLASS_CPU];
	s64 part = etop_ratio(time, ADOPT_NS, ETOP_ONE / 4);
	unsigned int trial;

	weight->value =
		etop_min(weight->value + etop_scale(weight->value,
						    etop_scale(bias, part)),
			 ETOP_MAX_WEIGHT);

	payer->known |= !!weight->value << ETOP_CLASS_CPU;

	/* The core says nothing of tasks that take turns within its updates. */
	if (time >= ETOP_MS * 3 / 4)
		for_each_trial(trial)
			weight->errors[trial] -=
				etop_scale(weight->errors[trial], part);
}

/* @payer ran on @core for @time. Returns the @scale of its work, corrected. */
s64 etop_core_correct(struct etop_split *split, struct etop_core *core,
		      struct etop_payer *payer, s64 time, s64 scale, s64 weight)
{
	/* No core is read for etop's own brief runs, and an isolated one never. */
	if (split->window.end - core->read_at > 2 * ETOP_SECOND) {
		if (time > ETOP_MS / 2)
			split->cores.block.span = -BLOCK_NS;
		return scale;
	}

	core->expected = etop_min(
		core->expected + etop_energy(weight, etop_scale(time, scale)) +
			1,
		1LL << 48);
	if (payer && split->setup.learn)
		adopt(payer, core->bias, time);
	return etop_min(scale + etop_scale(scale, core->bias), ETOP_MAX_SCALE);
}

static s64 in_watts(s64 energy, s64 span)
{
	return etop_ratio(energy, span, MAX_WATTS);
}

static void step_estimate(struct etop_estimate *estimate,
			  const struct etop_lesson *lesson, s64 step, s64 low,
			  s64 high)
{
	unsigned int trial;

	estimate->value =
		etop_clamp(estimate->value + etop_scale(lesson->surprise, step),
			   low, high);
	for_each_trial(trial)
		estimate->errors[trial] = etop_clamp(
			estimate->errors[trial] +
				etop_scale(lesson->trials[trial], step),
			-high, high);
}

/*
 * A steady load fits a whole line of answers, so this filter keeps its
 * covariance, and with it what other loads taught.
 */
static void solve(struct etop_outside *outside, const struct etop_block *level,
		  u32 *random)
{
	const s64 to_watts = ETOP_ONE / ETOP_WATT;
	s64 package = in_watts(level->package, level->span);
	s64 cores = in_watts(level->cores, level->span);
	s64 busy = etop_ratio(level->busy, level->span, ETOP_ONE);
	s64 noise = etop_scale(
		(package + ETOP_ONE) / BLOCK_NOISE + ETOP_ONE - busy,
		etop_sqrt(etop_ratio(BLOCK_NS, level->span, ETOP_ONE)));
	s64 by_gain = etop_scale(outside->gain_variance, cores) +
		      etop_scale(outside->covariance, busy);
	s64 by_awake = etop_scale(outside->covariance, cores) +
		       etop_scale(outside->awake_variance, busy);
	s64 expected = etop_max(etop_scale(by_gain, cores) +
					etop_scale(by_awake, busy),
				0) +
		       etop_scale(noise, noise) + 1;
	s64 gain_step = etop_ratio(by_gain, expected, 64 * ETOP_ONE);
	s64 awake_step = etop_ratio(by_awake, expected, 64 * ETOP_ONE);
	struct etop_lesson lesson;
	unsigned int trial;
	s64 bound;

	lesson.surprise = package - etop_scale(outside->gain.value, cores) -
			  etop_scale(outside->awake.value * to_watts, busy);
	/* Without its noise, a brief load would pass for proof. */
	for_each_trial(trial)
		lesson.trials[trial] =
			etop_random_sign(random, noise) -
			etop_scale(outside->gain.errors[trial], cores) -
			etop_scale(outside->awake.errors[trial] * to_watts,
				   busy);
	step_estimate(&outside->gain, &lesson, gain_step, ETOP_ONE / 2,
		      4 * ETOP_ONE);
	step_estimate(&outside->awake, &lesson, awake_step / to_watts, 0,
		      ETOP_MAX_WEIGHT);

	/* Each drifts a little, and rounding must not leave them impossible. */
	outside->gain_variance = etop_clamp(
		outside->gain_variance - etop_scale(by_gain, gain_step) + 4, 4,
		ETOP_ONE);
	outside->awake_variance = etop_clamp(
		outside->awake_variance - etop_scale(by_awake, awake_step) +
			ETOP_ONE / 4096,
		1, AWAKE_WATTS * AWAKE_WATTS * ETOP_ONE);
	bound = etop_scale(etop_sqrt(outside->gain_variance),
			   etop_sqrt(outside->awake_variance));
	outside->covariance = etop_clamp(
		outside->covariance - etop_scale(by_gain, awake_step), -bound,
		bound);
}

static bool is_near(s64 a, s64 b)
{
	return etop_abs(a - b) <= b / LEVEL_PARTS;
}

/*
 * Blocks of one load differ only by noise, which would pass for evidence if each
 * were an equation. So they are pooled until the load changes.
 */
static void add_to_level(struct etop_core_meter *meter, u32 *random)
{
	const struct etop_block *block = &meter->block;
	struct etop_block *level = &meter->level;

	if (!level->span || level->span > LEVEL_MEMORY_NS ||
	    !is_near(in_watts(block->cores, block->span),
		     in_watts(level->cores, level->span)) ||
	    !is_near(in_watts(block->busy, block->span),
		     in_watts(level->busy, level->span))) {
		meter->before_level = meter->with_level;
		*level = (struct etop_block){};
	}
	level->span += block->span;
	level->busy += block->busy;
	level->package += block->package;
	level->cores += block->cores;

	meter->with_level = meter->before_level;
	solve(&meter->with_level, level, random);
}

/* The open window, of @span, drew @energy above the floor. */
void etop_cores_learn(struct etop_split *split, s64 energy, s64 span)
{
	struct etop_model *model = &split->models[ETOP_CLASS_CPU];
	struct etop_core_meter *meter = &split->cores;
	struct etop_block *block = &meter->block;
	s64 busy = split->window.awake[0], settling = 0;
	s64 forget = etop_ratio(busy, busy + CORE_MEMORY * ETOP_MS, ETOP_ONE);

	meter->recent_expected -= etop_scale(meter->recent_expected, forget);
	meter->recent_measured -= etop_scale(meter->recent_measured, forget);
	if (meter->recent_expected)
		meter->coverage = etop_ratio(meter->recent_measured,
					     meter->recent_expected,
					     16 * ETOP_ONE);

	/* After a calm, the cores trail the package at first. Wait that out. */
	if (split->window.start != meter->learned_until)
		*block = (struct etop_block){ .span = -SETTLING_NS };
	meter->learned_until = split->window.end;

	if (block->span < 0) {
		/* A window that holds the start of a load must not be in a block. */
		settling = etop_min(block->span + busy, 0);
	} else {
		block->span += span;
		block->busy += busy;
		block->package += energy -
				  etop_model_awake(split, ETOP_CLASS_CPU) +
				  etop_energy(model->awake[0].value, busy);
		if (block->span < BLOCK_NS)
			return;

		/* If it is mostly idle, the cores' errors at rest outweigh the rest. */
		if (block->busy <= block->span / BUSY_PARTS)
			settling = -SETTLING_NS;
		else if (block->cores > 0 && block->package > 0)
			add_to_level(meter, &split->setup.silicon->random);
	}
	*block = (struct etop_block){ .span = settling };
	if (meter->level.span)
		model->awake[0] = meter->with_level.awake;
}
