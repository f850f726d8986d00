// SPDX-License-Identifier: GPL-2.0-only
/* The lock of the books, and how no reader can keep the worker from it. */
#include <linux/sched.h>

#include "lock.h"

DEFINE_RT_MUTEX(etop_mutex);

/*
 * A reader may lose its CPU while it holds the lock, and stay off it for seconds
 * under SCHED_IDLE or a cgroup's limit. A real-time waiter lends it the priority
 * to finish, and goes ahead of other readers. Billing itself needs none.
 */
void etop_lock_for_worker(void)
{
	/* Any other policy is an administrator's choice, and stays. */
	bool boost = current->policy == SCHED_NORMAL;

	if (rt_mutex_trylock(&etop_mutex))
		return;
	if (boost)
		sched_set_fifo_low(current);
	rt_mutex_lock(&etop_mutex);
	if (boost)
		sched_set_normal(current, task_nice(current));
}
