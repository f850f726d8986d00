// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stops CPUs by a plan. While one runs, each of its CPUs has a timer, which
 * decides whether to pause, and a thread, which then plays idle.
 *
 * The threads have the lowest real-time priority, so other real-time tasks
 * preempt them, except those of just that priority. For these, a hook on
 * wake-ups calls the watcher, which demotes the thread that is in the way:
 * nothing else can get a thread out of play_idle_precise() early.
 */
#include <linux/cpu.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/rtmutex.h>
#include <linux/sched/isolation.h>
#include <trace/events/sched.h>
#include <uapi/linux/sched/types.h>

#include "pause_cpus.h"
#include "attribute/pause_plan.h"
#include "record/runs.h"

/* A task's prio at real-time priority 1. */
#define PAUSER_PRIO (MAX_RT_PRIO - 2)

/* Time for every thread to start its timer. */
#define LEAD_NS (5 * NSEC_PER_MSEC)

/* A thread takes less than this to get into its pause. */
#define RETRY_NS (20 * NSEC_PER_USEC)

struct pauser {
	/* Constant during a plan. */
	unsigned int id, rank, cpus;
	struct task_struct *thread;

	/* The timer's. */
	struct hrtimer timer;
	unsigned int step;

	/* Hints, which are read and written without a lock. */
	s64 until; /* the end of the pause that is on, or 0 */
	bool in_the_way; /* of a real-time task */

	/* Guards @committed, and changes of the thread's policy. */
	struct rt_mutex lock;
	bool committed; /* to play_idle_precise(), which needs SCHED_FIFO */
};

static DEFINE_PER_CPU(struct pauser, pausers);

/* Set by the watcher before the plan's threads run. */
static struct {
	struct cpumask cpus;
	s64 begin, duration;
	struct task_struct *watcher;
	struct tracepoint *hooked;
	bool over; /* set at any time, and read under a pauser's lock */
} plan;

static struct irq_work call_for_watcher;

/* kthreadd, which never exits. Set before the first plan. */
static const struct task_struct *thread_maker;

static struct etop_pause next_pause(const struct pauser *pauser)
{
	if (!plan.duration)
		return etop_first_pause(pauser->rank, pauser->step);
	return etop_calibration_pause(pauser->rank, pauser->cpus, plan.duration,
				      pauser->step);
}

/*
 * A cpuset partition can isolate a CPU at any time. Only newer kernels count that as
 * housekeeping, but all take such a CPU from the threads outside the partition.
 */
bool etop_pausers_may_stop(unsigned int id)
{
	bool shared;

	rcu_read_lock();
	shared = housekeeping_cpu(id, HK_TYPE_DOMAIN) &&
		 cpumask_test_cpu(id, &thread_maker->cpus_mask);
	rcu_read_unlock();
	return shared;
}

/* In the timer, where current is the task that a pause would displace. */
static bool is_wanted(const struct pauser *pauser, struct etop_pause pause)
{
	if (!etop_pausers_may_stop(pauser->id) || current->prio < MAX_RT_PRIO)
		return false;
	/* An idle CPU must stay so while others count on it. */
	return pause.length != ETOP_SOLO_PAUSE_NS || !is_idle_task(current);
}

static enum hrtimer_restart on_time(struct hrtimer *timer)
{
	struct pauser *pauser = container_of(timer, struct pauser, timer);
	struct etop_pause pause = next_pause(pauser);
	s64 until = READ_ONCE(pauser->until);

	/* A CPU that has been offline has lost its timer to another. */
	if (smp_processor_id() != pauser->id)
		return HRTIMER_NORESTART;

	if (until && ktime_get_ns() > until) {
		/* Starved in its last pause, the thread may hold the hotplug lock. */
		WRITE_ONCE(pauser->in_the_way, true);
		wake_up_process(plan.watcher);
	} else if (is_wanted(pauser, pause)) {
		WRITE_ONCE(pauser->in_the_way, false);
		WRITE_ONCE(pauser->until,
			   plan.begin + pause.start + pause.length);
		wake_up_process(pauser->thread);
	}

