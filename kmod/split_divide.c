// SPDX-License-Identifier: GPL-2.0-only
/*
 * Divides a window's bill by what the model expects of each share, to the
 * microjoule, and works out how far each part would be off in each trial.
 */
#include "split.h"

#define PART_SHIFT 32
#define WHOLE (1LL << PART_SHIFT)

/* The trials leave out what the model has no term for. */
#define UNMODELLED_PARTS 50
#define TRIAL_MARGIN ETOP_PERCENT(150)

/* An energy that the model expects, and its error in each trial. */
struct claim {
	s64 energy;
	s64 errors[ETOP_TRIALS];
};

/* One class's bill, while it is being handed out. */
struct division {
	u64 bill;
	u64 paid;
	s64 claimed;
	struct claim all;
	struct claim awake; /* what is shared by time */
	s64 floor_errors[ETOP_TRIALS];
};

static void add_claim(struct claim *claim, const struct etop_estimate *power,
		      s64 time)
{
	unsigned int trial;

	claim->energy += etop_energy(power->value, time);
	for_each_trial(trial)
		claim->errors[trial] += etop_energy(power->errors[trial], time);
}

static etop_inline struct claim
claim_of(const struct etop_split *split, const struct etop_share *share,
	 unsigned int class, const struct claim *awake, s64 time_part)
{
	const struct etop_window *window = &split->window;
	s64 work = share->work[class];
	struct claim claim;
	unsigned int trial;

	/* Shared by time, being awake would water a policy's verdicts down. */
	if (class == ETOP_CLASS_DRAM && window->work[class] != window->time)
		time_part =
			work ? etop_ratio(work, window->work[class], ETOP_ONE) :
			       0;

	claim.energy = etop_scale(awake->energy, time_part);
	for_each_trial(trial)
		claim.errors[trial] =
			etop_scale(awake->errors[trial], time_part);

	if (share->payer && share->payer->weights[class].value)
		add_claim(&claim, &share->payer->weights[class], work);
	else
		claim.energy += etop_energy(split->models[class].typical, work);
	if (class == ETOP_CLASS_CPU)
		claim.energy += share->tail;

	/* Where nothing is expected of anyone, the latest run pays. */
	claim.energy += share == &window->shares[window->last_slot];
	return claim;
}

static s64 time_part_of(const struct etop_window *window, s64 time)
{
	return time ? etop_ratio(time, window->time, ETOP_ONE) : 0;
}

static void prepare(struct etop_split *split, struct division *division,
		    unsigned int class, s64 span)
{
	const struct etop_model *model = &split->models[class];
	const struct etop_window *window = &split->window;
	const struct etop_share *share;
	struct claim claim;
	unsigned int i;
	s64 surprise;

	add_claim(&division->awake, &model->awake[0], window->awake[0]);
	division->awake.energy = etop_model_awake(split, class);
	if (class == ETOP_CLASS_CPU)
		division->awake.energy =
			etop_max(division->awake.energy - window->tail, 0);

	for_each_share(share, window) {
		claim = claim_of(split, share, class, &division->awake,
				 time_part_of(window, share->time));
		division->all.energy += claim.energy;
		for_each_trial(i)
			division->all.errors[i] += claim.errors[i];
	}

	surprise = division->bill * ETOP_NJ_PER_UJ - division->all.energy;
	for_each_trial(i)
		division->floor_errors[i] =
			etop_energy(model->floor.errors[i], span) +
			etop_random_sign(&split->setup.silicon->random,
					 surprise / 2);
}

/*
 * Rounds the running sum of the claims, not each claim, so that every remainder
 * is carried to the next one and the last comes out even.
 */
static u64 pay(struct division *division, s64 claim)
{
	s64 done = WHOLE, uj;

	division->claimed += claim;
	if (division->claimed < division->all.energy)
		done = etop_min(etop_div(division->claimed,
					 division->all.energy, PART_SHIFT),
				WHOLE);
	uj = etop_max(etop_mul(division->bill, done, PART_SHIFT) -
			      (s64)division->paid,
		      0);
	division->paid += uj;
	return uj;
}

/* Only the ratios between claims count, so a task alone is always right. */
static void add_errors(struct etop_bill *bill, const struct division *division,
		       const struct claim *claim)
{
	s64 part = etop_ratio(claim->energy, division->all.energy, ETOP_ONE);
	unsigned int trial;

	for_each_trial(trial)
		bill->error[trial] +=
			(claim->errors[trial] -
			 etop_scale(division->all.errors[trial] +
					    division->floor_errors[trial],
				    part)) /
			ETOP_NJ_PER_UJ;
}

static void divide_among_cores(const struct etop_window *window,
			       const struct division *tasks)
{
	struct division division = { .bill = tasks->bill };
	struct etop_core *core;

	for (core = window->cores; core; core = core->link) {
		core->energy += etop_scale(tasks->awake.energy,
					   time_part_of(window, core->time)) +
				1;
		division.all.energy += core->energy;
	}
	for (core = window->cores; core; core = core->link)
		core->inferred_uj += pay(&division, core->energy);
}

void etop_split_divide(struct etop_split *split,
		       const u64 uj[ETOP_BILLED_CLASSES], s64 span)
{
	struct division divisions[ETOP_BILLED_CLASSES] = {};
	const struct etop_window *window = &split->window;
	const struct etop_share *share;
	unsigned int class;

	for_each_class(class) {
		divisions[class].bill = uj[class];
		if (uj[class])
			prepare(split, &divisions[class], class, span);
	}

	for_each_share(share, window) {
		s64 time_part = time_part_of(window, share->time);
		struct etop_bill bill = {
			.cgroup = share->cgroup,
			.start = window->start,
			.end = window->end,
			.time = share->time,
			.clocked = share->clocked,
			.at_base = share->at_base,
		};

		for_each_class(class) {
			struct division *division = &divisions[class];
			struct claim claim;

			if (!division->bill)
				continue;
			claim = claim_of(split, share, class, &division->awake,
					 time_part);
			if (!claim.energy)
				continue;
			bill.uj[class] = pay(division, claim.energy);
			add_errors(&bill, division, &claim);
			if (!share->payer)
				split->ledgers[class].unattributed_uj +=
					bill.uj[class];
		}
		if (share->payer)
			etop_split_charge(share->payer, &bill);
	}
	divide_among_cores(window, &divisions[ETOP_CLASS_CPU]);
}

/* How far @uj, billed with the summed @error, is likely to be off at most. */
u64 etop_uncertainty_uj(const s64 error[ETOP_TRIALS], u64 uj)
{
	unsigned int trial;
	s64 worst = 0;

	for_each_trial(trial)
		worst = etop_max(worst, etop_abs(error[trial]));
	return etop_scale(worst, TRIAL_MARGIN) + uj / UNMODELLED_PARTS;
}
