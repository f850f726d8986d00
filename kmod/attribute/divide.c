// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who pays what for an interval, and how sure that is.
 *
 * Each share pays what the model expects of it. What the counter showed beyond that,
 * or fell short by, goes to the terms that are least sure: a task that is alone or
 * a new task pays by the meter, and one that is well known is left in peace. As far
 * as the last reading may be early or late, that remainder waits for the next interval.
 */
#include "attribution.h"

/* No weight is so sure that its task could not be the cause. */
#define MIN_VARIANCE (ETOP_ONE / 512)

/*
 * Where nothing tells base active power from a task, the remainder is mostly shared
 * by time.
 */
#define ACTIVE_BLAME 16

/* A tail has no sharp steps, so its stages are off by this part at best. */
#define TAIL_PARTS 10

/* A debt is kept up to the idle energy of this many updates, or exact milliseconds. */
#define CARRIED_UPDATES 8

/* Base active power is a guess until it is known within this part. */
#define GUESS_PARTS 6

/* The trials leave out what the model has no term for. */
#define UNMODELLED_PARTS 50

/* What the model expects of a term or a share. */
struct claim {
	s64 energy;
	s64 blame; /* its part of the remainder is in proportion to this */
	s64 errors[ETOP_ERRORS];
};

/* One class's charge, while it is being handed out. */
struct division {
	const struct etop_laws *laws;
	const struct etop_estimate *gain; /* with per-core counters */
	struct claim active, tail, all;
	s64 per_active, per_presence, per_tail, per_blame; /* reciprocals */
	s64 crowding; /* one over the busy CPUs, while there were several */
	s64 usual_scale,
		by_work; /* how a scale above the usual adds to presence */
	s64 tied; /* the active time whose base power the weights include */
	s64 remainder; /* to be paid by blame */
	s64 covered; /* the part of the charges that the counter has shown */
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

/* @power for @time. It comes from @estimate, which may be off by @error. */
static etop_inline void add_estimate(struct claim *claim,
				     const struct etop_estimate *estimate,
				     s64 power, s64 error, s64 blame, s64 time)
{
	unsigned int trial;

	claim->energy += etop_energy(power, time);
	claim->blame += etop_energy(blame, time);
	for_each_trial(trial)
		claim->errors[trial] +=
			etop_energy(estimate->errors[trial], time);
	claim->errors[ETOP_TRIALS] += etop_energy(error, time);
}

static etop_inline void add_part(struct claim *claim, const struct claim *whole,
				 s64 part)
{
	unsigned int i;

	claim->energy += etop_scale(whole->energy, part);
	claim->blame += etop_scale(whole->blame, part);
	etop_for_few(i, ETOP_ERRORS)
		claim->errors[i] += etop_scale(whole->errors[i], part);
}

static etop_inline void add_task(struct claim *claim,
				 const struct division *division,
				 const struct etop_share *share,
				 unsigned int class)
{
	const struct etop_part *part = &share->parts[class];

	add_estimate(claim, &share->payer->weights[class].own, part->weight,
		     part->error, part->blame, part->work);
	if (division->gain)
		add_estimate(claim, division->gain, 0,
			     etop_term_error(division->laws, ETOP_TERM_GAIN), 0,
			     etop_energy(part->weight,
					 etop_scale(part->work, ETOP_LN_2)));
}

/*
 * Each busy CPU has an equal part in keeping a package active. But power that is only
 * guessed to be for that may as well be the tasks', so it goes by their work.
 */
static etop_inline s64 presence(const struct etop_interval *interval,
				const struct division *division,
				const struct etop_share *share,
				unsigned int class)
{
	s64 time = share->alone +
		   etop_scale(share->time - share->alone, division->crowding);

	if (share == &interval->shares[ETOP_SHARE_INTERRUPTS])
		return 0;
	return time + etop_scale(time, etop_scale(share->parts[class].scale -
							  division->usual_scale,
						  division->by_work));
}

/*
 * Where tasks have turned out alike, a little evidence moves a weight less. Nor is a
 * weight surer than the base active power that it depends on, which may be off by
 * @active_error of the typical weight.
 */
static etop_inline s64 temper(const struct etop_weight *weight, s64 power,
			      s64 typical, s64 spread, s64 active_error)
{
	s64 deviation =
		etop_min(weight->own.deviation -
				 etop_times(weight->ties[ETOP_ANCHOR_ACTIVE],
					    active_error),
			 ETOP_PRIOR_DEVIATION);
	s64 novelty = deviation * (ETOP_ONE / ETOP_PRIOR_DEVIATION);
	s64 known = ETOP_ONE - etop_times(novelty, novelty);

	return typical + (power - typical) * spread /
				 (etop_times(spread, known) +
				  etop_times(deviation, deviation));
}

static void prepare_presence(const struct etop_interval *interval,
			     unsigned int class, struct division *division)
{
	s64 unsure = division->laws->terms[ETOP_TERM_ACTIVE].deviation;
	s64 guessed = ETOP_ONE;

	/* Without overlap, its deviation falls although the guess is never tested. */
	if (class == ETOP_CLASS_CPU)
		guessed = etop_clamp(etop_squared(unsure * GUESS_PARTS),
				     ETOP_ONE - interval->overlap * ETOP_ONE /
							ETOP_ENOUGH_OVERLAP_NS,
				     ETOP_ONE);
	division->usual_scale = etop_interval_scale(interval, class) + 1;
	division->by_work =
		etop_ratio(guessed, division->usual_scale, 1024 * ETOP_ONE);
	division->crowding = etop_ratio(
		etop_max(interval->active[0] - interval->alone, 0) + 1,
		interval->time - interval->alone + 1, ETOP_ONE);
}

/* Settles the weights that the shares pay by, and returns their presence. */
static s64 sum_tasks(struct etop_attribution *attrib, unsigned int class,
		     struct division *division)
{
	const struct etop_laws *laws = division->laws;
	struct etop_interval *interval = &attrib->interval;
	s64 spread = etop_clamp(laws->spread, MIN_VARIANCE,
				etop_times(ETOP_PRIOR_DEVIATION,
					   ETOP_PRIOR_DEVIATION));
	/* At the cap, changes show the weights' proportions, not their scale. */
	s64 common = etop_attrib_is_capped(attrib) ? ETOP_ONE : MIN_VARIANCE;
	s64 typical = etop_typical(laws), sum = 0;
	s64 active_error = etop_ratio(etop_term_error(laws, ETOP_TERM_ACTIVE),
				      typical, ETOP_ONE);
	struct etop_share *share;

