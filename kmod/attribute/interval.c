// SPDX-License-Identifier: GPL-2.0-only
/*
 * The open interval: runs are cut off the lanes at its end, weighted, and summed by
 * payer.
 *
 * It grows a stretch at a time. Within one, a 64-bit mask for each CPU says when it
 * was busy, which tells when siblings overlapped and the package slept.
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

void etop_attrib_offer(struct etop_attribution *attrib, struct etop_lane *lane)
{
	if (lane->next == lane->end && lane->next_reading == lane->end_reading)
		return;
	lane->link = attrib->interval.lanes;
	attrib->interval.lanes = lane;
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

static etop_noinline struct etop_share *
find_share(struct etop_interval *interval, const struct etop_run *run)
{
	struct etop_payer *payer = run->payer;
	u32 slot = payer->shares ? ETOP_FIRST_SHARE : interval->nr_shares;

	/* A task that has been on another package may still have one here. */
	while (slot < interval->nr_shares &&
	       !is_share_of(&interval->shares[slot], run))
		slot++;
	if (slot == ETOP_INTERVAL_SHARES)
		return &interval->shares[ETOP_SHARE_UNPAID];
	if (slot == interval->nr_shares) {
		interval->shares[interval->nr_shares++] =
			(struct etop_share){ .payer = payer,
					     .cgroup = run->cgroup };
		payer->shares++;
	}
	payer->slot = slot;
	return &interval->shares[slot];
}

