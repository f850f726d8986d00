/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_SILICON_H
#define _ETOP_SPLIT_SILICON_H

#include "split_lane.h"

#define ETOP_PROGRAMS 1024

/* Programs draw 0.5 to 3.5 W on one EPYC core: a deviation of half the mean. */
#define ETOP_STRANGER (ETOP_ONE / 4)

/* The circumstances of a run that change what any task draws. */
enum etop_trait {
	ETOP_TRAIT_VERDICT, /* log2 of a policy's verdict; DRAM has no other */
	ETOP_TRAIT_SPEED, /* log2 of the frequency over the base one */
	ETOP_TRAIT_SIBLING, /* the part of the time with a busy SMT sibling */
	ETOP_TRAIT_EFFICIENT, /* 1 on an E core */
	ETOP_TRAITS
};

#define for_each_trait(trait) etop_for_few(trait, ETOP_TRAITS)

/* Work is time * 2^(@offset + the sum of each trait * its exponent). */
struct etop_laws {
	struct etop_estimate exponents[ETOP_TRAITS];
	s64 offset;
	s64 usual[ETOP_TRAITS];
};

/* The weights of the tasks of one name: their mean, and how they spread. */
struct etop_program {
	u32 key;
	u32 used; /* the value of @uses when it last was */
	struct etop_estimate weights[ETOP_BILLED_CLASSES];
};

/* What is learned on one package and holds on all. */
struct etop_silicon {
	struct etop_laws laws[ETOP_BILLED_CLASSES];
	u32 random;
	u32 uses;
	struct etop_program programs[ETOP_PROGRAMS];
};

/* @size either way, from a repeatable stream: enough for made-up errors. */
static inline s64 etop_either_way(struct etop_silicon *silicon, s64 deviation)
{
	silicon->random = silicon->random * 1664525 + 1013904223;
	/* An even spread reaches to 1.75 deviations. */
	return etop_mul(deviation * 7, (s32)silicon->random, 33);
}

/* The ratio of work to time, where only the first @count traits are not 0. */
static etop_inline s64 etop_laws_scale(const struct etop_laws *laws,
				       const s64 *traits, unsigned int count)
{
	s64 log = laws->offset;
	unsigned int trait;

	etop_for_few(trait, count) log +=
		laws->exponents[trait].value * traits[trait] >> ETOP_WATT_SHIFT;
	return etop_exp2(etop_clamp(log, -10 * ETOP_ONE, 5 * ETOP_ONE));
}

void etop_silicon_init(struct etop_silicon *silicon);
void etop_silicon_trust_verdicts(struct etop_silicon *silicon);
void etop_laws_change(struct etop_laws *laws, unsigned int trait, s64 step);
void etop_blur(struct etop_silicon *silicon, struct etop_estimate *estimate,
	       s64 size);
void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer,
			  const s64 typical[ETOP_BILLED_CLASSES]);
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer,
			const s64 typical[ETOP_BILLED_CLASSES]);

#endif /* _ETOP_SPLIT_SILICON_H */
