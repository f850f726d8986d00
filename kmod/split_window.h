/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_WINDOW_H
#define _ETOP_SPLIT_WINDOW_H

#include "split_silicon.h"

#define ETOP_WINDOW_SHARES 4096

/*
 * A package draws extra power while it is busy, and in each of the first 3 ms
 * after it falls idle. The counter may take one more to show that tail.
 */
#define ETOP_AWAKE_STAGES 4
#define ETOP_TAIL_NS (4 * ETOP_MS)

/* Later than this after a sleep, being awake looks like any steady task. */
#define ETOP_WAKING_NS ETOP_MS

#define for_each_stage(stage) etop_for_few(stage, ETOP_AWAKE_STAGES)

/* All that one payer ran in a window, in one cgroup. */
struct etop_share {
	struct etop_payer *payer;
	u64 cgroup;
	s64 time;
	s64 clocked; /* the part of it whose speed is known */
	s64 at_base; /* how long that part would take at the base speed */
	s64 work[ETOP_BILLED_CLASSES];
	s64 tail; /* the energy expected of the tails that it left */
};

/* What ran since the counter last moved. */
struct etop_window {
	struct etop_lane *lanes; /* those on offer that still have something */
	s64 start;
	s64 end; /* how far runs have been gathered */
	s64 first_run; /* when the earliest began */
	s64 disturbed; /* no less than the time within a run or its tail */
	u64 nr_runs;
	bool changed; /* one of them began or ended in the window */

	/* The sums of the shares. */
	s64 time;
	s64 work[ETOP_BILLED_CLASSES];
	s64 tail;

	s64 awake[ETOP_AWAKE_STAGES]; /* the time in each */
	s64 energy; /* expected of the work, for the CPU class */
	s64 traits[ETOP_TRAITS]; /* each one, summed over that energy */
	struct etop_core *cores; /* those with a part in the window */

	/* The latest run, in this window or before. Its share pays the tail. */
	s64 ran_until;
	u32 last_slot;
	struct etop_core *last_core;

	s64 slept_at; /* when all CPUs last were idle */
	u64 lost_runs;
	u32 nr_shares;
	/* The first is for runs without a payer, and those that do not fit. */
	struct etop_share shares[ETOP_WINDOW_SHARES];
};

#define for_each_share(share, window)    \
	for ((share) = (window)->shares; \
	     (share) < (window)->shares + (window)->nr_shares; (share)++)

static inline bool etop_window_has_tail(const struct etop_window *window)
{
	return window->last_core &&
	       window->start < window->ran_until + ETOP_TAIL_NS;
}

static inline bool etop_window_is_waking(const struct etop_window *window)
{
	return window->start <= window->slept_at + ETOP_WAKING_NS;
}

struct etop_split;

void etop_window_gather(struct etop_split *split, s64 until);
void etop_window_skim(struct etop_split *split, s64 until);
s64 etop_window_next_change(const struct etop_window *window, s64 limit);
s64 etop_window_peek(const struct etop_split *split, s64 until);
void etop_window_next(struct etop_window *window);
u64 etop_window_drop(struct etop_split *split, s64 until);
s64 etop_window_finish(struct etop_window *window, s64 now);

#endif /* _ETOP_SPLIT_WINDOW_H */
