/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_INTERVAL_H
#define _ETOP_INTERVAL_H

#include "model.h"

#define ETOP_INTERVAL_SHARES 4096
#define ETOP_SLOTS 64

/* Long against a counter's lateness and lag, and short against a time slice. */
#define ETOP_INTERVAL_NS (3600 * ETOP_US)

/* Only CPUs that are busy at once show what they share. This is some 16 intervals. */
#define ETOP_ENOUGH_OVERLAP_NS (128 * ETOP_MS)

/* The first shares of an interval, which are charged to nobody. */
enum {
	ETOP_SHARE_UNPAID, /* runs without a payer, and those that do not fit */
	ETOP_SHARE_INTERRUPTS,
	ETOP_FIRST_SHARE
};

/* Sums of traits are kept this much smaller, so that they fit. */
#define ETOP_TRAIT_SHIFT 4

/* A share, as one class sees it. */
struct etop_part {
	s64 work;
	s32 scale, factor; /* of work to time, when it last ran */
	s32 weight;
	s32 error, blame; /* in the same unit, while it is being charged */
	struct etop_regressor time;
	s64 hint,
		evidence; /* that the weight has changed, and how much they tell */
};

/* All that one payer ran in an interval, in one cgroup. */
struct etop_share {
	struct etop_payer *payer;
	u64 cgroup;
	s64 time;
	s64 alone; /* the part of it in which no other CPU had a task */
	s64 clocked; /* the part of it whose speed is known */
	s64 at_base; /* how long that part would take at the base speed */
	s64 tail; /* the energy expected of the package staying active after it */
	struct etop_part parts[ETOP_ATTRIB_CLASSES];
	u32 absences; /* intervals since it last ran */
	struct etop_core *core; /* where that was */
	s64 core_work; /* done there since the core was last compared */
};

/* When runs first start and last end in a part of the stretch being gathered. */
struct etop_slot {
	s64 start, end;
	u32 share; /* of that last one */
};

/* What ran since the last charges. */
struct etop_interval {
	struct etop_lane *lanes; /* those on offer that still have something */
	s64 start;
	s64 end; /* how far runs have been gathered */
	s64 finished; /* when the last round of accounting was */
	s64 first_run; /* when the earliest began */
	u64 nr_runs;

	s64 time, alone; /* of all runs of tasks */
	s64 work[ETOP_ATTRIB_CLASSES];
	s64 active
		[ETOP_ACTIVE_STAGES]; /* the time in each, or an earlier one */
	s64 tail; /* the sum of the shares' */
	struct etop_core *cores; /* those with a part in the interval */

	/* What the weights expect: in all, by each trait, and as it ends. */
	s64 energy[ETOP_ATTRIB_CLASSES];
	s64 traits[ETOP_ATTRIB_CLASSES][ETOP_TRAITS];
	s64 first_power, last_power;

	/* The latest run, in this interval or before. Its share pays the tail. */
	s64 ran_until;
	s64 idle_for; /* since then, as the interval began */
	u32 last_share;

	s64 overlap; /* run time beside other busy CPUs so far, up to enough */
	u64 lost_runs;
	struct etop_slot slots[ETOP_SLOTS];
	struct etop_payer nobody[ETOP_FIRST_SHARE];

	/* A share stays for as long as the filter remembers its runs. */
	u32 nr_shares;
	struct etop_share shares[ETOP_INTERVAL_SHARES];
};

#define for_each_share(share, interval)                                      \
	for (const struct etop_share *end_ =                                 \
		     ((share) = (interval)->shares) + (interval)->nr_shares; \
	     (share) < end_; (share)++)

static inline bool etop_interval_has_tail(const struct etop_interval *interval)
{
	return interval->ran_until &&
	       interval->start < interval->ran_until + ETOP_TAIL_NS;
}

static inline bool etop_interval_ends_idle(const struct etop_interval *interval)
{
	return interval->ran_until < interval->end;
}

static inline bool
etop_interval_began_idle(const struct etop_interval *interval)
{
	return interval->idle_for > 0;
}

/* The ratio of weighted time to run time, over all that ran. */
static inline s64 etop_interval_scale(const struct etop_interval *interval,
				      unsigned int class)
{
	return etop_ratio(interval->work[class],
			  interval->time +
				  interval->shares[ETOP_SHARE_INTERRUPTS].time +
				  1,
			  ETOP_MAX_SCALE);
}

void etop_interval_init(struct etop_attribution *attrib);
s64 etop_interval_next_change(const struct etop_interval *interval, s64 limit);
void etop_interval_gather(struct etop_attribution *attrib, s64 until);
void etop_interval_next(struct etop_interval *interval);
u64 etop_interval_drop(struct etop_attribution *attrib, s64 until);
s64 etop_interval_finish(struct etop_interval *interval, s64 now);

#endif /* _ETOP_INTERVAL_H */
