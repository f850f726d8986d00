// SPDX-License-Identifier: GPL-2.0-only
/*
 * When an interval closes: at an update of the counter, once it is long enough to
 * learn from, and as late as may be while the same tasks keep running.
 */
#include "attribution.h"

#define STALE_NS (3 * ETOP_SECOND)

/* An interval longer or larger than this has no place in the arithmetic. */
#define MAX_INTERVAL_NS (8 * ETOP_SECOND)
#define MAX_INTERVAL_UJ (1ULL << 42)

/* A DRAM counter that is still for longer has stalled on its own. */
#define MAX_STILL_NS (32 * ETOP_MS)

/* In a longer interval, noise could add up to what an update holds. */
#define MAX_RECOUNTED_NS (16 * ETOP_MS)

/* Energy counts updates if it comes within this part of a whole number. */
#define WHOLE_PARTS 5

/* Nor may readings be later than this, as a variance in milliseconds. */
#define MAX_RECOUNTED_LATENESS (ETOP_ONE / 100)

/* Linux gives the exit latency of Intel's C6 as 85 to 290 us. */
#define WAKE_UP_NS (150 * ETOP_US)

/*
 * Intervals are this much longer once so many have had little to teach, and at
 * the power cap, where a short one has too few readings of the speed.
 */
#define LONG_INTERVAL_NS (3 * ETOP_INTERVAL_NS)
#define SETTLED_INTERVALS 32

/*
 * Only short intervals tell a tail from the run before it. They cost more, so only the
 * first are, and only if their ends are known.
 */
#define SHORT_INTERVAL_NS (ETOP_INTERVAL_NS / 2)
#define FIRST_INTERVALS 512

/* Whether a package is at its cap is judged over so many samples. */
#define CAP_SAMPLES 16

/* How often a running task tells its program about its weights. */
#define SHARE_NS (48 * ETOP_MS)

void etop_attrib_set_learning(struct etop_attribution *attrib, bool learn)
{
	attrib->setup.learn = learn;
	if (!learn)
		etop_silicon_trust_factors(attrib->setup.silicon);
}

/* From now on, the samples of @class cover other hardware. */
void etop_attrib_forget_idle_power(struct etop_attribution *attrib,
				   unsigned int class)
{
	attrib->idle_power[class] = (struct etop_idle_power){};
	etop_filter_forget_level(&attrib->models[class].filter);
}

/* @attrib starts zeroed, and its first sample follows a restart. */
void etop_attrib_init(struct etop_attribution *attrib,
		      const struct etop_attrib_setup *setup)
{
	unsigned int class;

	attrib->setup = *setup;
	for_each_class(class) {
		etop_idle_power_fix(&attrib->idle_power[class],
				    setup->idle_uw[class]);
		etop_filter_init(&attrib->models[class].filter);
	}
	etop_attrib_set_learning(attrib, setup->learn);
	etop_updates_init(&attrib->updates);
	etop_interval_init(attrib);
}

static void write_off_class(struct etop_class_account *account)
{
	account->unattributed_uj += account->read_uj - account->total_uj;
	account->total_uj = account->read_uj;
	account->carry = 0;
	account->stalled = false;
}

/* Nobody is charged for the time up to @now. Returns the runs that it had. */
static u64 write_off(struct etop_attribution *attrib, s64 now)
{
	unsigned int class;

	for_each_class(class)
		write_off_class(&attrib->accounts[class]);
	attrib->due = 0;
	return etop_interval_drop(attrib, now);
}

/* The CPU's counter has moved after @time. */
static void read_class(struct etop_class_account *account, u64 uj, s64 time)
{
	account->stalled |= account->still > MAX_STILL_NS;
	account->still = uj == account->read_uj ?
				 etop_min(account->still + time, STALE_NS) :
				 0;
	account->read_uj = uj;
}

