// SPDX-License-Identifier: GPL-2.0-only
/*
 * The open window: runs are cut off the lanes at its end, turned into work and
 * summed by payer.
 *
 * It grows a stretch at a time. Within one, a 64-bit mask for each CPU says
 * when it was busy, which tells when siblings overlapped and the package slept.
 */
#include "attribution.h"

/* The filter has forgotten a task by then, or has little to learn from it. */
#define MAX_ABSENCES 16
#define FORGOTTEN (ETOP_ONE / 128)

/* A round takes about 0.1 ms where little changes. */
#define ROUND_NS (250 * ETOP_US)

#define MAX_SPEED (16 * ETOP_SPEED_ONE)

struct stretch {
	s64 start;
	s64 end;
	s64 slots_per_ns; /* with 32 binary places */
	u64 busy; /* the slots in which any CPU had a task */
	u64 crowded; /* those in which several had */
};

void etop_split_offer(struct etop_split *split, struct etop_lane *lane)
{
	if (lane->next == lane->end && lane->next_reading == lane->end_reading)
		return;
	lane->link = split->window.lanes;
	split->window.lanes = lane;
}

/* Merged runs overlap, so a later one may be used up before an earlier one. */
static etop_inline struct etop_run *next_run(const struct etop_lane *lane,
					     u32 *index, s64 until)
{
	while (*index != lane->end) {
		struct etop_run *run = etop_run_at(lane, (*index)++);

		if (run->start < run->end)
			return run->start < until ? run : NULL;
	}
	return NULL;
}

static etop_inline u64 mask_of(const struct stretch *stretch,
			       const struct etop_run *run)
{
	s64 start = etop_max(run->start - stretch->start, 0);
	s64 end = etop_min(run->end, stretch->end) - stretch->start;

	end = etop_max(end - 1, start);
	return ~0ULL << (start * stretch->slots_per_ns >> 32) &
	       ~0ULL >> (ETOP_SLOTS - 1 - (end * stretch->slots_per_ns >> 32));
}

static void mark_busy(struct etop_lane *lane, struct stretch *stretch)
{
	const struct etop_run *run;
	u32 index = lane->next;

	while ((run = next_run(lane, &index, stretch->end)))
		if (!etop_run_is_interrupts(run))
			lane->busy |= mask_of(stretch, run);
	stretch->crowded |= stretch->busy & lane->busy;
	stretch->busy |= lane->busy;
}

static void weigh_share(struct etop_silicon *silicon, struct etop_share *share)
{
	struct etop_payer *payer = share->payer;
	u32 program = etop_read_once(payer->program);
	unsigned int class;

	if (program != payer->learned_as) {
		payer->learned_as = program;
		etop_program_inherit(silicon, payer);
	}
	for_each_class(class)
		share->parts[class].weight = etop_weight(
			&silicon->laws[class], &payer->weights[class]);
}

static bool is_share_of(const struct etop_share *share,
			const struct etop_run *run)
{
	return share->payer == run->payer && share->cgroup == run->cgroup;
}

static etop_noinline struct etop_share *find_share(struct etop_window *window,
						   const struct etop_run *run)
{
	struct etop_payer *payer = run->payer;
	u32 slot = payer->shares ? ETOP_FIRST_SHARE : window->nr_shares;

	/* A task that has been on another package may still have one here. */
	while (slot < window->nr_shares &&
	       !is_share_of(&window->shares[slot], run))
		slot++;
	if (slot == ETOP_WINDOW_SHARES)
		return &window->shares[ETOP_SHARE_UNPAID];
	if (slot == window->nr_shares) {
		window->shares[window->nr_shares++] =
			(struct etop_share){ .payer = payer,
					     .cgroup = run->cgroup };
		payer->shares++;
	}
	payer->slot = slot;
	return &window->shares[slot];
}

