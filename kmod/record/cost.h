/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_COST_H
#define _ETOP_COST_H

#include <linux/types.h>

/* The time that the module has taken since it loaded. */
struct etop_cost {
	u64 switch_ns;
	u64 tick_ns;
	u64 worker_ns; /* the worker's: a reader pays for its own */
	u64 read_ns; /* of packages' counters, mostly within @tick_ns */
	u64 nr_switches;
	u64 nr_reads;
};

void etop_sum_cost(struct etop_cost *cost);

#endif /* _ETOP_COST_H */
