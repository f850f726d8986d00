// SPDX-License-Identifier: GPL-2.0-only
/* What the scheduler knows of an arm64 CPU: its capacity and its frequency. */
#include <linux/cpufreq.h>
#include <linux/math64.h>
#include <linux/sched/topology.h>

#include "arch/signals.h"

/*
 * Cores of one design differ by less, through their top frequencies alone. Little
 * cores have 20 to 60% of the capacity of big ones.
 */
#define EFFICIENT_CAPACITY (SCHED_CAPACITY_SCALE * 3 / 4)

/*
 * Each CPU's top frequency, and the highest of those, which stands for the base.
 * They are set once, before any CPU records.
 */
static DEFINE_PER_CPU(unsigned int, top_khz);
static unsigned int base_khz;

unsigned int etop_signals_probe(struct etop_throttle *throttle)
{
	struct cpufreq_policy *policy;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		policy = cpufreq_cpu_get(cpu);
		if (!policy)
			continue;
		per_cpu(top_khz, cpu) = policy->cpuinfo.max_freq;
#ifdef arch_scale_freq_ref
		/* The scale's own top includes boost, even while that is off. */
		per_cpu(top_khz, cpu) =
			max(policy->cpuinfo.max_freq, arch_scale_freq_ref(cpu));
#endif
		base_khz = max(base_khz, per_cpu(top_khz, cpu));
		cpufreq_cpu_put(policy);
	}
	return base_khz ? ETOP_SIGNAL_SPEED : 0;
}

bool etop_signals_filtered(void)
{
	return false;
}

bool etop_signals_throttled(struct etop_throttle *throttle)
{
	return false;
}

static bool is_efficient(unsigned int cpu)
{
	return arch_scale_cpu_capacity(cpu) < EFFICIENT_CAPACITY;
}

int etop_signals_core_type(void)
{
	unsigned int cpu;

	if (is_efficient(smp_processor_id()))
		return ETOP_HYBRID_EFFICIENCY;
	for_each_possible_cpu(cpu)
		if (is_efficient(cpu))
			return ETOP_HYBRID_PERFORMANCE;
	return -1;
}

u32 etop_signals_base_khz(void)
{
	return base_khz;
}

/*
 * The scale is the frequency over the top one. It is measured at each tick where the
 * CPU has activity monitors, and is otherwise what cpufreq last set.
 */
void etop_signals_read(unsigned int signals, struct etop_cpu_signals *last,
		       struct etop_reading *reading)
{
	u64 khz = (u64)this_cpu_read(top_khz) *
			  arch_scale_freq_capacity(smp_processor_id()) >>
		  SCHED_CAPACITY_SHIFT;

	reading->counts = 0;
	reading->speed = signals & ETOP_SIGNAL_SPEED ?
				 div_u64(khz * ETOP_SPEED_ONE, base_khz) :
				 0;
}
