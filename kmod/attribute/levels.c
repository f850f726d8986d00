// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the level of power shows where its changes do not: how large the estimates
 * should start, what a new task draws, and what steady interrupts do.
 */
#include "fit.h"

/* Few cores draw more, so the rest of a few tasks' power is left to idle power. */
#define MAX_GUESS (8 * ETOP_WATT)

/* The variance of the log2 of new tasks' weights, over that of the exponent. */
#define CHANCE (ETOP_ONE / 4)

/* This part of what the weights say of the scale factors is acted on at a time. */
#define CREDIT_PARTS 8

/* Moves the typical weight towards @energy over @time. */
static void follow_typical(struct etop_fit *fit, s64 energy, s64 time,
			   s64 memory)
{
	s64 typical = etop_typical(fit->laws);

	etop_follow(&typical, etop_power(energy, time), time, memory);
	change(fit, ETOP_TERM_TYPICAL,
	       &fit->model->regressors[ETOP_TERM_TYPICAL],
	       typical - etop_typical(fit->laws));
}

/*
 * Until changes have shown the typical weight, base active power is taken for one more
 * task, and so is an idle power that is not known.
 */
static void guess_typical(struct etop_fit *fit, s64 energy, s64 span)
{
	const struct etop_attribution *attrib = fit->attrib;
	const struct etop_idle_power *idle = &attrib->idle_power[fit->class];
	struct etop_laws *laws = fit->laws;
	s64 time = attrib->setup.learn ? attrib->interval.active[1] : 0;

	time = etop_scale(time, laws->usual_scale) +
	       attrib->interval.work[fit->class];
	if (idle->source == ETOP_IDLE_ESTIMATED) {
		time += etop_scale(span, laws->usual_scale);
		energy = etop_min(energy, etop_energy(MAX_GUESS, time));
	} else {
		energy -= etop_energy(idle->power, span);
	}
	energy = etop_max(energy, etop_energy(idle->power / 256, time));

	follow_typical(fit, energy, time, laws->guessed_from);
	laws->guessed_from = etop_min(laws->guessed_from + time, USUAL_NS);
}

/* Sets the scales that the estimates start from, in an interval with runs. */
void etop_find_scales(struct etop_fit *fit, s64 energy, s64 span)
{
	const struct etop_attribution *attrib = fit->attrib;
	const struct etop_interval *interval = &attrib->interval;
	struct etop_laws *laws = fit->laws;
	bool first = !laws->guessed_from;
	unsigned int stage;
	s64 scale;

	etop_follow(&laws->usual_scale,
		    etop_interval_scale(interval, fit->class), interval->time,
		    laws->guessed_from);
	if (laws->terms[ETOP_TERM_TYPICAL].deviation >
	    ETOP_PRIOR_DEVIATION * 3 / 4)
		guess_typical(fit, energy, span);
	else
		laws->guessed_from = USUAL_NS;
	if (!attrib->setup.learn)
		return;

	/*
	 * Base active power has been measured at 0.5 to 1.2 times idle power, and at
	 * 1.6 tasks or more.
	 */
	scale = etop_min(typical_power(laws) +
				 attrib->idle_power[fit->class].power / 4,
			 ETOP_MAX_WEIGHT);
	for_each_stage(stage) {
		laws->scales[stage] = scale;
		if (first)
			etop_blur(attrib->setup.silicon, &laws->terms[stage],
				  etop_term_error(laws, stage));
	}
}

/*
 * Interrupts may be too steady to give an innovation, but with no task about, the
 * meter shows them.
 */
void etop_weigh_interrupts(struct etop_fit *fit)
{
	const struct etop_idle_power *idle =
		&fit->attrib->idle_power[fit->class];
	struct etop_interval *interval = &fit->attrib->interval;
	struct etop_share *share = &interval->shares[ETOP_SHARE_INTERRUPTS];
	const struct etop_part *part = &share->parts[fit->class];
	s64 span = fit->obs.span, power = part->weight, more;

	if (interval->active[ETOP_ACTIVE_STAGES - 1] > span / 16 ||
	    share->time < span / 16 || idle->source == ETOP_IDLE_ESTIMATED)
		return;
	more = etop_energy(etop_model_level(fit->model) - idle->power, span);
	more = etop_ratio(more, part->work + 1, 1024 * ETOP_ONE) >>
	       ETOP_WATTS_TO_RATIO;
	etop_follow(&power, power + more, span, USUAL_NS / 32);
	etop_reweigh(fit->attrib, fit->class, share, power);
}

/* The tasks that are known show what is typical, and the best known how they spread. */
static void follow_known(struct etop_fit *fit)
{
	const struct etop_interval *interval = &fit->attrib->interval;
	struct etop_laws *laws = fit->laws;
	s64 typical = etop_typical(laws), energy = 0, time = 0, spread = 0,
	    sure = 0;
	s64 per_typical = etop_div(ETOP_ONE, typical, ETOP_RATIO_SHIFT);
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < interval->nr_shares; i++) {
		const struct etop_share *share = &interval->shares[i];
		const struct etop_weight *weight =
			&share->payer->weights[fit->class];
		s64 power = share->parts[fit->class].weight;
		s64 known = ETOP_ONE - etop_novelty(weight), part, apart;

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
	follow_typical(fit, energy, time, USUAL_NS);
	etop_follow(&laws->spread, etop_ratio(spread, sure + 1, ETOP_ONE), sure,
		    USUAL_NS / CENSUS_INTERVALS);
}

