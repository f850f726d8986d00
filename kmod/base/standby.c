// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two threads that do the worker's round when it is urgent and the worker gets
 * no CPU. Until then they sleep, and cost real-time tasks nothing.
 *
 * The first has the lowest real-time priority, so the scheduler finds it any CPU
 * that has no real-time task. The second has the highest, and is called only when
 * the first is starved too.
 *
 * Each keeps its policy: the tick could not change one, and a thread that
 * is starved cannot change its own.
 */
#include <linux/kthread.h>
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "lock.h"
#include "standby.h"

/* Less than any gap between two ticks, and more than a wake-up takes. */
#define LEAST_WATCH_NS (750 * NSEC_PER_USEC)

/* A task is starved if it gets less than this part of a CPU. */
#define STARVED_PARTS 4

/* What is left of a CPU's ring of readings at the first warning lasts longer. */
#define PATIENCE_NS (20 * NSEC_PER_MSEC)

struct standby {
	struct task_struct *thread;
	struct cpumask cpus;
	bool called; /* set by the tick, and cleared after the round */
};

static struct standby low, high;
static const struct task_struct *worker __ro_after_init;
static void (*round_fn)(void) __ro_after_init;

/* Guards @watch. Ticks only try it, in their interrupts. */
static DEFINE_RAW_SPINLOCK(watch_lock);
static struct {
	const struct task_struct *task; /* a key only */
	u64 time, runtime; /* when it was last looked at, and what it had had */
	u64 low_called_at;
} watch;

/*
 * The task that accounting waits for. NULL if the lock has been passed to a waiter that
 * has yet to take it. Interrupts are off, which holds off RCU.
 */
static const struct task_struct *awaited(void)
{
	const struct task_struct *thread = READ_ONCE(low.called) ? low.thread :
								   worker;
	unsigned long owner =
		(unsigned long)READ_ONCE(etop_mutex.rtmutex.owner);

	/* The lowest bit says whether the lock has waiters. */
	return owner && !task_is_running(thread) ? (void *)(owner & ~1UL) :
						   thread;
}

static u64 runtime_of(const struct task_struct *task)
{
	return task ? data_race(task->se.sum_exec_runtime) : 0;
}

static bool is_starved(const struct task_struct *task, u64 now)
{
	if (task != watch.task)
		return false;
	if (task && (!task_is_running(task) || READ_ONCE(task->on_cpu)))
		return false;
	return runtime_of(task) - watch.runtime <
	       (now - watch.time) / STARVED_PARTS;
}

/* Returns the standby to call, or NULL if it is not yet worth preempting. */
static struct standby *escalate(u64 now, bool alarmed)
{
	if (!READ_ONCE(low.called)) {
		watch.low_called_at = now;
		return &low;
	}
	if (alarmed || now >= watch.low_called_at + PATIENCE_NS)
		return &high;
	return NULL;
}

/* Called by each tick while a round is urgent, with no lock held. */
void etop_standby_watch(u64 now, u64 last_round, bool alarmed)
{
	struct standby *standby;

	if (!raw_spin_trylock(&watch_lock))
		return;
	if (now < watch.time + LEAST_WATCH_NS)
		goto unlock;

	/* What was seen before the last round says nothing of this one. */
	if (watch.time > last_round && is_starved(awaited(), now)) {
		standby = escalate(now, alarmed);
		if (standby) {
			WRITE_ONCE(standby->called, true);
			wake_up_process(standby->thread);
		}
	}
	watch.task = awaited();
	watch.runtime = runtime_of(watch.task);
	watch.time = now;
unlock:
	raw_spin_unlock(&watch_lock);
}

static int stand_by(void *data)
{
	struct standby *standby = data;

	/* Kernel threads avoid nohz_full by themselves, but not isolcpus. */
	rcu_read_lock();
	cpumask_and(&standby->cpus, &current->cpus_mask,
		    housekeeping_cpumask(HK_TYPE_DOMAIN));
	rcu_read_unlock();
	set_cpus_allowed_ptr(current, &standby->cpus);

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(standby->called)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		round_fn();
		WRITE_ONCE(standby->called, false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

static int __init start(struct standby *standby, const char *name, int priority)
{
	const struct sched_attr attr = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = priority,
	};

	standby->thread = kthread_create(stand_by, standby, "%s", name);
	if (IS_ERR(standby->thread))
		return PTR_ERR(standby->thread);
	sched_setattr_nocheck(standby->thread, &attr);
	wake_up_process(standby->thread);
	return 0;
}

static void stop(struct standby *standby)
{
	/* An ordinary thread gets to end even beside a real-time task that spins. */
	etop_make_ordinary(standby->thread);
	kthread_stop(standby->thread);
}

int __init etop_standby_init(const struct task_struct *usual,
			     void (*round)(void))
{
	int err;

	worker = usual;
	round_fn = round;
	err = start(&low, "ketopd_rt1", 1);
	if (err)
		return err;
	err = start(&high, "ketopd_rt99", MAX_RT_PRIO - 1);
	if (err)
		stop(&low);
	return err;
}

/* No tick runs any more. */
void etop_standby_exit(void)
{
	stop(&low);
	stop(&high);
}

u64 etop_standby_runtime(void)
{
	return runtime_of(low.thread) + runtime_of(high.thread);
}
