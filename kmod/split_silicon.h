/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_SILICON_H
#define _ETOP_SPLIT_SILICON_H

#include "split_lane.h"

#define ETOP_PROGRAMS 1024

/* The circumstances of a run that change what any task draws. */
enum etop_trait {
	ETOP_TRAIT_VERDICT, /* log2 of a policy's verdict; DRAM has no other */
	ETOP_TRAIT_SPEED, /* log2 of the frequency over the base one */
	ETOP_TRAIT_SIBLING, /* the part of the time with a busy SMT sibling */
	ETOP_TRAIT_EFFICIENT, /* 1 on an E core */
	ETOP_TRAITS
};

#define for_each_trait(trait) etop_for_few(trait, ETOP_TRAITS)

/* What is known of all tasks, in one class. */
struct etop_laws {
	/* Work is time * 2^(@offset + the sum of each trait * its exponent). */
	struct etop_estimate exponents[ETOP_TRAITS];
	s64 offset;
	s64 usual[ETOP_TRAITS];
	s64 usual_scale; /* of work to time */

	/* The part of @offset that corrects an error common to all weights. */
	struct etop_estimate common;

	/* A stranger's weight, and the time behind it while it is only a guess. */
	struct etop_estimate typical;
	s64 guessed_from;

	s64 spread; /* the variance of the known weights round it */
};

/* The weights of the tasks of one name: their mean, and how they spread. */
struct etop_program {
	u32 key;
	u32 used; /* the value of @uses when it last was */
	u32 tasks; /* that it has heard of, up to enough */
	struct etop_estimate weights[ETOP_BILLED_CLASSES];
};

/* What is learned on one package and holds on all. */
struct etop_silicon {
	struct etop_laws laws[ETOP_BILLED_CLASSES];
	u32 random;
	u32 uses;
	struct etop_program programs[ETOP_PROGRAMS];
};

/* As far as a weight is unsure, it is the typical one, and moves with that. */
static inline s64 etop_strangeness(const struct etop_estimate *weight)
{
	return weight->deviation * (ETOP_ONE / ETOP_STRANGER);
}

static inline s64 etop_weight(const struct etop_estimate *weight, s64 typical)
{
	return etop_clamp(weight->value +
				  etop_times(typical, etop_strangeness(weight)),
			  0, ETOP_MAX_WEIGHT);
}

/* Returns @power, held within bounds. */
static inline s64 etop_set_weight(struct etop_estimate *weight, s64 power,
				  s64 typical)
{
	power = etop_clamp(power, 0, ETOP_MAX_WEIGHT);
	weight->value = power - etop_times(typical, etop_strangeness(weight));
	return power;
}

/* How far off a weight of @power may be. The typical one lets it leave 0. */
static inline s64 etop_weight_error(const struct etop_estimate *weight,
				    s64 power, s64 typical)
{
	return (power + typical) * weight->deviation >> (ETOP_RATIO_SHIFT + 1);
}

/* The ratio of work to time, where only the first @count traits are not 0. */
static etop_inline s64 etop_laws_scale(const struct etop_laws *laws,
				       const s64 *traits, unsigned int count)
{
	s64 log = laws->offset;
	unsigned int trait;

	etop_for_few(trait, count)
		log += laws->exponents[trait].value * traits[trait] >>
		       ETOP_WATT_SHIFT;
	return etop_exp2(etop_clamp(log, -10 * ETOP_ONE, 5 * ETOP_ONE));
}

void etop_silicon_init(struct etop_silicon *silicon);
void etop_silicon_trust_verdicts(struct etop_silicon *silicon);
void etop_blur(struct etop_silicon *silicon, struct etop_estimate *estimate,
	       s64 error);
void etop_laws_change(struct etop_laws *laws, unsigned int trait, s64 step);
void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer);
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer);

#endif /* _ETOP_SPLIT_SILICON_H */
