// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-core counters, which tell apart even two tasks that never sleep.
 *
 * Each core's energy is one more equation in the weights of its tasks. A core is
 * read on its own CPUs' time, out of step with the package, so an equation takes
 * several windows. The package draws more for a task than its core does, which the
 * model learns as the error that all weights have in common.
 */
#include "split.h"

/* No core draws this much, so a larger step is a reset. */
#define MAX_CORE_POWER (1024 * ETOP_WATT)

/* A reading may be off by about an update, so this much busy time is compared. */
#define COMPARED_NS (12 * ETOP_MS)

/* How much less sure a weight gets from one comparison to the next. */
#define CORE_DRIFT (ETOP_ONE / 200)

/* A core has rested if it was busy for this little of a long time. */
#define REST_NS (256 * ETOP_MS)
#define REST_PARTS 64
#define REST_MEMORY_NS (64 * ETOP_SECOND)

void etop_core_read(struct etop_split *split, struct etop_core *core,
		    const struct etop_reading *reading)
{
	s64 time = etop_min(reading->time - core->read_at, ETOP_MAX_SPAN);
	u32 step = reading->counts - core->raw;
	s64 energy = etop_mul(step, ETOP_SECOND, split->setup.core_shift);

	/* Siblings read the same counter, and their lanes are taken in turn. */
	if (time <= 0)
		return;

	if (!core->read_at ||
	    energy > etop_energy(MAX_CORE_POWER, time + 8 * ETOP_MS)) {
		core->compared_at = 0;
	} else if (time >= REST_NS && core->time <= time / REST_PARTS) {
		core->counts += step;
		etop_follow(&split->core_floor,
			    etop_power(energy - core->energy, time), time,
			    split->cores_rested);
		split->cores_rested =
			etop_min(split->cores_rested + time, REST_MEMORY_NS);
		core->compared_at = 0;
	} else {
		core->counts += step;
		core->measured += energy - etop_energy(split->core_floor, time);
	}
	core->read_at = reading->time;
	core->raw = reading->counts;
}

static bool is_due(const struct etop_core *core)
{
	return core && core->busy >= COMPARED_NS;
}

/* How far @share's weight may put off the mean power of its core. */
static s64 reach_of(const struct etop_share *share, s64 typical, s64 *error)
{
	*error = etop_weight_error(&share->payer->weights[ETOP_CLASS_CPU],
				   share->parts[ETOP_CLASS_CPU].weight,
				   typical);
	return etop_power(etop_energy(*error, share->core_work),
			  share->core->busy)
	       << ETOP_WATTS_TO_RATIO;
}

/* @energy in @core's busy time, as a rate. */
static s64 rate_of(const struct etop_core *core, s64 energy)
{
	return etop_ratio(energy, core->busy, ETOP_MAX_NEWS);
}

static void learn_weight(struct etop_split *split, struct etop_share *share,
			 const struct etop_laws *laws)
{
	struct etop_estimate *weight = &share->payer->weights[ETOP_CLASS_CPU];
	struct etop_part *part = &share->parts[ETOP_CLASS_CPU];
	s64 gain = etop_exp2(laws->common.value * (ETOP_ONE / ETOP_WATT));
	s64 typical = laws->typical.value, before = part->weight, error;
	const struct etop_core *core = share->core;
	s64 reach = reach_of(share, typical, &error);
	s64 noise = rate_of(core, core->expected) * ETOP_MS / core->busy;
	s64 variance = core->variance + etop_squared(noise) + 1;
	s64 surer = etop_ratio(etop_squared(reach), variance, ETOP_ONE);
	s64 step =
		etop_scale(error, etop_ratio(reach, variance, ETOP_MAX_NEWS));
	unsigned int trial;

	for_each_trial(trial)
		weight->errors[trial] = etop_bounded(
			weight->errors[trial] -
			etop_scale(step, rate_of(core, core->errors[trial])));
	weight->deviation = etop_min(etop_times(weight->deviation,
						etop_sqrt(ETOP_ONE - surer)) +
					     CORE_DRIFT,
				     ETOP_STRANGER);
	step = etop_scale(step, rate_of(core, etop_scale(core->measured, gain) -
						      core->expected));
	part->weight = etop_set_weight(weight, before + step, typical);
	etop_revise(&split->models[ETOP_CLASS_CPU].filter, &part->time,
		    etop_times(part->weight - before, part->scale));
}

static void compare(struct etop_split *split)
{
	const struct etop_laws *laws =
		&split->setup.silicon->laws[ETOP_CLASS_CPU];
	struct etop_share *share;
	unsigned int trial;
	s64 error;

	for_each_share(share, &split->window) {
		const struct etop_estimate *weight =
			&share->payer->weights[ETOP_CLASS_CPU];
		struct etop_core *core = share->core;

		if (!is_due(core))
			continue;
		core->variance += etop_squared(
			reach_of(share, laws->typical.value, &error));
		core->expected += etop_energy(
			share->parts[ETOP_CLASS_CPU].weight, share->core_work);
		for_each_trial(trial)
			core->errors[trial] += etop_energy(
				weight->errors[trial], share->core_work);
	}
	for_each_share(share, &split->window) {
		if (!is_due(share->core))
			continue;
		if (share->core->compared_at &&
		    share->core->read_at > share->core->compared_at)
			learn_weight(split, share, laws);
		share->core_work = 0;
	}
}

/* Learns from the cores that have been busy for long enough. */
void etop_cores_learn(struct etop_split *split)
{
	struct etop_core *core;
	bool due = false;
	unsigned int trial;

	for (core = split->window.cores; core; core = core->link) {
		core->busy += core->time;
		/* What it has counted so far is not known: start afresh. */
		if (!core->compared_at)
			core->busy = COMPARED_NS;
		due |= is_due(core);
	}
	if (due && split->setup.learn)
		compare(split);
	for (core = split->window.cores; due && core; core = core->link) {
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