/* Passes on what the interval's tasks have learned to their programs. */
static void tell_programs(struct etop_attribution *attrib)
{
	struct etop_interval *interval = &attrib->interval;
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < interval->nr_shares; i++) {
		struct etop_payer *payer = interval->shares[i].payer;

		payer->unshared +=
			etop_min(interval->shares[i].time, ETOP_SECOND);
		if (payer->unshared >= (payer->ended ? 1 : SHARE_NS))
			etop_program_share(attrib->setup.silicon, payer);
	}
}

/* What the open interval drew, less what it cost to wake the package and read it. */
s64 etop_attrib_energy(const struct etop_attribution *attrib,
		       unsigned int class)
{
	const struct etop_interval *interval = &attrib->interval;
	s64 energy = etop_pending_nj(&attrib->accounts[class]), active;

	if (attrib->setup.exact || interval->idle_for < ETOP_TAIL_NS ||
	    (interval->nr_runs &&
	     interval->first_run < attrib->began.read + WAKE_UP_NS))
		return energy;
	active = etop_laws_of(attrib, class)->anchors[ETOP_ANCHOR_ACTIVE];
	return energy - etop_min(etop_energy(active, WAKE_UP_NS), energy / 2);
}

static s64 lag_of(const struct etop_attribution *attrib, enum etop_term term)
{
	return etop_energy(
		etop_laws_of(attrib, ETOP_CLASS_CPU)->terms[term].value,
		ETOP_MS);
}

/*
 * A punctual counter holds whole updates. Where timing leaves their number in doubt,
 * one more or less may be far beyond what the model could be off by.
 */
static etop_noinline s64 recount(struct etop_attribution *attrib, s64 span)
{
	const struct etop_interval *interval = &attrib->interval;
	const struct etop_filter *filter =
		&attrib->models[ETOP_CLASS_CPU].filter;
	s64 length = interval->end - interval->start;
	s64 period = attrib->updates.period;
	s64 more = etop_attrib_energy(attrib, ETOP_CLASS_CPU) -
		   etop_model_expects(attrib, length);
	s64 power = etop_model_edge_power(attrib, ETOP_CLASS_CPU);
	s64 implied = length +
		      etop_mul(etop_ratio(more, etop_energy(power, period) + 1,
					  4 * ETOP_ONE),
			       period, ETOP_RATIO_SHIFT);
	s64 whole = (implied + period / 2) / period * period;

	if (whole <= 0 || etop_abs(whole - implied) > period / WHOLE_PARTS ||
	    etop_abs(whole - span) >= period ||
	    filter->lateness[etop_interval_ends_idle(interval)] >
		    MAX_RECOUNTED_LATENESS)
		return span;
	etop_updates_correct(&attrib->updates, &attrib->edge, whole - span);
	return whole;
}

/* The energy read was drawn in @span, by what ran until @end. */
static void close_interval(struct etop_attribution *attrib, s64 end, s64 span)
{
	struct etop_interval *interval = &attrib->interval;
	unsigned int class, classes = 0;
	s64 length, dozed;

	etop_interval_gather(attrib, end);
	length = interval->end - interval->start;
	if (attrib->edge.deviation && !attrib->began.deviation &&
	    span < MAX_RECOUNTED_NS &&
	    etop_updates_is_punctual(&attrib->updates))
		span = recount(attrib, span);
	dozed = etop_interval_began_idle(interval) -
		etop_interval_ends_idle(interval);
	span = etop_max(span + dozed * lag_of(attrib, ETOP_TERM_DOZE),
			span / 2 + 1);

	for_each_class(class) {
		struct etop_class_account *account = &attrib->accounts[class];

		if (class == ETOP_CLASS_DRAM && !attrib->setup.has_dram)
			continue;
		if (account->stalled || account->still > MAX_STILL_NS) {
			write_off_class(account);
			continue;
		}
		if (length > 0)
			etop_model_learn(
				attrib, class,
				etop_attrib_energy(attrib, class) +
					etop_energy(etop_model_edge_power(
							    attrib, class),
						    length - span),
				length);
		/* It holds some work from before there was a log. */
		if (attrib->first && interval->nr_runs)
			etop_filter_forget_level(&attrib->models[class].filter);
		classes |= 1U << class;
	}
	if (attrib->setup.core_shift)
		etop_cores_learn(attrib, span);
	etop_attrib_divide(attrib, classes, span);
	if (attrib->setup.learn)
		tell_programs(attrib);
	etop_interval_next(interval);
	attrib->due = 0;
	attrib->moved = false;
	attrib->first = false;
	attrib->throttled = false;
}

