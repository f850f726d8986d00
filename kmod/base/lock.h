/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_LOCK_H
#define _ETOP_LOCK_H

#include <linux/rtmutex.h>

/*
 * Guards all that accounting works on: the accounts, the list of packages and their
 * attribution. Taken in process context by the worker, by requests, and by hotplug
 * and suspend callbacks, so it nests inside the CPU hotplug lock. Nobody waits
 * for a counter while holding it.
 */
extern struct rt_mutex etop_mutex;

/* Accounting must not wait long for memory, and can try again in the next round. */
#define ETOP_LOCKED_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

void etop_lock_for_worker(void);
int etop_make_ordinary(struct task_struct *task);

#endif /* _ETOP_LOCK_H */
