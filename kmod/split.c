// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each time the counter moves, a window closes. What it drew above the idle
 * floor is divided among the tasks that ran in it, to the microjoule. Only while
 * nothing changes does a window stay open for longer.
 */
#include "split.h"

#define STALE_NS (3 * ETOP_SECOND)

/* A window longer or larger than this has no place in the arithmetic. */
#define MAX_WINDOW_NS (8 * ETOP_SECOND)
#define MAX_WINDOW_UJ (1ULL << 42)

/* A debt is kept up to what the floor draws in this many counter updates. */
#define DEBT_UPDATES 8
#define DEBT_MEMORY_NS ETOP_SECOND

/* A window is calm if runs, and runs with their tails, fill this little. */
#define CALM_RUN_PARTS 64
#define CALM_TAIL_PARTS 8
#define CALM_EXACT_PARTS 16
#define CALM_MAX_SURPRISE 4

/* How long a sign of the power cap holds, and how long it is remembered. */
#define THROTTLE_NS (500 * ETOP_US)
#define THROTTLE_MEMORY_NS (64 * ETOP_MS)
#define MOSTLY_THROTTLED ETOP_PERCENT(75)

/* The power at an edge is that of so much time after it. */
#define GLANCE_NS (100 * ETOP_US)
#define MIN_GLANCE_NS (2 * ETOP_US)

/* By what part the energy expected of tasks, and of the floor, may be off. */
#define VAGUE_TASK_PARTS 2
#define VAGUE_FLOOR_PARTS 256

/* A DRAM counter that is still for longer has stalled on its own. */
#define MAX_STILL_NS (32 * ETOP_MS)

/* @split starts zeroed, and its first sample follows a restart. */
void etop_split_init(struct etop_split *split,
		     const struct etop_split_setup *setup)
{
	unsigned int class;

	split->setup = *setup;
	for_each_class(class)
		etop_model_init(&split->models[class], setup->floor_uw[class]);
	etop_cadence_init(&split->cadence);
	etop_cores_init(split);
	etop_window_next(&split->window);
}

static u64 unbooked_uj(const struct etop_ledger *ledger)
{
	return ledger->read_uj - ledger->total_uj;
}

static void write_off_class(struct etop_ledger *ledger)
{
	ledger->unattributed_uj += unbooked_uj(ledger);
	ledger->total_uj = ledger->read_uj;
	ledger->carry = 0;
}

/* Nobody is billed for the time up to @now. Returns the runs that it had. */
static u64 write_off(struct etop_split *split, s64 now)
{
	unsigned int class;

	for_each_class(class)
		write_off_class(&split->ledgers[class]);
	return etop_window_drop(split, now);
}

/*
 * Clamping at zero window by window would keep the noise above the floor and
 * throw away the noise below it, so a shortfall is carried as a debt.
 */
static u64 above_floor(struct etop_split *split, unsigned int class, s64 span)
{
	struct etop_ledger *ledger = &split->ledgers[class];
	s64 floor = split->models[class].floor.value;
	s64 owed = etop_unbooked_nj(ledger) - etop_energy(floor, span) +
		   ledger->carry;
	s64 uj = etop_max(owed, 0) / ETOP_NJ_PER_UJ;

	ledger->carry = etop_max(
		owed - uj * ETOP_NJ_PER_UJ,
		-etop_energy(floor, DEBT_UPDATES * split->cadence.period));
	return uj;
}

/*
 * At the power cap, the total is the same whoever runs. Where that is the rule,
 * the windows that escape it are too few and too odd to learn from.
 */
bool etop_split_is_capped(const struct etop_split *split)
{
	return split->throttled_until > split->window.start ||
	       split->throttling > MOSTLY_THROTTLED;
}

static void note_throttling(struct etop_split *split, s64 span)
{
	bool throttled = split->throttled_until > split->window.start;

	split->throttling += etop_scale(
		throttled * ETOP_ONE - split->throttling,
		etop_ratio(span, span + THROTTLE_MEMORY_NS, ETOP_ONE));
}

