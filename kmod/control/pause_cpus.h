/* SPDX-License-Identifier: GPL-2.0-only */
/* One task makes all these calls, in this order, for one plan at a time. */
#ifndef _ETOP_PAUSE_CPUS_H
#define _ETOP_PAUSE_CPUS_H

#include <linux/sched.h>

void etop_pausers_init(const struct task_struct *conductor);

/* Whether CPU @id is not isolated. It may be called in any context. */
bool etop_pausers_may_stop(unsigned int id);

/* The plan takes in CPU @id, which has @rank among its package's @cpus. */
void etop_pausers_enlist(unsigned int id, unsigned int rank, unsigned int cpus);

/*
 * Starts a calibration of @duration, or with 0 the measurement after loading.
 * Returns when it will end, or a negative errno.
 */
s64 etop_pausers_start(s64 duration);

/* Sleeps until @end at most, and does what the pausers may wake it for. */
void etop_pausers_watch(s64 end, bool (*is_off)(void));

/* Must follow etop_pausers_start(), even one that failed. */
void etop_pausers_stop(void);

#endif /* _ETOP_PAUSE_CPUS_H */
