// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who pays what for a window, and how sure that is.
 *
 * Each share pays what the model expects of it. What the counter showed beyond that,
 * or fell short by, goes to the terms that are least sure: a task that is alone or
 * a stranger pays by the meter, and one that is well known is left in peace. As far
 * as the last reading may be early or late, that rest waits for the next window.
 */
#include "split.h"

/* No weight is so sure that its task could not be the cause. */
#define MIN_VARIANCE (ETOP_ONE / 512)

#define AWAKE_BLAME 16

/* Energy waits in the carry up to what the floor draws in this many updates. */
#define CARRIED_UPDATES 8
#define CARRY_MEMORY_NS (350 * ETOP_MS)

/* The trials leave out what the model has no term for. */
#define UNMODELLED_PARTS 50

/* What the model expects of a term or a share. */
struct claim {
	s64 energy;
	s64 blame; /* its part of the rest is in proportion to this */
	s64 errors[ETOP_TRIALS];
};

/* One class's bill, while it is being handed out. */
struct division {
	struct claim awake, tail, all;
	s64 per_work, per_tail,
		per_blame; /* reciprocals, for parts of the sums */
	s64 rest; /* to be paid by blame */
	s64 covered; /* the part of the bills that the counter has shown */
	s64 floor_deviation;
	s64 unpaid; /* nanojoules, from rounding */
	u64 left_uj;
};

#define PER_SHIFT 38

static s64 reciprocal(s64 sum)
{
	return sum > 0 ? (1LL << (PER_SHIFT + ETOP_RATIO_SHIFT)) / sum : 0;
}

static etop_inline s64 part_of(s64 value, s64 reciprocal)
{
	return etop_mul(value, reciprocal, PER_SHIFT);
}

static etop_inline void add_estimate(struct claim *claim,
				     const struct etop_estimate *estimate,
				     s64 power, s64 scale, s64 time, s64 least)
{
	unsigned int trial;

	claim->energy += etop_energy(power, time);
	claim->blame += etop_scale(etop_energy(scale, time),
				   estimate->variance + least);
	for_each_trial(trial)
		claim->errors[trial] +=
			etop_energy(estimate->errors[trial], time);
}

static etop_inline void add_part(struct claim *claim, const struct claim *whole,
				 s64 part)
{
	unsigned int trial;

	claim->energy += etop_scale(whole->energy, part);
	claim->blame += etop_scale(whole->blame, part);
	for_each_trial(trial)
		claim->errors[trial] += etop_scale(whole->errors[trial], part);
}

static etop_inline void add_task(struct claim *claim,
				 const struct etop_share *share,
				 unsigned int class, s64 typical)
{
	add_estimate(claim, &share->payer->weights[class],
		     share->parts[class].weight,
		     etop_weight_scale(share->parts[class].weight, typical),
		     share->parts[class].work, MIN_VARIANCE);
}

/* Where tasks have turned out alike, little evidence moves a weight less. */
static etop_inline void shrink(const struct etop_model *model,
			       struct etop_share *share, unsigned int class)
{
	const struct etop_estimate *weight = &share->payer->weights[class];
	s64 spread = etop_clamp(model->spread, MIN_VARIANCE, ETOP_STRANGER);
	s64 known = ETOP_ONE - etop_strangeness(weight),
	    typical = etop_typical(model);

	share->parts[class].weight =
		typical + (share->parts[class].weight - typical) * spread /
				  ((spread * known >> ETOP_RATIO_SHIFT) +
				   weight->variance);
}

/* Being awake is shared by time, but that would water down verdicts on DRAM. */
static etop_inline s64 presence(const struct etop_window *window,
				const struct etop_share *share,
				unsigned int class)
{
	if (share == &window->shares[ETOP_SHARE_INTERRUPTS])
		return 0;
	return class == ETOP_CLASS_CPU ? share->time : share->parts[class].work;
}

static void sum_claims(struct etop_split *split, unsigned int class,
		       struct division *division)
{
	const struct etop_model *model = &split->models[class];
	struct etop_window *window = &split->window;
	s64 scale = split->setup.learn ?
			    etop_model_awake_scale(split, class) * AWAKE_BLAME :
			    ETOP_WATT / 1024;
	struct etop_share *share;
	unsigned int stage;
	s64 work = 0;