static etop_inline struct etop_share *share_of(struct etop_interval *interval,
					       const struct etop_run *run)
{
	struct etop_payer *payer = run->payer;

	if (!payer)
		return &interval->shares[etop_run_is_interrupts(run) ?
						 ETOP_SHARE_INTERRUPTS :
						 ETOP_SHARE_UNPAID];
	if (payer->slot < interval->nr_shares &&
	    is_share_of(&interval->shares[payer->slot], run))
		return &interval->shares[payer->slot];
	return find_share(interval, run);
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
static etop_inline s64 add_work(struct etop_attribution *attrib,
				struct etop_share *share, unsigned int class,
				const struct etop_run *run, s64 time,
				s64 *traits, unsigned int count)
{
	struct etop_interval *interval = &attrib->interval;
	s64 work, energy;
	unsigned int trait;

	traits[ETOP_TRAIT_FACTOR] = run->factor[class];
	share->parts[class].factor = run->factor[class];
	share->parts[class].scale = etop_laws_scale(
		&attrib->setup.silicon->laws[class], traits, count);
	work = etop_scale(time, share->parts[class].scale);
	energy = etop_energy(share->parts[class].weight, work);

	share->parts[class].work += work;
	interval->work[class] += work;
	interval->energy[class] += energy;
	etop_for_few(trait, count)
		if (traits[trait])
			interval->traits[class][trait] +=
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

static void add_to_core(struct etop_interval *interval,
			struct etop_share *share, struct etop_core *core,
			s64 time, s64 work)
{
	if (!core->time) {
		core->link = interval->cores;
		interval->cores = core;
	}
	core->time += etop_max(time, 1);
	core->energy += etop_energy(share->parts[ETOP_CLASS_CPU].weight, work);
	if (share->core != core)
		leave_core(share);
	share->core = core;
	share->core_work += work;
}

/* Notes that a task was busy in the slots of @mask, from @start to @end. */
static void note_busy(struct etop_interval *interval,
		      const struct stretch *stretch, u64 mask, s64 start,
		      s64 end, u32 share)
{
	struct etop_slot *first = &interval->slots[__builtin_ctzll(mask)];
	struct etop_slot *last = &interval->slots[63 - __builtin_clzll(mask)];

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

static etop_inline void gather_run(struct etop_attribution *attrib,
				   struct etop_lane *lane, struct etop_run *run,
				   struct stretch *stretch)
{
	struct etop_interval *interval = &attrib->interval;
	struct etop_share *share = share_of(interval, run);
	u64 mask = mask_of(stretch, run);
	s64 start = run->start, time = cut(run, stretch->end), work, alone;
	u32 speed = take_readings(lane, start, run->start);
	s64 traits[ETOP_TRAITS] = {
		[ETOP_TRAIT_SPEED] =
			speed ? etop_log2(speed * (ETOP_ONE / ETOP_SPEED_ONE)) :
				attrib->setup.silicon->laws[ETOP_CLASS_CPU]
					.usual[ETOP_TRAIT_SPEED],
		[ETOP_TRAIT_EFFICIENT] = lane->core->efficient ? ETOP_ONE : 0,
	};

	if (lane->sibling)
		traits[ETOP_TRAIT_SIBLING] =
			part_in(ETOP_ONE, mask, lane->sibling->busy);
	if (run->payer && run->payer != share->payer) {
		interval->lost_runs += run->start == run->end;
		etop_payer_loses(run->payer, time);
	}
	if (!share->time)
		weigh_share(attrib->setup.silicon, share);
	share->time += time;
	if (speed) {
		share->clocked += time;
		share->at_base += time * speed / ETOP_SPEED_ONE;
	}
	if (attrib->setup.has_dram)
		add_work(attrib, share, ETOP_CLASS_DRAM, run, time, traits, 1);
	work = add_work(attrib, share, ETOP_CLASS_CPU, run, time, traits,
			ETOP_TRAITS);
	if (etop_run_is_interrupts(run))
		return;

	add_to_core(interval, share, lane->core, time, work);
	note_busy(interval, stretch, mask, start, run->start,
		  share - interval->shares);
	alone = part_in(time, mask, ~stretch->crowded);
	share->alone += alone;
	interval->alone += alone;
	interval->time += time;
	if (!interval->nr_runs++ || start < interval->first_run)
		interval->first_run = start;
	if (run->start == stretch->end)
		interval->last_power +=
			mean_power(&share->parts[ETOP_CLASS_CPU], time,
				   run->start - start);
}

/* The package was idle from @from to @to, and the latest run pays for its tail. */
static void add_sleep(struct etop_attribution *attrib, s64 from, s64 to)
{
	const struct etop_laws *laws = etop_laws_of(attrib, ETOP_CLASS_CPU);
	struct etop_interval *interval = &attrib->interval;
	s64 tail = 0, before = 0, time;
	unsigned int stage;

	for_each_stage(stage) {
		time = etop_clamp(interval->ran_until + stage * ETOP_MS - from,
				  0, interval->ran_until ? to - from : 0);
		interval->active[stage] -= to - from - time;
		/* Before its power is known, it is still known whose it is. */
		tail += etop_energy(etop_active_power(laws, stage) +
					    ETOP_WATT / 1024,
				    time - before);
		before = time;
	}
	interval->shares[interval->last_share].tail += tail;
	interval->tail += tail;
}

static void find_sleeps(struct etop_attribution *attrib,
			const struct stretch *stretch)
{
	struct etop_interval *interval = &attrib->interval;
	u64 starts = stretch->busy & ~(stretch->busy << 1);
	u64 ends = stretch->busy & ~(stretch->busy >> 1);
	s64 from = stretch->start;
	unsigned int stage;

	for_each_stage(stage)
		interval->active[stage] += stretch->end - stretch->start;
	for (; starts; starts &= starts - 1, ends &= ends - 1) {
		s64 start = interval->slots[__builtin_ctzll(starts)].start;
		const struct etop_slot *last =
			&interval->slots[__builtin_ctzll(ends)];

		if (start > from)
			add_sleep(attrib, from, start);
		from = interval->ran_until = last->end;
		interval->last_share = last->share;
	}
	if (stretch->end > from)
		add_sleep(attrib, from, stretch->end);
}

/* Takes the rest of the readings, and lets go of the lanes that are used up. */
static void finish_lanes(struct etop_attribution *attrib, s64 until)
{
	struct etop_lane **link = &attrib->interval.lanes, *lane;

	while ((lane = *link)) {
		skip_used_runs(lane);
		take_readings(lane, until, until);
		if (attrib->setup.core_shift)
			etop_core_read(attrib, lane->core, &lane->reading);
		lane->busy = 0;
		if (lane->next == lane->end &&
		    lane->next_reading == lane->end_reading)
			*link = lane->link;
		else
			link = &lane->link;
	}
}

static void gather_stretch(struct etop_attribution *attrib, s64 until)
{
	struct etop_interval *interval = &attrib->interval;
	struct stretch stretch = {
		.start = interval->end,
		.end = until,
		.slots_per_ns =
			((s64)ETOP_SLOTS << 32) / (until - interval->end),
	};
	struct etop_lane *lane;
	struct etop_run *run;
	u32 index;

	interval->end = until;
	interval->last_power = 0;
	for (lane = interval->lanes; lane; lane = lane->link)
		if (lane->sibling || ~stretch.crowded)
			mark_busy(lane, &stretch);
	for (lane = interval->lanes; lane; lane = lane->link)
		for (index = lane->next; (run = next_run(lane, &index, until));)
			gather_run(attrib, lane, run, &stretch);
	find_sleeps(attrib, &stretch);
	finish_lanes(attrib, until);
}

/* A round of accounting cuts the open runs, and briefly takes a CPU for itself. */
static etop_inline bool is_by_round(const struct etop_interval *interval,
				    const struct etop_lane *lane, s64 time)
{
	return etop_abs(time - interval->finished) < ROUND_NS ||
	       etop_abs(time - lane->sealed_at) < ROUND_NS;
}

/* When a run next starts or ends after the interval's end, or else @limit. */
s64 etop_interval_next_change(const struct etop_interval *interval, s64 limit)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	u32 index;

	/* A change that is due within the shortest interval is as good as any. */
	for (lane = interval->lanes;
	     lane && limit > interval->end + ETOP_INTERVAL_NS;
	     lane = lane->link) {
		for (index = lane->next;
		     (run = next_run(lane, &index, limit));) {
			if (etop_run_is_interrupts(run))
				continue;
			if (run->start > interval->end &&
			    !is_by_round(interval, lane, run->start))
				limit = run->start;
			else if (run->end < limit &&
				 !is_by_round(interval, lane, run->end))
				limit = run->end;
		}
	}
	return limit;
}

/* The interval must not grow beyond ETOP_MAX_SPAN. */
void etop_interval_gather(struct etop_attribution *attrib, s64 until)
{
	struct etop_interval *interval = &attrib->interval;

	/* A stretch is short, for its slots to be fine, unless nothing changes. */
	while (until - interval->end > 2 * ETOP_INTERVAL_NS)
		gather_stretch(
			attrib,
			etop_max(etop_interval_next_change(interval, until),
				 interval->end + ETOP_INTERVAL_NS));
	if (until > interval->end)
		gather_stretch(attrib, until);
}

static bool is_needed(const struct etop_interval *interval,
		      struct etop_share *share)
{
	const struct etop_regressor *work = &share->parts[ETOP_CLASS_CPU].time;

	share->absences = share->time ? 0 : share->absences + 1;
	if (share == &interval->shares[interval->last_share] &&
	    etop_interval_has_tail(interval))
		return true;
	return !share->payer->ended && share->absences <= MAX_ABSENCES &&
	       interval->nr_shares < ETOP_INTERVAL_SHARES / 2 &&
	       (share->time ||
		etop_abs(work->level) + etop_abs(work->innovation) > FORGOTTEN);
}

static void remove_share(struct etop_interval *interval, u32 slot)
{
	u32 last = --interval->nr_shares;

	leave_core(&interval->shares[slot]);
	interval->shares[slot].payer->shares--;
	if (interval->last_share == slot)
		interval->last_share = ETOP_SHARE_UNPAID;
	if (slot == last)
		return;
	interval->shares[slot] = interval->shares[last];
	if (interval->shares[slot].payer->slot == last)
		interval->shares[slot].payer->slot = slot;
	if (interval->last_share == last)
		interval->last_share = slot;
}

/* Opens the next interval. */
void etop_interval_next(struct etop_interval *interval)
{
	unsigned int slot = interval->nr_shares, class, i;
	struct etop_core *core;

	interval->start = interval->end;
	interval->idle_for = interval->start - interval->ran_until;
	while (slot--) {
		struct etop_share *share = &interval->shares[slot];

		if (slot >= ETOP_FIRST_SHARE && !is_needed(interval, share)) {
			remove_share(interval, slot);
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

	for (core = interval->cores; core; core = core->link) {
		core->time = 0;
		core->energy = 0;
	}
	interval->cores = NULL;
	interval->nr_runs = 0;
	interval->overlap =
		etop_min(interval->overlap + interval->time - interval->alone,
			 ETOP_ENOUGH_OVERLAP_NS);
	interval->time = 0;
	interval->alone = 0;
	interval->tail = 0;
	interval->first_power = interval->last_power;
	for_each_stage(i)
		interval->active[i] = 0;
	for_each_class(class) {
		interval->work[class] = 0;
		interval->energy[class] = 0;
		for_each_trait(i)
			interval->traits[class][i] = 0;
	}
}

void etop_interval_init(struct etop_attribution *attrib)
{
	struct etop_interval *interval = &attrib->interval;
	unsigned int slot, class;

	for (slot = 0; slot < ETOP_FIRST_SHARE; slot++) {
		interval->shares[slot].payer = &interval->nobody[slot];
		for_each_class(class)
			interval->nobody[slot].weights[class] = ETOP_NEW_WEIGHT;
	}
	interval->nr_shares = ETOP_FIRST_SHARE;
}

/*
 * Forgets all that ran before @until, and opens the next interval there. Returns
 * the number of runs forgotten.
 */
u64 etop_interval_drop(struct etop_attribution *attrib, s64 until)
{
	struct etop_interval *interval = &attrib->interval;
	u64 dropped = interval->nr_runs;
	struct etop_share *share;
	struct etop_lane *lane;
	struct etop_run *run;
	u32 index;

	for_each_share(share, interval)
		etop_payer_loses(share->payer, share->time);
	for (lane = interval->lanes; lane; lane = lane->link) {
		for (index = lane->next;
		     (run = next_run(lane, &index, until));) {
			s64 time = cut(run, until);

			dropped += !etop_run_is_interrupts(run);
			if (run->payer)
				etop_payer_loses(run->payer, time);
		}
	}
	finish_lanes(attrib, until);

	interval->end = etop_max(interval->end, until);
	interval->ran_until = 0;
	etop_interval_next(interval);
	return dropped;
}

/* Hands the lanes back. Returns the time before which no run waits for a charge. */
s64 etop_interval_finish(struct etop_interval *interval, s64 now)
{
	const struct etop_lane *lane;
	const struct etop_run *run;
	s64 accounted = now;
	u32 index;

	for (lane = interval->lanes; lane; lane = lane->link)
		for (index = lane->next;
		     (run = next_run(lane, &index, accounted));)
			if (!etop_run_is_interrupts(run))
				accounted = run->start;
	interval->lanes = NULL;
	interval->finished = now;

	if (interval->nr_runs)
		accounted = etop_min(accounted, interval->first_run);
	if (etop_interval_has_tail(interval))
		accounted = etop_min(accounted, interval->start - ETOP_TAIL_NS);
	return accounted;
}
