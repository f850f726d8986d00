/* SPDX-License-Identifier: GPL-2.0-only */
/* Random numbers that are the same for a seed on every machine. */
#ifndef BENCH_DICE_H
#define BENCH_DICE_H

#include "base.h"

/* Each has its own stream, so that a change in one leaves the others alone. */
enum stream {
	FOR_LAWS = 1,
	FOR_SCHEDULE,
	FOR_POWER,
	FOR_ACTIVITY,
	FOR_NATURE,
	FOR_INTERRUPTS,
	FOR_UPDATES /* of the first package; the others follow */
};

struct dice {
	unsigned short state[3];
};

static inline struct dice dice_for(unsigned int seed, enum stream stream)
{
	/* erand48() gives similar numbers for similar states. */
	uint64_t mix = ((uint64_t)stream << 32 | seed) * 0x9e3779b97f4a7c15;

	mix = (mix ^ mix >> 32) * 0x9e3779b97f4a7c15;
	return (struct dice){ { mix >> 16, mix >> 32, mix >> 48 } };
}

static inline double between(struct dice *dice, double low, double high)
{
	return low + (high - low) * erand48(dice->state);
}

static inline bool chance(struct dice *dice, double probability)
{
	return erand48(dice->state) < probability;
}

/* A factor within @spread of 1. */
static inline double about_one(struct dice *dice, double spread)
{
	return between(dice, 1 - spread, 1 + spread);
}

/* The wait for something that happens every @mean; for 0, it never does. */
static inline int64_t wait_for(struct dice *dice, int64_t mean)
{
	if (!mean)
		return NEVER;
	return 1 + (int64_t)((double)-mean * log(1 - erand48(dice->state)));
}

#endif /* BENCH_DICE_H */
