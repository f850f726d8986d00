// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a window closes: at an update of the counter, once it is long enough to
 * learn from, and as late as may be while the same tasks keep running.
 */
#include "split.h"

#define STALE_NS (3 * ETOP_SECOND)

/* A window longer or larger than this has no place in the arithmetic. */
#define MAX_WINDOW_NS (8 * ETOP_SECOND)
#define MAX_WINDOW_UJ (1ULL << 42)

/* A DRAM counter that is still for longer has stalled on its own. */
#define MAX_STILL_NS (32 * ETOP_MS)

/* A window waits for a better end than a doubtful update, but for one at most. */
#define PATIENCE_NS (900 * ETOP_US)

/* Linux gives the exit latency of Intel's C6 as 85 to 290 us. */
#define WAKE_UP_NS (150 * ETOP_US)

/*
 * Windows are this much longer once so many have had little to teach. So they are at
 * the power cap, where the speed is read too seldom to show a change in a short one.
 */
#define LONG_WINDOW_NS (3 * ETOP_WINDOW_NS)
#define SETTLED_WINDOWS 32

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
		etop_model_init(&split->models[class], setup->learn);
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

/* Whether the class shows nothing of this window, or more than this window. */
static bool is_out_of_step(struct etop_ledger *ledger, s64 span)
{
	s64 still = ledger->still;

	ledger->still =
		etop_unbooked_nj(ledger) ? 0 : etop_min(still + span, STALE_NS);
	return etop_max(still, ledger->still) > MAX_STILL_NS;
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

	if (split->setup.exact || !window->began_asleep ||
	    (window->nr_runs &&
	     window->first_run < split->began_at + WAKE_UP_NS))
		return energy;
	awake = etop_awake_power(&split->models[class], 0);
	return energy - etop_min(etop_energy(awake, WAKE_UP_NS), energy / 2);
}

static s64 lag_of(const struct etop_split *split, enum etop_term term)
{
	return etop_energy(split->models[ETOP_CLASS_CPU].terms[term].value,
			   ETOP_MS);
}

/* The energy read was drawn in @span, by what ran until @end. */
static void close_window(struct etop_split *split, s64 end, s64 span)
{
	struct etop_window *window = &split->window;
	unsigned int class, classes = 0;
	s64 length, dozed, fit;

	etop_window_gather(split, end);
	dozed = window->began_idle - etop_window_ends_idle(window);
	span = etop_max(span + dozed * lag_of(split, ETOP_TERM_DOZE),
			span / 2 + 1);
	length = window->end - window->start;
	fit = etop_ratio(length, span, 4 * ETOP_ONE);

	for_each_class(class) {
		struct etop_ledger *ledger = &split->ledgers[class];

		if (class == ETOP_CLASS_DRAM && !split->setup.has_dram)
			continue;
		if (is_out_of_step(ledger, span)) {
			write_off_class(ledger);
			continue;
		}
		if (length > 0)
			etop_model_learn(
				split, class,
				etop_scale(etop_split_energy(split, class),
					   fit),
				length);
		classes |= 1U << class;
	}
	if (split->setup.core_shift)
		etop_cores_learn(split);
	etop_split_divide(split, classes, span);
	if (split->setup.learn)
		tell_programs(split);
	etop_window_next(window);
	split->due = 0;
	split->moved = false;
	split->throttled = false;
}

/* Closes the window at the counter's last update, unless it starts there. */
static etop_noinline void close_at_update(struct etop_split *split)
{
	struct etop_cadence *cadence = &split->cadence;
	s64 start = split->edge.metered;

	if (!split->moved)
		return;
	split->began_at = split->edge.read;
	split->edge = etop_cadence_edge(cadence);
	close_window(split,
		     etop_min(split->edge.time - lag_of(split, ETOP_TERM_LAG),
			      cadence->moved),
		     etop_clamp(split->edge.metered - start,
				cadence->period / 4, ETOP_MAX_SPAN));
}

/* Nothing is known of the time up to @now. */
void etop_split_restart(struct etop_split *split, s64 now)
{
	close_at_update(split);
	write_off(split, now);
	etop_cadence_restart(&split->cadence, now);
	split->edge = etop_cadence_edge(&split->cadence);
	split->stale = false;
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
	return etop_max(etop_window_next_change(window,
						window->end + ETOP_SECOND) -
				2 * ETOP_MS,
			window->start + length);
}

/* Whether the open window should end at the update that was just seen. */
static bool is_due(struct etop_split *split)
{
	struct etop_cadence *cadence = &split->cadence;
	s64 overdue = cadence->moved - cadence->period / 2 -
		      lag_of(split, ETOP_TERM_LAG);

	if (split->every_update || cadence->gap > ETOP_WINDOW_NS)
		return true;
	if (!split->due)
		split->due = find_due(split);
	overdue -= split->due;

	/* An update that may be miscounted is a poor place to end. */
	return overdue >= PATIENCE_NS ||
	       (overdue >= 0 && !etop_cadence_edge(cadence).doubt);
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
	for_each_class(class)
		split->ledgers[class].read_uj = uj[class];

	if (unbillable) {
		etop_split_restart(split, now);
	} else if (split->setup.exact) {
		etop_cadence_restart(cadence, now);
		close_window(split, now,
			     etop_max(now - split->window.start, 1));
	} else {
		etop_cadence_moved(cadence, now);
		split->moved = true;
		if (is_due(split))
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
		const struct etop_model *model = &split->models[class];
		const struct etop_laws *laws =
			&split->setup.silicon->laws[class];
		s64 errors[ETOP_TRIALS] = {}, error;
		unsigned int trial, stage;

		/* The errors of the stages largely cancel, which only trials show. */
		for_each_stage(stage)
			for_each_trial(trial)
				errors[trial] +=
					model->terms[stage].errors[trial];
		error = etop_max(etop_trials_error(errors),
				 etop_times(model->awake_scale,
					    model->terms[0].deviation));
		uw[class] = etop_energy(etop_awake_power(model, 0), ETOP_MS);
		if (split->setup.learn && model->awake_scale &&
		    error < etop_times(laws->typical.value, laws->usual_scale) /
				    10)
			known |= 1U << class;
	}
	return known;
}
