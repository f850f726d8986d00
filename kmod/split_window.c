// SPDX-License-Identifier: GPL-2.0-only
/*
 * The open window: runs are cut off the lanes at its end, turned into work and
 * summed by payer. It stays open for as long as the counter stands still.
 *
 * It grows a stretch at a time. Within one, a 64-bit mask for each CPU says
 * when it was busy, which tells when siblings overlapped and the package slept.
 */
#include "split.h"

#define SLOTS 64

struct stretch {
	s64 start;
	s64 end;
	s64 slots_per_ns; /* with 32 binary places */
	bool skimming; /* it is long, and the same throughout */
};

void etop_split_offer(struct etop_split *split, struct etop_lane *lane)
{
	if (lane->next == lane->end && lane->next_reading == lane->end_reading)
		return;
	lane->link = split->window.lanes;
	split->window.lanes = lane;
}

static s64 slot_at(const struct stretch *stretch, s64 time)
{
	if (time >= stretch->end)
		return SLOTS;
	return etop_mul(time - stretch->start, stretch->slots_per_ns, 32);
}

static u64 mask_of(const struct stretch *stretch, const struct etop_run *run)
{
	s64 first = etop_clamp(slot_at(stretch, run->start), 0, SLOTS - 1);
	s64 last = etop_clamp(slot_at(stretch, run->end) - 1, first, SLOTS - 1);

	return ~0ULL << first & ~0ULL >> (SLOTS - 1 - last);
}

/* Merged runs overlap, so a later one may be used up before an earlier one. */
static struct etop_run *next_run(const struct etop_lane *lane, u32 *index,
				 s64 until)
{
	while (*index != lane->end) {
		struct etop_run *run = etop_run_at(lane, (*index)++);

		if (run->start < run->end)
			return run->start < until ? run : NULL;
	}
	return NULL;
}

static u64 mark_busy(struct etop_lane *lane, const struct stretch *stretch)
{
	const struct etop_run *run;
	u32 index = lane->next;

	lane->busy = 0;
	while ((run = next_run(lane, &index, stretch->end)))
		lane->busy |= mask_of(stretch, run);
	return lane->busy;
}

static u32 slot_of(struct etop_window *window, struct etop_payer *payer,
		   u64 cgroup)
{
	if (!payer)
		return 0;
	if (payer->slot < window->nr_shares &&
	    window->shares[payer->slot].payer == payer &&
	    window->shares[payer->slot].cgroup == cgroup)
		return payer->slot;
	if (window->nr_shares == ETOP_WINDOW_SHARES) {
		window->lost_runs++;
		return 0;
	}

	payer->slot = window->nr_shares++;
	payer->shares++;
	window->shares[payer->slot] =
		(struct etop_share){ .payer = payer, .cgroup = cgroup };
	return payer->slot;
}

static void add_to_core(struct etop_window *window, struct etop_core *core,
			s64 time, s64 energy)
{
	if (!core->in_window) {
		core->in_window = true;
		core->link = window->cores;
		window->cores = core;
	}
	core->time += time;
	core->energy += energy;
}

/* Takes the lane's readings off its ring. Returns its speed in the stretch. */
static u32 take_readings(struct etop_split *split, struct etop_lane *lane,
			 const struct stretch *stretch)
{
	const struct etop_reading *next;
	u32 speed = lane->reading.speed;
	bool woken = false;

	for (; lane->next_reading != lane->end_reading; lane->next_reading++) {
		next = etop_reading_at(lane, lane->next_reading);
		/* A reading speaks of the time since the last, or since waking. */
		if (next->speed &&
		    (woken ||
		     lane->reading.time < (stretch->start + stretch->end) / 2))
			speed = next->speed;
		woken = !next->speed;
		if (next->time > stretch->end)
			break;
		if (split->setup.core_shift)
			etop_core_read(split, lane->core, next);
		lane->reading.time = next->time;
		lane->reading.speed = speed;
	}
	return speed;
}