	pauser->step++;
	pause = next_pause(pauser);
	if (!pause.length)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, plan.begin + pause.start);
	return HRTIMER_RESTART;
}

static bool commit(struct pauser *pauser)
{
	bool committed;

	rt_mutex_lock(&pauser->lock);
	committed = !READ_ONCE(plan.over) && !READ_ONCE(pauser->in_the_way) &&
		    current->policy == SCHED_FIFO;
	pauser->committed = committed;
	rt_mutex_unlock(&pauser->lock);
	return committed;
}

static void get_ready(struct pauser *pauser)
{
	rt_mutex_lock(&pauser->lock);
	pauser->committed = false;
	if (!READ_ONCE(plan.over))
		sched_set_fifo_low(current);
	rt_mutex_unlock(&pauser->lock);
}

/* Under the hotplug lock. A thread that met its CPU offline is bound no more. */
static bool can_idle(const struct pauser *pauser)
{
	if (current->nr_cpus_allowed != 1 ||
	    raw_smp_processor_id() != pauser->id)
		return false;
	/* The machine may be about to suspend, or ksoftirqd may be behind. */
	return !READ_ONCE(per_cpu(etop_cpus, pauser->id).package->paused) &&
	       !local_softirq_pending();
}

static void idle_until(struct pauser *pauser, s64 until)
{
	s64 left;

	/* Hotplug would move the thread in mid-pause. */
	if (!cpus_read_trylock())
		return;
	if (can_idle(pauser) && commit(pauser)) {
		left = until - ktime_get_ns();
		/* With no latency given, the governor keeps to the machine's. */
		if (left > 0)
			play_idle_precise(left, 0);
	}
	cpus_read_unlock();
}

static int pause_when_told(void *data)
{
	struct pauser *pauser = data;
	s64 until;

	hrtimer_start(&pauser->timer, plan.begin + next_pause(pauser).start,
		      HRTIMER_MODE_ABS_PINNED_HARD);
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		until = READ_ONCE(pauser->until);
		if (!until) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		idle_until(pauser, until);
		get_ready(pauser);
		cmpxchg(&pauser->until, until, 0);
	}
	__set_current_state(TASK_RUNNING);
	hrtimer_cancel(&pauser->timer);
	return 0;
}

/* Fails while the thread is on its way into a pause, or out of one. */
static bool demote(struct pauser *pauser)
{
	bool safe;

	rt_mutex_lock(&pauser->lock);
	safe = !pauser->committed || data_race(is_idle_task(pauser->thread));
	if (safe)
		sched_set_normal(pauser->thread, 0);
	rt_mutex_unlock(&pauser->lock);
	return safe;
}

/* Called with interrupts off, under the runqueue lock. */
static void on_wakeup(void *data, struct task_struct *task)
{
	struct pauser *pauser;

	if (likely(task->prio != PAUSER_PRIO))
		return;
	pauser = per_cpu_ptr(&pausers, task_cpu(task));
	if (READ_ONCE(pauser->until) && task != pauser->thread) {
		WRITE_ONCE(pauser->in_the_way, true);
		irq_work_queue(&call_for_watcher);
	}
}

static void wake_watcher(struct irq_work *work)
{
	wake_up_process(plan.watcher);
}

static bool is_in_the_way(const struct pauser *pauser)
{
	return READ_ONCE(pauser->in_the_way) && READ_ONCE(pauser->until) &&
	       data_race(pauser->thread->policy) == SCHED_FIFO;
}

static bool any_in_the_way(void)
{
	unsigned int id;

	for_each_cpu(id, &plan.cpus)
		if (is_in_the_way(per_cpu_ptr(&pausers, id)))
			return true;
	return false;
}

/* Returns false if that has to be tried again. */
static bool make_way(void)
{
	bool done = true;
	unsigned int id;

	for_each_cpu(id, &plan.cpus) {
		struct pauser *pauser = per_cpu_ptr(&pausers, id);

		if (is_in_the_way(pauser) && !demote(pauser))
			done = false;
	}
	return done;
}

