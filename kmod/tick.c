// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tick, which samples a package for as long as any of its CPUs has work.
 *
 * Moving a timer between CPUs is not safe under a runqueue lock, so each CPU
 * has a pinned one that only it starts, and one CPU at a time is the package's
 * ticker. Without work the tick stops, so that the package can sleep deeply:
 * at once after a brief run, or else when it has lingered to see the tail. The
 * other CPUs' timers run only while they are busy, and only if they have signals
 * of their own to read.
 */
#include <linux/moduleparam.h>

#include "billing.h"
#include "external.h"
#include "package.h"
#include "runs.h"
#include "tick.h"

/* The counters move about once a millisecond, so more would show nothing. */
#define MAX_HZ 1000

/* Without counters, the tick only tells the worker when it is needed. */
#define MAX_EXTERNAL_HZ 100U

/* Keeps the time with interrupts off independent of the number of CPUs. */
#define CPUS_CHECKED_PER_TICK 8

#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD

unsigned int etop_hz = MAX_HZ;
module_param_named(hz, etop_hz, uint, 0444);
MODULE_PARM_DESC(
	hz,
	"Samples a second while a package is busy, 1 to 1000 (default 1000)");

u64 etop_tick_ns __ro_after_init;

static bool keeps_awake(const struct etop_cpu *cpu)
{
	return cpu && cpumask_test_cpu(cpu->id, &cpu->package->awake);
}

static bool has_local_signals(const struct etop_cpu *cpu)
{
	return cpu->package->signals & ETOP_LOCAL_SIGNALS;
}

static void keep_awake(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	/* The tick cannot stop while this CPU's bit is set. */
	if (keeps_awake(cpu) && keeps_awake(READ_ONCE(package->ticker)))
		return;

	raw_spin_lock(&package->lock);
	if (!keeps_awake(package->ticker)) {
		/* Close the idle window before the task's energy joins it. */
		if (cpu->since >= package->read_at + etop_tick_ns)
			etop_package_read(package);
		WRITE_ONCE(package->ticker, cpu);
		hrtimer_start(&cpu->timer, package->read_at + etop_tick_ns,
			      TIMER_MODE);
	}
	cpumask_set_cpu(cpu->id, &package->awake);
	raw_spin_unlock(&package->lock);
}

/* A task is about to run on this CPU, which has not checked in. */
void etop_tick_wake(struct etop_cpu *cpu)
{
	bool stopped = !hrtimer_is_queued(&cpu->timer);

	lockdep_assert_held(&cpu->lock);

	cpu->checked_in = true;
	if (cpu->isolated)
		return;

	keep_awake(cpu);
	if (stopped && has_local_signals(cpu)) {
		etop_runs_read_signals(cpu, cpu->since, true);
		if (!hrtimer_is_queued(&cpu->timer))
			hrtimer_start(&cpu->timer, cpu->since + etop_tick_ns,
				      TIMER_MODE);
	}
}

/*
 * Stops counting @cpu as awake if it has been idle for long enough, and returns
 * whether it still is. With @offer, it will take the tick at its next switch.
 */
static bool check_awake(struct etop_cpu *cpu, u64 now, bool offer)
{
	struct etop_package *package = cpu->package;
	bool awake;

	raw_spin_lock(&cpu->lock);
	awake = keeps_awake(cpu) && (cpu->task || now < cpu->linger_until);
	if (!awake)
		cpumask_clear_cpu(cpu->id, &package->awake);
	if (!awake || offer)
		cpu->checked_in = false;
	raw_spin_unlock(&cpu->lock);
	return awake;
}

/* The ticker is idle. One CPU that is still awake is reason to go on. */
static void look_for_work(struct etop_cpu *ticker, u64 now)
{
	unsigned int id, budget = CPUS_CHECKED_PER_TICK;

	if (check_awake(ticker, now, false))
		return;
	for_each_cpu(id, &ticker->package->awake)
		if (check_awake(per_cpu_ptr(&etop_cpus, id), now, true) ||
		    !--budget)
			return;
}

/* This CPU is falling idle. Returns whether etop_tick_rest() must follow. */
bool etop_tick_idle(struct etop_cpu *cpu)
{
	u64 now = cpu->since;

	lockdep_assert_held(&cpu->lock);

	if (!keeps_awake(cpu))
		return false;
	/* Only a tick can wake the worker, and a slow one costs next to nothing. */
	if (etop_earns_lingering(&cpu->backlog, cpu->woke_at, now) ||
	    etop_billing_is_hurried() || etop_tick_is_slow())
		cpu->linger_until = now + READ_ONCE(cpu->package->linger);
	if (now < cpu->linger_until)
		return false;

	if (has_local_signals(cpu))
		etop_runs_read_signals(cpu, now, false);
	cpu->checked_in = false;
	return true;
}

