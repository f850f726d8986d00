// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU's log of who ran when, and how fast. Appending takes constant time.
 * Accounting seals what has been written, and then reads it without the lock.
 */
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "base/worker.h"
#include "runs.h"

/* The last entries of a full log are for saying that something ran. */
#define RESERVED_RUNS 16

DEFINE_PER_CPU_ALIGNED(struct etop_cpu, etop_cpus);
u64 etop_busy_ns;

static u32 runs_used(const struct etop_cpu *cpu)
{
	/* Pairs with the release in etop_runs_release(). */
	return cpu->head - smp_load_acquire(&cpu->released);
}

static void append_run(struct etop_cpu *cpu, struct etop_payer *payer, u64 end)
{
	*etop_run_at(&cpu->lane, cpu->head++) =
		etop_run_of(payer, cpu->cgroup, cpu->since, end);
}

/* Without this, the others in the interval would pay for the run. */
static noinline void log_unpaid(struct etop_cpu *cpu, u64 now, u32 used)
{
	struct etop_run *run = etop_run_at(&cpu->lane, cpu->last_unpaid);
	bool crowded = used >= ETOP_LANE_RUNS - RESERVED_RUNS;

	if (crowded)
		cpu->lost_runs++;
	if (cpu->payer)
		etop_payer_loses(cpu->payer, now - cpu->since);
	if (etop_runs_unsealed(cpu, cpu->last_unpaid) && !run->payer &&
	    !etop_run_is_interrupts(run) &&
	    (crowded || etop_run_is_young(run, now))) {
		etop_run_extend(run, cpu->since, now);
	} else if (used < ETOP_LANE_RUNS) {
		cpu->last_unpaid = cpu->head;
		append_run(cpu, NULL, now);
	}
}

/* Logs the open run, which ends at @now and has no young entry to join. */
void etop_runs_log(struct etop_cpu *cpu, u64 now)
{
	struct etop_payer *payer = cpu->payer;
	struct etop_run *run;
	u32 used;

	if (etop_runs_find(cpu, &run) &&
	    etop_run_keeps_pace(run, cpu->head - payer->last_run, cpu->since,
				now)) {
		etop_run_extend(run, cpu->since, now);
		return;
	}

	used = runs_used(cpu);
	if (unlikely(used >= ETOP_LANE_RUNS / 2)) {
		etop_worker_hurry();
		if (used >= ETOP_LANE_RUNS * 3 / 4)
			etop_worker_alarm();
	}
	if (unlikely(!payer || used >= ETOP_LANE_RUNS - RESERVED_RUNS)) {
		log_unpaid(cpu, now, used);
		return;
	}
	payer->last_run = cpu->head;
	payer->logged++;
	append_run(cpu, payer, now);
}

/* Logs interrupt work on a CPU that has no task. A full log does without. */
void etop_runs_log_interrupt(struct etop_cpu *cpu, u64 start, u64 end)
{
	struct etop_run *run = etop_run_at(&cpu->lane, cpu->last_interrupts);

	lockdep_assert_held(&cpu->lock);

	/* Accounting may be done with all that came before the seal. */
	start = max_t(u64, start, cpu->lane.sealed_at);
	start = max(start, cpu->since);
	if (end <= start)
		return;

	if (etop_runs_unsealed(cpu, cpu->last_interrupts) &&
	    etop_run_is_interrupts(run) &&
	    (s64)end < run->start + ETOP_MERGE_INTERRUPTS_NS &&
	    cpu->head - cpu->last_interrupts <= ETOP_MOST_OVERTAKEN) {
		etop_run_extend(run, start, end);
	} else if (runs_used(cpu) < ETOP_LANE_RUNS / 2) {
		cpu->last_interrupts = cpu->head;
		*etop_run_at(&cpu->lane, cpu->head++) =
			etop_run_of(NULL, ETOP_INTERRUPTS, start, end);
	}
}

/* The open run goes on as a new one. */
static void cut_run(struct etop_cpu *cpu)
{
	/* Its task may have got an account only since it was switched in. */
	if (!cpu->payer)
		etop_runs_open(cpu, cpu->task);
	etop_runs_end(cpu, etop_now());
	etop_runs_open(cpu, cpu->task);
}

