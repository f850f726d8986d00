// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tick, which samples a package for as long as any of its CPUs has work.
 *
 * Moving a timer between CPUs is not safe under a runqueue lock, so each CPU
 * has a pinned one that only it starts, and one CPU at a time is the package's
 * ticker. The others' timers run only if they have signals of their own to read.
 *
 * A CPU checks in when it gets a task, and out when it falls idle. The first one
 * in starts the tick. The last one out stops it, so that the package can sleep
 * deeply, and may hold off for one more reading, which closes the tasks' tail.
 * Only timers read: the scheduler's hook merely sets them.
 */
#include <linux/moduleparam.h>
#include <linux/smp.h>

#include "base/worker.h"
#include "package.h"
#include "runs.h"
#include "tick.h"

/*
 * At the full rate, so many gaps are shorter by this much, and then as many are
 * longer. A short one holds no update of the counter or one, never two, and the
 * tick cannot lock to the counter's phase.
 */
#define SWEEP_GAPS 10
#define SWING_NS (100 * NSEC_PER_USEC)

/* Samples that are further apart than this can wait for the worker's poll. */
#define SPARSE_NS (16 * NSEC_PER_MSEC)

/* Keeps the time with interrupts off independent of the number of CPUs. */
#define CPUS_CHECKED_PER_TICK 8

#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD

unsigned int etop_hz = ETOP_MAX_HZ;
module_param_named(hz, etop_hz, uint, 0444);
MODULE_PARM_DESC(
	hz,
	"Samples a second while a package is busy, 1 to 1000 (default 1000)");

u64 etop_tick_ns __ro_after_init;
static u64 gaps_ns[2] __ro_after_init; /* short and long */

static bool has_local_signals(const struct etop_cpu *cpu)
{
	return cpu->package->signals & ETOP_LOCAL_SIGNALS;
}

/* This CPU, which calls, becomes the ticker, and reads at @time. */
static void take_tick(struct etop_cpu *cpu, u64 time)
{
	lockdep_assert_held(&cpu->package->lock);

	WRITE_ONCE(cpu->package->ticker, cpu);
	hrtimer_start(&cpu->timer, time, TIMER_MODE);
}

/*
 * A reading that is overdue comes just after the switch, and closes the idle stretch. If
 * none was missed the schedule goes on, so that frequent wake-ups keep the rate.
 */
static void start_tick(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	raw_spin_lock(&package->lock);
	if (!package->ticking) {
		if (cpu->since >= package->due + gaps_ns[0] ||
		    package->forced_idle) {
			package->due = cpu->since;
			package->sweep = 0;
		}
		package->forced_idle = false;
		take_tick(cpu, package->due);
		WRITE_ONCE(package->ticking, true);
	}
	raw_spin_unlock(&package->lock);
}

/* Returns false if a CPU is checked in, and then the tick goes on. */
static bool stop_tick(struct etop_package *package)
{
	lockdep_assert_held(&package->lock);

	WRITE_ONCE(package->ticking, false);
	/* Pairs with etop_tick_wake(): we see its bit, or it sees the stop. */
	smp_mb();
	if (!cpumask_empty(&package->checked_in)) {
		WRITE_ONCE(package->ticking, true);
		return false;
	}
	WRITE_ONCE(package->ticker, NULL);
	return true;
}

/* Returns when a package whose tick has stopped is read once more, or 0. */
static u64 hold_off(struct etop_package *package)
{
	u64 time = READ_ONCE(package->idle_since) +
		   READ_ONCE(package->hold_off_ns);

	if (time <= package->read_at)
		WRITE_ONCE(package->earned, false);
	if (!READ_ONCE(package->earned))
		return 0;
	/* A forced pause is there to be measured, whatever the rate. */
	return package->forced_idle ? time : max(time, package->due);
}

/* A task is about to run on this CPU, which has not checked in. */
void etop_tick_wake(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	lockdep_assert_held(&cpu->lock);

	cpu->checked_in = true;
	if (cpu->isolated)
		return;

	cpumask_set_cpu(cpu->id, &package->checked_in);
	/* Pairs with the barrier in stop_tick(). */
	smp_mb__after_atomic();
	if (!READ_ONCE(package->ticking))
		start_tick(cpu);

	cpu->signals_due = cpu->since + etop_tick_ns / 2;
	if (has_local_signals(cpu) && READ_ONCE(package->ticker) != cpu)
		hrtimer_start(&cpu->timer, cpu->since + etop_tick_ns,
			      TIMER_MODE);
}

static void check_out(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	lockdep_assert_held(&cpu->lock);

	if (!cpu->checked_in)
		return;
	cpu->checked_in = false;
	/* CPUs that race here fell idle at nearly the same time. */
	if (cpu->idled_at > READ_ONCE(package->idle_since))
		WRITE_ONCE(package->idle_since, cpu->idled_at);
	/* Whoever finds the mask empty must see that time. */
	smp_mb__before_atomic();
	cpumask_clear_cpu(cpu->id, &package->checked_in);
}

