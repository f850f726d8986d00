// SPDX-License-Identifier: GPL-2.0-only
/*
 * Billing: feeds each package's samples and runs to its split, then closes the
 * accounts that are paid up. A worker does this regularly, and readers do it
 * for themselves when they ask.
 */
#include <linux/kthread.h>
#include <linux/moduleparam.h>

#include "round.h"
#include "accounts/accounts.h"
#include "accounts/cgroups.h"
#include "sources/external.h"
#include "record/package.h"
#include "sources/probes.h"
#include "record/runs.h"
#include "base/standby.h"
#include "record/tick.h"
#include "accounts/tracing.h"

#define WATCH_INTERVAL_NS ETOP_SLOW_TICK_NS

/* Half of the samples that a package keeps. */
#define OVERDUE_NS (ETOP_SAMPLES_KEPT / 2 * NSEC_PER_MSEC)

/* However often readers ask, the CPUs' locks are left alone for this long. */
#define MIN_INTERVAL_NS (250 * NSEC_PER_USEC)

/* Whatever the rate, a reader sees all packages as of one time. */
#define READERS_MAX_AGE_NS NSEC_PER_MSEC

/* So many are copied at a time, with interrupts off. */
#define SAMPLES_AT_ONCE 8

#define MAX_FLOOR_MW 1000000

bool etop_learning = true;
module_param_named(learn, etop_learning, bool, 0444);
MODULE_PARM_DESC(
	learn,
	"Learn the power of each task, or else bill all alike (default 1)");

static unsigned int floor_mw[ETOP_BILLED_CLASSES][ETOP_MAX_PACKAGES];
static unsigned int nr_floors[ETOP_BILLED_CLASSES];
module_param_array_named(floor_cpu_mw, floor_mw[ETOP_CLASS_CPU], uint,
			 &nr_floors[ETOP_CLASS_CPU], 0444);
MODULE_PARM_DESC(
	floor_cpu_mw,
	"Idle power of each package in mW; the last value stands for the rest (default 0: learn it)");
module_param_array_named(floor_dram_mw, floor_mw[ETOP_CLASS_DRAM], uint,
			 &nr_floors[ETOP_CLASS_DRAM], 0444);
MODULE_PARM_DESC(floor_dram_mw, "The same for each package's DRAM");

u64 etop_billed_until;
u64 etop_metered_until;
struct etop_silicon etop_shared_silicon;
struct task_struct *etop_worker __read_mostly;

/* Under etop_mutex. */
static u64 last_billing;

/* Hints for the tick, which reads them without a lock. */
static u64 last_work;
static bool hurry, asleep;

/* A log or pool is half used up. Safe in any context: the tick does the rest. */
void etop_billing_hurry(void)
{
	if (!READ_ONCE(hurry))
		WRITE_ONCE(hurry, true);
}

bool etop_billing_is_hurried(void)
{
	return READ_ONCE(hurry);
}

/* Called by the tick, with no lock held. */
void etop_billing_tick(u64 now)
{
	u64 last = READ_ONCE(last_work);
	bool hurried = READ_ONCE(hurry);

	if (likely(!hurried && now <= last + ETOP_BUSY_INTERVAL_NS))
		return;
	/* Waking it while it waits for the mutex would only make more runs. */
	if (READ_ONCE(asleep))
		wake_up_process(etop_worker);
	if (hurried || now > last + OVERDUE_NS)
		etop_standby_watch(now, last);
}

/* Prepares a new package's split. */
void etop_billing_set_up(struct etop_package *package)
{
	struct etop_split_setup setup = {
		.silicon = &etop_shared_silicon,
		.learn = etop_learning,
		.has_dram = etop_external ||
			    package->counters & BIT(ETOP_COUNTER_DRAM),
		.exact = etop_external,
		.filtered = package->filtered,
	};
	unsigned int class, index;

	for_each_class(class) {
		index = min(package->index, max(nr_floors[class], 1U) - 1);
		setup.floor_uw[class] = floor_mw[class][index] * 1000ULL;
	}
	if (package->signals & ETOP_SIGNAL_CORE_ENERGY)
		setup.core_shift = package->regs[ETOP_COUNTER_PACKAGE].shift;

	etop_split_init(&package->split, &setup);
	etop_split_restart(&package->split, etop_now());
	/* Nobody should wait for a provider that may never come. */
	package->split.stale = etop_external;
	package->linger = etop_split_linger(&package->split);
}

/* The package's counters may all have been reset before @time. */
static void restart(struct etop_package *package, u64 time)
{
	unsigned int id;

	etop_split_restart(&package->split, time);
	for_each_cpu(id, &package->members)
		etop_core_restart(per_cpu(etop_cpus, id).lane.core);
}

static void bill_sample(struct etop_package *package,
			const struct etop_sample *sample)
{
	u64 all = sample->uj[ETOP_COUNTER_PACKAGE];
	u64 gpu = sample->uj[ETOP_COUNTER_GPU];
	u64 uj[ETOP_BILLED_CLASSES];

	/* The two do not move at the same instant, so their difference dips. */
	if (all > gpu + package->cpu_uj)
		package->cpu_uj = all - gpu;
	uj[ETOP_CLASS_CPU] = package->cpu_uj;
	uj[ETOP_CLASS_DRAM] = sample->uj[ETOP_COUNTER_DRAM];

	if (sample->baseline)
		restart(package, sample->time);
	etop_split_sample(&package->split, sample->time, uj, sample->throttled);
}

