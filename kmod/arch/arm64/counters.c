// SPDX-License-Identifier: GPL-2.0-only
/* Arm defines no energy counter. Firmware has the meters, and providers read them. */
#include <linux/topology.h>

#include "arch/counters.h"

const char *__init etop_counters_init(void)
{
	return "arm64 CPUs have none";
}

unsigned int etop_counters_probe(struct etop_register regs[ETOP_COUNTERS])
{
	return 0;
}

struct etop_place etop_counters_place(unsigned int cpu)
{
	return (struct etop_place){ topology_physical_package_id(cpu), -1 };
}

/* A device tree numbers the cores of each cluster from 0. */
u64 etop_core_key(unsigned int cpu)
{
	return (u64)(u16)topology_physical_package_id(cpu) << 48 |
	       (u64)(u16)topology_cluster_id(cpu) << 32 |
	       (u32)topology_core_id(cpu);
}
