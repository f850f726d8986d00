// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a window closes: at an update of the counter, once it is long enough to
 * learn from, and as late as may be while the same tasks keep running.
 */
#include "attribution.h"

#define STALE_NS (3 * ETOP_SECOND)

/* A window longer or larger than this has no place in the arithmetic. */
#define MAX_WINDOW_NS (8 * ETOP_SECOND)
#define MAX_WINDOW_UJ (1ULL << 42)

/* A DRAM counter that is still for longer has stalled on its own. */
#define MAX_STILL_NS (32 * ETOP_MS)

/* In a longer window, noise could add up to what an update holds. */
#define MAX_RECOUNTED_NS (16 * ETOP_MS)

/* Energy counts updates if it comes within this part of a whole number. */
#define WHOLE_PARTS 5

/* Nor may readings be later than this, as a variance in milliseconds. */
#define MAX_RECOUNTED_LATENESS (ETOP_ONE / 100)

/* Linux gives the exit latency of Intel's C6 as 85 to 290 us. */
#define WAKE_UP_NS (150 * ETOP_US)

/*
 * Windows are this much longer once so many have had little to teach, and at
 * the power cap, where a short one has too few readings of the speed.
 */
#define LONG_WINDOW_NS (3 * ETOP_WINDOW_NS)
#define SETTLED_WINDOWS 32

/*
 * Only short windows tell a tail from the run before it. They cost more, so only the
 * first are, and only if their ends are known.
 */
#define SHORT_WINDOW_NS (ETOP_WINDOW_NS / 2)
#define FIRST_WINDOWS 512

/* Whether a package is at its cap is judged over so many samples. */
#define CAP_SAMPLES 16

/* How often a running task tells its program about its weights. */
#define SHARE_NS (48 * ETOP_MS)

/* @split starts zeroed, and its first sample follows a restart. */
void etop_split_init(struct etop_split *split,
		     const struct etop_split_setup *setup)
{
	unsigned int class;

	split->setup = *setup;
	for_each_class(class) {
		etop_floor_fix(&split->floors[class], setup->floor_uw[class]);
		etop_filter_init(&split->models[class].filter);
	}
	if (!setup->learn)
		etop_silicon_trust_verdicts(setup->silicon);
	etop_cadence_init(&split->cadence);
	etop_window_init(split);
}

static void write_off_class(struct etop_ledger *ledger)
{
	ledger->unattributed_uj += ledger->read_uj - ledger->total_uj;
	ledger->total_uj = ledger->read_uj;
	ledger->carry = 0;
	ledger->stalled = false;
}

/* Nobody is billed for the time up to @now. Returns the runs that it had. */
static u64 write_off(struct etop_split *split, s64 now)
{
	unsigned int class;

	for_each_class(class)
		write_off_class(&split->ledgers[class]);
	split->due = 0;
	return etop_window_drop(split, now);
}

/* The CPU's counter has moved after @interval. */
static void read_class(struct etop_ledger *ledger, u64 uj, s64 interval)
{
	ledger->stalled |= ledger->still > MAX_STILL_NS;
	ledger->still = uj == ledger->read_uj ?
				etop_min(ledger->still + interval, STALE_NS) :
				0;
	ledger->read_uj = uj;
}

/* Passes on what the window's tasks have learned to their programs. */
static void tell_programs(struct etop_split *split)
{
	struct etop_window *window = &split->window;
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < window->nr_shares; i++) {
		struct etop_payer *payer = window->shares[i].payer;

		payer->unshared +=
			etop_min(window->shares[i].time, ETOP_SECOND);
		if (payer->unshared >= (payer->ended ? 1 : SHARE_NS))
			etop_program_share(split->setup.silicon, payer);
	}
}

/* What the open window drew, less what it cost to wake the package and read it. */
s64 etop_split_energy(const struct etop_split *split, unsigned int class)
{
	const struct etop_window *window = &split->window;
	s64 energy = etop_unbooked_nj(&split->ledgers[class]), awake;

	if (split->setup.exact || window->rested < ETOP_TAIL_NS ||
	    (window->nr_runs &&
	     window->first_run < split->began.read + WAKE_UP_NS))
		return energy;
	awake = etop_laws_of(split, class)->anchors[ETOP_ANCHOR_AWAKE];
	return energy - etop_min(etop_energy(awake, WAKE_UP_NS), energy / 2);
}

static s64 lag_of(const struct etop_split *split, enum etop_term term)
{
	return etop_energy(
		etop_laws_of(split, ETOP_CLASS_CPU)->terms[term].value,
		ETOP_MS);
}

/*
 * A punctual counter holds whole updates. Where timing leaves their number in doubt,
 * one more or less may be far beyond what the model could be off by.
 */
