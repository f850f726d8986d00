/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SILICON_H
#define _ETOP_SILICON_H

#include "lane.h"

#define ETOP_PROGRAMS 1024

/* The circumstances of a run that change what any task draws. */
enum etop_trait {
	ETOP_TRAIT_FACTOR, /* log2 of a policy's scale factor; DRAM has no other */
	ETOP_TRAIT_SPEED, /* log2 of the frequency over the base one */
	ETOP_TRAIT_SIBLING, /* the part of the time with a busy SMT sibling */
	ETOP_TRAIT_EFFICIENT, /* 1 on an E core */
	ETOP_TRAITS
};

#define for_each_trait(trait) etop_for_few(trait, ETOP_TRAITS)

/*
 * A package draws extra power while it is busy, and sheds that in steps in the
 * first 3 ms after it falls idle: on an i7, power falls within that time.
 */
#define ETOP_ACTIVE_STAGES 4
#define ETOP_TAIL_NS ((ETOP_ACTIVE_STAGES - 1) * ETOP_MS)

#define for_each_stage(stage) etop_for_few(stage, ETOP_ACTIVE_STAGES)

/* The terms of the model that belong to no task. */
enum etop_term {
	ETOP_TERM_ACTIVE, /* one for each stage: what is shed at its end */
	ETOP_TERM_TYPICAL = ETOP_TERM_ACTIVE + ETOP_ACTIVE_STAGES,
	ETOP_TERM_GAIN, /* log2 of the package's power over that of its cores */
	ETOP_TERM_LAG, /* of the counter behind the work, in milliseconds */
	ETOP_TERM_DOZE, /* how much more it lags on an idle package */
	ETOP_TERM_EXPONENTS, /* one for each trait */
	ETOP_TERMS = ETOP_TERM_EXPONENTS + ETOP_TRAITS
};

/* What is known of one class. */
struct etop_laws {
	struct etop_estimate terms[ETOP_TERMS];
	s32 scales[ETOP_TERMS]; /* what their deviations are parts of */
	s64 anchors[ETOP_ANCHORS];

	/*
	 * Work, the weighted run time, is time * 2^(@offset + the sum of each trait *
	 * its exponent).
	 */
	s64 offset;
	s64 usual[ETOP_TRAITS];
	s64 usual_scale; /* of work to time */

	s64 guessed_from; /* the time behind a typical weight not yet learned */
	s64 spread; /* the variance of the known weights round that */
};

/* The weights of the tasks of one name: their mean, and how they spread. */
struct etop_program {
	u32 key;
	u32 used; /* the value of @uses when it last was */
	u32 tasks; /* that it has heard of, up to enough */
	struct etop_weight weights[ETOP_ATTRIB_CLASSES];
};

/* What is learned on one package and holds on all. */
struct etop_silicon {
	struct etop_laws laws[ETOP_ATTRIB_CLASSES];
	u32 random, blurs;
	u32 uses;
	struct etop_program programs[ETOP_PROGRAMS];
};

static inline s64 etop_typical(const struct etop_laws *laws)
{
	return laws->anchors[ETOP_ANCHOR_TYPICAL];
}

static inline s64 etop_term_error(const struct etop_laws *laws,
				  unsigned int term)
{
	return etop_times(laws->scales[term], laws->terms[term].deviation);
}

/* What the package draws in @stage for being active. */
static inline s64 etop_active_power(const struct etop_laws *laws,
				    unsigned int stage)
{
	s64 power = 0;

	for (; stage < ETOP_ACTIVE_STAGES; stage++)
		power += laws->terms[ETOP_TERM_ACTIVE + stage].value;
	return etop_min(power, ETOP_MAX_WEIGHT);
}

static inline s64 etop_novelty(const struct etop_weight *weight)
{
	return weight->own.deviation * (ETOP_ONE / ETOP_PRIOR_DEVIATION);
}

static inline s64 etop_anchored(const struct etop_laws *laws,
				const struct etop_weight *weight)
{
	unsigned int anchor;
	s64 sum = 0;

	for_each_anchor(anchor)
		sum += laws->anchors[anchor] * weight->ties[anchor];
	return sum >> ETOP_RATIO_SHIFT;
}

static inline s64 etop_weight(const struct etop_laws *laws,
			      const struct etop_weight *weight)
{
	return etop_clamp(weight->own.value + etop_anchored(laws, weight), 0,
			  ETOP_MAX_WEIGHT);
}

/* Returns @power, held within bounds. */
static inline s64 etop_set_weight(const struct etop_laws *laws,
				  struct etop_weight *weight, s64 power)
{
	power = etop_clamp(power, 0, ETOP_MAX_WEIGHT);
	weight->own.value = etop_bounded(power - etop_anchored(laws, weight));
	return power;
}

/* How far off a weight of @power may be. The typical one lets it leave 0. */
static inline s64 etop_weight_error(const struct etop_laws *laws,
				    const struct etop_weight *weight, s64 power)
{
	return (power + etop_typical(laws)) * weight->own.deviation >>
	       (ETOP_RATIO_SHIFT + 1);
}

/*
 * The ratio of weighted time to run time, where only the first @count traits are not
 * 0.
 */
static etop_inline s64 etop_laws_scale(const struct etop_laws *laws,
				       const s64 *traits, unsigned int count)
{
	s64 log = laws->offset;
	unsigned int trait;

	etop_for_few(trait, count)
		log += laws->terms[ETOP_TERM_EXPONENTS + trait].value *
			       traits[trait] >>
		       ETOP_WATT_SHIFT;
	return etop_exp2(etop_clamp(log, -10 * ETOP_ONE, 5 * ETOP_ONE));
}

/* On a Xeon, DRAM's power has been seen to go by cache misses: say, within this part. */
#define ETOP_MISSES_PARTS 12

/* How unsure the weight of a task is when nothing is known of it, and at most. */
static inline s64 etop_prior_deviation(const struct etop_laws *laws,
				       unsigned int class)
{
	if (class == ETOP_CLASS_DRAM && laws->usual[ETOP_TRAIT_FACTOR])
		return ETOP_ONE / ETOP_MISSES_PARTS;
	return ETOP_PRIOR_DEVIATION;
}

void etop_silicon_init(struct etop_silicon *silicon);
void etop_silicon_trust_factors(struct etop_silicon *silicon);
void etop_blur(struct etop_silicon *silicon, struct etop_estimate *estimate,
	       s64 error);
void etop_laws_change(struct etop_laws *laws, unsigned int term, s64 step);
void etop_program_inherit(struct etop_silicon *silicon,
			  struct etop_payer *payer);
void etop_program_share(struct etop_silicon *silicon, struct etop_payer *payer);

#endif /* _ETOP_SILICON_H */