static void take_edge(struct etop_attribution *attrib)
{
	attrib->began = attrib->edge;
	attrib->edge = etop_updates_edge(&attrib->updates);
	attrib->updates.guessed = false;
}

/* Closes the interval at the counter's last update, unless it starts there. */
static etop_noinline void close_at_update(struct etop_attribution *attrib)
{
	struct etop_updates *updates = &attrib->updates;
	unsigned int class;

	if (!attrib->moved)
		return;
	if (attrib->edge.guessed && !updates->guessed)
		for_each_class(class)
			attrib->accounts[class].carry -= etop_filter_let_go(
				&attrib->models[class].filter);
	take_edge(attrib);
	close_interval(
		attrib,
		etop_min(attrib->edge.time - lag_of(attrib, ETOP_TERM_LAG),
			 updates->moved),
		etop_clamp(attrib->edge.metered - attrib->began.metered,
			   updates->period / 4, ETOP_MAX_SPAN));
}

/* Nothing is known of the time up to @now. */
void etop_attrib_restart(struct etop_attribution *attrib, s64 now)
{
	close_at_update(attrib);
	write_off(attrib, now);
	etop_updates_restart(&attrib->updates, now);
	take_edge(attrib);
	attrib->stale = false;
	attrib->first = !attrib->setup.exact;
}

/* Runs wait for the counter to move, but not for ever. */
static etop_noinline void wait_for_counter(struct etop_attribution *attrib,
					   s64 now)
{
	const struct etop_updates *updates = &attrib->updates;

	if (!attrib->stale && now - updates->moved < STALE_NS) {
		/* The lanes have no room for all that runs in a long period. */
		if (now - updates->moved > 2 * ETOP_INTERVAL_NS)
			etop_interval_gather(attrib,
					     updates->read - 2 * ETOP_MS);
		return;
	}
	attrib->stalls += !attrib->stale;
	attrib->stale = true;
	attrib->interval.lost_runs += write_off(attrib, now);
}

/* The last update before a run starts or ends, if that is not too soon. */
static etop_noinline s64 find_due(const struct etop_attribution *attrib)
{
	const struct etop_interval *interval = &attrib->interval;
	s64 length = ETOP_INTERVAL_NS;

	if (etop_attrib_is_capped(attrib) ||
	    attrib->models[ETOP_CLASS_CPU].settled > SETTLED_INTERVALS)
		length = LONG_INTERVAL_NS;
	else if (attrib->models[ETOP_CLASS_CPU].observations <
			 FIRST_INTERVALS &&
		 !attrib->edge.blur &&
		 etop_updates_is_punctual(&attrib->updates))
		length = SHORT_INTERVAL_NS;
	return etop_max(etop_interval_next_change(interval,
						  interval->end + ETOP_SECOND) -
				2 * ETOP_MS,
			interval->start + length);
}

/* Whether the open interval should end at the update that was seen at @now. */
static bool is_due(struct etop_attribution *attrib, s64 now)
{
	const struct etop_updates *updates = &attrib->updates;

	if (updates->gap > ETOP_INTERVAL_NS ||
	    attrib->accounts[ETOP_CLASS_DRAM].stalled)
		return true;
	if (!attrib->due)
		attrib->due = attrib->every_update ? 1 : find_due(attrib);
	return now - updates->period / 2 - lag_of(attrib, ETOP_TERM_LAG) >=
	       attrib->due;
}

