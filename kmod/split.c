// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each time the counter moves, a window closes. What it drew above the idle
 * floor is divided among the tasks that ran in it, to the microjoule.
 */
#include "split.h"

#define STALE_NS (3 * ETOP_SECOND)

/* More than any window holds, and little enough to count in nanojoules. */
#define MAX_WINDOW_UJ (1ULL << 42)

/* A debt is kept up to what the floor draws in this many counter updates. */
#define DEBT_UPDATES 8
#define DEBT_MEMORY_NS ETOP_SECOND

/* A window is calm if runs, and runs with their tails, fill this little. */
#define CALM_RUN_PARTS 64
#define CALM_TAIL_PARTS 8
#define CALM_MAX_SURPRISE 4

/* A DRAM counter that is still for longer has stalled on its own. */
#define MAX_STILL_NS (32 * ETOP_MS)

#define RATE_SHIFT 32

/* @split starts zeroed, and its first sample follows a restart. */
void etop_split_init(struct etop_split *split)
{
	etop_cadence_init(&split->cadence);
	etop_window_init(&split->window);
}

static u64 unbooked_uj(const struct etop_ledger *ledger)
{
	return ledger->read_uj - ledger->total_uj;
}

static s64 unbooked_nj(const struct etop_ledger *ledger)
{
	return (s64)unbooked_uj(ledger) * ETOP_NJ_PER_UJ;
}

static void write_off_class(struct etop_ledger *ledger)
{
	ledger->unattributed_uj += unbooked_uj(ledger);
	ledger->total_uj = ledger->read_uj;
	ledger->carry = 0;
}

/* Nobody is billed for the open window, which is taken to end at @now. */
static void write_off(struct etop_split *split, s64 now)
{
	unsigned int class;

	for_each_class(class)
		write_off_class(&split->ledgers[class]);
	etop_window_drop(&split->window, now);
}

/* Nothing is known of the time up to @now. */
void etop_split_restart(struct etop_split *split, s64 now)
{
	write_off(split, now);
	etop_cadence_restart(&split->cadence, now);
	split->stale = false;
}

/*
 * Clamping at zero window by window would keep the noise above the floor and
 * throw away the noise below it, so a shortfall is carried as a debt.
 */
static u64 above_floor(struct etop_ledger *ledger, s64 span, s64 period)
{
	s64 floor = ledger->floor.power;
	s64 owed =
		unbooked_nj(ledger) - etop_energy(floor, span) + ledger->carry;
	s64 uj = etop_max(owed, 0) / ETOP_NJ_PER_UJ;

	ledger->carry = etop_max(owed - uj * ETOP_NJ_PER_UJ,
				 -etop_energy(floor, DEBT_UPDATES * period));
	return uj;
}

/*
 * In a long window with hardly a run, the floor's own drift outweighs the runs.
 * They pay no more than is plausible, and the window measures the floor.
 */
static u64 calm_bill(struct etop_ledger *ledger, s64 span, s64 runtime)
{
	s64 expected = etop_energy(ledger->floor.task_power, runtime);
	s64 energy = unbooked_nj(ledger);
	s64 above = energy - etop_energy(ledger->floor.power, span);

	/* A debt says little of the next task if it is old, or from a guess. */
	if (!ledger->floor.seen || span >= DEBT_MEMORY_NS)
		ledger->carry = 0;
	ledger->carry -= etop_mul(ledger->carry,
				  etop_div(span, DEBT_MEMORY_NS, RATE_SHIFT),
				  RATE_SHIFT);

	etop_floor_learn_calm(&ledger->floor, etop_max(energy - expected, 0),
			      span);
	return etop_clamp(above / CALM_MAX_SURPRISE, 0, expected) *
	       CALM_MAX_SURPRISE / ETOP_NJ_PER_UJ;
}

static s64 part_of(const struct etop_window *window,
		   const struct etop_share *share)
{
	return window->time ? share->time : share->tail;
}

/*
 * Rounds the running sum of the shares, not each share, so that every remainder
 * is carried to the next one and the last comes out even.
 */
static void divide(struct etop_split *split,
		   const u64 bill[ETOP_BILLED_CLASSES])
{
	struct etop_window *window = &split->window;
	u64 paid[ETOP_BILLED_CLASSES] = {}, uj[ETOP_BILLED_CLASSES];
	const struct etop_share *share;
	s64 whole = 0, sum = 0, done;
	unsigned int class;

	for_each_share(share, window)
		whole += part_of(window, share);

	for_each_share(share, window) {
		if (!share->payer || !part_of(window, share))
			continue;
		sum += part_of(window, share);
		done = sum < whole ? etop_min(etop_div(sum, whole, RATE_SHIFT),
					      1LL << RATE_SHIFT) :
				     1LL << RATE_SHIFT;
		for_each_class(class) {
			uj[class] = etop_max(etop_mul(bill[class], done,
						      RATE_SHIFT) -
						     paid[class],
					     0);
			paid[class] += uj[class];
		}
		etop_split_charge(share->payer, share->time, uj);
	}

	for_each_class(class)
		split->ledgers[class].unattributed_uj +=
			bill[class] - paid[class];
}

