// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the level of power shows where its changes do not: how large the estimates
 * should start, what a stranger draws, and what steady interrupts do.
 */
#include "fit.h"

/* Few cores draw more, so the rest of a few tasks' power is left to the floor. */
#define MAX_GUESS (8 * ETOP_WATT)

/* The variance of the log2 of strangers' weights, over that of the exponent. */
#define CHANCE (ETOP_ONE / 4)

/* This part of what the weights say of the verdicts is acted on at a time. */
#define CREDIT_PARTS 8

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

	time = etop_scale(time, laws->usual_scale) +
	       split->window.work[study->class];
	if (floor->source == ETOP_FLOOR_ESTIMATED) {
		time += etop_scale(span, laws->usual_scale);
		energy = etop_min(energy, etop_energy(MAX_GUESS, time));
	} else {
		energy -= etop_energy(floor->power, span);
	}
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

	etop_follow(&laws->usual_scale, etop_window_scale(window, study->class),
		    window->time, laws->guessed_from);
	if (laws->terms[ETOP_TERM_TYPICAL].deviation > ETOP_STRANGER * 3 / 4)
		guess_typical(study, energy, span);
	else
		laws->guessed_from = USUAL_NS;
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
	const struct etop_part *part = &share->parts[study->class];
	s64 span = study->lesson.span, power = part->weight, more;

	if (window->awake[ETOP_AWAKE_STAGES - 1] > span / 16 ||
	    share->time < span / 16 || floor->source == ETOP_FLOOR_ESTIMATED)
		return;
	more = etop_energy(etop_model_level(study->model) - floor->power, span);
	more = etop_ratio(more, part->work + 1, 1024 * ETOP_ONE) >>
	       ETOP_WATTS_TO_RATIO;
	etop_follow(&power, power + more, span, USUAL_NS / 32);
	etop_reweigh(study->split, study->class, share, power);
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

/* How well @share's weight is known, from 0 for any that is not well known. */
static s64 say_of(const struct etop_study *study,
		  const struct etop_share *share)
{
	return etop_max(
		ETOP_ONE - 3 * etop_strangeness(
				       &share->payer->weights[study->class]),
		0);
}

/* The step in the exponent that would leave no trace of the verdicts in the weights. */
static s64 verdict_step(const struct etop_study *study, s64 exponent)
{
	const struct etop_window *window = &study->split->window;
	s64 count = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, mean,
	    trust;
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < window->nr_shares; i++) {
		const struct etop_part *part =
			&window->shares[i].parts[study->class];
		s64 say = say_of(study, &window->shares[i]);
		s64 x = etop_times(say, part->verdict);
		s64 y = etop_log2(part->weight + etop_typical(study->laws) / 8);

		count += say;
		sum_x += x;
		sum_y += etop_times(say, y);
		sum_xx += etop_times(x, part->verdict);
		sum_xy += etop_times(x, y);
	}
	mean = etop_ratio(sum_x, count + 1, 16 * ETOP_ONE);
	sum_xx = etop_max(sum_xx - etop_scale(sum_x, mean), 0);
	sum_xy -= etop_scale(sum_y, mean);

	/* A few tasks may fit by chance. */
	trust = etop_ratio(sum_xx, sum_xx + CHANCE, ETOP_ONE);
	return etop_ratio(sum_xy - etop_times(etop_times(exponent, CHANCE),
					      trust),
			  sum_xx + CHANCE, ETOP_ONE);
}

/*
 * Changes fit a task as well by its weight as by its verdict. What is true of several
 * is moved to the verdict, which then holds for strangers too.
 */
static void credit_verdicts(struct etop_study *study)
{
	const unsigned int term = ETOP_TERM_EXPONENTS + ETOP_TRAIT_VERDICT;
	struct etop_laws *laws = study->laws;
	s64 before = laws->terms[term].value, step;
	struct etop_share *share;

	step = verdict_step(study, before << ETOP_WATTS_TO_RATIO);
	etop_laws_change(laws, term,
			 (step >> ETOP_WATTS_TO_RATIO) / CREDIT_PARTS);
	step = laws->terms[term].value - before;
	if (!step)
		return;
	for_each_share(share, &study->split->window) {
		struct etop_part *part = &share->parts[study->class];
		s64 ratio = etop_exp2(etop_energy(
			step, part->verdict - laws->usual[ETOP_TRAIT_VERDICT]));

		part->work = etop_scale(part->work, ratio);
		part->scale = etop_min(etop_times(part->scale, ratio),
				       ETOP_MAX_SCALE);
		part->weight = etop_set_weight(
			laws, &share->payer->weights[study->class],
			part->weight * ETOP_ONE / ratio);
	}
}

/* Takes @part off the power of being awake: sooner if unsure, or long seen. */
static void lower_awake(struct etop_study *study, s64 part)
{
	s64 seen = etop_ratio(study->lesson.span, USUAL_NS, ETOP_ONE);
	unsigned int stage;

	for_each_stage(stage) {
		const struct etop_estimate *term = &study->laws->terms[stage];
		struct etop_regressor regressor = stage_regressor(study, stage);

		change(study, stage, &regressor,
		       -etop_times(
			       etop_times(term->value, part),
			       etop_min(3 * term->deviation / CENSUS_WINDOWS +
						seen,
					ETOP_ONE)));
	}
}

static void lower_weights(struct etop_study *study, s64 part)
{
	struct etop_share *share;

	for_each_share(share, &study->split->window) {
		struct etop_part *task = &share->parts[study->class];
		s32 *ties = share->payer->weights[study->class].ties;

		/* Or they would come down again, once the typical one does. */
		ties[ETOP_ANCHOR_TYPICAL] -=
			etop_times(ties[ETOP_ANCHOR_TYPICAL], part);

		etop_reweigh(study->split, study->class, share,
			     task->weight - etop_times(task->weight, part));
	}
}

/* Changes cannot show that all is put too high, but the floor can. */
static void respect_floor(struct etop_study *study)
{
	const struct etop_split *split = study->split;
	const struct etop_floor *floor = &split->floors[study->class];
	s64 awake = study->laws->anchors[ETOP_ANCHOR_AWAKE];
	s64 unsure = etop_sqrt(study->model->filter.level_variance) >>
		     ETOP_WATTS_TO_RATIO;
	s64 excess = floor->power - floor->deviation -
		     etop_model_level(study->model) - unsure;
	s64 tasks;

	if (excess <= 0 || floor->source == ETOP_FLOOR_ESTIMATED)
		return;
	lower_awake(study, etop_ratio(excess, awake + 1, ETOP_ONE));

	tasks = etop_power(split->window.energy[study->class],
			   study->lesson.span);
	excess -= awake;
	if (excess > 0 && tasks)
		lower_weights(study, etop_ratio(excess, tasks, ETOP_ONE) / 2);
}

void etop_take_census(struct etop_study *study)
{
	respect_floor(study);
	follow_known(study);
	if (study->class == ETOP_CLASS_CPU &&
	    study->laws->usual[ETOP_TRAIT_VERDICT] &&
	    !(study->model->lessons / CENSUS_WINDOWS % 4))
		credit_verdicts(study);
}