/* @uj are running totals, read at @now, when the power cap was @throttled. */
void etop_attrib_sample(struct etop_attribution *attrib, s64 now,
			const u64 uj[ETOP_ATTRIB_CLASSES], bool throttled)
{
	struct etop_updates *updates = &attrib->updates;
	bool moved = uj[ETOP_CLASS_CPU] !=
		     attrib->accounts[ETOP_CLASS_CPU].read_uj;
	bool unattributable = attrib->stale;
	unsigned int class;

	now = etop_max(now, updates->read);
	if (now - updates->moved > ETOP_INTERVAL_NS) {
		/* An idle stretch or a stall gets an interval of its own. */
		close_at_update(attrib);
		unattributable |= now - updates->moved > MAX_INTERVAL_NS;
		if (!moved && now - updates->moved >= STALE_NS)
			wait_for_counter(attrib, now);
	}
	attrib->throttled |= throttled;
	attrib->capped +=
		((throttled ? ETOP_ONE : 0) - attrib->capped) / CAP_SAMPLES;
	if (!moved) {
		etop_updates_still(updates, now);
		return;
	}

	for_each_class(class)
		unattributable |= uj[class] - attrib->accounts[class].total_uj >
				  MAX_INTERVAL_UJ;
	if (unattributable)
		close_at_update(attrib);
	read_class(&attrib->accounts[ETOP_CLASS_CPU], uj[ETOP_CLASS_CPU], 0);
	if (attrib->setup.has_dram)
		read_class(&attrib->accounts[ETOP_CLASS_DRAM],
			   uj[ETOP_CLASS_DRAM], now - updates->moved);

	if (unattributable) {
		etop_attrib_restart(attrib, now);
	} else if (attrib->setup.exact) {
		updates->period = etop_max(now - updates->moved, ETOP_MS);
		updates->observed = true;
		etop_updates_restart(updates, now);
		close_interval(attrib, now,
			       etop_max(now - attrib->interval.start, 1));
	} else {
		etop_updates_moved(updates, now);
		if (updates->moves < ETOP_FIRST_MOVES)
			for_each_class(class)
				etop_idle_power_stretch(
					&attrib->idle_power[class],
					updates->period);
		attrib->moved = true;
		if (is_due(attrib, now))
			close_at_update(attrib);
	}
}

/*
 * Ends a round, in which all samples before @now were given. Returns the time
 * before which every run has been charged in full.
 */
u64 etop_attrib_finish(struct etop_attribution *attrib, s64 now)
{
	close_at_update(attrib);
	wait_for_counter(attrib, now);
	attrib->due = 0;
	return etop_max(etop_interval_finish(&attrib->interval, now), 0);
}

/* How long after a run a reading shows all of its tail. */
u64 etop_attrib_hold_off(const struct etop_attribution *attrib)
{
	return ETOP_TAIL_NS + etop_max(lag_of(attrib, ETOP_TERM_LAG), 0) +
	       etop_min(attrib->updates.period, 8 * ETOP_MS) * 3 / 2;
}

/* Returns the mask of the classes whose base active power has been learned. */
unsigned int etop_attrib_active_uw(const struct etop_attribution *attrib,
				   u64 uw[ETOP_ATTRIB_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		const struct etop_laws *laws = etop_laws_of(attrib, class);
		s64 errors[ETOP_TRIALS] = {}, error;
		unsigned int trial, stage;

		/* The errors of the stages largely cancel, which only trials show. */
		for_each_stage(stage)
			for_each_trial(trial)
				errors[trial] +=
					laws->terms[stage].errors[trial];
		error = etop_max(etop_trials_error(errors),
				 etop_term_error(laws, ETOP_TERM_ACTIVE));
		uw[class] =
			etop_energy(laws->anchors[ETOP_ANCHOR_ACTIVE], ETOP_MS);
		if (error &&
		    error < etop_times(etop_typical(laws), laws->usual_scale) /
				    10)
			known |= 1U << class;
	}
	return known;
}
