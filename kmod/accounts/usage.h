/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_USAGE_H
#define _ETOP_USAGE_H

#include <linux/etop.h>

#include "attribute/charge.h"

/* Unlike for_each_class(), this also has the classes that only providers measure. */
#define for_each_any_class(class) \
	for ((class) = 0; (class) < ETOP_CLASSES; (class)++)

/* What a thread, process or cgroup has been charged. Under etop_mutex. */
struct etop_usage {
	u64 runtime;
	u64 clocked, at_base; /* as in struct etop_share */
	u64 wakeups;
	u64 uj[ETOP_CLASSES];
	s64 error[ETOP_ERRORS];
};

/* Where and when the energy of one charge was drawn. */
struct etop_stint {
	u64 cgroup;
	u64 start, end;
};

static inline u64 etop_usage_uj(const struct etop_usage *usage)
{
	return usage->uj[ETOP_CLASS_CPU] + usage->uj[ETOP_CLASS_DRAM] +
	       usage->uj[ETOP_CLASS_GPU] + usage->uj[ETOP_CLASS_OTHER];
}

static inline void etop_usage_add(struct etop_usage *sum,
				  const struct etop_usage *more)
{
	unsigned int i;

	sum->runtime += more->runtime;
	sum->clocked += more->clocked;
	sum->at_base += more->at_base;
	sum->wakeups += more->wakeups;
	for_each_any_class(i)
		sum->uj[i] += more->uj[i];
	etop_for_few(i, ETOP_ERRORS)
		sum->error[i] += more->error[i];
}

#endif /* _ETOP_USAGE_H */