/* The same, but takes the mean, and leaves the core for later. */
static u32 skim_readings(struct etop_lane *lane, const struct stretch *stretch)
{
	const struct etop_reading *next;
	u32 index, known = 0;
	u64 sum = 0;

	for (index = lane->next_reading; index != lane->end_reading; index++) {
		next = etop_reading_at(lane, index);
		if (next->time > stretch->end)
			break;
		sum += next->speed;
		known += !!next->speed;
	}

	if (index != lane->next_reading) {
		lane->next_reading = index;
		lane->reading = *etop_reading_at(lane, index - 1);
		lane->reading.speed = known ? sum / known : 0;
	}
	return lane->reading.speed;
}

static void add_work(struct etop_split *split, struct etop_share *share,
		     struct etop_core *core, const struct etop_run *run,
		     s64 time, const s64 *traits)
{
	struct etop_window *window = &split->window;
	s64 scale = etop_min(
		etop_scale(etop_silicon_scale(split->setup.silicon, traits),
			   etop_run_verdict(run, ETOP_CLASS_CPU)),
		ETOP_MAX_SCALE);
	/* DRAM does not follow the CPU's clock. */
	s64 dram_work =
		etop_scale(time, etop_run_verdict(run, ETOP_CLASS_DRAM));
	s64 weight, work, energy;
	unsigned int trait;

	weight = etop_model_weight(split, share->payer, ETOP_CLASS_CPU);
	if (split->setup.core_shift)
		scale = etop_core_correct(split, core, share->payer, time,
					  scale, weight);
	work = etop_scale(time, scale);
	energy = etop_energy(weight, work);

	share->time += time;
	share->work[ETOP_CLASS_CPU] += work;
	share->work[ETOP_CLASS_DRAM] += dram_work;
	window->time += time;
	window->work[ETOP_CLASS_CPU] += work;
	window->work[ETOP_CLASS_DRAM] += dram_work;
	window->energy += energy;
	for_each_trait(trait)
		window->traits[trait] += etop_scale(energy / 16, traits[trait]);
	add_to_core(window, core, time, energy);
}

/* Cuts off the part of @run before @until, and returns its time. */
static s64 cut(struct etop_run *run, s64 until)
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

static s64 overlap(const struct etop_lane *lane, const struct stretch *stretch,
		   const struct etop_run *run)
{
	u64 mask;

	if (!lane->sibling || !lane->sibling->busy)
		return 0;
	if (!~lane->sibling->busy)
		return ETOP_ONE;
	mask = mask_of(stretch, run);
	return ETOP_ONE * etop_count_bits(mask & lane->sibling->busy) /
	       etop_count_bits(mask);
}

static void gather_lane(struct etop_split *split, struct etop_lane *lane,
			const struct stretch *stretch)
{
	struct etop_window *window = &split->window;
	u32 speed = etop_min(stretch->skimming ?
				     skim_readings(lane, stretch) :
				     take_readings(split, lane, stretch),
			     16 * ETOP_SPEED_ONE);
	u32 slot, index = lane->next;
	s64 traits[ETOP_TRAITS], start, time;
	struct etop_run *run;

	traits[ETOP_TRAIT_SPEED] =
		speed ? etop_log2(speed * (ETOP_ONE / ETOP_SPEED_ONE)) :
			split->setup.silicon->usual[ETOP_TRAIT_SPEED];
	traits[ETOP_TRAIT_EFFICIENT] = lane->core->efficient ? ETOP_ONE : 0;

	while ((run = next_run(lane, &index, stretch->end))) {
		traits[ETOP_TRAIT_SIBLING] = overlap(lane, stretch, run);
		start = run->start;
		time = cut(run, stretch->end);
		slot = slot_of(window, run->payer, run->cgroup);
		add_work(split, &window->shares[slot], lane->core, run, time,
			 traits);
		if (speed) {
			window->shares[slot].clocked += time;
			window->shares[slot].at_base +=
				time * speed / ETOP_SPEED_ONE;
		}

		if (start > stretch->start || run->start < stretch->end)
			window->changed = true;
		if (!window->nr_runs++ || start < window->first_run)
			window->first_run = start;
		window->disturbed +=
			etop_clamp(run->start - lane->ran_until, 0,
				   run->start - start + ETOP_TAIL_NS);
		lane->ran_until = etop_max(lane->ran_until, run->start);
		if (run->start >= window->ran_until) {
			window->ran_until = run->start;
			window->last_slot = slot;
			window->last_core = lane->core;
		}
	}
	skip_used_runs(lane);
}

