// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-core counters, which tell apart even two tasks that never sleep.
 *
 * Each core's energy is one more equation in the weights of its tasks. A core is
 * read on its own CPUs' time, out of step with the package, so an equation takes
 * several intervals. The package draws more for a task than its core does, by a gain
 * that only a change of load tells from base active power.
 */
#include "attribution.h"

/* No core draws this much, so a larger step is a reset. */
#define MAX_CORE_POWER (1024 * ETOP_WATT)

/* A reading may be off by about an update, so this much busy time is compared. */
#define COMPARED_NS (12 * ETOP_MS)

/* How much less sure a weight gets from one comparison to the next. */
#define CORE_DRIFT (ETOP_ONE / 200)

/* A core counts as idle if it was busy for this little of a long time. */
#define IDLE_NS (256 * ETOP_MS)
#define IDLE_PARTS 64
#define MEMORY_NS (64 * ETOP_SECOND)

void etop_core_read(struct etop_attribution *attrib, struct etop_core *core,
		    const struct etop_reading *reading)
{
	s64 time = etop_min(reading->time - core->read_at, ETOP_MAX_SPAN);
	u32 step = reading->counts - core->raw;
	s64 energy = etop_mul(step, ETOP_SECOND, attrib->setup.core_shift);

	/* Siblings read the same counter, and their lanes are taken in turn. */
	if (time <= 0)
		return;

	if (!core->read_at ||
	    energy > etop_energy(MAX_CORE_POWER, time + 8 * ETOP_MS)) {
		core->compared_at = 0;
	} else if (time >= IDLE_NS && core->time <= time / IDLE_PARTS) {
		core->counts += step;
		etop_follow(&attrib->cores.idle,
			    etop_power(energy - core->energy, time), time,
			    attrib->cores.idle_seen);
		attrib->cores.idle_seen =
			etop_min(attrib->cores.idle_seen + time, MEMORY_NS);
		core->compared_at = 0;
	} else {
		core->counts += step;
		core->measured +=
			energy - etop_energy(attrib->cores.idle, time);
	}
	core->read_at = reading->time;
	core->raw = reading->counts;
}

static bool is_due(const struct etop_core *core)
{
	return core && core->busy >= COMPARED_NS;
}

/* How far @share's weight may put off the mean power of its core. */
static s64 reach_of(const struct etop_laws *laws,
		    const struct etop_share *share, s64 *error)
{
	*error = etop_weight_error(laws, &share->payer->weights[ETOP_CLASS_CPU],
				   share->parts[ETOP_CLASS_CPU].weight);
	return etop_power(etop_energy(*error, share->core_work),
			  share->core->busy)
	       << ETOP_WATTS_TO_RATIO;
}

/* @energy in @core's busy time, as a rate. */
static s64 rate_of(const struct etop_core *core, s64 energy)
{
	return etop_ratio(energy, core->busy, ETOP_MAX_INNOVATION);
}

static void learn_weight(struct etop_attribution *attrib,
			 struct etop_share *share, const struct etop_laws *laws)
{
	struct etop_weight *weight = &share->payer->weights[ETOP_CLASS_CPU];
	s64 gain = etop_exp2(laws->terms[ETOP_TERM_GAIN].value *
			     (ETOP_ONE / ETOP_WATT));
	s64 error;
	const struct etop_core *core = share->core;
	s64 reach = reach_of(laws, share, &error);
	s64 noise = rate_of(core, core->expected) * ETOP_MS / core->busy;
	s64 unknown =
		etop_scale(rate_of(core, core->departed), ETOP_PRIOR_DEVIATION);
	s64 variance = core->variance + etop_squared(noise) +
		       etop_squared(unknown) + 1;
	s64 miss = rate_of(core, etop_scale(core->measured, gain) -
					 core->expected - core->departed);
	s64 surer = etop_ratio(etop_squared(reach), variance, ETOP_ONE);
	s64 step = etop_scale(error,
			      etop_ratio(reach, variance, ETOP_MAX_INNOVATION));
	unsigned int trial;

	for_each_trial(trial)
		weight->own.errors[trial] = etop_bounded(
			weight->own.errors[trial] -
			etop_scale(step, rate_of(core, core->errors[trial])));
	weight->own.deviation = etop_min(
		etop_times(weight->own.deviation, etop_sqrt(ETOP_ONE - surer)) +
			CORE_DRIFT,
		ETOP_PRIOR_DEVIATION);
	/* A miss of three deviations shows that it was not as sure as that. */
	if (etop_squared(miss) > 9 * variance)
		weight->own.deviation = ETOP_PRIOR_DEVIATION;
	step = etop_scale(step, miss);
	for_each_anchor(trial)
		weight->ties[trial] =
			etop_times(weight->ties[trial], ETOP_ONE - surer);
	etop_reweigh(attrib, ETOP_CLASS_CPU, share,
		     share->parts[ETOP_CLASS_CPU].weight + step);
}