/*
 * Checks this CPU out as it falls idle. If it ticks for others, its timer fires
 * once more, and hands the tick on.
 */
static void fall_idle(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	u64 time;

	check_out(cpu);
	/* Of two CPUs that check out at once, one must see both gone. */
	smp_mb__after_atomic();
	if (cpumask_empty(&package->checked_in)) {
		raw_spin_lock(&package->lock);
		/* A reading that is due is about to be taken. */
		if (package->ticking && package->due > cpu->since &&
		    stop_tick(package)) {
			time = hold_off(package);
			if (time)
				take_tick(cpu, time);
		}
		raw_spin_unlock(&package->lock);
	}
	if (READ_ONCE(package->ticker) != cpu)
		hrtimer_try_to_cancel(&cpu->timer);
}

/* This CPU is falling idle. */
void etop_tick_idle(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	s64 cycle = cpu->since - cpu->idled_at;

	lockdep_assert_held(&cpu->lock);

	if (!cpu->checked_in || cpu->isolated)
		return;
	cpu->idled_at = cpu->since;
	etop_bucket_fill(&cpu->bucket, cycle, cpu->since - cpu->woke_at);
	if (!READ_ONCE(package->earned) && etop_bucket_take(&cpu->bucket))
		WRITE_ONCE(package->earned, true);

	/*
	 * Leave it to the next tick if setting timers would cost more than that,
	 * or if the worker is needed, which only a tick can wake.
	 */
	if (cycle >= ETOP_QUICK_CYCLE_NS && !etop_worker_is_hurried() &&
	    !etop_tick_is_slow())
		fall_idle(cpu);
}

/* The same for a CPU that is made to idle, which will last. */
void etop_tick_force_idle(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	lockdep_assert_held(&cpu->lock);

	if (!cpu->checked_in || cpu->isolated)
		return;
	cpu->idled_at = cpu->since;
	raw_spin_lock(&package->lock);
	WRITE_ONCE(package->earned, true);
	package->forced_idle = true;
	raw_spin_unlock(&package->lock);
	fall_idle(cpu);
}

/* Returns a CPU that has a task. Those before it are idle, and are checked out. */
static struct etop_cpu *find_successor(struct etop_package *package)
{
	unsigned int id, budget = CPUS_CHECKED_PER_TICK;

	for_each_cpu(id, &package->checked_in) {
		struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);
		bool busy;

		raw_spin_lock(&cpu->lock);
		busy = cpu->task;
		if (!busy)
			check_out(cpu);
		raw_spin_unlock(&cpu->lock);
		if (busy)
			return cpu;
		if (!--budget)
			break;
	}
	return NULL;
}

/* The successor may never switch, so it takes an IPI. Returns whether that is sent. */
static bool hand_over(struct etop_package *package, struct etop_cpu *successor)
{
	lockdep_assert_held(&package->lock);

	/* Its bit shows that it has not begun to go offline. */
	if (!successor ||
	    !cpumask_test_cpu(successor->id, &package->checked_in))
		return false;
	WRITE_ONCE(package->ticker, NULL);
	if (!successor->inherits) {
		WRITE_ONCE(successor->inherits, true);
		smp_call_function_single_async(successor->id, &successor->call);
	}
	return true;
}

static void inherit(void *data)
{
	struct etop_cpu *cpu = data;
	struct etop_package *package = cpu->package;

	etop_runs_disown_interrupt(cpu);
	raw_spin_lock(&package->lock);
	if (package->ticking && !package->ticker)
		take_tick(cpu, package->due);
	WRITE_ONCE(cpu->inherits, false);
	raw_spin_unlock(&package->lock);
}

/* Takes the reading that is due, and returns the time of the next. */
static __always_inline u64 read_in_turn(struct etop_package *package)
{
	u64 gap = gaps_ns[package->sweep >= SWEEP_GAPS], late;

	etop_package_read(package);
	if (++package->sweep == 2 * SWEEP_GAPS)
		package->sweep = 0;
	if (unlikely(package->read_at >= package->due + gap)) {
		late = package->read_at - package->due;
		package->health.missed_ticks += late / etop_tick_ns;
		package->due = package->read_at;
	}
	package->due += gap;
	return package->due;
}

static void call_worker(u64 now, u64 last_reading)
{
	if (likely(now < last_reading + SPARSE_NS + etop_tick_ns) ||
	    etop_worker_is_hurried())
		etop_worker_tick(now);
}