static etop_inline struct etop_share *share_of(struct etop_window *window,
					       const struct etop_run *run)
{
	struct etop_payer *payer = run->payer;

	if (!payer)
		return &window->shares[etop_run_is_interrupts(run) ?
					       ETOP_SHARE_INTERRUPTS :
					       ETOP_SHARE_UNPAID];
	if (payer->slot < window->nr_shares &&
	    is_share_of(&window->shares[payer->slot], run))
		return &window->shares[payer->slot];
	return find_share(window, run);
}

/*
 * Takes the readings until @end off the lane's ring. Returns the mean speed since
 * @start, or 0. A reading speaks of the time since the one before.
 */
static etop_inline u32 take_readings(struct etop_lane *lane, s64 start, s64 end)
{
	struct etop_reading *last = &lane->reading;
	u64 sum = 0, time = 0;

	for (; lane->next_reading != lane->end_reading; lane->next_reading++) {
		const struct etop_reading *next =
			etop_reading_at(lane, lane->next_reading);
		s64 part = etop_min(next->time, end) - start;

		if (next->speed && part > 0) {
			sum += part * etop_min(next->speed, MAX_SPEED);
			time += part;
			start += part;
		}
		if (next->time > end)
			break;
		*last = *next;
	}
	return time ? (s64)(sum / time) : etop_min(last->speed, MAX_SPEED);
}

/* Cuts off the part of @run before @until, and returns its time. */
static etop_inline s64 cut(struct etop_run *run, s64 until)
{
	s64 whole = run->end - run->start;
	s64 time = run->time;

	if (until >= run->end)
		until = run->end;
	else if (time == whole)
		time = until - run->start;
	else
		time = etop_mul(time, etop_div(until - run->start, whole, 30),
				30);

	run->start = until;
	run->time -= time;
	return time;
}

static void skip_used_runs(struct etop_lane *lane)
{
	for (; lane->next != lane->end; lane->next++) {
		struct etop_run *run = etop_run_at(lane, lane->next);

		if (run->start < run->end)
			break;
		if (run->payer)
			run->payer->gathered++;
	}
}

/* Returns the work that @time is, with the first @count of @traits. */
static etop_inline s64 add_work(struct etop_split *split,
				struct etop_share *share, unsigned int class,
				const struct etop_run *run, s64 time,
				s64 *traits, unsigned int count)
{
	struct etop_window *window = &split->window;
	s64 work, energy;
	unsigned int trait;

	traits[ETOP_TRAIT_VERDICT] = run->verdict[class];
	share->parts[class].verdict = run->verdict[class];
	share->parts[class].scale = etop_laws_scale(
		&split->setup.silicon->laws[class], traits, count);
	work = etop_scale(time, share->parts[class].scale);
	energy = etop_energy(share->parts[class].weight, work);

	share->parts[class].work += work;
	window->work[class] += work;
	window->energy[class] += energy;
	etop_for_few(trait, count)
		if (traits[trait])
			window->traits[class][trait] +=
				etop_mul(energy, traits[trait],
					 ETOP_RATIO_SHIFT + ETOP_TRAIT_SHIFT);
	return work;
}

/* The core's counter still holds what @share did there. */
static void leave_core(struct etop_share *share)
{
	s64 energy = etop_energy(share->parts[ETOP_CLASS_CPU].weight,
				 share->core_work);

	if (share->core)
		share->core->departed =
			etop_min(share->core->departed + energy, 1LL << 60);
	share->core_work = 0;
}

static void add_to_core(struct etop_window *window, struct etop_share *share,
			struct etop_core *core, s64 time, s64 work)
{
	if (!core->time) {
		core->link = window->cores;
		window->cores = core;
	}
	core->time += etop_max(time, 1);
	core->energy += etop_energy(share->parts[ETOP_CLASS_CPU].weight, work);
	if (share->core != core)
		leave_core(share);
	share->core = core;
	share->core_work += work;
}

/* Notes that a task was busy in the slots of @mask, from @start to @end. */
static void note_busy(struct etop_window *window, const struct stretch *stretch,
		      u64 mask, s64 start, s64 end, u32 share)
{
	struct etop_slot *first = &window->slots[__builtin_ctzll(mask)];
	struct etop_slot *last = &window->slots[63 - __builtin_clzll(mask)];

	if (first->start < stretch->start || start < first->start)
		first->start = etop_max(start, stretch->start);
	if (end >= last->end) {
		last->end = end;
		last->share = share;
	}
}

