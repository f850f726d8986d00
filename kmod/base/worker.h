/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_WORKER_H
#define _ETOP_WORKER_H

#include <linux/time64.h>

/* The time between the worker's rounds, with a tick and without. */
#define ETOP_BUSY_PERIOD_NS (125 * NSEC_PER_MSEC)
#define ETOP_IDLE_PERIOD_NS NSEC_PER_SEC

extern struct task_struct *etop_worker;

/*
 * @round returns when the next one is due, unless a tick calls for it sooner. It is
 * called by the worker, or by a real-time thread that @stands_in for it.
 */
int etop_worker_init(u64 (*round)(u64 now, bool stands_in));
void etop_worker_exit(void);
u64 etop_worker_runtime(void);

/* These are safe in any context: they only leave a hint for the tick. */
void etop_worker_hurry(void);
void etop_worker_alarm(void);
bool etop_worker_is_hurried(void);

void etop_worker_tick(u64 now);

#endif /* _ETOP_WORKER_H */