	for_each_share(share, window) {
		if (!share->time)
			continue;
		if (share >= window->shares + ETOP_FIRST_SHARE)
			shrink(model, share, class);
		add_task(&division->all, share, class, etop_typical(model));
		work += presence(window, share, class);
	}
	for_each_stage(stage) {
		const struct etop_estimate *awake =
			&model->terms[ETOP_TERM_AWAKE + stage];

		if (window->awake[stage] && (stage ? window->tail : work))
			add_estimate(stage ? &division->tail : &division->awake,
				     awake, awake->value, scale,
				     window->awake[stage], MIN_VARIANCE / 16);
	}
	add_part(&division->all, &division->awake, ETOP_ONE);
	add_part(&division->all, &division->tail, ETOP_ONE);
	division->per_work = reciprocal(work);
	division->per_tail = reciprocal(window->tail);
	division->per_blame = reciprocal(division->all.blame);
}

/* The floor is bare, so its own drift outweighs the runs, and takes the rest. */
static void leave_to_floor(struct etop_split *split, unsigned int class,
			   struct division *division, s64 span)
{
	struct etop_ledger *ledger = &split->ledgers[class];
	s64 rest = ledger->carry - division->all.energy - division->rest;
	s64 taken =
		etop_scale(rest, etop_ratio(span, CARRY_MEMORY_NS, ETOP_ONE));

	ledger->carry -= taken;
	/* What goes beyond a floor that the user gave is never idle. */
	if (split->floors[class].source == ETOP_FLOOR_FIXED && taken > 0) {
		u64 uj = etop_min(taken / ETOP_NJ_PER_UJ, division->left_uj);

		ledger->unattributed_uj += uj;
		division->left_uj -= uj;
	}
}

static void prepare(struct etop_split *split, unsigned int class,
		    struct division *division, s64 span)
{
	struct etop_ledger *ledger = &split->ledgers[class];
	const struct etop_floor *floor = &split->floors[class];
	struct etop_model *model = &split->models[class];
	s64 energy = etop_unbooked_nj(ledger), expected, noise, step;
	bool bare = etop_floor_is_bare(split, span);
	s64 before = floor->power;
	unsigned int trial;

	sum_claims(split, class, division);
	expected = division->all.energy;
	step = etop_floor_learn(split, class, energy - expected, span);
	model->residual.level -= step << (ETOP_RATIO_SHIFT - ETOP_WATT_SHIFT);
	division->floor_deviation = etop_energy(floor->deviation, span);
	division->left_uj = energy / ETOP_NJ_PER_UJ;

	ledger->carry += energy - etop_energy(bare && floor->idle_time > span ?
						      before :
						      floor->power,
					      span);
	noise = 2 * model->edge_noise + (bare ? division->floor_deviation : 0);
	division->rest = etop_scale(ledger->carry - expected,
				    etop_ratio(expected + 1,
					       expected + noise + 1, ETOP_ONE));
	if (!division->all.blame)
		division->rest = 0;
	if (bare) {
		division->rest =
			etop_clamp(division->rest, -expected, expected);
		leave_to_floor(split, class, division, span);
	}
	division->covered = etop_ratio(
		division->left_uj * ETOP_NJ_PER_UJ + 1,
		etop_max(expected + division->rest, 0) + 1, ETOP_ONE);
	for_each_trial(trial)
		division->all.errors[trial] += etop_either_way(
			split->setup.silicon, division->rest / 2);
}

static etop_inline void pay(struct etop_split *split, unsigned int class,
			    struct division *division,
			    const struct etop_share *share,
			    struct etop_bill *bill)
{
	const struct etop_window *window = &split->window;
	s64 typical = etop_typical(&split->models[class]);
	struct claim claim = {};
	s64 part, own, energy;
	unsigned int trial;

	add_task(&claim, share, class, typical);
	own = etop_scale(
		etop_energy(etop_weight_scale(share->parts[class].weight,
					      typical),
			    share->parts[class].work),
		etop_sqrt(share->payer->weights[class].variance));
	add_part(&claim, &division->awake,
		 part_of(presence(window, share, class), division->per_work));
	if (share->tail)
		add_part(&claim, &division->tail,
			 part_of(share->tail, division->per_tail));