/* The part of @whole, which is spread over the slots of @mask, that is in @slots. */
static etop_inline s64 part_in(s64 whole, u64 mask, u64 slots)
{
	slots &= mask;
	if (!slots || slots == mask)
		return slots ? whole : 0;
	return whole * etop_count_bits(slots) / etop_count_bits(mask);
}

/* A merged run was on its CPU for only @time of its @length. */
static etop_inline s64 mean_power(const struct etop_part *part, s64 time,
				  s64 length)
{
	s64 power = etop_times(part->weight, part->scale);

	return time == length ? power :
				etop_power(etop_energy(power, time), length);
}

static etop_inline void gather_run(struct etop_split *split,
				   struct etop_lane *lane, struct etop_run *run,
				   struct stretch *stretch)
{
	struct etop_window *window = &split->window;
	struct etop_share *share = share_of(window, run);
	u64 mask = mask_of(stretch, run);
	s64 start = run->start, time = cut(run, stretch->end), work, alone;
	u32 speed = take_readings(lane, start, run->start);
	s64 traits[ETOP_TRAITS] = {
		[ETOP_TRAIT_SPEED] =
			speed ? etop_log2(speed * (ETOP_ONE / ETOP_SPEED_ONE)) :
				split->setup.silicon->laws[ETOP_CLASS_CPU]
					.usual[ETOP_TRAIT_SPEED],
		[ETOP_TRAIT_EFFICIENT] = lane->core->efficient ? ETOP_ONE : 0,
	};

	if (lane->sibling)
		traits[ETOP_TRAIT_SIBLING] =
			part_in(ETOP_ONE, mask, lane->sibling->busy);
	if (run->payer && run->payer != share->payer) {
		window->lost_runs += run->start == run->end;
		etop_payer_loses(run->payer, time);
	}
	if (!share->time)
		weigh_share(split->setup.silicon, share);
	share->time += time;
	if (speed) {
		share->clocked += time;
		share->at_base += time * speed / ETOP_SPEED_ONE;
	}
	if (split->setup.has_dram)
		add_work(split, share, ETOP_CLASS_DRAM, run, time, traits, 1);
	work = add_work(split, share, ETOP_CLASS_CPU, run, time, traits,
			ETOP_TRAITS);
	if (etop_run_is_interrupts(run))
		return;

	add_to_core(window, share, lane->core, time, work);
	note_busy(window, stretch, mask, start, run->start,
		  share - window->shares);
	alone = part_in(time, mask, ~stretch->crowded);
	share->alone += alone;
	window->alone += alone;
	window->time += time;
	if (!window->nr_runs++ || start < window->first_run)
		window->first_run = start;
	if (run->start == stretch->end)
		window->last_power += mean_power(&share->parts[ETOP_CLASS_CPU],
						 time, run->start - start);
}

/* The package was idle from @from to @to, and the latest run pays for its tail. */
static void add_sleep(struct etop_split *split, s64 from, s64 to)
{
	const struct etop_laws *laws = etop_laws_of(split, ETOP_CLASS_CPU);
	struct etop_window *window = &split->window;
	s64 tail = 0, before = 0, time;
	unsigned int stage;

	for_each_stage(stage) {
		time = etop_clamp(window->ran_until + stage * ETOP_MS - from, 0,
				  window->ran_until ? to - from : 0);
		window->awake[stage] -= to - from - time;
		/* Before its power is known, it is still known whose it is. */
		tail += etop_energy(etop_awake_power(laws, stage) +
					    ETOP_WATT / 1024,
				    time - before);
		before = time;
	}
	window->shares[window->last_share].tail += tail;
	window->tail += tail;
}

