// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-core counters, which tell apart even two tasks that never sleep.
 *
 * Each core's energy is one more equation in the weights of its tasks. A core is
 * read on its own CPUs' time, out of step with the package, so an equation takes
 * several windows. The package draws more for a task than its core does, by a gain
 * that changes in the number of busy CPUs show.
 */
#include "split.h"

/* No core draws this much, so a larger step is a reset. */
#define MAX_CORE_POWER (1024 * ETOP_WATT)

/* A reading may be off by about an update, so this much busy time is compared. */
#define COMPARED_NS (12 * ETOP_MS)

/* Whatever a task did before, it may be 5% different by the next comparison. */
#define DRIFT (ETOP_ONE / 2000)

/* A core has rested if it was busy for this little of a long time. */
#define REST_NS (256 * ETOP_MS)
#define REST_PARTS 64

/* Changes are taken between these, both long against the cores' delay. */
#define FAST_NS (32 * ETOP_MS)
#define SLOW_NS ETOP_SECOND
#define MEMORY_NS (64 * ETOP_SECOND)

/* The gain starts at 1, with the weight of one CPU that changed for 2 ms. */
#define GAIN_PRIOR (ETOP_ONE / 32768)

enum {
	BUSY,
	CORES,
	PACKAGE,
	MEANS
};

void etop_core_read(struct etop_split *split, struct etop_core *core,
		    const struct etop_reading *reading)
{
	struct etop_core_meter *meter = &split->cores;
	s64 time = etop_min(reading->time - core->read_at, ETOP_MAX_SPAN);
	u32 step = reading->counts - core->raw;
	s64 energy = etop_mul(step, ETOP_SECOND, split->setup.core_shift);

	/* Siblings read the same counter, and their lanes are taken in turn. */
	if (time <= 0)
		return;

	if (!core->read_at ||
	    energy > etop_energy(MAX_CORE_POWER, time + 8 * ETOP_MS)) {
		core->compared_at = 0;
	} else {
		core->counts += step;
		if (time >= REST_NS && core->time <= time / REST_PARTS) {
			etop_follow(&meter->floor,
				    etop_power(energy - core->energy, time),
				    time, meter->rested);
			meter->rested =
				etop_min(meter->rested + time, MEMORY_NS);
			core->compared_at = 0;
		} else {
			energy -= etop_energy(meter->floor, time);
			core->measured += energy;
			meter->measured += energy;
		}
	}
	core->read_at = reading->time;
	core->raw = reading->counts;
}

/* The package drew @energy above its floor in @span, and was awake throughout. */
static void learn_gain(struct etop_split *split, s64 energy, s64 span)
{
	struct etop_core_meter *meter = &split->cores;
	s64 prior = etop_scale(etop_typical(&split->models[ETOP_CLASS_CPU]),
			       GAIN_PRIOR);
	s64 values[MEANS] = {
		[BUSY] = etop_ratio(split->window.time, span, 1024 * ETOP_ONE),
		[CORES] = etop_power(meter->measured, span),
		[PACKAGE] = etop_power(energy, span),
	}, changes[MEANS];
	unsigned int i;

	for (i = 0; i < MEANS; i++) {
		etop_follow(&meter->fast[i], values[i], span,
			    etop_min(meter->watched, FAST_NS));
		etop_follow(&meter->slow[i], values[i], span, meter->watched);
		changes[i] = meter->fast[i] - meter->slow[i];
	}
	meter->watched = etop_min(meter->watched + span, SLOW_NS);

	/* The number of busy CPUs has no noise, which would pass for a change. */
	etop_follow(&meter->by_cores,
		    etop_scale(changes[CORES] << 8, changes[BUSY]), span,
		    MEMORY_NS);
	etop_follow(&meter->by_package,
		    etop_scale(changes[PACKAGE] << 8, changes[BUSY]), span,
		    MEMORY_NS);
	prior = (prior << 8) + 1;
	meter->gain_error = etop_ratio(
		prior / 3, etop_max(meter->by_cores, 0) + prior, ETOP_ONE);
	meter->gain = etop_max(etop_ratio(meter->by_package + prior,
					  etop_max(meter->by_cores, 0) + prior,
					  4 * ETOP_ONE),
			       ETOP_ONE);
}

static bool is_due(const struct etop_core *core)
{
	return core && core->busy >= COMPARED_NS;
}

