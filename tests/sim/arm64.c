// SPDX-License-Identifier: GPL-2.0-only
/* An arm64 CPU: one package, perhaps with little cores, and a driver for its clock. */
#include <linux/arch_topology.h>
#include <linux/cpufreq.h>
#include <linux/moduleparam.h>

#include "sim.h"

#define BASE_KHZ 2000000

static unsigned long e_cores;
module_param(e_cores, ulong, 0444);
MODULE_PARM_DESC(e_cores, "Have little cores at this mask of CPUs");

/* Only the counters' code asks for these. hwmon.c shows the energy as it is. */
static const struct sim_model model = {
	.msr = { [SIM_PACKAGE] = 1, [SIM_PSYS] = 1 },
	.counts_per_joule = { [SIM_PACKAGE] = 1000000, [SIM_PSYS] = 1000000 },
};

const struct sim_model *sim_model = &model;
unsigned int sim_packages = 1;

int sim_model_init(void)
{
	return 0;
}

void sim_model_exit(void)
{
}

unsigned int sim_package_of(unsigned int cpu)
{
	return 0;
}

bool sim_has_domain(unsigned int package, enum sim_domain domain)
{
	return model.msr[domain];
}

bool sim_is_efficient(unsigned int cpu)
{
	return cpu < BITS_PER_LONG && e_cores & BIT(cpu);
}

static struct cpufreq_frequency_table frequencies[] = {
	{ .frequency = BASE_KHZ / 2 },
	{ .frequency = BASE_KHZ },
	{ .frequency = CPUFREQ_TABLE_END },
};

static int set_frequency(struct cpufreq_policy *policy, unsigned int index)
{
	unsigned long flags = sim_enter();

	per_cpu(sim_cpus, policy->cpu).speed_percent =
		frequencies[index].frequency / (BASE_KHZ / 100);
	sim_reconsider();
	sim_leave(flags);
	return 0;
}

static unsigned int get_frequency(unsigned int cpu)
{
	return per_cpu(sim_cpus, cpu).speed_percent * (BASE_KHZ / 100);
}

static int init_policy(struct cpufreq_policy *policy)
{
	policy->freq_table = frequencies;
	return 0;
}

/* Its flag keeps each CPU as fast as scaling_max_freq allows. */
static struct cpufreq_driver driver = {
	.name = "etop_sim",
	.flags = CPUFREQ_NO_AUTO_DYNAMIC_SWITCHING,
	.init = init_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_frequency,
	.get = get_frequency,
};

static void set_capacities(unsigned long little)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (sim_is_efficient(cpu))
			per_cpu(cpu_scale, cpu) = little;
}

int sim_signals_init(void)
{
	int err = cpufreq_register_driver(&driver);

	if (!err)
		set_capacities(SCHED_CAPACITY_SCALE / 2);
	return err;
}

void sim_signals_exit(void)
{
	set_capacities(SCHED_CAPACITY_SCALE);
	cpufreq_unregister_driver(&driver);
}
