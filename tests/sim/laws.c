// SPDX-License-Identifier: GPL-2.0-only
/* What tasks draw, given where, how fast and beside whom they run. */
#include <linux/cpumask.h>
#include <linux/log2.h>
#include <linux/topology.h>

#include "sim.h"

/* In thousandths: the base frequency, or a clock that no cap slows. */
#define FULL 1000

/* Logarithms have this many bits of fraction. */
#define BITS 16
#define ONE (1LL << BITS)

struct sim_laws sim_laws = { .sibling_percent = 100, .efficient_percent = 100 };
struct sim_package sim_package_states[SIM_MAX_PACKAGES];
DEFINE_PER_CPU(struct sim_cpu, sim_cpus);
bool sim_laws_stale = true;

/* The kernel forgets the siblings of an offline CPU, so they are noted now. */
void sim_laws_init(void)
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
		sim_package_states[id].memory_percent = 0;
	}
	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);
		struct sim_package *package = &sim_package_states[cpu->package];

		cpu->busy_siblings = 0;
		cpu->load = sim_load_of(id);
		if (!cpu->load.process)
			continue;
		cpu->core->busy_siblings++;
		package->busy_cpus++;
		package->memory_percent += cpu->load.nature.traits[SIM_MEMORY];
	}
}

/* This and the next are cubics between powers of two, good to 0.1%. */
static s64 logarithm(u32 number)
{
	s64 whole = ilog2(number), x = (number * ONE >> whole) - ONE;

	return whole * ONE +
	       (x * (93248 - (x * (38147 - (x * 10435 >> BITS)) >> BITS)) >>
		BITS);
}

static u64 times_two_to_the(u64 number, s64 exponent)
{
	s64 whole = exponent >> BITS, x = exponent & (ONE - 1);

	number *= ONE +
		  (x * (45602 + (x * (14815 + (x * 5119 >> BITS)) >> BITS)) >>
		   BITS);
	return number >> (BITS - whole);
}

/* Without an exponent, frequency times the square of a slowly rising voltage. */
static u64 at_speed(u64 mw, u32 speed, u32 exponent_percent)
{
	u64 millivolts = 600 + 4 * speed / 10;
	s64 octaves;

	if (speed == FULL)
		return mw;
	if (!exponent_percent)
		return mw * speed * millivolts * millivolts /
		       (FULL * 1000 * 1000);
	octaves = logarithm(speed) - logarithm(FULL);
	return times_two_to_the(mw, octaves * exponent_percent / 100);
}

static void run_cpu(unsigned int id, u32 clock)
{
	struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);
	const struct sim_nature *nature = &cpu->load.nature;
	u32 asked = sim_package_states[cpu->package].memory_percent;
	u32 percent = nature->traits[SIM_SPEED] ?: cpu->speed_percent;
	u64 mw;

	cpu->speed = max(percent * clock / 100, 1U);
	cpu->power = nature->power;
	mw = at_speed(cpu->power.cpu_mw, cpu->speed,
		      nature->traits[SIM_EXPONENT]);
	if (cpu->core->busy_siblings > 1) {
		percent = nature->traits[SIM_SIBLING];
		mw = mw * (percent ?: sim_laws.sibling_percent) / 100;
	}
	if (sim_is_efficient(id))
		mw = mw * sim_laws.efficient_percent / 100;
	if (nature->traits[SIM_MEMORY] && asked > 100) {
		mw = mw * 100 / asked;
		cpu->power.dram_mw = cpu->power.dram_mw * 100ULL / asked;
	}
	cpu->power.cpu_mw = mw;
}

/* Returns the CPU power of the package's tasks at this clock. */
static u64 run_package(unsigned int package, u32 clock)
{
	unsigned int id;
	u64 mw = 0;

	for_each_present_cpu(id) {
		const struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		if (cpu->package != package || !cpu->load.process)
			continue;
		run_cpu(id, clock);
		mw += cpu->power.cpu_mw;
	}
	return mw;
}

static u64 room_under_cap(unsigned int package)
{
	s64 room = (s64)sim_laws.cap_mw - sim_laws.base_active_mw -
		   sim_counters[package][SIM_PACKAGE].idle_mw;

	if (sim_has_domain(package, SIM_GPU))
		room -= sim_counters[package][SIM_GPU].idle_mw;
	return max(room, 0LL);
}

/* Finds the slowest clock that is too fast, and trims what is left over. */
static void throttle(unsigned int package, u64 room)
{
	u32 fits = 0, too_fast = FULL;
	unsigned int id;
	u64 mw;

	while (too_fast - fits > 1) {
		u32 clock = (fits + too_fast) / 2;

		if (run_package(package, clock) > room)
			too_fast = clock;
		else
			fits = clock;
	}
	mw = run_package(package, too_fast);
	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		if (cpu->package == package)
			cpu->power.cpu_mw = cpu->power.cpu_mw * room / mw;
	}
}

void sim_apply_laws(void)
{
	find_loads();
	for (unsigned int index = 0; index < sim_packages; index++) {
		struct sim_package *package = &sim_package_states[index];
		u64 mw = run_package(index, FULL);

		package->throttled = sim_laws.cap_mw &&
				     mw > room_under_cap(index);
		if (package->throttled)
			throttle(index, room_under_cap(index));
	}
	sim_laws_stale = false;
}
