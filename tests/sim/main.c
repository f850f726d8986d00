// SPDX-License-Identifier: GPL-2.0-only
/* Simulated energy counters for a guest: the clock and the kernel's events. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>

#include "sim.h"

/*
 * Guards all of the simulator's state. It is taken with interrupts off, in any
 * context but NMI, and inside the runqueue locks.
 */
static DEFINE_RAW_SPINLOCK(sim_lock);

/* Energy has been drawn up to this time. */
static u64 present_ns;

static int hotplug_state;

static void draw_until(u64 time_ns)
{
	if (!sim_settings.stopped) {
		sim_draw_floors(time_ns - present_ns);
		sim_draw_tasks(time_ns - present_ns);
	}
	present_ns = time_ns;
}

/*
 * Power changes only between sim_enter() and sim_leave(), so what the counters
 * showed at their last update can be worked out afterwards, without a timer.
 */
unsigned long sim_enter(void) __acquires(&sim_lock)
{
	u64 now_ns, period_ns, updates;
	unsigned long flags;

	raw_spin_lock_irqsave(&sim_lock, flags);
	now_ns = max(ktime_get_mono_fast_ns(), present_ns);
	period_ns = sim_settings.update_ns;
	updates = now_ns / period_ns - present_ns / period_ns;
	if (updates) {
		draw_until(now_ns - now_ns % period_ns);
		sim_update_counters(updates);
	}
	draw_until(now_ns);
	return flags;
}

void sim_leave(unsigned long flags) __releases(&sim_lock)
{
	raw_spin_unlock_irqrestore(&sim_lock, flags);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	unsigned long flags = sim_enter();

	sim_task_run(next);
	if (prev_state & TASK_DEAD)
		sim_task_remove(prev);
	sim_leave(flags);
}

static void on_new_task(void *data, struct task_struct *task, u64 clone_flags)
{
	unsigned long flags = sim_enter();

	sim_task_add(task, current);
	sim_leave(flags);
}

static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	unsigned long flags = sim_enter();

	sim_task_rename(task, comm);
	sim_leave(flags);
}

static void on_page_fault(void *data, unsigned long address,
			  struct pt_regs *regs, unsigned long error_code)
{
	unsigned long flags;

	if (!READ_ONCE(sim_laws.page_fault_nj))
		return;
	flags = sim_enter();
	if (!sim_settings.stopped)
		sim_draw_page_fault();
	sim_leave(flags);
}

static void on_suspend_step(void *data, const char *step, int value, bool start)
{
	unsigned int package, domain;
	unsigned long flags;

	/* Until this step, Linux 7.3's fast clock is ahead by the whole sleep. */
	if (start || strcmp(step, "syscore_resume"))
		return;
	flags = sim_enter();
	for_each_counter(package, domain)
		sim_set_raw(package, domain, 1);
	sim_leave(flags);
}

/* Nobody can follow the counters of a package that has no CPU online. */
static int on_cpu_dead(unsigned int dead)
{
	unsigned int package = sim_package_of(dead), cpu, domain;
	unsigned long flags;

	for_each_online_cpu(cpu)
		if (sim_package_of(cpu) == package)
			return 0;
	flags = sim_enter();
	for (domain = 0; domain < SIM_DOMAINS; domain++)
		sim_counters[package][domain].unbroken = false;
	sim_leave(flags);
	return 0;
}

/* Deaths are heard of before births, or a record could outlive its task. */
static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "sched_switch", on_switch },
	{ "task_newtask", on_new_task },
	{ "task_rename", on_rename },
	{ "page_fault_user", on_page_fault },
	{ "suspend_resume", on_suspend_step },
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static void detach_hooks(size_t count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint,
					    hooks[count].probe, NULL);
	tracepoint_synchronize_unregister();
}

static int attach_hooks(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		struct hook *hook = &hooks[i];
		int err = -ENOENT;

		for_each_kernel_tracepoint(match_tracepoint, hook);
		if (hook->tracepoint)
			err = tracepoint_probe_register(hook->tracepoint,
							hook->probe, NULL);
		if (err) {
			detach_hooks(i);
			return err;
		}
	}
	return 0;
}

static void note_current_task(void *unused)
{
	unsigned long flags = sim_enter();

	sim_task_run(current);
	sim_leave(flags);
}

static void add_existing_tasks(void)
{
	struct task_struct *leader, *task;
	unsigned long flags;

	rcu_read_lock();
	flags = sim_enter();
	for_each_process_thread(leader, task)
		sim_task_add(task, NULL);
	sim_leave(flags);
	rcu_read_unlock();
	on_each_cpu(note_current_task, NULL, true);
}

static int __init sim_init(void)
{
	int err = sim_model_init();

	if (err)
		return err;
	err = sim_tasks_init();
	if (err)
		goto exit_model;
	sim_counters_init();
	sim_power_init();
	present_ns = ktime_get_mono_fast_ns();
	err = attach_hooks();
	if (err)
		goto exit_tasks;
	add_existing_tasks();
	err = sim_signals_init();
	if (err)
		goto detach;
	hotplug_state = cpuhp_setup_state_nocalls(
		CPUHP_BP_PREPARE_DYN, "etop_sim:dead", NULL, on_cpu_dead);
	err = min(hotplug_state, 0);
	if (err)
		goto exit_signals;
	err = sim_msr_init();
	if (err)
		goto exit_hotplug;
	sim_control_init();
	return 0;

exit_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
exit_signals:
	sim_signals_exit();
detach:
	detach_hooks(ARRAY_SIZE(hooks));
exit_tasks:
	sim_tasks_exit();
exit_model:
	sim_model_exit();
	return err;
}
module_init(sim_init);

static void __exit sim_exit(void)
{
	sim_control_exit();
	sim_msr_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
	sim_signals_exit();
	detach_hooks(ARRAY_SIZE(hooks));
	sim_tasks_exit();
	sim_model_exit();
}
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated energy counters, for testing etop in a guest");
MODULE_LICENSE("GPL");
