/* SPDX-License-Identifier: GPL-2.0-only */
/* What model.c and levels.c share while they learn from an interval. */
#ifndef _ETOP_FIT_H
#define _ETOP_FIT_H

#include "attribution.h"

/* What is usual is the mean over this much running. */
#define USUAL_NS (256 * ETOP_MS)

/* That changes slowly, so only one interval in so many is asked. */
#define CENSUS_INTERVALS 4

/* One class of the open interval, while it is being learned from. */
struct etop_fit {
	struct etop_observation obs;
	struct etop_attribution *attrib;
	struct etop_model *model;
	struct etop_laws *laws;
	unsigned int class;
	s64 least_innovation; /* of a task */
	struct etop_regressor tied; /* what the weights add to each stage's */
	s64 exposures
		[ETOP_ANCHORS]; /* how the innovation would fall with each */
	u32 terms; /* a bit for each that has innovation */
};

static inline s64 typical_power(const struct etop_laws *laws)
{
	return etop_min(etop_times(etop_typical(laws), laws->usual_scale),
			ETOP_MAX_WEIGHT);
}

static inline void change(struct etop_fit *fit, unsigned int term,
			  const struct etop_regressor *regressor, s64 step)
{
	s64 before = fit->laws->terms[term].value;

	etop_laws_change(fit->laws, term, step);
	etop_revise(&fit->model->filter, regressor,
		    fit->laws->terms[term].value - before);
}

static etop_inline void add_scaled(struct etop_regressor *sum,
				   const struct etop_regressor *more, s64 ratio)
{
	sum->innovation += etop_scale(more->innovation, ratio);
	sum->level += etop_scale(more->level, ratio);
}

/* The regressor of a stage of base active power, with what the weights add to it. */
static inline struct etop_regressor stage_regressor(const struct etop_fit *fit,
						    unsigned int stage)
{
	struct etop_regressor regressor = fit->model->regressors[stage];

	add_scaled(&regressor, &fit->tied, ETOP_ONE);
	return regressor;
}

void etop_find_scales(struct etop_fit *fit, s64 energy, s64 span);
void etop_weigh_interrupts(struct etop_fit *fit);
void etop_take_census(struct etop_fit *fit);

#endif /* _ETOP_FIT_H */