static etop_noinline s64 recount(struct etop_split *split, s64 span)
{
	const struct etop_window *window = &split->window;
	const struct etop_filter *filter =
		&split->models[ETOP_CLASS_CPU].filter;
	s64 length = window->end - window->start;
	s64 period = split->cadence.period;
	s64 more = etop_split_energy(split, ETOP_CLASS_CPU) -
		   etop_model_expects(split, length);
	s64 power = etop_model_edge_power(split, ETOP_CLASS_CPU);
	s64 implied = length +
		      etop_mul(etop_ratio(more, etop_energy(power, period) + 1,
					  4 * ETOP_ONE),
			       period, ETOP_RATIO_SHIFT);
	s64 whole = (implied + period / 2) / period * period;

	if (whole <= 0 || etop_abs(whole - implied) > period / WHOLE_PARTS ||
	    etop_abs(whole - span) >= period ||
	    filter->lateness[etop_window_ends_idle(window)] >
		    MAX_RECOUNTED_LATENESS)
		return span;
	etop_cadence_correct(&split->cadence, &split->edge, whole - span);
	return whole;
}

/* The energy read was drawn in @span, by what ran until @end. */
static void close_window(struct etop_split *split, s64 end, s64 span)
{
	struct etop_window *window = &split->window;
	unsigned int class, classes = 0;
	s64 length, dozed;

	etop_window_gather(split, end);
	length = window->end - window->start;
	if (split->edge.doubt && !split->began.doubt &&
	    span < MAX_RECOUNTED_NS &&
	    etop_cadence_is_punctual(&split->cadence))
		span = recount(split, span);
	dozed = etop_window_began_idle(window) - etop_window_ends_idle(window);
	span = etop_max(span + dozed * lag_of(split, ETOP_TERM_DOZE),
			span / 2 + 1);

	for_each_class(class) {
		struct etop_ledger *ledger = &split->ledgers[class];

		if (class == ETOP_CLASS_DRAM && !split->setup.has_dram)
			continue;
		if (ledger->stalled || ledger->still > MAX_STILL_NS) {
			write_off_class(ledger);
			continue;
		}
		if (length > 0)
			etop_model_learn(
				split, class,
				etop_split_energy(split, class) +
					etop_energy(etop_model_edge_power(
							    split, class),
						    length - span),
				length);
		/* It holds some work from before there was a log. */
		if (split->first && window->nr_runs)
			etop_filter_forget_level(&split->models[class].filter);
		classes |= 1U << class;
	}
	if (split->setup.core_shift)
		etop_cores_learn(split, span);
	etop_split_divide(split, classes, span);
	if (split->setup.learn)
		tell_programs(split);
	etop_window_next(window);
	split->due = 0;
	split->moved = false;
	split->first = false;
	split->throttled = false;
}

static void take_edge(struct etop_split *split)
{
	split->began = split->edge;
	split->edge = etop_cadence_edge(&split->cadence);
	split->cadence.guessed = false;
}

/* Closes the window at the counter's last update, unless it starts there. */
static etop_noinline void close_at_update(struct etop_split *split)
{
	struct etop_cadence *cadence = &split->cadence;
	unsigned int class;

	if (!split->moved)
		return;
	if (split->edge.guessed && !cadence->guessed)
		for_each_class(class)
			split->ledgers[class].carry -= etop_filter_let_go(
				&split->models[class].filter);
	take_edge(split);
	close_window(split,
		     etop_min(split->edge.time - lag_of(split, ETOP_TERM_LAG),
			      cadence->moved),
		     etop_clamp(split->edge.metered - split->began.metered,
				cadence->period / 4, ETOP_MAX_SPAN));
}

/* Nothing is known of the time up to @now. */
void etop_split_restart(struct etop_split *split, s64 now)
{
	close_at_update(split);
	write_off(split, now);
	etop_cadence_restart(&split->cadence, now);
	take_edge(split);
	split->stale = false;
	split->first = !split->setup.exact;
}

/* Runs wait for the counter to move, but not for ever. */
static etop_noinline void wait_for_counter(struct etop_split *split, s64 now)
{
	const struct etop_cadence *cadence = &split->cadence;

	if (!split->stale && now - cadence->moved < STALE_NS) {
		/* The lanes have no room for all that runs in a long period. */
		if (now - cadence->moved > 2 * ETOP_WINDOW_NS)
			etop_window_gather(split, cadence->read - 2 * ETOP_MS);
		return;
	}
	split->stalls += !split->stale;
	split->stale = true;
	split->window.lost_runs += write_off(split, now);
}

