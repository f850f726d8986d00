/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_RUNS_H
#define _ETOP_RUNS_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/spinlock.h>

#include "accounts/tasks.h"
#include "attribute/coalesce.h"
#include "base/stopwatch.h"
#include "package.h"

struct etop_cpu {
	/*
	 * Guards the fields down to @lost_runs, and the runs from @sealed on.
	 * Taken with interrupts off: by the switch hook under the runqueue
	 * lock, and from any CPU by the tick and by accounting.
	 */
	raw_spinlock_t lock;
	bool recording; /* online, in a package */
	bool checked_in; /* the next task need not call etop_tick_wake() */
	const struct task_struct *task; /* a key only; NULL while idle */
	struct etop_payer *payer; /* NULL if @task has no account */
	u64 cgroup; /* of the open run */
	u64 since; /* when its open run, or idleness, began */
	u64 woke_at; /* when it last was idle */
	u64 idled_at; /* when it last fell idle while checked in */
	u32 head; /* the next run to write */
	u32 sealed; /* runs before this one belong to accounting */
	u32 last_unpaid; /* the last run without a payer */
	u32 last_interrupts; /* the last entry for those */
	u32 reading_head; /* the next reading to write */
	u64 lost_runs;

	/* Changed only under etop_mutex, and while not @recording. */
	struct etop_package *package;
	bool isolated; /* it must get no timer and no interrupt from us */
	int type; /* enum etop_hybrid_type, or -1 */
	u64 core_key;
	unsigned int id;

	/* Used by this CPU alone, with interrupts off. */
	struct hrtimer timer;
	struct etop_cpu_signals signals;
	u64 read_at;
	u64 signals_due,
		idle_signals_due; /* as the ticker, and on falling idle */
	u64 interrupted_at; /* 0 if the interrupt is our own */
	unsigned int interrupt_depth;
	struct etop_quick_clock clock;
	struct etop_bucket bucket;
	struct etop_stopwatch switches, ticks; /* anyone may read the sums */

	/* Under the package's lock. */
	bool inherits; /* @call is on its way, to hand it the tick */
	call_single_data_t call;

	/* Accounting's, under etop_mutex. */
	struct etop_lane lane;
	struct etop_core core; /* unused if the lane has a sibling's */
	u32 released; /* runs before this one may be overwritten */
	u32 released_reading; /* and so may readings */
};

DECLARE_PER_CPU_ALIGNED(struct etop_cpu, etop_cpus);

/* The time of all tasks' runs ever sealed, charged or not. Under etop_mutex. */
extern u64 etop_busy_ns;

static inline struct etop_cpu *etop_cpu_of(struct etop_lane *lane)
{
	return container_of(lane, struct etop_cpu, lane);
}

void etop_runs_init(void);
void etop_runs_free(void);
int etop_runs_start(struct etop_cpu *cpu);
void etop_runs_stop(struct etop_cpu *cpu);
void etop_runs_log(struct etop_cpu *cpu, u64 now);
void etop_runs_log_interrupt(struct etop_cpu *cpu, u64 start, u64 end);
void etop_runs_cut(const struct task_struct *task);
void etop_runs_read_signals(struct etop_cpu *cpu, u64 now);
void etop_runs_seal(struct etop_cpu *cpu);
void etop_runs_release(struct etop_cpu *cpu);

/* The interrupt that @cpu is serving is our own, and so is not logged. */
static inline void etop_runs_disown_interrupt(struct etop_cpu *cpu)
{
	cpu->interrupted_at = 0;
}

/* What follows is the usual path of a context switch. */

/* @index is only a hint: it may be old, or from another CPU's log. */
static __always_inline bool etop_runs_unsealed(const struct etop_cpu *cpu,
					       u32 index)
{
	return index - cpu->sealed < cpu->head - cpu->sealed;
}

/* Whether the open run could join its payer's last entry, which is *@run. */
static __always_inline bool etop_runs_find(struct etop_cpu *cpu,
					   struct etop_run **run)
{
	u32 index;

	if (unlikely(!cpu->payer))
		return false;
	index = cpu->payer->last_run;
	*run = etop_run_at(&cpu->lane, index);
	return etop_runs_unsealed(cpu, index) && (*run)->payer == cpu->payer &&
	       (*run)->cgroup == cpu->cgroup;
}

/* Ends the open run, or the idleness. */
static __always_inline void etop_runs_end(struct etop_cpu *cpu, u64 now)
{
	struct etop_run *run;

	/* The clock may step back by a little when it is set or adjusted. */
	if (unlikely(now <= cpu->since))
		return;

	if (likely(etop_runs_find(cpu, &run) && etop_run_is_young(run, now)))
		etop_run_extend(run, cpu->since, now);
	else if (cpu->task)
		etop_runs_log(cpu, now);
	else
		cpu->woke_at = now;
	cpu->since = now;
}

static __always_inline void etop_runs_open(struct etop_cpu *cpu,
					   const struct task_struct *task)
{
	struct etop_payer *payer = task ? etop_payer_of(task) : NULL;

	cpu->payer = payer;
	if (likely(payer))
		cpu->cgroup = READ_ONCE(payer->cgroup);
}

/* Only the CPU itself calls this. @task is NULL for the idle task. */
static __always_inline void etop_runs_switch(struct etop_cpu *cpu,
					     const struct task_struct *task)
{
	lockdep_assert_held(&cpu->lock);

	etop_runs_end(cpu, etop_quick_now(&cpu->clock));
	if (!task)
		etop_quick_clock_expire(&cpu->clock);
	cpu->task = task;
	etop_runs_open(cpu, task);
}

#endif /* _ETOP_RUNS_H */
