// SPDX-License-Identifier: GPL-2.0-only
/* Gives the energy above idle power to processes, CPUs and cores. */
#include <linux/cpumask.h>

#include "sim.h"

/* The part of the package's idle power that each core's own counter shows. */
#define CORE_IDLE_MW 200

/* Base active power lasts until both the tail and the last wake-up end. */
static void draw_idle_package(unsigned int index, u64 ns)
{
	struct sim_package *package = &sim_package_states[index];
	u64 tail_ns = min(ns, package->tail_ns);
	u64 wakeup_ns = min(ns, package->wakeup_ns);

	package->tail_ns -= tail_ns;
	package->wakeup_ns -= wakeup_ns;
	if (tail_ns) {
		package->last->cpu_pj += sim_laws.base_active_mw * tail_ns;
		sim_draw_base_active(index, sim_laws.base_active_mw * tail_ns);
	}
	if (wakeup_ns > tail_ns) {
		u64 pj = sim_laws.base_active_mw * (wakeup_ns - tail_ns);

		package->waker->wakeup_pj += pj;
		sim_draw_idle(index, 0, pj);
	}
}

static void draw_core(struct sim_cpu *cpu, u64 pj, u32 speed, u64 ns)
{
	cpu->core->core_pj += pj - pj / 100 * sim_laws.outside_percent;
	cpu->busy_ns += ns;
	cpu->work_ns += ns * speed / 1000;
}

static void draw_interrupt(struct sim_cpu *cpu, u64 ns)
{
	struct sim_package *package = &sim_package_states[cpu->package];
	u64 pj = sim_laws.interrupt_mw * ns;

	sim_draw_idle(cpu->package, pj, 0);
	draw_core(cpu, pj, 10 * cpu->speed_percent, ns);
	cpu->interrupt_pj += pj;
	cpu->interrupt_ns += ns;

	if (package->busy_cpus)
		return;
	package->waker = cpu;
	package->wakeup_ns = ns + (u64)sim_laws.wakeup_us * NSEC_PER_USEC;
}

static void draw_load(struct sim_cpu *cpu, u64 ns)
{
	struct sim_package *package = &sim_package_states[cpu->package];
	u64 base_active_pj = sim_laws.base_active_mw * ns / package->busy_cpus;
	struct sim_process *process = cpu->load.process;
	u64 own_pj = cpu->power.cpu_mw * ns;

	sim_draw_task(cpu->package, cpu->power, ns);
	sim_draw_base_active(cpu->package, base_active_pj);
	draw_core(cpu, own_pj, cpu->speed, ns);
	cpu->tasks_pj += own_pj + base_active_pj;

	process->cpu_pj += own_pj + base_active_pj;
	process->dram_pj += cpu->power.dram_mw * ns;
	process->runtime_ns += ns;

	package->last = process;
	package->tail_ns = (u64)sim_laws.tail_us * NSEC_PER_USEC;
	package->wakeup_ns = 0;
}

void sim_draw_tasks(u64 ns)
{
	unsigned int id;

	if (sim_laws_stale)
		sim_apply_laws();
	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		if (cpu == cpu->core)
			cpu->core_pj += CORE_IDLE_MW * ns;
		if (cpu->load.process)
			draw_load(cpu, ns);
		else if (cpu->interrupts)
			draw_interrupt(cpu, ns);
	}
	for (id = 0; id < sim_packages; id++) {
		if (!sim_package_states[id].busy_cpus)
			draw_idle_package(id, ns);
		else if (sim_package_states[id].throttled)
			sim_package_states[id].throttled_ns += ns;
	}
}

/* A nanojoule is a milliwatt for a microsecond. */
void sim_draw_page_fault(void)
{
	struct sim_power power = { .dram_mw = sim_laws.page_fault_nj };
	unsigned int id = smp_processor_id();
	struct sim_process *process = sim_load_of(id).process;

	if (!process)
		return;
	sim_draw_task(per_cpu(sim_cpus, id).package, power, NSEC_PER_USEC);
	process->dram_pj += (u64)power.dram_mw * NSEC_PER_USEC;
}