/*
 * Stops this CPU's timer, unless it ticks for others. Interrupts are still off,
 * but the CPU's lock is no longer held: no two of those may nest.
 */
void etop_tick_rest(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	if (READ_ONCE(package->ticker) == cpu) {
		/* Nobody else changes cpu->since while there is no task. */
		look_for_work(cpu, cpu->since);
		raw_spin_lock(&package->lock);
		if (package->ticker == cpu && cpumask_empty(&package->awake))
			WRITE_ONCE(package->ticker, NULL);
		raw_spin_unlock(&package->lock);
	}
	if (READ_ONCE(package->ticker) != cpu)
		hrtimer_try_to_cancel(&cpu->timer);
}

/* Returns whether @cpu is still the ticker, and then sets its timer. */
static bool tick_package(struct etop_cpu *cpu, u64 *now)
{
	struct etop_package *package = cpu->package;
	bool ticking = false;
	u64 periods;

	/* Only this CPU writes cpu->task, so it can read it without the lock. */
	if (!cpu->task)
		look_for_work(cpu, etop_now());

	raw_spin_lock(&package->lock);
	if (package->ticker == cpu) {
		etop_package_read(package);
		*now = package->read_at;
		ticking = keeps_awake(cpu) || !cpumask_empty(&package->awake);
		if (!ticking)
			WRITE_ONCE(package->ticker, NULL);
	}
	if (ticking) {
		periods = hrtimer_forward(&cpu->timer, *now, etop_tick_ns);
		if (unlikely(periods > 1))
			package->health.missed_ticks += periods - 1;
	}
	raw_spin_unlock(&package->lock);

	etop_billing_tick(*now);
	return ticking;
}

/* Returns whether the timer goes on. The package's tick may need it anyway. */
static bool tick_cpu(struct etop_cpu *cpu, u64 now, bool ticking)
{
	u64 interval = etop_tick_ns;

	raw_spin_lock(&cpu->lock);
	if (cpu->since <= cpu->read_at)
		interval = max_t(u64, interval, ETOP_UNBROKEN_TICK_NS);
	if (cpu->task || cpu->since > cpu->read_at)
		etop_runs_read_signals(cpu, now, false);
	if (!ticking && cpu->task) {
		hrtimer_forward(&cpu->timer, now, interval);
		ticking = true;
	}
	if (!ticking)
		cpu->checked_in = false;
	raw_spin_unlock(&cpu->lock);
	return ticking;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct etop_cpu *cpu = container_of(timer, struct etop_cpu, timer);
	u64 start = etop_stopwatch_due(&cpu->ticks) ? etop_now() : 0, now = 0;
	bool ticking;

	/* Only this CPU can make itself the ticker. */
	ticking = READ_ONCE(cpu->package->ticker) == cpu &&
		  tick_package(cpu, &now);
	if (has_local_signals(cpu))
		ticking = tick_cpu(cpu, now ?: etop_now(), ticking);

	if (unlikely(start))
		etop_stopwatch_add(&cpu->ticks, etop_now() - start);
	return ticking ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/*
 * Takes a CPU that no longer records out of the tick. Left running, its timer
 * would move to another CPU, and perhaps read the wrong package.
 */
void etop_tick_leave(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	unsigned int id;

	hrtimer_cancel(&cpu->timer);

	raw_spin_lock_irq(&cpu->lock);
	cpumask_clear_cpu(cpu->id, &package->awake);
	cpu->checked_in = false;
	raw_spin_lock(&package->lock);
	if (package->ticker == cpu)
		WRITE_ONCE(package->ticker, NULL);
	raw_spin_unlock(&package->lock);
	raw_spin_unlock_irq(&cpu->lock);

	/* Taking a CPU down makes all others switch, so one will accept. */
	for_each_cpu(id, &package->awake) {
		local_irq_disable();
		check_awake(per_cpu_ptr(&etop_cpus, id), etop_now(), true);
		local_irq_enable();
	}
}

int __init etop_tick_init(void)
{
	unsigned int id;

	if (etop_hz < 1 || etop_hz > MAX_HZ) {
		pr_err("hz=%u is out of range: give 1 to %u\n", etop_hz,
		       MAX_HZ);
		return -EINVAL;
	}
	if (etop_external)
		etop_hz = min(etop_hz, MAX_EXTERNAL_HZ);
	etop_tick_ns = NSEC_PER_SEC / etop_hz;

	for_each_possible_cpu(id)
		hrtimer_setup(&per_cpu(etop_cpus, id).timer, tick,
			      CLOCK_MONOTONIC, TIMER_MODE);
	return 0;
}
