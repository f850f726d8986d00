/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_SILICON_H
#define _ETOP_SPLIT_SILICON_H

#include "split_lane.h"

#define ETOP_PROGRAMS 1024

/* The variance of the weight of a task that nothing is known of. */
#define ETOP_STRANGER ETOP_PERCENT(30)

/* The circumstances of a run that change what any task draws. */
enum etop_trait {
	ETOP_TRAIT_SPEED, /* log2 of the frequency over the base one */
	ETOP_TRAIT_SIBLING, /* the part of the time with a busy SMT sibling */
	ETOP_TRAIT_EFFICIENT, /* 1 on an E core */
	ETOP_TRAITS
};

#define for_each_trait(trait) etop_for_few(trait, ETOP_TRAITS)

/* The weights of the tasks of one name: their mean, and how they spread. */
struct etop_program {
	u32 key;
	u32 used; /* the value of @uses when it last was */
	struct etop_estimate weights[ETOP_BILLED_CLASSES];
};

/* What is learned on one package and holds on all. */
struct etop_silicon {
	/* Work is time * 2^(@offset + the sum of each trait * its law). */
	struct etop_estimate laws[ETOP_TRAITS];
	s64 offset;
	s64 usual[ETOP_TRAITS];

	u32 random;
	u32 uses;
	struct etop_program programs[ETOP_PROGRAMS];
};

void etop_silicon_init(struct etop_silicon *silicon);

s64 etop_silicon_scale(const struct etop_silicon *silicon,
		       const s64 traits[ETOP_TRAITS]);
void etop_silicon_learn(struct etop_silicon *silicon, unsigned int trait,
			const struct etop_lesson *lesson, s64 factor);

void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer);
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer,
			const s64 typical[ETOP_BILLED_CLASSES]);

#endif /* _ETOP_SPLIT_SILICON_H */