	prepare_presence(interval, class, division);
	for_each_share(share, interval) {
		const struct etop_weight *weight =
			&share->payer->weights[class];
		struct etop_part *part = &share->parts[class];

		if (!share->time)
			continue;
		if (share >= interval->shares + ETOP_FIRST_SHARE)
			part->weight = temper(weight, part->weight, typical,
					      spread, active_error);
		part->error = etop_weight_error(laws, weight, part->weight);
		part->blame = etop_times(part->error, weight->own.deviation) +
			      etop_times(part->weight, common) + 1;

		add_task(&division->all, division, share, class);
		division->tied += etop_scale(part->work,
					     weight->ties[ETOP_ANCHOR_ACTIVE]);
		sum += presence(interval, division, share, class);
	}
	return sum;
}

static void sum_claims(struct etop_attribution *attrib, unsigned int class,
		       struct division *division)
{
	const struct etop_laws *laws = division->laws;
	const struct etop_interval *interval = &attrib->interval;
	s64 present = sum_tasks(attrib, class, division);
	unsigned int stage;

	for_each_stage(stage) {
		const struct etop_estimate *active = &laws->terms[stage];
		s64 error = etop_term_error(laws, stage);
		s64 blame = etop_times(error,
				       active->deviation + 4 * MIN_VARIANCE) *
				    ACTIVE_BLAME +
			    1;

		if (present)
			add_estimate(&division->active, active, active->value,
				     error / 2, blame, interval->active[0]);
		if (interval->tail)
			add_estimate(
				&division->tail, active, active->value,
				error / 2 + active->value / TAIL_PARTS, blame,
				interval->active[stage] - interval->active[0]);
	}
	division->all.energy += division->active.energy;
	division->all.blame += division->active.blame;
	division->per_active = reciprocal(interval->active[0]);
	add_part(&division->all, &division->tail, ETOP_ONE);
	division->per_presence = reciprocal(present);
	division->per_tail = reciprocal(interval->tail);
	division->per_blame = reciprocal(division->all.blame);
}

/* The drift of idle power outweighs the runs, so idle takes the remainder. */
static void leave_to_idle(struct etop_attribution *attrib, unsigned int class,
			  struct division *division)
{
	struct etop_class_account *account = &attrib->accounts[class];
	u64 uj = etop_clamp(division->remainder / ETOP_NJ_PER_UJ, 0,
			    division->left_uj);

