/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When detail is not worth recording: which runs share an entry, and which are
 * too brief to keep the tick going. Both decide what the split gets to see.
 */
#ifndef _ETOP_SPLIT_THRIFT_H
#define _ETOP_SPLIT_THRIFT_H

#include "split_lane.h"

/* A task's runs within this time share an entry: no counter is any finer. */
#define ETOP_MERGE_NS (500 * ETOP_US)

/* Turns that recur this quickly and evenly fill every update alike. */
#define ETOP_QUICK_CYCLE_NS (300 * ETOP_US)
#define ETOP_PACE_SHIFT 15
#define ETOP_PACE_PARTS 8
#define ETOP_INTERRUPT_PARTS 32
#define ETOP_EVEN_ENOUGH 4
#define ETOP_MOST_EVEN 16
#define ETOP_TRUSTED_NS (2 * ETOP_MS)

/* The split looks past an entry that is still going at all that follow it. */
#define ETOP_MOST_OVERTAKEN 32

/* A CPU that has not switched since it last read its signals reads them less. */
#define ETOP_UNBROKEN_TICK_NS (2 * ETOP_MS)

static inline struct etop_run etop_run_of(struct etop_payer *payer, u64 cgroup,
					  s64 start, s64 end)
{
	return (struct etop_run){
		.payer = payer,
		.cgroup = cgroup,
		.start = start,
		.end = end,
		.time = end - start,
		.young_until = start + ETOP_MERGE_NS,
		.unchecked = ETOP_MERGE_NS,
	};
}

static inline void etop_run_extend(struct etop_run *run, s64 start, s64 end)
{
	run->end = end;
	run->time += end - start;
}

/* Whether a turn that ends at @end can join @run without a second thought. */
static inline bool etop_run_is_young(const struct etop_run *run, s64 end)
{
	return end < run->young_until;
}

/*
 * @run is no longer young, and its entry is one of the last @age. Returns whether
 * the turn from @start to @end may join it all the same.
 */
static inline bool etop_run_keeps_pace(struct etop_run *run, u32 age, s64 start,
				       s64 end)
{
	struct etop_payer *payer = run->payer;
	s64 span = start - (run->young_until - run->unchecked);
	s64 time = (u32)(run->time - run->checked_time);
	s64 expected;

	if (end - run->end > ETOP_QUICK_CYCLE_NS || time > span || span <= 0) {
		payer->even /= 2;
		return false;
	}

	expected = span * payer->pace >> ETOP_PACE_SHIFT;
	if (etop_abs(time - expected) >
	    expected / ETOP_PACE_PARTS + span / ETOP_INTERRUPT_PARTS) {
		/* A single stumble does not change a pace that has held. */
		payer->even /= 2;
		if (payer->even < ETOP_EVEN_ENOUGH)
			payer->pace = (time << ETOP_PACE_SHIFT) / span;
		return false;
	}

	payer->even += payer->even < ETOP_MOST_EVEN;
	if (payer->even < ETOP_EVEN_ENOUGH || age > ETOP_MOST_OVERTAKEN)
		return false;
	run->unchecked = payer->even == ETOP_MOST_EVEN ? ETOP_TRUSTED_NS :
							 ETOP_MERGE_NS;
	run->young_until = start + run->unchecked;
	run->checked_time = run->time;
	return true;
}

/*
 * Sampling on after a CPU falls idle shows what its tasks' tail costs, but takes
 * six more wake-ups. That is out of proportion to one brief run. So each run adds
 * to a backlog, which time wears down, and only a large one earns the lingering.
 */
#define ETOP_BACKLOG_PER_RUN_NS ETOP_MS
#define ETOP_BACKLOG_PER_NS 4
#define ETOP_LARGE_BACKLOG_NS (4 * ETOP_MS)

/* So many brief runs earn it too, unless the machine is all but idle. */
#define ETOP_BRIEF_RUNS 64
#define ETOP_LIVELY_NS (32 * ETOP_MS)

/* At first all do in a streak of them, or the tail would take long to learn. */
#define ETOP_STREAK 4
#define ETOP_FIRST_LESSONS 512

struct etop_backlog {
	s64 until;
	u32 brief_runs; /* since it last lingered */
	u16 streak, lessons;
};

/* A CPU was busy from @woke to @now. Returns whether the tick is to linger. */
static inline bool etop_earns_lingering(struct etop_backlog *backlog, s64 woke,
					s64 now)
{
	s64 left = etop_max(backlog->until - now, 0) + ETOP_BACKLOG_PER_RUN_NS +
		   (now - woke) * ETOP_BACKLOG_PER_NS;
	bool lively = now < backlog->until + ETOP_LIVELY_NS;

	backlog->until = now + etop_min(left, ETOP_LARGE_BACKLOG_NS);
	backlog->brief_runs += lively;
	backlog->streak = lively ? etop_min(backlog->streak + 1, ETOP_STREAK) :
				   0;

	if (backlog->streak == ETOP_STREAK &&
	    backlog->lessons < ETOP_FIRST_LESSONS)
		backlog->lessons++;
	else if (left <= ETOP_LARGE_BACKLOG_NS &&
		 backlog->brief_runs < ETOP_BRIEF_RUNS)
		return false;
	backlog->brief_runs = 0;
	return true;
}

#endif /* _ETOP_SPLIT_THRIFT_H */