/* How much @share's weight could move its core's energy, in typical milliseconds. */
static s64 reach_of(const struct etop_share *share, s64 typical)
{
	return etop_ratio(
		etop_energy(
			etop_weight_scale(share->parts[ETOP_CLASS_CPU].weight,
					  typical),
			share->core_work),
		etop_energy(typical, ETOP_MS) + 1, 4096 * ETOP_ONE);
}

static void learn_weight(struct etop_split *split, struct etop_share *share,
			 s64 typical)
{
	struct etop_estimate *weight = &share->payer->weights[ETOP_CLASS_CPU];
	const struct etop_core *core = share->core;
	s64 power = share->parts[ETOP_CLASS_CPU].weight,
	    reach = reach_of(share, typical);
	s64 unit = etop_energy(typical, ETOP_MS) + 1;
	s64 reading = etop_ratio(etop_power(core->expected, core->busy),
				 typical + 1, 64 * ETOP_ONE);
	s64 gain = etop_ratio(etop_scale(reach, weight->variance),
			      core->variance + etop_scale(reading, reading) + 1,
			      ETOP_ONE);
	s64 step = etop_scale(etop_weight_scale(power, typical), gain);
	unsigned int trial;

	power += etop_scale(
		step, etop_ratio(etop_scale(core->measured, split->cores.gain) -
					 core->expected,
				 unit, 65536 * ETOP_ONE));
	for_each_trial(trial)
		weight->errors[trial] = etop_bounded(
			weight->errors[trial] -
			etop_scale(
				step,
				etop_ratio(
					core->errors[trial] +
						etop_scale(
							core->expected,
							trial ? split->cores
									.gain_error :
								-split->cores
									 .gain_error),
					unit, 65536 * ETOP_ONE)));
	weight->variance =
		etop_min(weight->variance -
				 etop_scale(weight->variance,
					    etop_min(etop_scale(gain, reach),
						     ETOP_ONE)) +
				 DRIFT,
			 ETOP_STRANGER);
	etop_set_weight(weight, power, typical);
	power = etop_weight(weight, typical);
	etop_model_revise(
		&split->models[ETOP_CLASS_CPU],
		&share->parts[ETOP_CLASS_CPU].time,
		etop_scale(power - share->parts[ETOP_CLASS_CPU].weight,
			   share->parts[ETOP_CLASS_CPU].scale));
	share->parts[ETOP_CLASS_CPU].weight = power;
}

static void compare(struct etop_split *split)
{
	s64 typical = etop_typical(&split->models[ETOP_CLASS_CPU]), reach;
	struct etop_share *share;
	unsigned int trial;

	for_each_share(share, &split->window) {
		const struct etop_estimate *weight =
			&share->payer->weights[ETOP_CLASS_CPU];

		if (!is_due(share->core))
			continue;
		reach = reach_of(share, typical);
		share->core->variance +=
			etop_scale(etop_scale(reach, reach), weight->variance);
		share->core->expected += etop_energy(
			share->parts[ETOP_CLASS_CPU].weight, share->core_work);
		for_each_trial(trial)
			share->core->errors[trial] += etop_energy(
				weight->errors[trial], share->core_work);
	}
	for_each_share(share, &split->window) {
		if (!is_due(share->core))
			continue;
		if (share->core->compared_at &&
		    share->core->read_at > share->core->compared_at)
			learn_weight(split, share, typical);
		share->core_work = 0;
	}
}

/* The open window drew @energy in @span. */
void etop_cores_learn(struct etop_split *split, s64 energy, s64 span)
{
	const struct etop_window *window = &split->window;
	struct etop_core *core;
	bool due = false;
	unsigned int trial;

	if (window->awake[0] > span * 7 / 8)
		learn_gain(split, energy, span);
	split->cores.measured = 0;

	for (core = window->cores; core; core = core->link) {
		core->busy += core->time;
		/* What it has counted so far is not known: start afresh. */
		if (!core->compared_at)
			core->busy = COMPARED_NS;
		due |= is_due(core);
	}
	if (due && split->setup.learn)
		compare(split);
	for (core = window->cores; due && core; core = core->link) {
		if (!is_due(core))
			continue;
		core->compared_at = core->read_at;
		core->busy = 0;
		core->measured = 0;
		core->expected = 0;
		core->variance = 0;
		for_each_trial(trial)
			core->errors[trial] = 0;
	}
}
