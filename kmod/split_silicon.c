// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds on every package: how the circumstances of a run turn its time
 * into work, and what the tasks of each program tend to draw.
 */
#include "split_silicon.h"

#define PROGRAM_WAYS 4

/* A program's mean follows this much of its tasks' running time. */
#define PROGRAM_MEMORY_NS (128 * ETOP_MS)

/* One python3 says little of the next. It takes so many to trust their likeness. */
#define ENOUGH_TASKS 12

/* In hundredths: where an exponent starts, its deviation, and its bounds. */
static const struct {
	s32 start, deviation, low, high;
} priors[ETOP_TRAITS] = {
	/* On an i5, power rises with IPC up to 2.3 and then falls. */
	[ETOP_TRAIT_VERDICT] = { 0, 50, 0, 200 },
	/* On an EPYC, 1.4 to 2 for computing and 0.6 for memory-bound code. */
	[ETOP_TRAIT_SPEED] = { 170, 40, 50, 350 },
	/* There, each of two siblings draws 0.61 to 0.93 of what it would alone. */
	[ETOP_TRAIT_SIBLING] = { -45, 25, -110, 0 },
	/* An E core is taken to draw 0.4 of a P core's power at the same speed. */
	[ETOP_TRAIT_EFFICIENT] = { -132, 40, -350, 50 },
};

/* Adds an error of about @error, either way, to each trial. */
void etop_blur(struct etop_silicon *silicon, struct etop_estimate *estimate,
	       s64 error)
{
	unsigned int trial;

	for_each_trial(trial)
		estimate->errors[trial] =
			etop_bounded(estimate->errors[trial] +
				     etop_either_way(&silicon->random, error));
}

void etop_silicon_init(struct etop_silicon *silicon)
{
	unsigned int class, trait;

	for_each_class(class) {
		struct etop_laws *laws = &silicon->laws[class];

		for_each_trait(trait) {
			struct etop_estimate *exponent =
				&laws->exponents[trait];

			exponent->value = priors[trait].start * ETOP_WATT / 100;
			exponent->deviation =
				ETOP_PERCENT(priors[trait].deviation);
			etop_blur(silicon, exponent,
				  exponent->deviation >> ETOP_WATTS_TO_RATIO);
		}
		laws->usual_scale = ETOP_ONE;
		laws->common.deviation = ETOP_STRANGER;
		etop_blur(silicon, &laws->common,
			  ETOP_STRANGER >> ETOP_WATTS_TO_RATIO);
		laws->typical.value = ETOP_WATT;
		laws->typical.deviation = ETOP_STRANGER;
		laws->spread = etop_times(ETOP_STRANGER, ETOP_STRANGER);
	}
	/* On a Xeon, DRAM's power has been seen to go by cache misses. */
	silicon->laws[ETOP_CLASS_DRAM].exponents[ETOP_TRAIT_VERDICT].value =
		ETOP_WATT;
}

/* Where nothing is learned, a policy has the last word. */
void etop_silicon_trust_verdicts(struct etop_silicon *silicon)
{
	silicon->laws[ETOP_CLASS_CPU].exponents[ETOP_TRAIT_VERDICT].value =
		ETOP_WATT;
}

/*
 * An exponent is learned only from departures from the usual, and the offset keeps
 * the usual as it was. Otherwise an exponent and the weights could trade errors.
 */
void etop_laws_change(struct etop_laws *laws, unsigned int trait, s64 step)
{
	s32 *value = &laws->exponents[trait].value;

	step = etop_clamp(*value + step, priors[trait].low * ETOP_WATT / 100,
			  priors[trait].high * ETOP_WATT / 100) -
	       *value;
	*value += step;
	laws->offset = etop_clamp(laws->offset - (step * laws->usual[trait] >>
						  ETOP_WATT_SHIFT),
				  -5 * ETOP_ONE, 5 * ETOP_ONE);
}

/* The program's entry, or else the one that it should replace. */
static struct etop_program *find_program(struct etop_silicon *silicon, u32 key)
{
	struct etop_program *program, *oldest = NULL;
	unsigned int way;

	for (way = 0; way < PROGRAM_WAYS; way++) {
		program = &silicon->programs[(key + way) % ETOP_PROGRAMS];
		if (program->key == key)
			return program;
		if (!oldest || silicon->uses - program->used >
				       silicon->uses - oldest->used)
			oldest = program;
	}
	return oldest;
}

/* @payer is new, or has a new name. */
void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer)
{
	const struct etop_program *program;
	unsigned int class;

	program = find_program(silicon, payer->learned_as);
	for_each_class(class) {
		struct etop_estimate *weight = &payer->weights[class];
		s64 typical = silicon->laws[class].typical.value,
		    power = typical;

		*weight = (struct etop_estimate){ .deviation = ETOP_STRANGER };
		if (program->key == payer->learned_as) {
			*weight = program->weights[class];
			power = etop_weight(weight, typical);
			weight->deviation =
				etop_max(weight->deviation,
					 ETOP_STRANGER / (program->tasks + 1));
			etop_set_weight(weight, power, typical);
		}
		etop_blur(silicon, weight,
			  etop_weight_error(weight, power, typical));
	}
	payer->unshared = 0;
	payer->counted = false;
}

static void blend(struct etop_estimate *mean, const struct etop_estimate *task,
		  s64 typical, s64 part)
{
	s64 usual = etop_weight(mean, typical);
	s64 more = etop_weight(task, typical) - usual;
	s64 apart = etop_ratio(more, (usual + typical) / 2 + 1, ETOP_ONE);
	s64 spread = etop_times(apart, apart) +
		     etop_times(task->deviation, task->deviation);
	s64 variance = etop_times(mean->deviation, mean->deviation);
	unsigned int trial;

	variance += etop_times(spread - variance, part);
	mean->deviation = etop_min(etop_sqrt(variance), ETOP_STRANGER);
	etop_set_weight(mean, usual + etop_times(more, part), typical);
	for_each_trial(trial)
		mean->errors[trial] += etop_times(
			(s64)task->errors[trial] - mean->errors[trial], part);
}

/* Tells @payer's program what it has learned. */
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer)
{
	struct etop_program *program = find_program(silicon, payer->learned_as);
	s64 part = etop_ratio(payer->unshared, PROGRAM_MEMORY_NS, ETOP_ONE);
	unsigned int class;

	if (program->key != payer->learned_as) {
		program->key = payer->learned_as;
		program->tasks = 0;
		for_each_class(class)
			program->weights[class] = payer->weights[class];
	}
	for_each_class(class)
		blend(&program->weights[class], &payer->weights[class],
		      silicon->laws[class].typical.value, part);
	program->tasks += !payer->counted && program->tasks < ENOUGH_TASKS;
	program->used = ++silicon->uses;
	payer->unshared = 0;
	payer->counted = true;
}
