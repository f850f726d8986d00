// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hooks in the kernel. They only record: none allocates, wakes a task, sends
 * an IPI or drops a reference, and all their locks are raw.
 */
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif
#include <trace/events/irq.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "accounts/cgroups.h"
#include "accounts/tasks.h"
#include "arch/vectors.h"
#include "hooks.h"
#include "idle.h"
#include "switch.h"

static noinline void time_switch(struct etop_cpu *cpu,
				 const struct task_struct *next, bool sleeps)
{
	u64 start = etop_now();

	etop_record_switch(cpu, next, sleeps);
	etop_stopwatch_add(&cpu->switches, etop_now() - start);
}

static noinline void record_death(struct etop_cpu *cpu,
				  const struct task_struct *prev,
				  const struct task_struct *next)
{
	etop_record_switch(cpu, next, false);
	etop_thread_died(prev);
}

/* Called with interrupts off, under the runqueue lock. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct etop_cpu *cpu = this_cpu_ptr(&etop_cpus);

	if (unlikely(prev_state & TASK_DEAD))
		record_death(cpu, prev, next);
	else if (etop_stopwatch_due(&cpu->switches))
		time_switch(cpu, next, prev_state && !preempt);
	else
		etop_record_switch(cpu, next, prev_state && !preempt);
}

static void on_idle(void *data, unsigned int state, unsigned int id)
{
	unsigned long flags;

	if (state == PWR_EVENT_EXIT)
		return;
	local_irq_save(flags);
	etop_idle_enter(this_cpu_ptr(&etop_cpus));
	local_irq_restore(flags);
}

/* The idle task cannot move, nor switch before the interrupt is over. */
static noinline void note_idle_interrupt(bool begins)
{
	struct etop_cpu *cpu;
	unsigned long flags;

	/* An arm64 pseudo-NMI can come in the midst of a change to the record. */
	if (in_nmi() || !is_idle_task(current))
		return;
	local_irq_save(flags);
	cpu = this_cpu_ptr(&etop_cpus);
	if (cpu->recording && begins)
		etop_idle_interrupt_begins(cpu);
	else if (cpu->recording)
		etop_idle_interrupt_ends(cpu, need_resched());
	local_irq_restore(flags);
}

/* An interrupt of a task is part of its run. */
static __always_inline void note_if_idle(bool begins)
{
	if (!this_cpu_read(etop_cpus.task))
		note_idle_interrupt(begins);
}

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	note_if_idle(true);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	note_if_idle(false);
}

static void on_softirq_entry(void *data, unsigned int number)
{
	note_if_idle(true);
}

static void on_softirq_exit(void *data, unsigned int number)
{
	note_if_idle(false);
}

static void on_vector_entry(void *data, int vector)
{
	note_if_idle(true);
}

static void on_vector_exit(void *data, int vector)
{
	note_if_idle(false);
}

/* Unlike sched_process_fork, this sees io_uring's threads too. */
static void on_new_task(void *data, struct task_struct *task,
			etop_clone_flags_t clone_flags)
{
	/* An idle task has PID 0, and never exits. */
	if (task->pid)
		etop_task_born(task, current);
}

/* An exec renames the task too. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	etop_task_named(task, name);
}

#ifdef CONFIG_CGROUPS
static void note_move(struct task_struct *task)
{
	etop_task_moved(task);
	etop_runs_cut(task);
}

/* Called under a spinlock, once for a whole process, after the move. */
static void on_attach(void *data, struct cgroup *cgroup, const char *path,
		      struct task_struct *task, bool whole_process)
{
	struct task_struct *thread;

	if (cgroup->root != &cgrp_dfl_root)
		return;
	if (!whole_process) {
		note_move(task);
		return;
	}
	rcu_read_lock();
	for_each_thread(task, thread)
		note_move(thread);
	rcu_read_unlock();
}

/* After a mkdir or rmdir, under a spinlock. */
static void on_cgroup_change(void *data, struct cgroup *cgroup,
			     const char *path)
{
	if (cgroup->root == &cgrp_dfl_root)
		etop_cgroups_changed(cgroup);
}
#endif

/* This comes before the parent can reap the process. */
static void on_exit(void *data, ETOP_EXIT_PROTO(task))
{
	if (!atomic_read(&task->signal->live))
		etop_process_exited(task);
}

struct hook {
	const char *name;
	void *probe;
	bool optional;
	struct tracepoint *tracepoint;
};

/* clang-format off */
#define VECTOR_HOOKS(name) \
	{ #name "_exit", on_vector_exit, true }, \
	{ #name "_entry", on_vector_entry, true }
/* clang-format on */

/* An account may be opened only once the hooks that close it are in place. */
static struct hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_exit", on_exit },
#ifdef CONFIG_CGROUPS
	{ "cgroup_rmdir", on_cgroup_change },
	{ "cgroup_mkdir", on_cgroup_change },
	{ "cgroup_attach_task", on_attach },
#endif
	{ "cpu_idle", on_idle, true },
	{ "irq_handler_exit", on_irq_exit, true },
	{ "irq_handler_entry", on_irq_entry, true },
	{ "softirq_exit", on_softirq_exit, true },
	{ "softirq_entry", on_softirq_entry, true },
	/* clang-format off */
	ETOP_VECTORS(VECTOR_HOOKS)
	/* clang-format on */
	/* Last: a task born from now until the adoption finds no parent. */
	{ "task_rename", on_rename },
	{ "task_newtask", on_new_task },
};

/* The scheduler's tracepoints are not exported. */
static void __init find_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static int __init attach(struct hook *hook)
{
	for_each_kernel_tracepoint(find_tracepoint, hook);
	if (!hook->tracepoint && hook->optional)
		return 0;
	if (!hook->tracepoint) {
		pr_err("this kernel has no tracepoint %s\n", hook->name);
		return -EOPNOTSUPP;
	}
	return tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
}

static void detach(unsigned int count)
{
	while (count--)
		if (hooks[count].tracepoint)
			tracepoint_probe_unregister(hooks[count].tracepoint,
						    hooks[count].probe, NULL);
	tracepoint_synchronize_unregister();
}

int __init etop_hooks_init(void)
{
	unsigned int i;
	int err;

	/* Registering a probe checks no types. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_exit(on_exit);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_rmdir(on_cgroup_change);
	check_trace_callback_type_cgroup_mkdir(on_cgroup_change);
	check_trace_callback_type_cgroup_attach_task(on_attach);
#endif
	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_task_rename(on_rename);
	check_trace_callback_type_cpu_idle(on_idle);
	check_trace_callback_type_irq_handler_entry(on_irq_entry);
	check_trace_callback_type_irq_handler_exit(on_irq_exit);
	check_trace_callback_type_softirq_entry(on_softirq_entry);
	check_trace_callback_type_softirq_exit(on_softirq_exit);
	etop_check_vector_hook(on_vector_entry);
	etop_check_vector_hook(on_vector_exit);

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		err = attach(&hooks[i]);
		if (err) {
			detach(i);
			return err;
		}
	}
	return 0;
}

void etop_hooks_exit(void)
{
	detach(ARRAY_SIZE(hooks));
}
