/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_USAGE_H
#define _ETOP_USAGE_H

#include "split.h"

/* What a thread, process or cgroup has been billed. Under etop_mutex. */
struct etop_usage {
	u64 runtime;
	u64 wakeups;
	u64 uj[ETOP_BILLED_CLASSES];
	s64 error[ETOP_TRIALS];
};

static inline void etop_usage_add(struct etop_usage *sum,
				  const struct etop_usage *more)
{
	unsigned int i;

	sum->runtime += more->runtime;
	sum->wakeups += more->wakeups;
	for_each_class(i)
		sum->uj[i] += more->uj[i];
	for_each_trial(i)
		sum->error[i] += more->error[i];
}

#endif /* _ETOP_USAGE_H */
