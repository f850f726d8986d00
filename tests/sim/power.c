// SPDX-License-Identifier: GPL-2.0-only
/* What tasks draw, given where, how fast and beside whom they run. */
#include <linux/cpumask.h>
#include <linux/topology.h>

#include "sim.h"

/* The part of the package's floor that each core's own counter shows. */
#define CORE_FLOOR_MW 200

struct sim_laws sim_laws = { .sibling_percent = 100, .efficient_percent = 100 };
struct sim_package sim_package_states[SIM_MAX_PACKAGES];
DEFINE_PER_CPU(struct sim_cpu, sim_cpus);

/* The kernel forgets the siblings of an offline CPU, so they are noted now. */
void sim_power_init(void)
{
	unsigned int id;

	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);
		unsigned int first =
			cpumask_first(topology_sibling_cpumask(id));

		cpu->package = sim_package_of(id);
		cpu->core = per_cpu_ptr(&sim_cpus, first);
		cpu->speed_percent = 100;
	}
}

/* A core's first CPU comes before its siblings. */
static void find_loads(void)
{
	unsigned int id;

	for (id = 0; id < sim_packages; id++) {
		sim_package_states[id].busy_cpus = 0;
		sim_package_states[id].wanted_mw = 0;
	}
	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		cpu->busy_siblings = 0;
		cpu->load = sim_load_of(id);
		if (!cpu->load.process)
			continue;
		if (!cpu->load.speed_percent)
			cpu->load.speed_percent = cpu->speed_percent;
		cpu->core->busy_siblings++;
		sim_package_states[cpu->package].busy_cpus++;
	}
}

/* Power is frequency times voltage squared, and voltage rises slowly. */
static u64 at_speed(u64 mw, u32 percent)
{
	u64 millivolts = 600 + 4 * percent;

	return mw * percent * millivolts * millivolts / (100 * 1000 * 1000);
}

static void apply_laws(unsigned int id)
{
	struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);
	u64 mw = at_speed(cpu->load.power.cpu_mw, cpu->load.speed_percent);

	if (cpu->core->busy_siblings > 1)
		mw = mw * sim_laws.sibling_percent / 100;
	if (sim_is_efficient(id))
		mw = mw * sim_laws.efficient_percent / 100;
	cpu->load.power.cpu_mw = mw;
	sim_package_states[cpu->package].wanted_mw += mw;
}

static void apply_cap(unsigned int index, u64 ns)
{
	struct sim_package *package = &sim_package_states[index];
	s64 room = (s64)sim_laws.cap_mw - sim_laws.awake_mw -
		   sim_counters[index][SIM_PACKAGE].floor_mw;

	if (sim_has_domain(index, SIM_GPU))
		room -= sim_counters[index][SIM_GPU].floor_mw;
	package->allowed_mw = package->wanted_mw;
	if (sim_laws.cap_mw)
		package->allowed_mw = clamp_t(s64, room, 0, package->wanted_mw);
	if (package->allowed_mw < package->wanted_mw)
		package->throttled_ns += ns;
}

static void draw_tail(unsigned int index, u64 ns)
{
	struct sim_package *package = &sim_package_states[index];

	if (package->busy_cpus || !package->tail_ns)
		return;
	ns = min(ns, package->tail_ns);
	package->tail_ns -= ns;
	package->last->cpu_pj += sim_laws.awake_mw * ns;
	sim_draw_awake(index, sim_laws.awake_mw * ns);
}

static void draw_load(struct sim_cpu *cpu, u64 ns)
{
	struct sim_package *package = &sim_package_states[cpu->package];
	u64 awake_pj = sim_laws.awake_mw * ns / package->busy_cpus;
	struct sim_process *process = cpu->load.process;
	struct sim_power power = cpu->load.power;
	u64 own_pj;

	if (package->allowed_mw < package->wanted_mw)
		power.cpu_mw =
			power.cpu_mw * package->allowed_mw / package->wanted_mw;
	own_pj = power.cpu_mw * ns;
	sim_draw_task(cpu->package, power, ns);
	sim_draw_awake(cpu->package, awake_pj);

	process->cpu_pj += own_pj + awake_pj;
	process->dram_pj += power.dram_mw * ns;
	process->runtime_ns += ns;

	cpu->tasks_pj += own_pj + awake_pj;
	cpu->core->core_pj += own_pj - own_pj / 100 * sim_laws.outside_percent;
	cpu->busy_ns += ns;
	cpu->work_ns += ns * cpu->load.speed_percent / 100;

	package->last = process;
	package->tail_ns = (u64)sim_laws.tail_us * NSEC_PER_USEC;
}

void sim_draw_tasks(u64 ns)
{
	unsigned int id;

	find_loads();
	for_each_present_cpu(id)
		apply_laws(id);
	for (id = 0; id < sim_packages; id++) {
		apply_cap(id, ns);
		draw_tail(id, ns);
	}
	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		if (cpu == cpu->core)
			cpu->core_pj += CORE_FLOOR_MW * ns;
		if (cpu->load.process)
			draw_load(cpu, ns);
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
