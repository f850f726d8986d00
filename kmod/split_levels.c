// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the level of power shows where its changes do not: how large the estimates
 * should start, what a stranger draws, and what steady interrupts do.
 */
#include "split_study.h"

/* Moves the typical weight towards @energy over @time. */
static void follow_typical(struct etop_study *study, s64 energy, s64 time,
			   s64 memory)
{
	s64 typical = etop_typical(study->laws);

	etop_follow(&typical, etop_power(energy, time), time, memory);
	change(study, ETOP_TERM_TYPICAL,
	       &study->model->regressors[ETOP_TERM_TYPICAL],
	       typical - etop_typical(study->laws));
}

/*
 * Until changes have shown the typical weight, being awake is taken for one more
 * task, and so is a floor that is not known.
 */
static void guess_typical(struct etop_study *study, s64 energy, s64 span)
{
	const struct etop_split *split = study->split;
	const struct etop_floor *floor = &split->floors[study->class];
	struct etop_laws *laws = study->laws;
	s64 time = split->setup.learn ? split->window.awake[1] : 0;

	if (floor->source == ETOP_FLOOR_ESTIMATED)
		time += span;
	else
		energy -= etop_energy(floor->power, span);
	time = etop_scale(time, laws->usual_scale) +
	       split->window.work[study->class];
	energy = etop_max(energy, etop_energy(floor->power / 256, time));

	follow_typical(study, energy, time, laws->guessed_from);
	laws->guessed_from = etop_min(laws->guessed_from + time, USUAL_NS);
}

/* Sets the scales that the estimates start from, in a window with runs. */
void etop_find_scales(struct etop_study *study, s64 energy, s64 span)
{
	const struct etop_split *split = study->split;
	const struct etop_window *window = &split->window;
	struct etop_laws *laws = study->laws;
	bool first = !laws->guessed_from;
	unsigned int stage;
	s64 scale;

	etop_follow(&laws->usual_scale,
		    etop_ratio(window->work[study->class], window->time,
			       ETOP_MAX_SCALE),
		    window->time, laws->guessed_from);
	if (laws->terms[ETOP_TERM_TYPICAL].deviation > ETOP_STRANGER * 3 / 4)
		guess_typical(study, energy, span);
	if (!split->setup.learn)
		return;

	/* Being awake has been measured at 0.5 to 1.2 floors, and 1.6 tasks or more. */
	scale = etop_min(typical_power(laws) +
				 split->floors[study->class].power / 4,
			 ETOP_MAX_WEIGHT);
	for_each_stage(stage) {
		laws->scales[stage] = scale;
		if (first)
			etop_blur(split->setup.silicon, &laws->terms[stage],
				  etop_term_error(laws, stage));
	}
}

/* Interrupts may be too steady for news, but with no task about, the meter shows them. */
void etop_weigh_interrupts(struct etop_study *study)
{
	const struct etop_floor *floor = &study->split->floors[study->class];
	struct etop_window *window = &study->split->window;
	struct etop_share *share = &window->shares[ETOP_SHARE_INTERRUPTS];
	struct etop_weight *weight = &share->payer->weights[study->class];
	struct etop_part *part = &share->parts[study->class];
	s64 span = study->lesson.span, before = part->weight, power = before;

	if (window->awake[ETOP_AWAKE_STAGES - 1] > span / 16 ||
	    share->time < span / 16 || floor->source == ETOP_FLOOR_ESTIMATED)
		return;
	etop_follow(
		&power,
		before + etop_ratio(etop_energy(etop_model_level(study->model) -
							floor->power,
						span),
				    part->work + 1, 1024 * ETOP_ONE) /
				 16,
		span, USUAL_NS / 32);
	part->weight = etop_set_weight(study->laws, weight, power);
	etop_revise(&study->model->filter, &part->time,
		    etop_times(part->weight - before, part->scale));
}

/* The tasks that are known show what is typical, and the best known how they spread. */
static void follow_known(struct etop_study *study)
{
	const struct etop_window *window = &study->split->window;
	struct etop_laws *laws = study->laws;
	s64 typical = etop_typical(laws), energy = 0, time = 0, spread = 0,
	    sure = 0;
	s64 per_typical = etop_div(ETOP_ONE, typical, ETOP_RATIO_SHIFT);
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < window->nr_shares; i++) {
		const struct etop_share *share = &window->shares[i];
		const struct etop_weight *weight =
			&share->payer->weights[study->class];
		s64 power = share->parts[study->class].weight;
		s64 known = ETOP_ONE - etop_strangeness(weight), part, apart;

		part = etop_scale(share->time, etop_times(known, known));
		energy += etop_energy(power, part);
		time += part;

		part = etop_scale(share->time, 3 * known - 2 * ETOP_ONE);
		if (part <= 0)
			continue;
		apart = etop_min(etop_scale(power - typical, per_typical),
				 ETOP_ONE);
		spread += etop_scale(part,
				     etop_times(apart, apart) -
					     etop_times(weight->own.deviation,
							weight->own.deviation) /
						     2);
		sure += part;
	}
	follow_typical(study, energy, time, USUAL_NS);
	etop_follow(&laws->spread, etop_ratio(spread, sure + 1, ETOP_ONE), sure,
		    USUAL_NS / CENSUS_WINDOWS);
}

/* Changes cannot show that being awake is put too high, but the floor can. */
static void respect_floor(struct etop_study *study)
{
	const struct etop_floor *floor = &study->split->floors[study->class];
	s64 awake = study->laws->anchors[ETOP_ANCHOR_AWAKE], excess;
	unsigned int stage;

	excess = floor->power - floor->deviation -
		 etop_model_level(study->model);
	if (excess <= 0 || !awake || floor->source == ETOP_FLOOR_ESTIMATED)
		return;
	excess = etop_ratio(excess, awake, ETOP_ONE) / CENSUS_WINDOWS;
	for_each_stage(stage) {
		const struct etop_estimate *term = &study->laws->terms[stage];
		struct etop_regressor regressor = stage_regressor(study, stage);

		change(study, stage, &regressor,
		       -etop_times(etop_times(term->value, excess),
				   etop_min(3 * term->deviation, ETOP_ONE)));
	}
}

void etop_take_census(struct etop_study *study)
{
	respect_floor(study);
	follow_known(study);
}
