// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds on every package: how the circumstances of a run turn its time
 * into work, and what the tasks of each program tend to draw.
 */
#include "split_silicon.h"

#define PROGRAM_WAYS 4

/* A program's mean follows this much of its tasks' running time. */
#define PROGRAM_MEMORY_NS (128 * ETOP_MS)

/* A new task may always be a twentieth unlike its program. */
#define MIN_SPREAD (ETOP_ONE / 400)

#define MAX_LOG_SCALE (5 * ETOP_ONE)
#define MIN_LOG_SCALE (-8 * ETOP_ONE)

/* Where each law starts, how far it is expected to be off, and its bounds. */
static const struct {
	s32 start, deviation, low, high;
} priors[ETOP_TRAITS] = {
	/* Power goes as frequency times voltage squared. */
	[ETOP_TRAIT_SPEED] = { ETOP_PERCENT(200), ETOP_PERCENT(30),
			       ETOP_PERCENT(100), ETOP_PERCENT(350) },
	/* Each of two siblings draws 0.6 of what it would alone. */
	[ETOP_TRAIT_SIBLING] = { ETOP_PERCENT(-74), ETOP_PERCENT(15),
				 ETOP_PERCENT(-110), 0 },
	/* An E core draws 0.4 of what a P core does at the same speed. */
	[ETOP_TRAIT_EFFICIENT] = { ETOP_PERCENT(-132), ETOP_PERCENT(40),
				   ETOP_PERCENT(-350), ETOP_PERCENT(50) },
};

void etop_silicon_init(struct etop_silicon *silicon)
{
	unsigned int trait;

	for_each_trait(trait) {
		s64 deviation = priors[trait].deviation;

		silicon->laws[trait].value = priors[trait].start;
		silicon->laws[trait].variance =
			etop_scale(deviation, deviation);
		etop_estimate_blur(&silicon->laws[trait], deviation,
				   &silicon->random);
	}
}

/* The ratio of work to time. */
s64 etop_silicon_scale(const struct etop_silicon *silicon,
		       const s64 traits[ETOP_TRAITS])
{
	s64 log = silicon->offset;
	unsigned int trait;

	for_each_trait(trait)
		log += etop_scale(silicon->laws[trait].value, traits[trait]);
	return etop_exp2(etop_clamp(log, MIN_LOG_SCALE, MAX_LOG_SCALE));
}

/*
 * A law is learned only from departures from the usual, and the offset keeps
 * the usual as it was. Otherwise a law and the weights could trade errors.
 */
void etop_silicon_learn(struct etop_silicon *silicon, unsigned int trait,
			const struct etop_lesson *lesson, s64 factor)
{
	struct etop_estimate *law = &silicon->laws[trait];
	s64 value = etop_clamp(etop_estimate_learn(law, lesson, factor),
			       priors[trait].low, priors[trait].high);

	silicon->offset =
		etop_clamp(silicon->offset - etop_scale(value - law->value,
							silicon->usual[trait]),
			   -3 * ETOP_ONE, 3 * ETOP_ONE);
	law->value = value;
	law->variance = etop_max(law->variance, ETOP_ONE >> 14);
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

/* @payer is new, or has a new name. A stranger gets its weights later. */
void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer)
{
	const struct etop_program *program;
	unsigned int class;

	program = find_program(silicon, payer->learned_as);
	payer->known = 0;
	for_each_class(class) {
		struct etop_estimate *weight = &payer->weights[class];

		*weight = (struct etop_estimate){};
		if (program->key != payer->learned_as)
			continue;
		*weight = program->weights[class];
		payer->known |= 1U << class;
		etop_estimate_blur(weight,
				   etop_scale(weight->value,
					      etop_sqrt(weight->variance)),
				   &silicon->random);
		weight->variance = etop_max(weight->variance, MIN_SPREAD);
	}
	payer->unshared = 0;
}

static void blend(struct etop_estimate *mean, const struct etop_estimate *task,
		  s64 typical, s64 part)
{
	s64 apart = etop_ratio(task->value - mean->value, typical, ETOP_ONE);
	s64 spread = etop_scale(apart, apart) + task->variance;
	unsigned int trial;

	mean->value += etop_scale(task->value - mean->value, part);
	mean->variance +=
		etop_scale(etop_min(spread, ETOP_ONE) - mean->variance, part);
	for_each_trial(trial)
		mean->errors[trial] += etop_scale(
			(s64)task->errors[trial] - mean->errors[trial], part);
}

/* Tells @payer's program what it has learned. */
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer,
			const s64 typical[ETOP_BILLED_CLASSES])
{
	struct etop_program *program = find_program(silicon, payer->learned_as);
	s64 part = etop_ratio(payer->unshared, PROGRAM_MEMORY_NS, ETOP_ONE);
	unsigned int class;

	for_each_class(class) {
		if (program->key != payer->learned_as) {
			program->weights[class] = payer->weights[class];
			program->weights[class].variance = ETOP_STRANGER;
		} else if (typical[class]) {
			blend(&program->weights[class], &payer->weights[class],
			      typical[class], part);
		}
	}
	program->key = payer->learned_as;
	program->used = ++silicon->uses;
	payer->unshared = 0;
}
