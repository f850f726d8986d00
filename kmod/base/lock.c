// SPDX-License-Identifier: GPL-2.0-only
/* The lock of the accounts, and how no reader can keep the worker from it. */
#include <linux/sched.h>
#include <uapi/linux/sched/types.h>

#include "lock.h"

DEFINE_RT_MUTEX(etop_mutex);

/* Fails while a deadline task waits for a lock that @task holds. */
int etop_make_ordinary(struct task_struct *task)
{
	const struct sched_attr attr = {
		.sched_policy = SCHED_NORMAL,
		.sched_nice = task_nice(task),
	};

	return sched_setattr_nocheck(task, &attr);
}

/*
 * A reader may lose its CPU while it holds the lock, and stay off it for seconds
 * under SCHED_IDLE or a cgroup's limit. A real-time waiter lends it the priority
 * to finish, and goes ahead of other readers. Accounting itself needs none.
 */
void etop_lock_for_worker(void)
{
	static bool boosted; /* only the worker comes here */

	if (!rt_mutex_trylock(&etop_mutex)) {
		/* Any other policy is an administrator's choice, and stays. */
		if (current->policy == SCHED_NORMAL) {
			sched_set_fifo_low(current);
			boosted = true;
		}
		rt_mutex_lock(&etop_mutex);
	}
	if (boosted && !etop_make_ordinary(current))
		boosted = false;
}