	/* What goes beyond an idle power that the user gave is never idle. */
	if (attrib->idle_power[class].source == ETOP_IDLE_FIXED) {
		account->unattributed_uj += uj;
		division->left_uj -= uj;
	}
	account->carry -= division->remainder;
	division->remainder = 0;
}

/* What the last reading holds of runs that are left to the next interval. */
static s64 drawn_ahead(const struct etop_attribution *attrib,
		       unsigned int class)
{
	const struct etop_interval *interval = &attrib->interval;

	if (!attrib->edge.ahead)
		return 0;
	return etop_scale(etop_energy(interval->last_power, attrib->edge.ahead),
			  etop_ratio(interval->energy[class],
				     interval->energy[ETOP_CLASS_CPU] + 1,
				     ETOP_MAX_SCALE));
}

static void prepare(struct etop_attribution *attrib, unsigned int class,
		    struct division *division, s64 span)
{
	struct etop_class_account *account = &attrib->accounts[class];
	const struct etop_idle_power *idle = &attrib->idle_power[class];
	const struct etop_filter *filter = &attrib->models[class].filter;
	s64 energy = etop_attrib_energy(attrib, class), expected, error;
	unsigned int trial;

	division->laws = etop_laws_of(attrib, class);
	if (class == ETOP_CLASS_CPU && attrib->setup.core_shift)
		division->gain = &division->laws->terms[ETOP_TERM_GAIN];
	division->left_uj = account->read_uj - account->total_uj;
	sum_claims(attrib, class, division);
	expected = division->all.energy;

	/* A sum of deviations overstates the error of the sum. */
	error = division->all.errors[ETOP_TRIALS] +
		division->active.errors[ETOP_TRIALS];
	etop_idle_power_learn(attrib, class, energy, expected, error / 4, span);

	account->carry += energy - etop_energy(idle->power, span);
	division->remainder = account->carry - expected -
			      etop_filter_held(filter) -
			      drawn_ahead(attrib, class);
	if (idle->bare || !division->all.blame)
		leave_to_idle(attrib, class, division);
	/* What is within the noise of the reading is paid off over several intervals. */
	division->remainder = etop_scale(
		division->remainder,
		etop_ratio(expected + 1, expected + 2 * filter->edge_noise + 1,
			   ETOP_ONE));
	division->covered = etop_ratio(
		division->left_uj * ETOP_NJ_PER_UJ + 1,
		etop_max(expected + division->remainder, 0) + 1, ETOP_ONE);

	/* The remainder makes up for the model's errors, but has those of idle power. */
	error = etop_energy(idle->deviation, span);
	for_each_trial(trial) {
		if (idle->bare)
			division->all.errors[trial] = 0;
		else
			division->all.errors[trial] +=
				(trial % 2 ? error : -error) +
				etop_either_way(&attrib->setup.silicon->random,
						filter->edge_noise / 2);
	}
}

/* Returns the microjoules that @share pays, and adds their @errors in nanojoules. */
static etop_inline u64 pay(struct etop_attribution *attrib, unsigned int class,
			   struct division *division,
			   const struct etop_share *share, s64 *errors)
{
	struct claim claim = {};
	unsigned int trial;
	s64 present, part, energy;
	u64 uj;

	add_task(&claim, division, share, class);
	if (share->tail)
		add_part(&claim, &division->tail,
			 part_of(share->tail, division->per_tail));
	present = part_of(presence(&attrib->interval, division, share, class),
			  division->per_presence);
	claim.energy += etop_scale(division->active.energy, present);
	claim.blame += etop_scale(division->active.blame, present);

	part = etop_min(part_of(claim.blame, division->per_blame), ETOP_ONE);
	energy = etop_max(claim.energy + etop_scale(division->remainder, part),
			  0);
	division->unpaid += etop_scale(energy, division->covered);
	uj = etop_min(division->unpaid / ETOP_NJ_PER_UJ, division->left_uj);
	division->unpaid -= uj * ETOP_NJ_PER_UJ;
	division->left_uj -= uj;
	attrib->accounts[class].carry -= uj * ETOP_NJ_PER_UJ;

	/* Whoever takes the remainder pays by the meter, and is as right as that. */
	present += part_of(
		etop_scale(
			share->parts[class].work,
			share->payer->weights[class].ties[ETOP_ANCHOR_ACTIVE]) -
			etop_scale(attrib->interval.active[0] + division->tied,
				   part),
		division->per_active);
	for_each_trial(trial)
		errors[trial] +=
			claim.errors[trial] -
			etop_scale(division->all.errors[trial], part) +
			etop_scale(division->active.errors[trial], present);
	errors[ETOP_TRIALS] +=
		etop_scale(claim.errors[ETOP_TRIALS], ETOP_ONE - part) +
		etop_scale(division->active.errors[ETOP_TRIALS],
			   etop_abs(present));
	/* A remainder that keeps one sign is something that the model lacks. */
	errors[0] += etop_scale(division->remainder,
				etop_times(part, ETOP_ONE - part));
	return uj;
}

/* Adds to @error what @payer may have drawn in runs that were not charged. */
void etop_add_losses(const struct etop_silicon *silicon,
		     struct etop_payer *payer, s64 error[ETOP_ERRORS])
{
	const struct etop_laws *laws = &silicon->laws[ETOP_CLASS_CPU];
	s64 power = etop_max(etop_weight(laws, &payer->weights[ETOP_CLASS_CPU]),
			     etop_typical(laws));
	s64 uj = etop_energy(etop_scale(power, laws->usual_scale),
			     etop_read_once(payer->lost_us));
	unsigned int trial;