/* How well @share's weight is known, from 0 for any that is not well known. */
static s64 say_of(const struct etop_fit *fit, const struct etop_share *share)
{
	return etop_max(
		ETOP_ONE - 3 * etop_novelty(&share->payer->weights[fit->class]),
		0);
}

/*
 * The step in the exponent that would leave no trace of the scale factors in the
 * weights.
 */
static s64 factor_step(const struct etop_fit *fit, s64 exponent)
{
	const struct etop_interval *interval = &fit->attrib->interval;
	s64 count = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, mean,
	    trust;
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < interval->nr_shares; i++) {
		const struct etop_part *part =
			&interval->shares[i].parts[fit->class];
		s64 say = say_of(fit, &interval->shares[i]);
		s64 x = etop_times(say, part->factor);
		s64 y = etop_log2(part->weight + etop_typical(fit->laws) / 8);

		count += say;
		sum_x += x;
		sum_y += etop_times(say, y);
		sum_xx += etop_times(x, part->factor);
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
 * Changes fit a task as well by its weight as by its scale factor. What is true of
 * several is moved to the scale factor, which then holds for new tasks too.
 */
static void credit_factors(struct etop_fit *fit)
{
	const unsigned int term = ETOP_TERM_EXPONENTS + ETOP_TRAIT_FACTOR;
	struct etop_laws *laws = fit->laws;
	s64 before = laws->terms[term].value, step;
	struct etop_share *share;

	step = factor_step(fit, before << ETOP_WATTS_TO_RATIO);
	etop_laws_change(laws, term,
			 (step >> ETOP_WATTS_TO_RATIO) / CREDIT_PARTS);
	step = laws->terms[term].value - before;
	if (!step)
		return;
	for_each_share(share, &fit->attrib->interval) {
		struct etop_part *part = &share->parts[fit->class];
		s64 ratio = etop_exp2(etop_energy(
			step, part->factor - laws->usual[ETOP_TRAIT_FACTOR]));

		part->work = etop_scale(part->work, ratio);
		part->scale = etop_min(etop_times(part->scale, ratio),
				       ETOP_MAX_SCALE);
		part->weight = etop_set_weight(
			laws, &share->payer->weights[fit->class],
			part->weight * ETOP_ONE / ratio);
	}
}

/* Takes @part off base active power: sooner if unsure, or long seen. */
static void lower_active(struct etop_fit *fit, s64 part)
{
	s64 seen = etop_ratio(fit->obs.span, USUAL_NS, ETOP_ONE);
	unsigned int stage;

	for_each_stage(stage) {
		const struct etop_estimate *term = &fit->laws->terms[stage];
		struct etop_regressor regressor = stage_regressor(fit, stage);

		change(fit, stage, &regressor,
		       -etop_times(
			       etop_times(term->value, part),
			       etop_min(3 * term->deviation / CENSUS_INTERVALS +
						seen,
					ETOP_ONE)));
	}
}

static void lower_weights(struct etop_fit *fit, s64 part)
{
	struct etop_share *share;

	for_each_share(share, &fit->attrib->interval) {
		struct etop_part *task = &share->parts[fit->class];
		s32 *ties = share->payer->weights[fit->class].ties;

		/* Or they would come down again, once the typical one does. */
		ties[ETOP_ANCHOR_TYPICAL] -=
			etop_times(ties[ETOP_ANCHOR_TYPICAL], part);

		etop_reweigh(fit->attrib, fit->class, share,
			     task->weight - etop_times(task->weight, part));
	}
}

/* Changes cannot show that all is put too high, but idle power can. */
static void respect_idle_power(struct etop_fit *fit)
{
	const struct etop_attribution *attrib = fit->attrib;
	const struct etop_idle_power *idle = &attrib->idle_power[fit->class];
	s64 active = fit->laws->anchors[ETOP_ANCHOR_ACTIVE];
	s64 unsure = etop_sqrt(fit->model->filter.level_variance) >>
		     ETOP_WATTS_TO_RATIO;
	s64 excess = idle->power - idle->deviation -
		     etop_model_level(fit->model) - unsure;
	s64 tasks;

	if (excess <= 0 || idle->source == ETOP_IDLE_ESTIMATED)
		return;
	lower_active(fit, etop_ratio(excess, active + 1, ETOP_ONE));

	tasks = etop_power(attrib->interval.energy[fit->class], fit->obs.span);
	excess -= active;
	if (excess > 0 && tasks)
		lower_weights(fit, etop_ratio(excess, tasks, ETOP_ONE) / 2);
}

void etop_take_census(struct etop_fit *fit)
{
	respect_idle_power(fit);
	follow_known(fit);
	if (fit->class == ETOP_CLASS_CPU &&
	    fit->laws->usual[ETOP_TRAIT_FACTOR] &&
	    !(fit->model->observations / CENSUS_INTERVALS % 4))
		credit_factors(fit);
}
