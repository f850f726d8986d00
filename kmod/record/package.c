// SPDX-License-Identifier: GPL-2.0-only
/*
 * Packages and their samples. A sample holds running totals, so that one which
 * is skipped or overwritten costs detail but never energy.
 */
#include <linux/smp.h>

#include "base/lock.h"
#include "base/ring.h"
#include "package.h"
#include "runs.h"
#include "tick.h"

/*
 * No domain draws 10 kW, so a step beyond that is a reset or a glitch. The
 * slack is for a counter that holds back its updates.
 */
#define MAX_UJ_PER_NS 10
#define STEP_SLACK_NS (100 * NSEC_PER_MSEC)

/* Classes are made of these, and a sample waits this long for them all. */
#define CLASS_COUNTERS                                       \
	(BIT(ETOP_COUNTER_PACKAGE) | BIT(ETOP_COUNTER_GPU) | \
	 BIT(ETOP_COUNTER_DRAM))
#define PATIENCE_NS (100 * NSEC_PER_MSEC)

/* Each reading of a wholly isolated package interrupts an isolated CPU. */
#define ISOLATED_MIN_AGE_NS (250 * NSEC_PER_MSEC)

LIST_HEAD(etop_packages);

/* Returns the part of a large or first @step that counts. */
static noinline u32 judge_step(struct etop_package *package, unsigned int type,
			       u32 step)
{
	const struct etop_register *reg = &package->regs[type];
	struct etop_domain *domain = &package->domains[type];
	u64 time = package->read_at + STEP_SLACK_NS - domain->changed;
	u64 sure_uj = STEP_SLACK_NS * MAX_UJ_PER_NS;

	if (!domain->sure_step) {
		domain->sure_step =
			clamp_t(u64, div_u64(sure_uj << reg->shift, reg->mult),
				1, U32_MAX);
		return 0;
	}
	if (etop_counts_to_uj(reg, step) <= time * MAX_UJ_PER_NS)
		return step;
	package->health.jumps++;
	return 0;
}

/* After a failed read, the next one simply covers the time of both. */
static __always_inline bool read_domain(struct etop_package *package,
					unsigned int type)
{
	const struct etop_register *reg = &package->regs[type];
	struct etop_domain *domain = &package->domains[type];
	u32 raw, step;

	if (unlikely(etop_counter_read(reg, &raw))) {
		package->health.read_errors++;
		return false;
	}

	step = raw - domain->raw; /* modulo 2^32, which undoes a wrap */
	if (unlikely(step >= domain->sure_step))
		step = judge_step(package, type, step);
	else if (!step)
		return true;

	domain->counts += step;
	domain->raw = raw;
	domain->changed = package->read_at;
	package->uj[type] = etop_counts_to_uj(reg, domain->counts);
	return true;
}

/*
 * A sample without DRAM or the GPU would put their energy in the wrong interval,
 * so it is better left out. But one dead counter must not stop the others.
 */
static bool is_usable(struct etop_package *package, unsigned int failed)
{
	if (likely(!(failed & CLASS_COUNTERS))) {
		package->failing_since = 0;
		return true;
	}
	if (!package->failing_since)
		package->failing_since = package->read_at;
	if (failed & BIT(ETOP_COUNTER_PACKAGE) ||
	    package->read_at < package->failing_since + PATIENCE_NS)
		return false;

	/* The GPU's energy is counted as the CPU's meanwhile, so not again. */
	if (failed & BIT(ETOP_COUNTER_GPU))
		package->domains[ETOP_COUNTER_GPU].sure_step = 0;
	return true;
}

/* Takes a sample. Runs on one of the package's CPUs. */
void etop_package_read(struct etop_package *package)
{
	unsigned int type, failed = 0;
	struct etop_sample *sample;

	lockdep_assert_held(&package->lock);

	package->read_at = etop_now();
	if (package->paused || !package->counters)
		return;
#pragma GCC unroll 8
	for_each_counter(type, package->counters)
		if (unlikely(!read_domain(package, type)))
			failed |= BIT(type);
	if (!is_usable(package, failed))
		return;

	sample = &package->samples[package->nr_samples++ % ETOP_SAMPLES_KEPT];
	sample->time = package->read_at;
	sample->baseline = !package->has_baseline;
	sample->throttled = etop_signals_throttled(&package->throttle);
	memcpy(sample->uj, package->uj, sizeof(sample->uj));
	package->has_baseline = true;

	if (etop_stopwatch_due(&package->reads))
		etop_stopwatch_add(&package->reads,
				   etop_now() - package->read_at);
}

static void read_here(void *data)
{
	struct etop_package *package = data;

	etop_runs_disown_interrupt(this_cpu_ptr(&etop_cpus));
	raw_spin_lock(&package->lock);
	etop_package_read(package);
	raw_spin_unlock(&package->lock);
}

/* Takes a sample from any CPU. etop_mutex keeps the masks' CPUs online. */
static void read_from_afar(struct etop_package *package)
{
	const struct cpumask *cpus = &package->housekeeping;

	lockdep_assert_held(&etop_mutex);

	if (cpumask_empty(cpus))
		cpus = &package->online;
	smp_call_function_any(cpus, read_here, package, true);
}

/*
 * Reads a package, unless its last reading is younger than @max_age, or its
 * tick, which read it at most one period ago, is running.
 */
void etop_package_poll(struct etop_package *package, u64 max_age)
{
	bool due;

	if (cpumask_empty(&package->housekeeping))
		max_age = max_t(u64, max_age, ISOLATED_MIN_AGE_NS);

	raw_spin_lock_irq(&package->lock);
	due = package->counters && !package->paused &&
	      (!package->ticking || etop_tick_ns > max_age) &&
	      etop_now() >= package->read_at + max_age;
	raw_spin_unlock_irq(&package->lock);

	if (due)
		read_from_afar(package);
}

/*
 * A package that was offline or suspended may have reset its counters, so it
 * gets a last sample before the pause and a new baseline after it.
 */
void etop_package_pause(struct etop_package *package, bool pause)
{
	unsigned int type;

	if (package->paused == pause)
		return;
	if (pause)
		read_from_afar(package);

	raw_spin_lock_irq(&package->lock);
	WRITE_ONCE(package->paused, pause);
	package->has_baseline = false;
	for_each_counter(type, package->counters)
		package->domains[type].sure_step = 0;
	raw_spin_unlock_irq(&package->lock);

	if (!pause)
		read_from_afar(package);
}

u64 etop_package_nr_samples(struct etop_package *package)
{
	u64 count;

	raw_spin_lock_irq(&package->lock);
	count = package->nr_samples;
	raw_spin_unlock_irq(&package->lock);
	return count;
}

/*
 * Moves *@seq as etop_ring_seek() does, and copies up to @room samples from there
 * on that come before @end. Returns how many.
 */
unsigned int etop_package_samples(struct etop_package *package, u64 *seq,
				  u64 end, struct etop_sample *samples,
				  unsigned int room)
{
	unsigned int count = 0, i;

	raw_spin_lock_irq(&package->lock);
	etop_ring_seek(seq, package->nr_samples, ETOP_SAMPLES_KEPT);
	end = min(end, package->nr_samples);
	if (*seq < end)
		count = min_t(u64, end - *seq, room);
	for (i = 0; i < count; i++)
		samples[i] = package->samples[(*seq + i) % ETOP_SAMPLES_KEPT];
	raw_spin_unlock_irq(&package->lock);
	return count;
}