static u64 busy_bill(struct etop_split *split, unsigned int class, s64 span)
{
	s64 energy = etop_unbooked_nj(&split->ledgers[class]);
	const struct etop_model *model = &split->models[class];
	bool telling = !split->cadence.suspect && !split->cadence.changed;
	bool learning;

	if (class == ETOP_CLASS_CPU) {
		note_throttling(split, span);
		telling &= !etop_split_is_capped(split);
	}
	learning = etop_model_busy(split, class, energy, span, telling);
	if (class == ETOP_CLASS_CPU && split->setup.core_shift)
		etop_cores_learn(split,
				 energy - etop_energy(model->floor.value, span),
				 span);
	if (learning)
		etop_model_learn(split, class, energy, span);
	if (learning && class == ETOP_CLASS_DRAM &&
	    split->window.work[class] != split->window.time)
		etop_model_trust_verdicts(split);
	return above_floor(split, class, span);
}

/*
 * In a long window with hardly a run, the floor's own drift outweighs the runs.
 * They pay no more than is plausible, and the window measures the floor.
 */
static u64 calm_bill(struct etop_split *split, unsigned int class, s64 span)
{
	struct etop_ledger *ledger = &split->ledgers[class];
	const struct etop_model *model = &split->models[class];
	s64 energy = etop_unbooked_nj(ledger);
	s64 above = energy - etop_energy(model->floor.value, span);
	s64 expected = etop_model_awake(split, class) +
		       (class == ETOP_CLASS_CPU ?
				split->window.energy :
				etop_energy(model->typical,
					    split->window.work[class]));

	/* A debt says little of the next task if it is old, or from a guess. */
	if (model->floor_source < ETOP_FLOOR_SEEN)
		ledger->carry = 0;
	ledger->carry -= etop_scale(ledger->carry,
				    etop_ratio(span, DEBT_MEMORY_NS, ETOP_ONE));

	etop_model_calm(split, class, etop_max(energy - expected, 0), span);
	return etop_clamp(above / CALM_MAX_SURPRISE, 0, expected) *
	       CALM_MAX_SURPRISE / ETOP_NJ_PER_UJ;
}

/* Whether the class shows nothing of this window, or more than this window. */
static bool is_out_of_step(struct etop_ledger *ledger, s64 span)
{
	s64 still = ledger->still;

	ledger->still = unbooked_uj(ledger) ? 0 :
					      etop_min(still + span, STALE_NS);
	return etop_max(still, ledger->still) > MAX_STILL_NS;
}

/* Books the open window's energy in one class. Returns what tasks owe of it. */
static u64 book(struct etop_split *split, unsigned int class, s64 span,
		bool calm)
{
	struct etop_ledger *ledger = &split->ledgers[class];
	u64 bill, above;

	if (is_out_of_step(ledger, span)) {
		write_off_class(ledger);
		return 0;
	}
	bill = calm ? calm_bill(split, class, span) :
		      busy_bill(split, class, span);

	/* What goes beyond a floor that the user gave is never idle. */
	above = bill;
	if (calm && split->models[class].floor_source == ETOP_FLOOR_FIXED)
		above = above_floor(split, class, span);
	bill = etop_min(bill, above);

	ledger->unattributed_uj += above - bill;
	ledger->idle_uj += unbooked_uj(ledger) - above;
	ledger->total_uj = ledger->read_uj;
	return bill;
}

static bool is_calm(const struct etop_split *split, s64 span)
{
	const struct etop_window *window = &split->window;

	/* A provider's windows are too long ever to be free of wake-ups. */
	if (split->setup.exact)
		return window->time <= span / CALM_EXACT_PARTS &&
		       split->models[ETOP_CLASS_CPU].floor_source !=
			       ETOP_FLOOR_FIXED;
	return window->time <= span / CALM_RUN_PARTS &&
	       window->disturbed <= span / CALM_TAIL_PARTS;
}