/* The last update before a run starts or ends, if that is not too soon. */
static etop_noinline s64 find_due(const struct etop_split *split)
{
	const struct etop_window *window = &split->window;
	s64 length = ETOP_WINDOW_NS;

	if (etop_split_is_capped(split) ||
	    split->models[ETOP_CLASS_CPU].settled > SETTLED_WINDOWS)
		length = LONG_WINDOW_NS;
	else if (split->models[ETOP_CLASS_CPU].lessons < FIRST_WINDOWS &&
		 !split->edge.blur && etop_cadence_is_punctual(&split->cadence))
		length = SHORT_WINDOW_NS;
	return etop_max(etop_window_next_change(window,
						window->end + ETOP_SECOND) -
				2 * ETOP_MS,
			window->start + length);
}

/* Whether the open window should end at the update that was seen at @now. */
static bool is_due(struct etop_split *split, s64 now)
{
	const struct etop_cadence *cadence = &split->cadence;

	if (cadence->gap > ETOP_WINDOW_NS ||
	    split->ledgers[ETOP_CLASS_DRAM].stalled)
		return true;
	if (!split->due)
		split->due = split->every_update ? 1 : find_due(split);
	return now - cadence->period / 2 - lag_of(split, ETOP_TERM_LAG) >=
	       split->due;
}

/* @uj are running totals, read at @now, when the power cap was @throttled. */
void etop_split_sample(struct etop_split *split, s64 now,
		       const u64 uj[ETOP_BILLED_CLASSES], bool throttled)
{
	struct etop_cadence *cadence = &split->cadence;
	bool moved = uj[ETOP_CLASS_CPU] !=
		     split->ledgers[ETOP_CLASS_CPU].read_uj;
	bool unbillable = split->stale;
	unsigned int class;

	now = etop_max(now, cadence->read);
	if (now - cadence->moved > ETOP_WINDOW_NS) {
		/* A rest or a stall gets a window of its own. */
		close_at_update(split);
		unbillable |= now - cadence->moved > MAX_WINDOW_NS;
		if (!moved && now - cadence->moved >= STALE_NS)
			wait_for_counter(split, now);
	}
	split->throttled |= throttled;
	split->capped +=
		((throttled ? ETOP_ONE : 0) - split->capped) / CAP_SAMPLES;
	if (!moved) {
		etop_cadence_still(cadence, now);
		return;
	}

	for_each_class(class)
		unbillable |= uj[class] - split->ledgers[class].total_uj >
			      MAX_WINDOW_UJ;
	if (unbillable)
		close_at_update(split);
	read_class(&split->ledgers[ETOP_CLASS_CPU], uj[ETOP_CLASS_CPU], 0);
	if (split->setup.has_dram)
		read_class(&split->ledgers[ETOP_CLASS_DRAM],
			   uj[ETOP_CLASS_DRAM], now - cadence->moved);

	if (unbillable) {
		etop_split_restart(split, now);
	} else if (split->setup.exact) {
		etop_cadence_restart(cadence, now);
		close_window(split, now,
			     etop_max(now - split->window.start, 1));
	} else {
		etop_cadence_moved(cadence, now);
		if (cadence->moves < ETOP_FIRST_MOVES)
			for_each_class(class)
				etop_floor_stretch(&split->floors[class],
						   cadence->period);
		split->moved = true;
		if (is_due(split, now))
			close_at_update(split);
	}
}

/*
 * Ends a round, in which all samples before @now were given. Returns the time
 * before which every run has been billed in full.
 */
u64 etop_split_finish(struct etop_split *split, s64 now)
{
	close_at_update(split);
	wait_for_counter(split, now);
	split->due = 0;
	return etop_max(etop_window_finish(&split->window, now), 0);
}

/* How long after a run a reading shows all of its tail. */
u64 etop_split_linger(const struct etop_split *split)
{
	return ETOP_TAIL_NS + etop_max(lag_of(split, ETOP_TERM_LAG), 0) +
	       etop_min(split->cadence.period, 8 * ETOP_MS) * 3 / 2;
}

/* Returns the mask of the classes whose cost of being awake has been learned. */
unsigned int etop_split_awake_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		const struct etop_laws *laws = etop_laws_of(split, class);
		s64 errors[ETOP_TRIALS] = {}, error;
		unsigned int trial, stage;

		/* The errors of the stages largely cancel, which only trials show. */
		for_each_stage(stage)
			for_each_trial(trial)
				errors[trial] +=
					laws->terms[stage].errors[trial];
		error = etop_max(etop_trials_error(errors),
				 etop_term_error(laws, ETOP_TERM_AWAKE));
		uw[class] =
			etop_energy(laws->anchors[ETOP_ANCHOR_AWAKE], ETOP_MS);
		if (error &&
		    error < etop_times(etop_typical(laws), laws->usual_scale) /
				    10)
			known |= 1U << class;
	}
	return known;
}
