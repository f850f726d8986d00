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

/* How often a running task tells its program about its weights. */
#define SHARE_NS (16 * ETOP_MS)

/* @split starts zeroed, and its first sample follows a restart. */
void etop_split_init(struct etop_split *split,
		     const struct etop_split_setup *setup)
{
	unsigned int class;

	split->setup = *setup;
	for_each_class(class) {
		etop_floor_fix(&split->floors[class], setup->floor_uw[class]);
		etop_model_init(split, class);
	}
	if (!setup->learn)
		etop_silicon_trust_verdicts(setup->silicon);
	split->cores.gain = ETOP_ONE;
	split->cores.gain_error = ETOP_ONE / 3;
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
	s64 typical[ETOP_BILLED_CLASSES];
	unsigned int i;

	for_each_class(i)
		typical[i] = etop_typical(&split->models[i]);
	for (i = ETOP_FIRST_SHARE; i < window->nr_shares; i++) {
		struct etop_payer *payer = window->shares[i].payer;

		payer->unshared +=
			etop_min(window->shares[i].time, ETOP_SECOND);
		if (payer->unshared >= (payer->ended ? 1 : SHARE_NS))
			etop_program_share(split->setup.silicon, payer,
					   typical);
	}
}

/* The energy read was drawn in @span, by what ran until @end. */
static void close_window(struct etop_split *split, s64 end, s64 span)
{
	unsigned int class, classes = 0;
	s64 length;

	etop_window_gather(split, end);
	length = split->window.end - split->window.start;
	for_each_class(class) {
		struct etop_ledger *ledger = &split->ledgers[class];

		if (class == ETOP_CLASS_DRAM && !split->setup.has_dram)
			continue;
		if (is_out_of_step(ledger, span)) {
			write_off_class(ledger);
			continue;
		}
		if (length > 0)
			etop_model_learn(split, class,
					 etop_scale(etop_unbooked_nj(ledger),
						    etop_ratio(length, span,
							       4 * ETOP_ONE)),
					 length);
		classes |= 1U << class;
	}
	if (split->setup.core_shift)
		etop_cores_learn(
			split,
			etop_unbooked_nj(&split->ledgers[ETOP_CLASS_CPU]),
			span);
	etop_split_divide(split, classes, span);
	if (split->setup.learn)
		tell_programs(split);
	etop_window_next(&split->window);
	split->due = 0;
	split->moved = false;
	split->throttled = false;
}

static s64 lag_of(const struct etop_split *split)
{
	return etop_energy(
		split->models[ETOP_CLASS_CPU].terms[ETOP_TERM_LAG].value,
		ETOP_MS);
}

/* Closes the window at the counter's last update, unless it starts there. */
static etop_noinline void close_at_update(struct etop_split *split)
{
	struct etop_cadence *cadence = &split->cadence;
	s64 start = split->edge.metered;

	if (!split->moved)
		return;
	split->edge = etop_cadence_edge(cadence);
	close_window(split,
		     etop_min(split->edge.time - lag_of(split), cadence->moved),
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

	if (split->every_update)
		return 1;
	return etop_max(etop_window_next_change(window,
						window->end + ETOP_SECOND) -
				2 * ETOP_MS,
			window->start + ETOP_WINDOW_NS);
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
		if (!split->due)
			split->due = find_due(split);
		/* An update that may be miscounted is a poor place to end. */
		if (cadence->grid - lag_of(split) >= split->due &&
		    (split->every_update ||
		     cadence->grid - lag_of(split) >=
			     split->due + PATIENCE_NS ||
		     !etop_cadence_edge(cadence).doubt))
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
	return ETOP_TAIL_NS + etop_max(lag_of(split), 0) +
	       etop_min(split->cadence.period, 8 * ETOP_MS) * 3 / 2;
}

/* Returns the mask of the classes whose cost of being awake has been learned. */
unsigned int etop_split_awake_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		const struct etop_model *model = &split->models[class];
		const struct etop_estimate *awake = model->terms;
		s64 error = etop_scale(etop_model_awake_scale(split, class),
				       etop_sqrt(awake->variance));
		unsigned int trial;

		for_each_trial(trial)
			error = etop_max(error, etop_abs(awake->errors[trial]));
		uw[class] = etop_energy(awake->value, ETOP_MS);
		if (split->setup.learn && error < etop_typical(model) / 10)
			known |= 1U << class;
	}
	return known;
}
