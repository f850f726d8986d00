// SPDX-License-Identifier: GPL-2.0-only
/* Simulated energy counters for a guest: the clock and the kernel's events. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/mutex.h>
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

/* Guards watching_interrupts, and the attaching of their hooks. */
static DEFINE_MUTEX(interrupts_mutex);
static bool watching_interrupts;

void sim_draw_until(u64 time_ns)
{
	if (!sim_settings.stopped) {
		sim_draw_idle_power(present_ns, time_ns);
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
	unsigned long flags;
	u64 now_ns;

	raw_spin_lock_irqsave(&sim_lock, flags);
	now_ns = max(ktime_get_mono_fast_ns(), present_ns);
	if (now_ns >= sim_next_update_ns)
		sim_make_updates(now_ns);
	sim_draw_until(now_ns);
	return flags;
}

/* For whoever has changed the settings. */
void sim_reconsider(void)
{
	sim_laws_stale = true;
	sim_plan_updates(present_ns);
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

static void note_current_task(void *unused)
{
	unsigned long flags = sim_enter();

	sim_task_run(current);
	sim_leave(flags);
}

/* A thread that forces idleness is idle from here until its next switch. */
static void on_idle(void *data, unsigned int state, unsigned int cpu)
{
	if (current->pid)
		note_current_task(NULL);
}

/* These two ignore their arguments, and so serve every kind of interrupt. */
static void on_interrupt(void *data)
{
	struct sim_cpu *cpu;
	unsigned long flags;

	if (!is_idle_task(current))
		return;
	flags = sim_enter();
	cpu = this_cpu_ptr(&sim_cpus);
	cpu->interrupts++;
	if (in_hardirq() && !sim_package_states[cpu->package].busy_cpus)
		cpu->wakeups++;
	sim_leave(flags);
}

static void on_interrupt_end(void *data)
{
	unsigned long flags;

	if (!is_idle_task(current) || !this_cpu_read(sim_cpus.interrupts))
		return;
	flags = sim_enter();
	__this_cpu_dec(sim_cpus.interrupts);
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

static void __maybe_unused on_page_fault(void *data, unsigned long address,
					 struct pt_regs *regs,
					 unsigned long error_code)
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

struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

/* Deaths are heard of before births, or a record could outlive its task. */
static struct hook hooks[] = {
	{ "sched_switch", on_switch },	       { "task_newtask", on_new_task },
	{ "task_rename", on_rename },
#ifdef CONFIG_X86
	{ "page_fault_user", on_page_fault },
#endif
	{ "suspend_resume", on_suspend_step }, { "cpu_idle", on_idle },
};

/* Likewise, ends before beginnings. */
#define INTERRUPT(name)                     \
	{ name "_exit", on_interrupt_end }, \
	{                                   \
		name "_entry", on_interrupt \
	}

static struct hook interrupt_hooks[] = {
	INTERRUPT("irq_handler"),   INTERRUPT("softirq"),
#ifdef CONFIG_X86
	INTERRUPT("local_timer"),   INTERRUPT("irq_work"),
	INTERRUPT("call_function"), INTERRUPT("call_function_single"),
	INTERRUPT("reschedule"),
#endif
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static void detach_hooks(struct hook *set, size_t count)
{
	while (count--)
		tracepoint_probe_unregister(set[count].tracepoint,
					    set[count].probe, NULL);
	tracepoint_synchronize_unregister();
}

static int attach_hooks(struct hook *set, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct hook *hook = &set[i];
		int err = -ENOENT;

		for_each_kernel_tracepoint(match_tracepoint, hook);
		if (hook->tracepoint)
			err = tracepoint_probe_register(hook->tracepoint,
							hook->probe, NULL);
		if (err) {
			detach_hooks(set, i);
			return err;
		}
	}
	return 0;
}

/* They cost every interrupt something, so they wait until a control needs them. */
int sim_watch_interrupts(void)
{
	int err = 0;

	mutex_lock(&interrupts_mutex);
	if (!watching_interrupts)
		err = attach_hooks(interrupt_hooks,
				   ARRAY_SIZE(interrupt_hooks));
	watching_interrupts = !err;
	mutex_unlock(&interrupts_mutex);
	return err;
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
	sim_laws_init();
	present_ns = ktime_get_mono_fast_ns();
	sim_plan_updates(present_ns);
	err = attach_hooks(hooks, ARRAY_SIZE(hooks));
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
	err = sim_meter_init();
	if (err)
		goto exit_hotplug;
	sim_control_init();
	return 0;

exit_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
exit_signals:
	sim_signals_exit();
detach:
	detach_hooks(hooks, ARRAY_SIZE(hooks));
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
	sim_meter_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
	sim_signals_exit();
	if (watching_interrupts)
		detach_hooks(interrupt_hooks, ARRAY_SIZE(interrupt_hooks));
	detach_hooks(hooks, ARRAY_SIZE(hooks));
	sim_tasks_exit();
	sim_model_exit();
}
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated energy counters, for testing etop in a guest");
MODULE_LICENSE("GPL");
