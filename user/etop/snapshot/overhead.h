/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module costs, from the times that it reports. */
#ifndef ETOP_OVERHEAD_H
#define ETOP_OVERHEAD_H

#include <math.h>

#include <etop.h>

/* Each is NaN if it is not known. */
struct overhead {
	/* In percent of one CPU, since the module loaded. */
	double all, switching, ticking, accounting;
	double each_switch_ns, each_read_ns;
};

static inline double overhead_per(uint64_t ns, uint64_t count)
{
	if (ns == ETOP_ABSENT || count == ETOP_ABSENT || !count)
		return NAN;
	return (double)ns / (double)count;
}

static inline struct overhead overhead_of(const struct etop_info *info)
{
	struct overhead cost = {
		.switching =
			100 * overhead_per(info->switch_ns, info->loaded_ns),
		.ticking = 100 * overhead_per(info->tick_ns, info->loaded_ns),
		.accounting =
			100 * overhead_per(info->billing_ns, info->loaded_ns),
		.each_switch_ns = overhead_per(info->switch_ns, info->switches),
		.each_read_ns = overhead_per(info->read_ns, info->reads),
	};

	cost.all = cost.switching + cost.ticking + cost.accounting;
	return cost;
}

#endif