static void close_window(struct etop_split *split, s64 span)
{
	struct etop_window *window = &split->window;
	bool calm = is_calm(split, span);
	u64 bill[ETOP_BILLED_CLASSES] = {};
	unsigned int class;

	bill[ETOP_CLASS_CPU] = book(split, ETOP_CLASS_CPU, span, calm);
	if (split->setup.has_dram)
		bill[ETOP_CLASS_DRAM] =
			book(split, ETOP_CLASS_DRAM, span, calm);
	etop_split_divide(split, bill, span);
	if (split->setup.learn && !calm)
		etop_model_share(split);
	etop_window_next(window);

	/* No bill depends on these spans, so start afresh for those that do. */
	if (calm)
		split->cadence.slack = 0;
	if (split->cadence.changed)
		for_each_class(class)
			etop_model_forget_means(&split->models[class]);
}

static etop_noinline void close_held_window(struct etop_split *split)
{
	struct etop_steady *steady = &split->steady;

	if (!steady->samples)
		return;
	etop_window_skim(split, split->cadence.edge);
	close_window(split,
		     steady->first_span + etop_cadence_sum_up(&split->cadence,
							      &steady->later));
	steady->samples = 0;
}

/* Nothing is known of the time up to @now. */
void etop_split_restart(struct etop_split *split, s64 now)
{
	close_held_window(split);
	write_off(split, now);
	etop_cadence_restart(&split->cadence, now);
	split->stale = false;
}

/* Roughly, the power expected from the window's end to @until. */
static s64 power_ahead(const struct etop_split *split, s64 until)
{
	const struct etop_model *model = &split->models[ETOP_CLASS_CPU];
	s64 energy = etop_window_peek(split, until);

	return model->floor.value + model->awake[!energy].value +
	       etop_power(energy, until - split->window.end);
}

s64 etop_split_expected_power(const struct etop_split *split)
{
	const struct etop_window *window = &split->window;

	return split->models[ETOP_CLASS_CPU].floor.value +
	       etop_power(window->energy +
				  etop_model_awake(split, ETOP_CLASS_CPU),
			  window->end - window->start);
}

/*
 * While the phase is lost, and the task may be a stranger, more energy than
 * expected is more likely its work than a second update. Only nearly twice the
 * last power speaks for one, and not while that may be from a part of its run.
 */
static void allow_for_drift(const struct etop_split *split, s64 power,
			    struct etop_hint *hint)
{
	const struct etop_cadence *cadence = &split->cadence;

	if (cadence->adrift > ETOP_ADRIFT_CHANGES - 2)
		hint->implied = cadence->period;
	else if (split->last_power > power)
		hint->implied = etop_scale(hint->implied,
					   etop_ratio(power, split->last_power,
						      ETOP_ONE));
	hint->trend = ETOP_PERCENT(150);
}

/* Finds when the counter, which has moved at @now, did so. Returns the span. */
static s64 place_edge(struct etop_split *split, s64 now)
{
	s64 energy = etop_unbooked_nj(&split->ledgers[ETOP_CLASS_CPU]);
	struct etop_cadence *cadence = &split->cadence;
	const struct etop_window *window = &split->window;
	const struct etop_model *model = &split->models[ETOP_CLASS_CPU];
	struct etop_hint hint = {
		.implied = cadence->period,
		.vague = cadence->period,
		.trend = ETOP_ONE,
	};
	bool seen = model->floor_source >= ETOP_FLOOR_SEEN;
	s64 length, power, span;

	etop_window_gather(split, etop_cadence_first_guess(cadence, now));
	length = window->end - window->start;
	power = etop_split_expected_power(split);

	/* A guessed floor can be half the true one, and pass for two updates. */
	if (power && (seen || window->time >= length / 8))
		hint.implied = etop_div(energy, power, ETOP_WATT_SHIFT);
	if (power && seen)
		hint.vague = etop_scale(length,
					etop_ratio(power - model->floor.value,
						   power, ETOP_ONE)) /
				     VAGUE_TASK_PARTS +
			     length / VAGUE_FLOOR_PARTS;

	/* What a second update would add depends on who runs next. */
	if (power && hint.implied > length + cadence->period / 16 &&
	    now > window->end + cadence->period / 2)
		hint.trend = etop_ratio(power_ahead(split, now), power,
					16 * ETOP_ONE);

	if (cadence->adrift && etop_cadence_is_prompt(cadence, now))
		allow_for_drift(split, power, &hint);

	span = etop_cadence_moved(cadence, now, &hint);
	if (cadence->adrift)
		split->last_power = etop_power(energy, span);
	etop_window_gather(split, cadence->edge);
	etop_cadence_steer(
		cadence,
		span < 3 * cadence->period ?
			energy - etop_energy(etop_split_expected_power(split),
					     span) :
			0,
		now > window->end + MIN_GLANCE_NS ?
			power_ahead(split,
				    etop_min(now, window->end + GLANCE_NS)) :
			0);
	return span;
}

