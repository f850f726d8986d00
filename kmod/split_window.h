/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_WINDOW_H
#define _ETOP_SPLIT_WINDOW_H

#include "split_math.h"

#define ETOP_LANE_RUNS 2048
#define ETOP_WINDOW_SHARES 4096

/*
 * A package draws extra power for up to 3 ms after it falls idle, and the
 * counter may take one more to show it.
 */
#define ETOP_TAIL_NS (4 * ETOP_MS)

/* The split's part of a thread's account. Starts zeroed. */
struct etop_payer {
	/* Written by whoever logs its runs. */
	u32 last_run; /* where in a lane it may have one to extend */
	u32 logged;

	u32 gathered; /* of the runs logged */
	u32 shares; /* held in windows */
	u32 slot; /* where in a window it may have one */
};

/* Whether a lane or window still points to a payer that will not run again. */
static inline bool etop_payer_owes(const struct etop_payer *payer)
{
	return payer->gathered != payer->logged || payer->shares;
}

/* @time on a CPU, taken to be spread evenly from @start to @end. */
struct etop_run {
	struct etop_payer *payer; /* NULL if nobody can be billed */
	s64 start;
	s64 end;
	s64 time;
};

/* The runs of one CPU, in the order of their starts. */
struct etop_lane {
	struct etop_run *runs; /* a ring of ETOP_LANE_RUNS */
	u32 next; /* the first run not wholly gathered */
	u32 end;
	s64 ran_until; /* of the runs gathered */
	struct etop_lane *link;
};

static inline struct etop_run *etop_run_at(const struct etop_lane *lane,
					   u32 index)
{
	return &lane->runs[index % ETOP_LANE_RUNS];
}

/* All that one payer ran in a window. */
struct etop_share {
	struct etop_payer *payer;
	s64 time;
	s64 tail; /* its time in the last window in which anything ran */
	s64 ran_until;
};

/* What ran since the counter last moved. */
struct etop_window {
	struct etop_lane *lanes; /* those on offer that still have runs */
	s64 start;
	s64 end; /* how far runs have been gathered */
	s64 time; /* of all shares */
	s64 first_run; /* when the earliest began */
	s64 ran_until; /* when the latest ended, in this window or before */
	s64 disturbed; /* no less than the time within a run or its tail */
	u64 nr_runs;
	u64 lost_runs;
	u32 nr_shares;
	/* The first is for runs without a payer, and those that do not fit. */
	struct etop_share shares[ETOP_WINDOW_SHARES];
};

#define for_each_share(share, window)    \
	for ((share) = (window)->shares; \
	     (share) < (window)->shares + (window)->nr_shares; (share)++)

void etop_window_init(struct etop_window *window);
void etop_window_offer(struct etop_window *window, struct etop_lane *lane);
void etop_window_gather(struct etop_window *window, s64 until);
void etop_window_next(struct etop_window *window);
void etop_window_drop(struct etop_window *window, s64 until);
s64 etop_window_finish(struct etop_window *window, s64 now);

#endif /* _ETOP_SPLIT_WINDOW_H */