static u64 read_signals(struct etop_cpu *cpu, u64 now)
{
	u64 interval = etop_tick_ns;

	raw_spin_lock(&cpu->lock);
	if (cpu->since <= cpu->read_at)
		interval = max_t(u64, interval, ETOP_UNBROKEN_TICK_NS);
	etop_runs_read_signals(cpu, now);
	raw_spin_unlock(&cpu->lock);
	return now + interval;
}

/*
 * This and the next return when the timer fires again, or 0. Nobody takes the
 * tick from a CPU that is checked in.
 */
static u64 tick_busy(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	u64 last, now, next;

	if (READ_ONCE(package->ticker) != cpu)
		return has_local_signals(cpu) ? read_signals(cpu, etop_now()) :
						0;

	raw_spin_lock(&package->lock);
	last = package->read_at;
	next = read_in_turn(package);
	now = package->read_at;
	raw_spin_unlock(&package->lock);

	call_worker(now, last);
	if (has_local_signals(cpu) && now >= cpu->signals_due)
		cpu->signals_due = read_signals(cpu, now) - etop_tick_ns / 2;
	return next;
}

static noinline u64 tick_idle(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	u64 last, now, next = 0;
	struct etop_cpu *successor;
	bool in_turn = false;

	etop_runs_disown_interrupt(cpu);
	raw_spin_lock(&cpu->lock);
	check_out(cpu);
	raw_spin_unlock(&cpu->lock);
	if (READ_ONCE(package->ticker) != cpu)
		return 0;
	successor = find_successor(package);

	raw_spin_lock(&package->lock);
	last = package->read_at;
	if (package->ticker == cpu && package->ticking) {
		in_turn = true;
		next = read_in_turn(package);
		if (hand_over(package, successor)) {
			next = 0;
		} else if (stop_tick(package)) {
			next = hold_off(package);
			WRITE_ONCE(package->ticker, next ? cpu : NULL);
		}
	} else if (package->ticker == cpu) {
		etop_package_read(package);
		package->due = package->read_at + gaps_ns[0];
		package->sweep = 0;
		WRITE_ONCE(package->earned, false);
		WRITE_ONCE(package->ticker, NULL);
	}
	now = package->read_at;
	raw_spin_unlock(&package->lock);

	/* After the hold-off, a round would disturb the idleness that it is to show. */
	if (in_turn || etop_worker_is_hurried())
		call_worker(now, last);
	return next;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct etop_cpu *cpu = container_of(timer, struct etop_cpu, timer);
	u64 start = etop_stopwatch_due(&cpu->ticks) ? etop_now() : 0, next;

	/* Only this CPU writes its task, or checks it out while it has one. */
	if (likely(cpu->task && cpu->checked_in))
		next = tick_busy(cpu);
	else
		next = tick_idle(cpu);

	if (unlikely(start))
		etop_stopwatch_add(&cpu->ticks, etop_now() - start);
	if (!next)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, next);
	return HRTIMER_RESTART;
}

/*
 * Takes this CPU, which no longer records, out of the tick. Left running, its
 * timer would move to another CPU, and perhaps read the wrong package.
 */
void etop_tick_leave(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;
	unsigned int id;

	raw_spin_lock_irq(&cpu->lock);
	check_out(cpu);
	/* Whoever holds this from now on sends no IPI here. */
	raw_spin_lock(&package->lock);
	raw_spin_unlock(&package->lock);
	raw_spin_unlock_irq(&cpu->lock);

	while (READ_ONCE(cpu->inherits))
		cpu_relax();
	hrtimer_cancel(&cpu->timer);

	raw_spin_lock_irq(&package->lock);
	while (package->ticker == cpu) {
		id = cpumask_first(&package->checked_in);
		if (!package->ticking)
			WRITE_ONCE(package->ticker, NULL);
		else if (id < nr_cpu_ids)
			hand_over(package, per_cpu_ptr(&etop_cpus, id));
		else
			stop_tick(package);
	}
	raw_spin_unlock_irq(&package->lock);
}

int __init etop_tick_init(unsigned int useful_hz)
{
	unsigned int id;
	u64 swing;

	if (etop_hz < 1 || etop_hz > ETOP_MAX_HZ) {
		pr_err("hz=%u is out of range: give 1 to %u\n", etop_hz,
		       ETOP_MAX_HZ);
		return -EINVAL;
	}
	etop_hz = min(etop_hz, useful_hz);
	etop_tick_ns = NSEC_PER_SEC / etop_hz;
	swing = etop_hz == ETOP_MAX_HZ ? SWING_NS : 0;
	gaps_ns[0] = etop_tick_ns - swing;
	gaps_ns[1] = etop_tick_ns + swing;

	for_each_possible_cpu(id) {
		struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);

		hrtimer_setup(&cpu->timer, tick, CLOCK_MONOTONIC, TIMER_MODE);
		INIT_CSD(&cpu->call, inherit, cpu);
	}
	return 0;
}