/* Runs wait for the counter to move, but not for ever. */
static void wait_for_counter(struct etop_split *split, s64 now)
{
	if (!split->stale && now - split->cadence.moved < STALE_NS) {
		etop_window_gather(split,
				   etop_cadence_earliest(&split->cadence, now));
		return;
	}
	split->stalls += !split->stale;
	split->stale = true;
	split->window.lost_runs += write_off(split, now);
}

static etop_noinline void take_sample(struct etop_split *split, s64 now,
				      const u64 uj[ETOP_BILLED_CLASSES])
{
	struct etop_cadence *cadence = &split->cadence;
	bool moved = uj[ETOP_CLASS_CPU] !=
		     split->ledgers[ETOP_CLASS_CPU].read_uj;
	bool unbillable = split->stale || now - cadence->moved > MAX_WINDOW_NS;
	unsigned int class;
	s64 span;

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
	} else if (split->setup.exact) {
		span = etop_max(now - split->window.start, 1);
		etop_cadence_restart(cadence, now);
		etop_window_gather(split, now);
		close_window(split, span);
	} else {
		span = place_edge(split, now);
		if (!etop_steady_begin(split, now, span))
			close_window(split, span);
	}
}

/* @uj are running totals, read at @now, when the power cap was @throttled. */
void etop_split_sample(struct etop_split *split, s64 now,
		       const u64 uj[ETOP_BILLED_CLASSES], bool throttled)
{
	bool held;

	now = etop_max(now, split->cadence.read);
	held = split->steady.samples &&
	       etop_steady_add(split, now, uj, throttled);
	if (!held)
		close_held_window(split);
	if (throttled)
		split->throttled_until = now + THROTTLE_NS;
	if (!held)
		take_sample(split, now, uj);
}

/*
 * Ends a round, in which all samples before @now were given. Returns the time
 * before which every run has been billed in full.
 */
u64 etop_split_finish(struct etop_split *split, s64 now)
{
	close_held_window(split);
	wait_for_counter(split, now);
	return etop_max(etop_window_finish(&split->window, now), 0);
}

/* How long to go on sampling after a run, for a window to end past its tail. */
u64 etop_split_linger(const struct etop_split *split)
{
	return ETOP_TAIL_NS + 2 * etop_min(split->cadence.period, 8 * ETOP_MS);
}

/* Returns the mask of the classes whose floor is more than a guess. */
unsigned int etop_split_floor_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		uw[class] =
			etop_energy(split->models[class].floor.value, ETOP_MS);
		if (split->models[class].floor_source >= ETOP_FLOOR_SEEN)
			known |= 1U << class;
	}
	return known;
}

/* Returns the mask of the classes whose cost of being awake has been learned. */
unsigned int etop_split_awake_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		uw[class] = etop_energy(split->models[class].awake[0].value,
					ETOP_MS);
		if (etop_model_knows_awake(&split->models[class]))
			known |= 1U << class;
	}
	return known;
}