void etop_pausers_watch(s64 end, bool (*is_off)(void))
{
	while (!is_off() && ktime_get_ns() < end) {
		bool done = make_way();
		ktime_t wake_at = done ? end : ktime_get_ns() + RETRY_NS;

		set_current_state(TASK_IDLE);
		if (!is_off() && !(done && any_in_the_way()))
			schedule_hrtimeout(&wake_at, HRTIMER_MODE_ABS);
		__set_current_state(TASK_RUNNING);
	}
}

static void hook_wakeups(struct tracepoint *tracepoint, void *data)
{
	check_trace_callback_type_sched_wakeup(on_wakeup);

	if (!strcmp(tracepoint->name, "sched_wakeup") &&
	    !tracepoint_probe_register(tracepoint, on_wakeup, NULL))
		plan.hooked = tracepoint;
}

static int create_threads(void)
{
	unsigned int id;

	for_each_cpu(id, &plan.cpus) {
		struct pauser *pauser = per_cpu_ptr(&pausers, id);
		struct task_struct *thread;

		thread = kthread_create_on_cpu(pause_when_told, pauser, id,
					       "ketop_idle/%u");
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		pauser->thread = thread;
		sched_set_fifo_low(thread);
	}
	return 0;
}

void etop_pausers_enlist(unsigned int id, unsigned int rank, unsigned int cpus)
{
	struct pauser *pauser = per_cpu_ptr(&pausers, id);

	pauser->rank = rank;
	pauser->cpus = cpus;
	pauser->step = 0;
	cpumask_set_cpu(id, &plan.cpus);
}

s64 etop_pausers_start(s64 duration)
{
	const struct sched_attr above_pausers = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = 2,
	};
	unsigned int id;
	int err;

	plan.watcher = current;
	plan.duration = duration;
	plan.over = false;
	err = create_threads();
	if (err)
		return err;
	for_each_kernel_tracepoint(hook_wakeups, NULL);
	if (!plan.hooked)
		return -ENOMEM;
	err = sched_setattr_nocheck(current, &above_pausers);
	if (err)
		return err;

	plan.begin = ktime_get_ns() + LEAD_NS;
	for_each_cpu(id, &plan.cpus)
		wake_up_process(per_cpu(pausers, id).thread);
	return plan.begin +
	       (duration ?:
			   etop_joint_pause(ETOP_JOINT_PAUSES + ETOP_PART_PAUSES)
				.start);
}

void etop_pausers_stop(void)
{
	struct pauser *pauser;
	unsigned int id;

	/* Ordinary threads get to end even beside a real-time task that spins. */
	WRITE_ONCE(plan.over, true);
	for_each_cpu(id, &plan.cpus) {
		pauser = per_cpu_ptr(&pausers, id);
		if (pauser->thread)
			demote(pauser);
	}
	sched_set_normal(current, 0);

	if (plan.hooked) {
		tracepoint_probe_unregister(plan.hooked, on_wakeup, NULL);
		tracepoint_synchronize_unregister();
		irq_work_sync(&call_for_watcher);
		plan.hooked = NULL;
	}
	for_each_cpu(id, &plan.cpus) {
		pauser = per_cpu_ptr(&pausers, id);
		if (pauser->thread)
			kthread_stop(pauser->thread);
		pauser->thread = NULL;
		pauser->until = 0;
	}
	cpumask_clear(&plan.cpus);
}

/* @conductor is the kernel thread that will start the plans. */
void __init etop_pausers_init(const struct task_struct *conductor)
{
	unsigned int id;

	rcu_read_lock();
	thread_maker = rcu_dereference(conductor->real_parent);
	rcu_read_unlock();

	init_irq_work(&call_for_watcher, wake_watcher);
	for_each_possible_cpu(id) {
		struct pauser *pauser = per_cpu_ptr(&pausers, id);

		pauser->id = id;
		rt_mutex_init(&pauser->lock);
		hrtimer_setup(&pauser->timer, on_time, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
}