	part = etop_min(part_of(claim.blame, division->per_blame), ETOP_ONE);
	energy = etop_max(claim.energy + etop_scale(division->rest, part), 0);
	division->unpaid += etop_scale(energy, division->covered);
	bill->uj[class] =
		etop_min(division->unpaid / ETOP_NJ_PER_UJ, division->left_uj);
	division->unpaid -= bill->uj[class] * ETOP_NJ_PER_UJ;
	division->left_uj -= bill->uj[class];
	split->ledgers[class].carry -= bill->uj[class] * ETOP_NJ_PER_UJ;

	/* Whoever takes the rest pays by the meter, and is as right as that. */
	for_each_trial(trial)
		bill->error[trial] +=
			(claim.errors[trial] -
			 etop_scale(division->all.errors[trial], part)) /
			ETOP_NJ_PER_UJ;
	bill->error[ETOP_TRIALS] +=
		(etop_scale(own, ETOP_ONE - part) +
		 etop_scale(division->floor_deviation, part)) /
		ETOP_NJ_PER_UJ;
}

/* Where cores have no counters, each is given its part of what tasks paid. */
static void divide_among_cores(const struct etop_window *window, s64 awake,
			       s64 uj)
{
	s64 per_time = reciprocal(window->time), sum = 0, per_energy;
	struct etop_core *core;

	for (core = window->cores; core; core = core->link) {
		core->energy +=
			etop_scale(awake, part_of(core->time, per_time)) + 1;
		sum += core->energy;
	}
	per_energy = reciprocal(sum);
	sum = uj;
	for (core = window->cores; core; core = core->link) {
		s64 part =
			core->link ?
				etop_min(etop_scale(sum, part_of(core->energy,
								 per_energy)),
					 uj) :
				uj;

		core->inferred_uj += part;
		uj -= part;
	}
	if (!window->cores && uj && window->shares[window->last_share].core)
		window->shares[window->last_share].core->inferred_uj += uj;
}

/* Books what the open window drew in @span, for the mask of @classes. */
void etop_split_divide(struct etop_split *split, unsigned int classes, s64 span)
{
	struct division divisions[ETOP_BILLED_CLASSES] = {};
	const struct etop_window *window = &split->window;
	const struct etop_share *share;
	unsigned int class;
	u64 cores_uj = 0;

	for_each_class(class)
		if (classes & 1U << class)
			prepare(split, class, &divisions[class], span);

	for_each_share(share, window) {
		struct etop_bill bill = {
			.cgroup = share->cgroup,
			.start = window->start,
			.end = window->end,
			.time = share->time,
			.clocked = share->clocked,
			.at_base = share->at_base,
		};
		u32 lost_us = etop_read_once(share->payer->lost_us);

		if (!share->time && !share->tail)
			continue;
		for_each_class(class)
			if (classes & 1U << class)
				pay(split, class, &divisions[class], share,
				    &bill);
		if (share != &window->shares[ETOP_SHARE_INTERRUPTS])
			cores_uj += bill.uj[ETOP_CLASS_CPU];
		if (share < &window->shares[ETOP_FIRST_SHARE]) {
			for_each_class(class)
				split->ledgers[class].unattributed_uj +=
					bill.uj[class];
			continue;
		}
		if (lost_us) {
			etop_write_once(share->payer->lost_us, 0);
			bill.error[ETOP_TRIALS] += etop_energy(
				share->parts[ETOP_CLASS_CPU].weight, lost_us);
		}
		etop_split_charge(share->payer, &bill);
	}
	divide_among_cores(window, divisions[ETOP_CLASS_CPU].awake.energy,
			   cores_uj);

	for_each_class(class) {
		struct etop_ledger *ledger = &split->ledgers[class];
		s64 limit =
			etop_energy(split->floors[class].power,
				    CARRIED_UPDATES * split->cadence.period) +
			8 * split->models[class].edge_noise;

		ledger->idle_uj += divisions[class].left_uj;
		if (classes & 1U << class)
			ledger->total_uj = ledger->read_uj;
		ledger->carry = etop_clamp(ledger->carry, -limit, limit);
	}
}

/* How far @uj, billed with the summed @error, is likely to be off at most. */
u64 etop_uncertainty_uj(const s64 error[ETOP_ERRORS], u64 uj)
{
	s64 worst = error[ETOP_TRIALS];
	unsigned int trial;

	for_each_trial(trial)
		worst = etop_max(worst, etop_abs(error[trial]));
	return worst * 3 / 2 + uj / UNMODELLED_PARTS;
}
