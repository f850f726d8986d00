/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The split turns one package's samples and runs into bills.
 *
 * It is plain integer C with no kernel calls and no locks, so the same files
 * run in the module and on the host. Each round, its user offers the lanes,
 * gives the new samples in order, and finishes. The lanes must cover the time
 * up to the last sample.
 */
#ifndef _ETOP_SPLIT_H
#define _ETOP_SPLIT_H

#include "split_cadence.h"
#include "split_floor.h"
#include "split_window.h"

/* In the order of ETOP_A_ENERGY_*. */
enum etop_class {
	ETOP_CLASS_CPU,
	ETOP_CLASS_DRAM,
	ETOP_CLASS_GPU,
	ETOP_CLASSES
};

/* The classes that tasks are billed for. */
#define ETOP_BILLED_CLASSES (ETOP_CLASS_DRAM + 1)
#define ETOP_BILLED_MASK ((1U << ETOP_BILLED_CLASSES) - 1)

#define for_each_class(class) \
	for ((class) = 0; (class) < ETOP_BILLED_CLASSES; (class)++)

/* One class. What is in @total_uj and not in the next two was charged. */
struct etop_ledger {
	u64 total_uj;
	u64 idle_uj;
	u64 unattributed_uj;
	u64 read_uj; /* the last sample, which the open window has yet to book */
	s64 carry; /* nanojoules to add to the next bill: usually a debt */
	s64 still; /* the span of the last windows in which it did not move */
	struct etop_floor floor;
};

struct etop_split {
	struct etop_ledger ledgers[ETOP_BILLED_CLASSES];
	struct etop_cadence cadence;
	bool stale; /* the counter has stood still for too long */
	u64 stalls;
	struct etop_window window;
};

/* Provided by the split's user. Called for each payer in each window. */
void etop_split_charge(struct etop_payer *payer, u64 time,
		       const u64 uj[ETOP_BILLED_CLASSES]);

static inline void etop_split_offer(struct etop_split *split,
				    struct etop_lane *lane)
{
	etop_window_offer(&split->window, lane);
}

void etop_split_init(struct etop_split *split);
void etop_split_restart(struct etop_split *split, s64 now);
void etop_split_sample(struct etop_split *split, s64 now,
		       const u64 uj[ETOP_BILLED_CLASSES]);
u64 etop_split_finish(struct etop_split *split, s64 now);

u64 etop_split_linger(const struct etop_split *split);
bool etop_split_floor_uw(const struct etop_split *split,
			 u64 uw[ETOP_BILLED_CLASSES]);

#endif /* _ETOP_SPLIT_H */
