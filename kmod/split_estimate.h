/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Something learned, and how far it can be trusted.
 *
 * The variance sets the size of the next step, but it flatters: two tasks that
 * only ever run together both get a small one, though only their sum is known.
 * So an estimate also carries a few made-up errors, which are put through the
 * same steps as the real, unknown one. What the evidence can correct dies away
 * in these trials too, and what it cannot stays.
 */
#ifndef _ETOP_SPLIT_ESTIMATE_H
#define _ETOP_SPLIT_ESTIMATE_H

#include "split_math.h"

#define ETOP_TRIALS 3

#define for_each_trial(trial) etop_for_few(trial, ETOP_TRIALS)

/* In the order of ETOP_A_ENERGY_*. */
enum etop_class {
	ETOP_CLASS_CPU,
	ETOP_CLASS_DRAM,
	ETOP_CLASS_GPU,
	ETOP_CLASS_OTHER,
	ETOP_CLASSES
};

/* The classes that tasks are billed for. */
#define ETOP_BILLED_CLASSES (ETOP_CLASS_DRAM + 1)
#define ETOP_BILLED_MASK ((1U << ETOP_BILLED_CLASSES) - 1)

#define for_each_class(class) \
	for ((class) = 0; (class) < ETOP_BILLED_CLASSES; (class)++)

struct etop_estimate {
	s32 value;
	s32 variance; /* a ratio; for a power, to a typical task's squared */
	s32 errors[ETOP_TRIALS]; /* in the unit of @value */
};

/* One observation, as all the estimates that took part in it see it. */
struct etop_lesson {
	s64 gain; /* 1 / the variance expected of @surprise */
	s64 surprise; /* observed less predicted */
	s64 trials[ETOP_TRIALS]; /* what it would be in each trial */
};

/* A repeatable stream of bits, good enough for made-up errors. */
static inline u32 etop_random(u32 *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 16;
}

static inline s64 etop_random_sign(u32 *state, s64 value)
{
	return etop_random(state) & 0x8000 ? value : -value;
}

/* Adds an error of up to @size, either way, to each trial. */
static inline void etop_estimate_blur(struct etop_estimate *estimate, s64 size,
				      u32 *random)
{
	unsigned int trial;

	for_each_trial(trial)
		estimate->errors[trial] = etop_clamp(
			estimate->errors[trial] +
				etop_mul(size,
					 (s64)etop_random(random) - 0x8000, 15),
			-ETOP_MAX_WEIGHT, ETOP_MAX_WEIGHT);
}

/*
 * One step of a Kalman filter that keeps no covariances. The estimate entered
 * the prediction times @factor. Returns its new value, for the caller to bound.
 */
static inline s64 etop_estimate_learn(struct etop_estimate *estimate,
				      const struct etop_lesson *lesson,
				      s64 factor)
{
	s64 step = etop_scale(etop_scale(estimate->variance, factor),
			      lesson->gain);
	s64 learned = etop_min(etop_scale(step, factor), ETOP_ONE);
	unsigned int trial;

	estimate->variance -= etop_scale(estimate->variance, learned);
	for_each_trial(trial)
		estimate->errors[trial] = etop_clamp(
			estimate->errors[trial] +
				etop_scale(lesson->trials[trial], step),
			-ETOP_MAX_WEIGHT, ETOP_MAX_WEIGHT);
	return estimate->value + etop_scale(lesson->surprise, step);
}

#endif /* _ETOP_SPLIT_ESTIMATE_H */
