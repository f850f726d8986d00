// SPDX-License-Identifier: GPL-2.0-only
/*
 * What happens on a CPU with no task, where the scheduler says nothing. Each of
 * these runs on @cpu, with interrupts off and no lock held.
 */
#include "idle.h"
#include "runs.h"
#include "tick.h"

/* The CPU is about to sleep, perhaps again after an interrupt. */
void etop_idle_enter(struct etop_cpu *cpu)
{
	u64 now;

	raw_spin_lock(&cpu->lock);
	/* A thread that forces idleness runs the idle loop without a switch. */
	if (unlikely(cpu->task)) {
		etop_runs_switch(cpu, NULL);
		etop_tick_force_idle(cpu);
	}

	/* No timer will read what it has run since its last reading. */
	if (cpu->recording && !cpu->checked_in && !cpu->isolated &&
	    cpu->package->signals & ETOP_LOCAL_SIGNALS &&
	    cpu->since > cpu->read_at &&
	    (now = etop_now()) >= cpu->idle_signals_due) {
		cpu->idle_signals_due = now + etop_tick_ns;
		etop_runs_read_signals(cpu, now);
	}
	raw_spin_unlock(&cpu->lock);
}

/* Interrupts nest in softirqs, and only the outermost is timed. */
void etop_idle_interrupt_begins(struct etop_cpu *cpu)
{
	if (!cpu->interrupt_depth++)
		cpu->interrupted_at = etop_now();
}

/* One that @wakes a task on this CPU is part of that task's waking. */
void etop_idle_interrupt_ends(struct etop_cpu *cpu, bool wakes)
{
	if (!cpu->interrupt_depth || --cpu->interrupt_depth)
		return;
	if (wakes || !cpu->interrupted_at)
		return;

	raw_spin_lock(&cpu->lock);
	etop_runs_log_interrupt(cpu, cpu->interrupted_at, etop_now());
	raw_spin_unlock(&cpu->lock);
}
