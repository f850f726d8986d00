// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds on every package: how the circumstances of a run turn its time
 * into work, and what the tasks of each program tend to draw.
 */
#include "silicon.h"

#define PROGRAM_WAYS 4

/* A program's mean follows this much of its tasks' running time. */
#define PROGRAM_MEMORY_NS (128 * ETOP_MS)

/* One python3 says little of the next. It takes so many to trust their likeness. */
#define ENOUGH_TASKS 12

#define EXPONENT(trait) (ETOP_TERM_EXPONENTS + ETOP_TRAIT_##trait)
#define CENTI(n) ((n)*ETOP_WATT / 100)

/* Where a term starts, its deviation, and its bounds. */
static const struct {
	s32 start, error, low, high;
} priors[ETOP_TERMS] = {
	/* These go by idle power and by the first tasks. */
	[0 ... ETOP_ACTIVE_STAGES - 1] = { 0, 0, 0, ETOP_MAX_WEIGHT },
	[ETOP_TERM_TYPICAL] = { ETOP_WATT, 0, ETOP_WATT / 1024,
				ETOP_MAX_WEIGHT },
	[ETOP_TERM_GAIN] = { 0, CENTI(50), 0, CENTI(200) },
	/* An idle i7 skips a fifth of its updates. */
	[ETOP_TERM_LAG] = { 0, CENTI(20), CENTI(-25), CENTI(100) },
	[ETOP_TERM_DOZE] = { 0, CENTI(20), CENTI(-25), CENTI(100) },
	/* On an i5, power rises with IPC up to 2.3 and then falls. */
	[EXPONENT(FACTOR)] = { 0, CENTI(100), 0, CENTI(100) },
	/* On an EPYC, 1.4 to 2 for computing and 0.6 for memory-bound code. */
	[EXPONENT(SPEED)] = { CENTI(170), CENTI(33), CENTI(50), CENTI(350) },
	/* There, each of two siblings draws 0.61 to 0.93 of what it would alone. */
	[EXPONENT(SIBLING)] = { CENTI(-45), CENTI(25), CENTI(-110), 0 },
	/* An E core is taken to draw 0.4 of a P core's power at the same speed. */
	[EXPONENT(EFFICIENT)] = { CENTI(-132), CENTI(33), CENTI(-350),
				  CENTI(50) },
};

/* Adds an error of about @error to each trial, unlike any that was added lately. */
void etop_blur(struct etop_silicon *silicon, struct etop_estimate *estimate,
	       s64 error)
{
	/* Multiples of these cover a square evenly. */
	static const u32 steps[ETOP_TRIALS] = { 0xc13fa9a9, 0x91e10da6 };
	unsigned int trial;

	silicon->blurs++;
	for_each_trial(trial)
		estimate->errors[trial] = etop_bounded(
			estimate->errors[trial] +
			etop_spread(silicon->blurs * steps[trial], error));
}

void etop_silicon_init(struct etop_silicon *silicon)
{
	struct etop_laws *dram = &silicon->laws[ETOP_CLASS_DRAM];
	unsigned int class, term;

	for_each_class(class) {
		struct etop_laws *laws = &silicon->laws[class];

		for (term = 0; term < ETOP_TERMS; term++) {
			laws->terms[term].deviation = ETOP_PRIOR_DEVIATION;
			laws->scales[term] = priors[term].error *
					     (ETOP_ONE / ETOP_PRIOR_DEVIATION);
			etop_laws_change(laws, term, priors[term].start);
			etop_blur(silicon, &laws->terms[term],
				  priors[term].error);
		}
		laws->usual_scale = ETOP_ONE;
		laws->spread =
			etop_times(ETOP_PRIOR_DEVIATION, ETOP_PRIOR_DEVIATION);
	}

	dram->terms[EXPONENT(FACTOR)].value = ETOP_WATT;
	dram->scales[EXPONENT(FACTOR)] /= ETOP_MISSES_PARTS;
}

/* Where nothing is learned, a policy has the last word. */
void etop_silicon_trust_factors(struct etop_silicon *silicon)
{
	silicon->laws[ETOP_CLASS_CPU].terms[EXPONENT(FACTOR)].value = ETOP_WATT;
}

/*
 * Moves @term by @step, within its bounds. An exponent is learned only from departures
 * from the usual, and the offset keeps the usual as it was. Otherwise an exponent and
 * the weights could trade errors.
 */
void etop_laws_change(struct etop_laws *laws, unsigned int term, s64 step)
{
	s32 *value = &laws->terms[term].value;

	step = etop_clamp(*value + step, priors[term].low, priors[term].high) -
	       *value;
	*value += step;
	if (term < ETOP_TERM_TYPICAL)
		laws->anchors[ETOP_ANCHOR_ACTIVE] += step;
	else if (term == ETOP_TERM_TYPICAL)
		laws->anchors[ETOP_ANCHOR_TYPICAL] = laws->scales[term] =
			*value;
	else if (term == ETOP_TERM_GAIN)
		laws->offset += step * (ETOP_ONE / ETOP_WATT);
	else if (term >= ETOP_TERM_EXPONENTS)
		laws->offset = etop_clamp(
			laws->offset -
				(step * laws->usual[term -
						    ETOP_TERM_EXPONENTS] >>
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
		const struct etop_laws *laws = &silicon->laws[class];
		struct etop_weight *weight = &payer->weights[class];
		s64 prior = etop_prior_deviation(laws, class), error;

		*weight = ETOP_NEW_WEIGHT;
		weight->own.deviation = prior;
		/* Knowing its program never leaves a task less certain. */
		if (program->key == payer->learned_as) {
			*weight = program->weights[class];
			weight->own.deviation =
				etop_clamp(weight->own.deviation,
					   prior / (program->tasks + 1), prior);
		}
		/* A few programs are far from typical, which confidence must cover. */
		error = etop_weight_error(laws, weight,
					  etop_weight(laws, weight));
		etop_blur(silicon, &weight->own,
			  error + etop_times(error, etop_novelty(weight)) / 2);
	}
	payer->unshared = 0;
	payer->counted = false;
}

static void move(s32 *mean, s64 value, s64 part)
{
	*mean += etop_times(value - *mean, part);
}

static void blend(const struct etop_laws *laws, struct etop_weight *mean,
		  const struct etop_weight *task, s64 part)
{
	s64 usual = etop_weight(laws, mean);
	s64 apart = etop_ratio(etop_weight(laws, task) - usual,
			       (usual + etop_typical(laws)) / 2 + 1, ETOP_ONE);
	s32 variance = etop_times(mean->own.deviation, mean->own.deviation);
	unsigned int i;

	move(&variance,
	     etop_times(apart, apart) +
		     etop_times(task->own.deviation, task->own.deviation),
	     part);
	mean->own.deviation =
		etop_min(etop_sqrt(variance), ETOP_PRIOR_DEVIATION);
	move(&mean->own.value, task->own.value, part);
	for_each_trial(i)
		move(&mean->own.errors[i], task->own.errors[i], part);
	for_each_anchor(i)
		move(&mean->ties[i], task->ties[i], part);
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
		blend(&silicon->laws[class], &program->weights[class],
		      &payer->weights[class], part);
	program->tasks += !payer->counted && program->tasks < ENOUGH_TASKS;
	program->used = ++silicon->uses;
	payer->unshared = 0;
	payer->counted = true;
}