static void bill_samples(struct etop_package *package, u64 end)
{
	struct etop_sample samples[SAMPLES_AT_ONCE];
	unsigned int count, i;

	while ((count = etop_package_samples(package, &package->next_sample,
					     end, samples, SAMPLES_AT_ONCE))) {
		for (i = 0; i < count; i++)
			bill_sample(package, &samples[i]);
		package->billed = samples[count - 1];
		package->next_sample += count;
		cond_resched();
	}
}

/* Returns the time before which all that ran on the package is billed. */
static u64 bill_package(struct etop_package *package)
{
	struct etop_split *split = &package->split;
	u64 now, end, billed;
	unsigned int id;

	/* In this order: the logs cover the samples, and later ones @now. */
	now = etop_now();
	end = etop_package_nr_samples(package);
	for_each_cpu(id, &package->members) {
		struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);
		u32 first_new = cpu->lane.end;

		etop_runs_seal(cpu);
		etop_trace_runs(cpu, first_new);
		etop_split_offer(split, &cpu->lane);
	}

	split->every_update = trace_etop_charge_enabled();
	bill_samples(package, end);
	if (etop_external)
		etop_external_sample(split, now);
	/* No sample will come for what runs during a pause. */
	if (package->paused && !split->stale)
		etop_split_restart(split, now);
	billed = etop_split_finish(split, now);

	for_each_cpu(id, &package->members)
		etop_runs_release(per_cpu_ptr(&etop_cpus, id));
	WRITE_ONCE(package->linger, etop_split_linger(split));
	return billed;
}

/* Packages whose last reading is older than @max_age get a new one. */
static void bill(u64 max_age)
{
	struct etop_package *package;
	u64 billed = etop_now(), metered = billed;

	lockdep_assert_held(&etop_mutex);

	last_billing = billed;
	etop_books_collect();
	etop_cgroups_collect();
	etop_probes_check(billed);
	for_each_package(package) {
		etop_package_poll(package, max_age);
		billed = min(billed, bill_package(package));
		metered = min_t(u64, metered, package->split.window.start);
		etop_probes_count(package);
	}
	etop_books_note_exits();
	etop_books_close_paid();
	etop_metered_until = max(etop_metered_until, metered);
	etop_billed_until = max(etop_billed_until, billed);
	etop_cgroups_post();
}

void etop_billing_now(void)
{
	bill(READERS_MAX_AGE_NS);
}

/* Brings the books up to the newest samples, for a reader. */
void etop_billing_catch_up(void)
{
	if (etop_now() >= last_billing + MIN_INTERVAL_NS) {
		etop_billing_now();
	} else {
		etop_books_collect();
		etop_books_note_exits();
		etop_cgroups_collect();
	}
}

/* Whether logs may be filling up with no tick, or a slow one, to say so. */
static bool needs_watching(void)
{
	struct etop_package *package;

	for_each_package(package)
		if (!cpumask_equal(&package->online, &package->housekeeping) ||
		    (etop_tick_is_slow() && !cpumask_empty(&package->awake)))
			return true;
	return false;
}

/* How often a package that rests is read. At first there is none to ask. */
static u64 poll_interval(void)
{
	struct etop_package *package;

	for_each_package(package)
		if (!package->paused &&
		    !cpumask_empty(&package->housekeeping) &&
		    etop_split_wants_readings(&package->split))
			return WATCH_INTERVAL_NS;
	return list_empty(&etop_packages) ? WATCH_INTERVAL_NS :
					    ETOP_REST_INTERVAL_NS;
}

static void begin_round(u64 now)
{
	WRITE_ONCE(last_work, now);
	WRITE_ONCE(hurry, false);
	etop_runs_clear_scarcity();
	etop_accounts_replenish();
}

/* The worker's round, for a thread that already has a real-time policy. */
static void stand_in(void)
{
	begin_round(etop_now());
	rt_mutex_lock(&etop_mutex);
	bill(ETOP_REST_INTERVAL_NS);
	rt_mutex_unlock(&etop_mutex);
}

static int work(void *unused)
{
	u64 now, next_poll = 0;
	ktime_t wake_at;
	bool poll;

	set_user_nice(current, MIN_NICE);
	for (;;) {
		now = etop_now();
		poll = now >= next_poll;

		begin_round(now);
		etop_lock_for_worker();
		bill(poll ? min_t(u64, etop_tick_ns,
				  ETOP_REST_INTERVAL_NS / 2) :
			    2 * ETOP_REST_INTERVAL_NS);
		if (poll)
			next_poll = now + poll_interval();
		wake_at = needs_watching() ? now + WATCH_INTERVAL_NS :
					     next_poll;
		rt_mutex_unlock(&etop_mutex);

		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		WRITE_ONCE(asleep, true);
		schedule_hrtimeout_range(&wake_at, WATCH_INTERVAL_NS / 8,
					 HRTIMER_MODE_ABS);
		WRITE_ONCE(asleep, false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int __init etop_billing_init(void)
{
	struct task_struct *worker;
	unsigned int class, i;
	int err;

	for_each_class(class) {
		for (i = 0; i < nr_floors[class]; i++) {
			if (floor_mw[class][i] <= MAX_FLOOR_MW)
				continue;
			pr_err("a floor of %u mW is out of range: give at most %u\n",
			       floor_mw[class][i], MAX_FLOOR_MW);
			return -EINVAL;
		}
	}
	etop_silicon_init(&etop_shared_silicon);
	/* A provider's samples are too far apart to learn from. */
	if (etop_external)
		etop_learning = false;

	worker = kthread_run(work, NULL, "ketopd");
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	etop_worker = worker;

	err = etop_standby_init(stand_in);
	if (err)
		kthread_stop(worker);
	return err;
}

void etop_billing_exit(void)
{
	etop_standby_exit();
	kthread_stop(etop_worker);
}