static void find_sleeps(struct etop_split *split, const struct stretch *stretch)
{
	struct etop_window *window = &split->window;
	u64 starts = stretch->busy & ~(stretch->busy << 1);
	u64 ends = stretch->busy & ~(stretch->busy >> 1);
	s64 from = stretch->start;
	unsigned int stage;

	for_each_stage(stage)
		window->awake[stage] += stretch->end - stretch->start;
	for (; starts; starts &= starts - 1, ends &= ends - 1) {
		s64 start = window->slots[__builtin_ctzll(starts)].start;
		const struct etop_slot *last =
			&window->slots[__builtin_ctzll(ends)];

		if (start > from)
			add_sleep(split, from, start);
		from = window->ran_until = last->end;
		window->last_share = last->share;
	}
	if (stretch->end > from)
		add_sleep(split, from, stretch->end);
}

/* Takes the rest of the readings, and lets go of the lanes that are used up. */
static void finish_lanes(struct etop_split *split, s64 until)
{
	struct etop_lane **link = &split->window.lanes, *lane;

	while ((lane = *link)) {
		skip_used_runs(lane);
		take_readings(lane, until, until);
		if (split->setup.core_shift)
			etop_core_read(split, lane->core, &lane->reading);
		lane->busy = 0;
		if (lane->next == lane->end &&
		    lane->next_reading == lane->end_reading)
			*link = lane->link;
		else
			link = &lane->link;
	}
}

static void gather_stretch(struct etop_split *split, s64 until)
{
	struct etop_window *window = &split->window;
	struct stretch stretch = {
		.start = window->end,
		.end = until,
		.slots_per_ns = ((s64)ETOP_SLOTS << 32) / (until - window->end),
	};
	struct etop_lane *lane;
	struct etop_run *run;
	u32 index;

	window->end = until;
	window->last_power = 0;
	for (lane = window->lanes; lane; lane = lane->link)
		if (lane->sibling || ~stretch.crowded)
			mark_busy(lane, &stretch);
	for (lane = window->lanes; lane; lane = lane->link)
		for (index = lane->next; (run = next_run(lane, &index, until));)
			gather_run(split, lane, run, &stretch);
	find_sleeps(split, &stretch);
	finish_lanes(split, until);
}

/* A round of billing cuts the open runs, and briefly takes a CPU for itself. */
static etop_inline bool is_by_billing(const struct etop_window *window,
				      const struct etop_lane *lane, s64 time)
{
	return etop_abs(time - window->finished) < ROUND_NS ||
	       etop_abs(time - lane->sealed_at) < ROUND_NS;
}

/* When a run next starts or ends after the window's end, or else @limit. */
s64 etop_window_next_change(const struct etop_window *window, s64 limit)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	u32 index;

	/* A change that is due within the shortest window is as good as any. */
	for (lane = window->lanes; lane && limit > window->end + ETOP_WINDOW_NS;
	     lane = lane->link) {
		for (index = lane->next;
		     (run = next_run(lane, &index, limit));) {
			if (etop_run_is_interrupts(run))
				continue;
			if (run->start > window->end &&
			    !is_by_billing(window, lane, run->start))
				limit = run->start;
			else if (run->end < limit &&
				 !is_by_billing(window, lane, run->end))
				limit = run->end;
		}
	}
	return limit;
}

/* The window must not grow beyond ETOP_MAX_SPAN. */
void etop_window_gather(struct etop_split *split, s64 until)
{
	struct etop_window *window = &split->window;

	/* A stretch is short, for its slots to be fine, unless nothing changes. */
	while (until - window->end > 2 * ETOP_WINDOW_NS)
		gather_stretch(split,
			       etop_max(etop_window_next_change(window, until),
					window->end + ETOP_WINDOW_NS));
	if (until > window->end)
		gather_stretch(split, until);
}

static bool is_needed(const struct etop_window *window,
		      struct etop_share *share)
{
	const struct etop_regressor *work = &share->parts[ETOP_CLASS_CPU].time;

