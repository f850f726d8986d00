// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two threads that do the worker's round when it is urgent and the worker gets
 * no CPU. Until then they sleep, and cost real-time tasks nothing.
 *
 * The first has the lowest real-time priority, so the scheduler finds it any CPU
 * that has no real-time task. The second is a deadline task, the only kind that
 * preempts priority 99, and is called only when the first is starved too.
 *
 * Their policies never change: the tick could not change one, and a thread that
 * is starved cannot change its own.
 */
#include <linux/kthread.h>
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "accounts.h"
#include "billing.h"
#include "runs.h"
#include "standby.h"

/* Less than any gap between two ticks, and more than a wake-up takes. */
#define LEAST_WATCH_NS (750 * NSEC_PER_USEC)

/* A task is starved if it gets less than this part of a CPU. */
#define STARVED_PARTS 4

/* What is left of a CPU's ring of readings at the first warning lasts longer. */
#define PATIENCE_NS (20 * NSEC_PER_MSEC)

/* What is reserved. A round may also use bandwidth that nobody has reserved. */
#define RUNTIME_NS NSEC_PER_MSEC
#define PERIOD_NS (20 * NSEC_PER_MSEC)

struct standby {
	struct task_struct *thread;
	bool called; /* set by the tick, and cleared after the round */
};

static struct standby fifo, deadline;
static void (*do_round)(void) __ro_after_init;

/* Guards @watch. Ticks only try it, in their interrupts. */
static DEFINE_RAW_SPINLOCK(watch_lock);
static struct {
	const struct task_struct *task; /* a key only */
	u64 time, runtime; /* when it was last looked at, and what it had had */
	u64 fifo_called_at;
} watch;

/* The task that billing waits for. Interrupts are off, which holds off RCU. */
static const struct task_struct *awaited(void)
{
	const struct task_struct *biller =
		READ_ONCE(fifo.called) ? fifo.thread : etop_worker;
	/* The lowest bit says whether the lock has waiters. */
	unsigned long owner =
		(unsigned long)READ_ONCE(etop_mutex.rtmutex.owner) & ~1UL;

	return owner && !task_is_running(biller) ? (void *)owner : biller;
}

static bool is_starved(const struct task_struct *task, u64 now)
{
	return task == watch.task && task_is_running(task) &&
	       !READ_ONCE(task->on_cpu) &&
	       data_race(task->se.sum_exec_runtime) - watch.runtime <
		       (now - watch.time) / STARVED_PARTS;
}

/* Returns the standby to call, or NULL if it is not yet worth preempting. */
static struct standby *escalate(u64 now)
{
	if (!READ_ONCE(fifo.called)) {
		watch.fifo_called_at = now;
		return &fifo;
	}
	if (etop_runs_are_scarce() || etop_accounts_are_scarce() ||
	    now >= watch.fifo_called_at + PATIENCE_NS)
		return &deadline;
	return NULL;
}

/* Called by each tick while a round is urgent, with no lock held. */
void etop_standby_watch(u64 now, u64 last_round)
{
	struct standby *standby;

	if (!raw_spin_trylock(&watch_lock))
		return;
	if (now < watch.time + LEAST_WATCH_NS)
		goto unlock;

	/* What was seen before the last round says nothing of this one. */
	if (watch.time > last_round && is_starved(awaited(), now)) {
		standby = escalate(now);
		if (standby) {
			WRITE_ONCE(standby->called, true);
			wake_up_process(standby->thread);
		}
	}
	watch.task = awaited();
	watch.runtime = data_race(watch.task->se.sum_exec_runtime);
	watch.time = now;
unlock:
	raw_spin_unlock(&watch_lock);
}

static int stand_by(void *data)
{
	struct standby *standby = data;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(standby->called)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		do_round();
		WRITE_ONCE(standby->called, false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/* The bandwidth is reserved where the thread is, so it asks once on its CPU. */
static int reserve_and_stand_by(void *data)
{
	const struct sched_attr attr = {
		.sched_policy = SCHED_DEADLINE,
		.sched_flags = SCHED_FLAG_RECLAIM,
		.sched_runtime = RUNTIME_NS,
		.sched_deadline = PERIOD_NS,
		.sched_period = PERIOD_NS,
	};

	if (sched_setattr_nocheck(current, &attr))
		pr_info("no deadline bandwidth is free, so tasks of priority 99 can hold up billing\n");
	return stand_by(data);
}

/*
 * The kernel loses track of the bandwidth of a deadline task that sleeps on a CPU
 * while that goes offline. The first CPU hardly ever does.
 */
static unsigned int __init first_housekeeper(void)
{
	unsigned int id;

	rcu_read_lock();
	for_each_cpu_and(id, cpu_online_mask, &deadline.thread->cpus_mask)
		if (housekeeping_cpu(id, HK_TYPE_TICK) &&
		    housekeeping_cpu(id, HK_TYPE_DOMAIN))
			break;
	rcu_read_unlock();
	return id < nr_cpu_ids ? id : cpumask_first(cpu_online_mask);
}

int __init etop_standby_init(void (*round)(void))
{
	const struct sched_attr highest = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};

	do_round = round;
	fifo.thread = kthread_create(stand_by, &fifo, "ketopd_rt");
	if (IS_ERR(fifo.thread))
		return PTR_ERR(fifo.thread);
	deadline.thread =
		kthread_create(reserve_and_stand_by, &deadline, "ketopd_dl");
	if (IS_ERR(deadline.thread)) {
		kthread_stop(fifo.thread);
		return PTR_ERR(deadline.thread);
	}

	sched_set_fifo_low(fifo.thread);
	kthread_bind(deadline.thread, first_housekeeper());
	/* This gets it started, and stays if the reservation is refused. */
	sched_setattr_nocheck(deadline.thread, &highest);
	wake_up_process(fifo.thread);
	wake_up_process(deadline.thread);
	return 0;
}

/* No tick runs any more. */
void etop_standby_exit(void)
{
	/* An ordinary thread gets to end even beside a real-time task that spins. */
	sched_set_normal(fifo.thread, 0);
	kthread_stop(fifo.thread);
	kthread_stop(deadline.thread);
}

u64 etop_standby_runtime(void)
{
	return data_race(fifo.thread->se.sum_exec_runtime) +
	       data_race(deadline.thread->se.sum_exec_runtime);
}