static void compare(struct etop_attribution *attrib)
{
	const struct etop_laws *laws = etop_laws_of(attrib, ETOP_CLASS_CPU);
	struct etop_share *share;
	unsigned int trial;
	s64 error;

	for_each_share(share, &attrib->interval) {
		const struct etop_weight *weight =
			&share->payer->weights[ETOP_CLASS_CPU];
		struct etop_core *core = share->core;

		if (!is_due(core))
			continue;
		core->variance += etop_squared(reach_of(laws, share, &error));
		core->expected += etop_energy(
			share->parts[ETOP_CLASS_CPU].weight, share->core_work);
		for_each_trial(trial)
			core->errors[trial] += etop_energy(
				weight->own.errors[trial], share->core_work);
	}
	for_each_share(share, &attrib->interval) {
		if (!is_due(share->core))
			continue;
		if (share->core->compared_at &&
		    share->core->read_at > share->core->compared_at)
			learn_weight(attrib, share, laws);
		share->core_work = 0;
	}
}

/* What the cores drew in the open interval, or -1 if their tasks are not known. */
static s64 cores_power(const struct etop_attribution *attrib)
{
	s64 span = attrib->interval.end - attrib->interval.start;
	const struct etop_laws *laws = etop_laws_of(attrib, ETOP_CLASS_CPU);
	const struct etop_share *share;
	s64 energy = 0;

	for_each_share(share, &attrib->interval) {
		const struct etop_part *part = &share->parts[ETOP_CLASS_CPU];

		if (share->time > span / 16 &&
		    etop_novelty(&share->payer->weights[ETOP_CLASS_CPU]) >
			    ETOP_ONE / 4)
			return -1;
		energy += etop_energy(part->weight, part->work);
	}
	return etop_scale(etop_power(energy, span),
			  etop_exp2(-laws->terms[ETOP_TERM_GAIN].value *
				    (ETOP_ONE / ETOP_WATT)));
}

/* A product of two powers, with room to spare. */
static s64 moment(s64 a, s64 b)
{
	return etop_mul(a, b, ETOP_WATT_SHIFT / 2);
}

static void watch(struct etop_core_meter *meter, s64 cores, s64 package,
		  s64 span)
{
	s64 apart = cores - meter->cores;

	etop_follow(&meter->cores, cores, span, meter->watched);
	etop_follow(&meter->package, package, span, meter->watched);
	etop_follow(&meter->variance, moment(apart, cores - meter->cores), span,
		    meter->watched);
	etop_follow(&meter->covariance, moment(apart, package - meter->package),
		    span, meter->watched);
	meter->watched = etop_min(meter->watched + span, MEMORY_NS);
}

/* The package was active throughout the open interval, so that cost is a constant. */
static void learn_gain(struct etop_attribution *attrib, s64 span)
{
	struct etop_laws *laws = etop_laws_of(attrib, ETOP_CLASS_CPU);
	struct etop_estimate *gain = &laws->terms[ETOP_TERM_GAIN];
	struct etop_core_meter *meter = &attrib->cores;
	s64 cores = cores_power(attrib), prior, slope;
	unsigned int trial;

	if (cores < 0)
		return;
	watch(meter, cores,
	      etop_power(etop_attrib_energy(attrib, ETOP_CLASS_CPU), span),
	      span);

	/* It starts at 1, as if that had been seen in a brief change of a task. */
	prior = etop_scale(moment(etop_typical(laws), etop_typical(laws)),
			   etop_ratio(2 * ETOP_MS, meter->watched, ETOP_ONE) +
				   ETOP_ONE / 1000) +
		1;
	slope = etop_ratio(meter->covariance + prior, meter->variance + prior,
			   4 * ETOP_ONE);
	etop_laws_change(laws, ETOP_TERM_GAIN,
			 (etop_log2(etop_max(slope, ETOP_ONE)) >>
			  ETOP_WATTS_TO_RATIO) -
				 gain->value);
	gain->deviation = etop_times(ETOP_PRIOR_DEVIATION,
				     etop_ratio(prior, meter->variance + prior,
						ETOP_ONE));
	for_each_trial(trial)
		gain->errors[trial] = etop_term_error(laws, ETOP_TERM_GAIN);
}

/* Learns from the cores that have been busy for long enough. */
void etop_cores_learn(struct etop_attribution *attrib, s64 span)
{
	struct etop_core *core;
	bool due = false;
	unsigned int trial;

	for (core = attrib->interval.cores; core; core = core->link) {
		core->busy += core->time;
		/* What it has counted so far is not known: start afresh. */
		if (!core->compared_at)
			core->busy = COMPARED_NS;
		due |= is_due(core);
	}
	if (due && attrib->setup.learn)
		compare(attrib);
	if (attrib->setup.learn && attrib->interval.active[0] > span * 15 / 16)
		learn_gain(attrib, span);
	for (core = attrib->interval.cores; due && core; core = core->link) {
		if (!is_due(core))
			continue;
		core->compared_at = core->read_at;
		core->busy = 0;
		core->measured = 0;
		core->expected = 0;
		core->departed = 0;
		core->variance = 0;
		for_each_trial(trial)
			core->errors[trial] = 0;
	}
}