	etop_write_once(payer->lost_us, 0);
	for_each_trial(trial)
		error[trial] += trial % 2 ? -uj : uj;
}

/* Returns the part of the charge that was drawn by the cores that ran tasks. */
static u64 charge_share(struct etop_attribution *attrib, unsigned int classes,
			struct division *divisions,
			const struct etop_share *share)
{
	const struct etop_interval *interval = &attrib->interval;
	s64 errors[ETOP_ERRORS] = {};
	struct etop_interval_charge charge = {
		.cgroup = share->cgroup,
		.start = interval->start,
		.end = interval->end,
		.time = share->time,
		.clocked = share->clocked,
		.at_base = share->at_base,
	};
	unsigned int i;

	etop_for_few(i, ETOP_ATTRIB_CLASSES)
		if (classes & 1U << i)
			charge.uj[i] =
				pay(attrib, i, &divisions[i], share, errors);
	if (share < &interval->shares[ETOP_FIRST_SHARE]) {
		for_each_class(i)
			attrib->accounts[i].unattributed_uj += charge.uj[i];
		return share == &interval->shares[ETOP_SHARE_UNPAID] ?
			       charge.uj[ETOP_CLASS_CPU] :
			       0;
	}

	etop_for_few(i, ETOP_ERRORS)
		charge.error[i] = errors[i] / ETOP_NJ_PER_UJ;
	if (etop_read_once(share->payer->lost_us))
		etop_add_losses(attrib->setup.silicon, share->payer,
				charge.error);
	etop_charge_payer(share->payer, &charge);
	return charge.uj[ETOP_CLASS_CPU];
}

/* Where cores have no counters, each is given its part of what tasks paid. */
static void divide_among_cores(const struct etop_interval *interval, s64 active,
			       s64 uj)
{
	s64 per_time = reciprocal(interval->time), sum = 0, per_energy;
	struct etop_core *core;

	for (core = interval->cores; core; core = core->link) {
		core->energy +=
			etop_scale(active, part_of(core->time, per_time)) + 1;
		sum += core->energy;
	}
	per_energy = reciprocal(sum);
	sum = uj;
	for (core = interval->cores; core; core = core->link) {
		s64 part =
			core->link ?
				etop_min(etop_scale(sum, part_of(core->energy,
								 per_energy)),
					 uj) :
				uj;

		core->inferred_uj += part;
		uj -= part;
	}
	if (!interval->cores && uj &&
	    interval->shares[interval->last_share].core)
		interval->shares[interval->last_share].core->inferred_uj += uj;
}

/* Accounts for what the open interval drew in @span, for the mask of @classes. */
void etop_attrib_divide(struct etop_attribution *attrib, unsigned int classes,
			s64 span)
{
	struct division divisions[ETOP_ATTRIB_CLASSES] = {};
	const struct etop_share *share;
	unsigned int class;
	u64 cores_uj = 0;

	for_each_class(class)
		if (classes & 1U << class)
			prepare(attrib, class, &divisions[class], span);
	for_each_share(share, &attrib->interval)
		if (share->time || share->tail)
			cores_uj +=
				charge_share(attrib, classes, divisions, share);
	divide_among_cores(&attrib->interval,
			   divisions[ETOP_CLASS_CPU].active.energy, cores_uj);

	for_each_class(class) {
		struct etop_class_account *account = &attrib->accounts[class];
		s64 limit = CARRIED_UPDATES *
			    (etop_energy(attrib->idle_power[class].power,
					 attrib->setup.exact ?
						 ETOP_MS :
						 attrib->updates.period) +
			     attrib->models[class].filter.edge_noise);

		account->idle_uj += divisions[class].left_uj;
		if (classes & 1U << class)
			account->total_uj = account->read_uj;
		account->carry = etop_clamp(account->carry, -limit, limit);
	}
}

/*
 * How far @uj, charged with the summed @error, is likely to be off at most. Two trials
 * may both be small by chance, so the deviations count too.
 */
u64 etop_uncertainty_uj(const s64 error[ETOP_ERRORS], u64 uj)
{
	return etop_trials_error(error) * 3 / 2 + error[ETOP_TRIALS] +
	       uj / UNMODELLED_PARTS;
}