/*
 * @task is in another cgroup from now on. Should it be changing CPU just now,
 * the next seal notices instead.
 */
void etop_runs_cut(const struct task_struct *task)
{
	struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, task_cpu(task));
	unsigned long flags;

	raw_spin_lock_irqsave(&cpu->lock, flags);
	if (cpu->task == task)
		cut_run(cpu);
	raw_spin_unlock_irqrestore(&cpu->lock, flags);
}

/* Logs what only @cpu, which calls this, can read. */
void etop_runs_read_signals(struct etop_cpu *cpu, u64 now)
{
	struct etop_reading *reading;
	u32 used;

	lockdep_assert_held(&cpu->lock);

	/* Pairs with the release in etop_runs_release(). */
	used = cpu->reading_head - smp_load_acquire(&cpu->released_reading);
	if (unlikely(used >= ETOP_LANE_READINGS * 3 / 4))
		etop_worker_hurry();
	if (used == ETOP_LANE_READINGS || READ_ONCE(cpu->package->paused))
		return;

	reading = etop_reading_at(&cpu->lane, cpu->reading_head++);
	reading->time = now;
	etop_signals_read(cpu->package->signals, &cpu->signals, reading);
	cpu->read_at = now;
}

/*
 * Hands all that the CPU has run to its lane, the open run too: a task that
 * keeps its CPU causes no switch.
 */
void etop_runs_seal(struct etop_cpu *cpu)
{
	u32 index = cpu->lane.end;

	lockdep_assert_held(&etop_mutex);

	raw_spin_lock_irq(&cpu->lock);
	if (cpu->task)
		cut_run(cpu);
	cpu->lane.sealed_at = cpu->task ? cpu->since : etop_now();
	cpu->sealed = cpu->head;
	cpu->lane.end = cpu->head;
	cpu->lane.end_reading = cpu->reading_head;
	raw_spin_unlock_irq(&cpu->lock);

	for (; index != cpu->lane.end; index++) {
		const struct etop_run *run = etop_run_at(&cpu->lane, index);

		if (!etop_run_is_interrupts(run))
			etop_busy_ns += run->time;
	}
}

/* Lets the switch hook reuse the entries that attribution is done with. */
void etop_runs_release(struct etop_cpu *cpu)
{
	/* Pairs with the acquire in runs_used(). */
	smp_store_release(&cpu->released, cpu->lane.next);
	/* Pairs with the acquire in etop_runs_read_signals(). */
	smp_store_release(&cpu->released_reading, cpu->lane.next_reading);
}

/* Runs on @cpu, as it comes online, once it is a member of its package. */
int etop_runs_start(struct etop_cpu *cpu)
{
	struct etop_lane *lane = &cpu->lane;
	struct etop_reading baseline;

	lockdep_assert_held(&etop_mutex);

	if (!lane->runs)
		lane->runs = kvcalloc(ETOP_LANE_RUNS, sizeof(*lane->runs),
				      GFP_KERNEL);
	if (!lane->readings)
		lane->readings = kvcalloc(ETOP_LANE_READINGS,
					  sizeof(*lane->readings), GFP_KERNEL);
	if (!lane->runs || !lane->readings)
		return -ENOMEM;

	raw_spin_lock_irq(&cpu->lock);
	etop_signals_read(cpu->package->signals, &cpu->signals, &baseline);
	cpu->recording = true;
	etop_runs_switch(cpu, current);
	raw_spin_unlock_irq(&cpu->lock);
	return 0;
}

/* What is in the log stays there until it is charged. */
void etop_runs_stop(struct etop_cpu *cpu)
{
	raw_spin_lock_irq(&cpu->lock);
	etop_runs_switch(cpu, NULL);
	cpu->recording = false;
	raw_spin_unlock_irq(&cpu->lock);
}

void __init etop_runs_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);

		raw_spin_lock_init(&cpu->lock);
		etop_quick_clock_init(&cpu->clock);
		cpu->id = id;
	}
}

void etop_runs_free(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		kvfree(per_cpu(etop_cpus, id).lane.runs);
		kvfree(per_cpu(etop_cpus, id).lane.readings);
	}
}