/* Whether the class shows nothing of this window, or more than this window. */
static bool is_out_of_step(struct etop_ledger *ledger, s64 span)
{
	s64 still = ledger->still;

	ledger->still = unbooked_uj(ledger) ? 0 :
					      etop_min(still + span, STALE_NS);
	return etop_max(still, ledger->still) > MAX_STILL_NS;
}

static void close_window(struct etop_split *split, s64 span)
{
	struct etop_window *window = &split->window;
	s64 runtime = etop_min(window->time, ETOP_MAX_TIME);
	bool calm = runtime <= span / CALM_RUN_PARTS &&
		    window->disturbed <= span / CALM_TAIL_PARTS;
	u64 bill[ETOP_BILLED_CLASSES];
	unsigned int class;

	for_each_class(class) {
		struct etop_ledger *ledger = &split->ledgers[class];

		if (is_out_of_step(ledger, span)) {
			write_off_class(ledger);
			bill[class] = 0;
		} else if (calm) {
			bill[class] = calm_bill(ledger, span, runtime);
		} else {
			etop_floor_learn_busy(&ledger->floor,
					      unbooked_nj(ledger), span,
					      runtime);
			bill[class] = above_floor(ledger, span,
						  split->cadence.period);
		}
		ledger->idle_uj += unbooked_uj(ledger) - bill[class];
		ledger->total_uj = ledger->read_uj;
	}
	divide(split, bill);
	etop_window_next(window);

	/* No bill depends on these spans, so start afresh for those that do. */
	if (calm)
		split->cadence.slack = 0;
}

/* In what time the window's tasks and the floor would draw its energy. */
static s64 implied_span(const struct etop_split *split)
{
	const struct etop_ledger *cpu = &split->ledgers[ETOP_CLASS_CPU];
	const struct etop_window *window = &split->window;
	s64 tasks = etop_energy(cpu->floor.task_power,
				etop_min(window->time, ETOP_MAX_TIME));
	s64 power = cpu->floor.power +
		    etop_power(tasks, window->end - window->start);

	if (!power)
		return split->cadence.period;
	return etop_div(unbooked_nj(cpu), power, ETOP_WATT_SHIFT);
}

/* Runs wait for the counter to move, but not for ever. */
static void wait_for_counter(struct etop_split *split, s64 now)
{
	struct etop_window *window = &split->window;

	if (now - split->cadence.moved < STALE_NS) {
		etop_window_gather(window,
				   etop_cadence_earliest(&split->cadence, now));
		return;
	}
	split->stalls += !split->stale;
	split->stale = true;
	etop_window_gather(window, now);
	window->lost_runs += window->nr_runs;
	write_off(split, now);
}

/* @uj are running totals, read at @now. */
void etop_split_sample(struct etop_split *split, s64 now,
		       const u64 uj[ETOP_BILLED_CLASSES])
{
	struct etop_cadence *cadence = &split->cadence;
	bool moved = uj[ETOP_CLASS_CPU] !=
		     split->ledgers[ETOP_CLASS_CPU].read_uj;
	bool unbillable = split->stale;
	unsigned int class;
	s64 span;

	now = etop_max(now, cadence->read);
	for_each_class(class) {
		split->ledgers[class].read_uj = uj[class];
		unbillable |= unbooked_uj(&split->ledgers[class]) >
			      MAX_WINDOW_UJ;
	}

	if (!moved) {
		cadence->read = now;
		wait_for_counter(split, now);
	} else if (unbillable) {
		etop_split_restart(split, now);
	} else {
		etop_window_gather(&split->window,
				   etop_cadence_first_guess(cadence, now));
		span = etop_cadence_moved(cadence, now, implied_span(split));
		etop_window_gather(&split->window, cadence->edge);
		close_window(split, span);
		if (cadence->changed)
			for_each_class(class)
				etop_floor_forget(&split->ledgers[class].floor);
	}
}

/*
 * Ends a round, in which all samples before @now were given. Returns the time
 * before which every run has been billed in full.
 */
u64 etop_split_finish(struct etop_split *split, s64 now)
{
	wait_for_counter(split, now);
	return etop_max(etop_window_finish(&split->window, now), 0);
}

/* How long to go on sampling after a run, for a window to end past its tail. */
u64 etop_split_linger(const struct etop_split *split)
{
	return ETOP_TAIL_NS + 2 * etop_min(split->cadence.period, 8 * ETOP_MS);
}

/* Returns false while the package has not been seen idle. */
bool etop_split_floor_uw(const struct etop_split *split,
			 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class;

	for_each_class(class)
		uw[class] =
			etop_energy(split->ledgers[class].floor.power, ETOP_MS);
	return split->ledgers[ETOP_CLASS_CPU].floor.seen;
}
