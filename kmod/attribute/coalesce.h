/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When detail is not worth recording: which runs share an entry, and which are
 * too brief for a reading after them. Both decide what attribution gets to see.
 */
#ifndef _ETOP_COALESCE_H
#define _ETOP_COALESCE_H

#include "lane.h"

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

/* Attribution looks past an entry that is still going at all that follow it. */
#define ETOP_MOST_OVERTAKEN 32

/* An idle CPU's interrupts within this time share an entry. */
#define ETOP_MERGE_INTERRUPTS_NS (4 * ETOP_MS)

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
 * A reading after a package has fallen idle shows what its tasks' tail costs, but
 * takes a wake-up. That is out of proportion to one brief run, so it is paid for
 * with time run, and each wake-up counts as a little of that. The bucket leaks, so
 * that a machine which is all but idle earns nothing.
 */
#define ETOP_HOLD_OFF_PRICE_NS ETOP_MS
#define ETOP_WAKE_UP_WORTH_NS (ETOP_HOLD_OFF_PRICE_NS / 16)
#define ETOP_BUCKET_NS (32 * ETOP_HOLD_OFF_PRICE_NS)
#define ETOP_BUCKET_LEAK_PARTS 512

struct etop_bucket {
	s64 room; /* so it starts full */
};

/* A CPU falls idle, @cycle after it last did, and has run for @busy of that. */
static inline void etop_bucket_fill(struct etop_bucket *bucket, s64 cycle,
				    s64 busy)
{
	s64 leak = etop_min(cycle, ETOP_SECOND) / ETOP_BUCKET_LEAK_PARTS;
	s64 room = etop_min(bucket->room + leak, ETOP_BUCKET_NS);

	bucket->room = etop_max(room - busy - ETOP_WAKE_UP_WORTH_NS, 0);
}

/* Returns whether there was enough for a hold-off. */
static inline bool etop_bucket_take(struct etop_bucket *bucket)
{
	if (bucket->room > ETOP_BUCKET_NS - ETOP_HOLD_OFF_PRICE_NS)
		return false;
	bucket->room += ETOP_HOLD_OFF_PRICE_NS;
	return true;
}

#endif /* _ETOP_COALESCE_H */