	share->absences = share->time ? 0 : share->absences + 1;
	if (share == &window->shares[window->last_share] &&
	    etop_window_has_tail(window))
		return true;
	return !share->payer->ended && share->absences <= MAX_ABSENCES &&
	       window->nr_shares < ETOP_WINDOW_SHARES / 2 &&
	       (share->time ||
		etop_abs(work->level) + etop_abs(work->news) > FORGOTTEN);
}

static void remove_share(struct etop_window *window, u32 slot)
{
	u32 last = --window->nr_shares;

	leave_core(&window->shares[slot]);
	window->shares[slot].payer->shares--;
	if (window->last_share == slot)
		window->last_share = ETOP_SHARE_UNPAID;
	if (slot == last)
		return;
	window->shares[slot] = window->shares[last];
	if (window->shares[slot].payer->slot == last)
		window->shares[slot].payer->slot = slot;
	if (window->last_share == last)
		window->last_share = slot;
}

/* Opens the next window. */
void etop_window_next(struct etop_window *window)
{
	unsigned int slot = window->nr_shares, class, i;
	struct etop_core *core;

	window->start = window->end;
	window->rested = window->start - window->ran_until;
	while (slot--) {
		struct etop_share *share = &window->shares[slot];

		if (slot >= ETOP_FIRST_SHARE && !is_needed(window, share)) {
			remove_share(window, slot);
			continue;
		}
		share->time = 0;
		share->alone = 0;
		share->clocked = 0;
		share->at_base = 0;
		share->tail = 0;
		for_each_class(class)
			share->parts[class].work = 0;
	}

	for (core = window->cores; core; core = core->link) {
		core->time = 0;
		core->energy = 0;
	}
	window->cores = NULL;
	window->nr_runs = 0;
	window->time = 0;
	window->alone = 0;
	window->tail = 0;
	window->first_power = window->last_power;
	for_each_stage(i)
		window->awake[i] = 0;
	for_each_class(class) {
		window->work[class] = 0;
		window->energy[class] = 0;
		for_each_trait(i)
			window->traits[class][i] = 0;
	}
}

void etop_window_init(struct etop_split *split)
{
	struct etop_window *window = &split->window;
	unsigned int slot, class;

	for (slot = 0; slot < ETOP_FIRST_SHARE; slot++) {
		window->shares[slot].payer = &window->nobody[slot];
		for_each_class(class)
			window->nobody[slot].weights[class] =
				ETOP_STRANGERS_WEIGHT;
	}
	window->nr_shares = ETOP_FIRST_SHARE;
}

/*
 * Forgets all that ran before @until, and opens the next window there. Returns
 * the number of runs forgotten.
 */
u64 etop_window_drop(struct etop_split *split, s64 until)
{
	struct etop_window *window = &split->window;
	u64 dropped = window->nr_runs;
	struct etop_share *share;
	struct etop_lane *lane;
	struct etop_run *run;
	u32 index;

	for_each_share(share, window)
		etop_payer_loses(share->payer, share->time);
	for (lane = window->lanes; lane; lane = lane->link) {
		for (index = lane->next;
		     (run = next_run(lane, &index, until));) {
			s64 time = cut(run, until);

			dropped += !etop_run_is_interrupts(run);
			if (run->payer)
				etop_payer_loses(run->payer, time);
		}
	}
	finish_lanes(split, until);

	window->end = etop_max(window->end, until);
	window->ran_until = 0;
	etop_window_next(window);
	return dropped;
}

/* Hands the lanes back. Returns the time before which no run waits for a bill. */
s64 etop_window_finish(struct etop_window *window, s64 now)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	s64 billed = now;
	u32 index;

	for (lane = window->lanes; lane; lane = lane->link)
		for (index = lane->next;
		     (run = next_run(lane, &index, billed));)
			if (!etop_run_is_interrupts(run))
				billed = run->start;
	window->lanes = NULL;
	window->finished = now;

	if (window->nr_runs)
		billed = etop_min(billed, window->first_run);
	if (etop_window_has_tail(window))
		billed = etop_min(billed, window->start - ETOP_TAIL_NS);
	return billed;
}
