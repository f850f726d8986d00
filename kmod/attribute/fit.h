/* SPDX-License-Identifier: GPL-2.0-only */
/* What split_model.c and split_levels.c share while they learn from a window. */
#ifndef _ETOP_FIT_H
#define _ETOP_FIT_H

#include "attribution.h"

/* What is usual is the mean over this much running. */
#define USUAL_NS (256 * ETOP_MS)

/* That changes slowly, so only one window in so many is asked. */
#define CENSUS_WINDOWS 4

/* One class of the open window, while it is being learned from. */
struct etop_study {
	struct etop_lesson lesson;
	struct etop_split *split;
	struct etop_model *model;
	struct etop_laws *laws;
	unsigned int class;
	s64 least_news; /* of a task */
	struct etop_regressor tied; /* what the weights add to each stage's */
	s64 exposures[ETOP_ANCHORS]; /* how the news would fall with each */
	u32 terms; /* a bit for each that has news */
};

static inline s64 typical_power(const struct etop_laws *laws)
{
	return etop_min(etop_times(etop_typical(laws), laws->usual_scale),
			ETOP_MAX_WEIGHT);
}

static inline void change(struct etop_study *study, unsigned int term,
			  const struct etop_regressor *regressor, s64 step)
{
	s64 before = study->laws->terms[term].value;

	etop_laws_change(study->laws, term, step);
	etop_revise(&study->model->filter, regressor,
		    study->laws->terms[term].value - before);
}

static etop_inline void add_scaled(struct etop_regressor *sum,
				   const struct etop_regressor *more, s64 ratio)
{
	sum->news += etop_scale(more->news, ratio);
	sum->level += etop_scale(more->level, ratio);
}

/* The regressor of a stage of being awake, with what the weights add to it. */
static inline struct etop_regressor
stage_regressor(const struct etop_study *study, unsigned int stage)
{
	struct etop_regressor regressor = study->model->regressors[stage];

	add_scaled(&regressor, &study->tied, ETOP_ONE);
	return regressor;
}

void etop_find_scales(struct etop_study *study, s64 energy, s64 span);
void etop_weigh_interrupts(struct etop_study *study);
void etop_take_census(struct etop_study *study);

#endif /* _ETOP_FIT_H */
