// SPDX-License-Identifier: GPL-2.0-only
/*
 * The worker, ketopd, and when it is woken. What it does in a round is given to
 * it, so that the parts which need a round do not depend on those that make one.
 */
#include <linux/etop.h>
#include <linux/kthread.h>

#include "arch/clock.h"
#include "standby.h"
#include "worker.h"

/* Half of the samples that a package keeps. */
#define OVERDUE_NS (ETOP_SAMPLES_KEPT / 2 * NSEC_PER_MSEC)

/* The worker's wake-up may wait this long, to share another's. */
#define SLACK_NS (6 * NSEC_PER_MSEC)

struct task_struct *etop_worker __read_mostly;
static u64 (*round_fn)(u64 now, bool stands_in) __ro_after_init;

/* Hints for the tick, which reads them without a lock. */
static u64 last_work;
static bool hurried, alarmed, asleep;

/* A log or pool is half used up. */
void etop_worker_hurry(void)
{
	if (!READ_ONCE(hurried))
		WRITE_ONCE(hurried, true);
}

/* It is three quarters used up, which is worth preempting a real-time task. */
void etop_worker_alarm(void)
{
	if (!READ_ONCE(alarmed))
		WRITE_ONCE(alarmed, true);
}

bool etop_worker_is_hurried(void)
{
	return READ_ONCE(hurried);
}

/* Called by the tick, with no lock held. */
void etop_worker_tick(u64 now)
{
	u64 last = READ_ONCE(last_work);
	bool urgent = READ_ONCE(hurried);

	if (likely(!urgent && now <= last + ETOP_BUSY_PERIOD_NS))
		return;
	/* Waking it while it waits for the mutex would only make more runs. */
	if (READ_ONCE(asleep))
		wake_up_process(etop_worker);
	if (urgent || now > last + OVERDUE_NS)
		etop_standby_watch(now, last, READ_ONCE(alarmed));
}

static u64 run_round(bool stands_in)
{
	u64 now = etop_now();

	WRITE_ONCE(last_work, now);
	WRITE_ONCE(hurried, false);
	WRITE_ONCE(alarmed, false);
	return round_fn(now, stands_in);
}

static void stand_in(void)
{
	run_round(true);
}

static int work(void *unused)
{
	ktime_t wake_at;

	set_user_nice(current, MIN_NICE);
	for (;;) {
		wake_at = run_round(false);
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		WRITE_ONCE(asleep, true);
		schedule_hrtimeout_range(&wake_at, SLACK_NS, HRTIMER_MODE_ABS);
		WRITE_ONCE(asleep, false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int __init etop_worker_init(u64 (*round)(u64 now, bool stands_in))
{
	struct task_struct *worker;
	int err;

	round_fn = round;
	worker = kthread_run(work, NULL, "ketopd");
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	etop_worker = worker;

	err = etop_standby_init(worker, stand_in);
	if (err)
		kthread_stop(worker);
	return err;
}

void etop_worker_exit(void)
{
	etop_standby_exit();
	kthread_stop(etop_worker);
}

/* The CPU time of all rounds but the readers'. It may be a scheduler's tick old. */
u64 etop_worker_runtime(void)
{
	return data_race(etop_worker->se.sum_exec_runtime) +
	       etop_standby_runtime();
}