/*
 * Notes that the package slept from @from to @to, counted from when it fell
 * idle. Returns the energy that this is expected to have cost.
 */
static s64 add_sleep(struct etop_split *split, s64 from, s64 to)
{
	const struct etop_model *model = &split->models[ETOP_CLASS_CPU];
	s64 time, energy = 0;
	unsigned int stage;

	for (stage = 1; stage < ETOP_AWAKE_STAGES; stage++) {
		time = etop_clamp(to, (stage - 1) * ETOP_MS, stage * ETOP_MS) -
		       etop_clamp(from, (stage - 1) * ETOP_MS, stage * ETOP_MS);
		split->window.awake[stage] += time;
		energy += etop_energy(model->awake[stage].value, time);
	}
	return energy;
}

/* The package slept from @from to @to, and the latest run pays for that. */
static void add_tail(struct etop_split *split, s64 from, s64 to)
{
	struct etop_window *window = &split->window;
	s64 energy;

	if (from >= to || !window->last_core ||
	    from >= window->ran_until + ETOP_TAIL_NS)
		return;
	energy = add_sleep(split, from - window->ran_until,
			   to - window->ran_until);
	window->shares[window->last_slot].tail += energy;
	window->tail += energy;
	add_to_core(window, window->last_core, 0, energy);
}

/* The sleeps between the first and the last run in @busy. */
static void add_naps(struct etop_split *split, u64 busy, s64 length)
{
	unsigned int slots;

	busy >>= __builtin_ctzll(busy);
	while (busy & (busy + 1)) {
		busy >>= __builtin_ctzll(~busy);
		slots = __builtin_ctzll(busy);
		busy >>= slots;
		add_sleep(split, 0, length * slots / SLOTS);
	}
}

static void unlink_finished_lanes(struct etop_window *window)
{
	struct etop_lane **link = &window->lanes, *lane;

	while ((lane = *link)) {
		lane->busy = 0;
		if (lane->next == lane->end &&
		    lane->next_reading == lane->end_reading)
			*link = lane->link;
		else
			link = &lane->link;
	}
}

static void gather(struct etop_split *split, s64 until, bool skimming)
{
	struct etop_window *window = &split->window;
	struct stretch stretch = { window->end, until, 0, skimming };
	s64 length = until - window->end, time = window->time;
	struct etop_lane *lane;
	u64 busy = 0;

	if (length <= 0)
		return;
	window->end = until;
	stretch.slots_per_ns = ((s64)SLOTS << 32) / length;

	for (lane = window->lanes; lane; lane = lane->link)
		busy |= mark_busy(lane, &stretch);
	add_tail(split, stretch.start,
		 busy ? stretch.start + length * __builtin_ctzll(busy) / SLOTS :
			until);
	for (lane = window->lanes; lane; lane = lane->link)
		gather_lane(split, lane, &stretch);
	if (skimming && split->setup.core_shift)
		for (lane = window->lanes; lane; lane = lane->link)
			if (lane->reading.time > stretch.start)
				etop_core_read_late(split, lane->core,
						    &lane->reading);
	unlink_finished_lanes(window);
	if (~busy)
		window->slept_at = until;
	if (!busy)
		return;

	window->awake[0] += etop_min(length * etop_count_bits(busy) / SLOTS,
				     window->time - time);
	add_naps(split, busy, length);
	add_tail(split, etop_max(window->ran_until, stretch.start), until);
}

/* The window must not grow beyond ETOP_MAX_SPAN. */
void etop_window_gather(struct etop_split *split, s64 until)
{
	gather(split, until, false);
}

/* The same, in one step, where no run starts or ends before @until. */
void etop_window_skim(struct etop_split *split, s64 until)
{
	gather(split, until, true);
}

/* When a run next starts or ends after the window's end, or else @limit. */
s64 etop_window_next_change(const struct etop_window *window, s64 limit)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	u32 index;

	for (lane = window->lanes; lane; lane = lane->link)
		for (index = lane->next; (run = next_run(lane, &index, limit));)
			limit = etop_min(limit, run->start > window->end ?
							run->start :
							run->end);
	return limit;
}

/* Roughly, the energy expected of the runs between the window's end and @until. */
s64 etop_window_peek(const struct etop_split *split, s64 until)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	s64 energy = 0, weight;
	u32 index;

	for (lane = split->window.lanes; lane; lane = lane->link) {
		for (index = lane->next;
		     (run = next_run(lane, &index, until));) {
			weight = run->payer ?
					 run->payer->weights[ETOP_CLASS_CPU]
						 .value :
					 0;
			energy += etop_energy(
				weight ?: split->models[ETOP_CLASS_CPU].typical,
				etop_min(run->time, until - run->start));
		}
	}
	return energy;
}

/* Opens the next window. The latest run's share stays, to pay for the tail. */
void etop_window_next(struct etop_window *window)
{
	struct etop_share last = window->shares[window->last_slot];
	struct etop_core *core;
	unsigned int i;

	while (window->nr_shares > 1)
		window->shares[--window->nr_shares].payer->shares--;
	window->shares[0] = (struct etop_share){};
	window->nr_shares = 1;

	for (core = window->cores; core; core = core->link) {
		core->in_window = false;
		core->time = 0;
		core->energy = 0;
	}
	window->cores = NULL;

	window->start = window->end;
	window->nr_runs = 0;
	window->changed = false;
	window->time = 0;
	window->tail = 0;
	window->energy = 0;
	for_each_class(i)
		window->work[i] = 0;
	for_each_stage(i)
		window->awake[i] = 0;
	for_each_trait(i)
		window->traits[i] = 0;

	window->disturbed = 0;
	window->last_slot = 0;
	if (etop_window_has_tail(window)) {
		window->disturbed =
			window->ran_until + ETOP_TAIL_NS - window->start;
		window->last_slot = slot_of(window, last.payer, last.cgroup);
	}
}

/*
 * Forgets all that ran before @until, and opens the next window there. Returns
 * the number of runs forgotten.
 */
u64 etop_window_drop(struct etop_split *split, s64 until)
{
	struct etop_window *window = &split->window;
	struct stretch stretch = { .start = window->end, .end = until };
	u64 dropped = window->nr_runs;
	struct etop_lane *lane;
	struct etop_run *run;
	u32 index;

	for (lane = window->lanes; lane; lane = lane->link) {
		take_readings(split, lane, &stretch);
		for (index = lane->next; (run = next_run(lane, &index, until));
		     dropped++)
			cut(run, until);
		skip_used_runs(lane);
	}
	unlink_finished_lanes(window);

	window->end = etop_max(window->end, until);
	window->last_core = NULL;
	etop_window_next(window);
	return dropped;
}

/* Hands the lanes back. Returns the time before which no run waits for a bill. */
s64 etop_window_finish(struct etop_window *window, s64 now)
{
	const struct etop_lane *lane;
	s64 billed = now;

	for (lane = window->lanes; lane; lane = lane->link)
		if (lane->next != lane->end)
			billed = etop_min(billed,
					  etop_run_at(lane, lane->next)->start);
	window->lanes = NULL;

	if (window->nr_runs)
		billed = etop_min(billed, window->first_run);
	if (etop_window_has_tail(window))
		billed = etop_min(billed, window->start - ETOP_TAIL_NS);
	return billed;
}
