// SPDX-License-Identifier: GPL-2.0-only
/* The registers and units of each kind of CPU. */
#include <linux/cpumask.h>
#include <linux/moduleparam.h>
#include <linux/topology.h>
#include <asm/cpufeature.h>
#include <asm/processor.h>

#include "sim.h"

static int vendor = -1, family = -1, model = -1;
module_param(vendor, int, 0444);
MODULE_PARM_DESC(vendor, "Pose as this X86_VENDOR_* number");
module_param(family, int, 0444);
MODULE_PARM_DESC(family, "Pose as this CPU family");
module_param(model, int, 0444);
MODULE_PARM_DESC(model, "Pose as this CPU model");

/* The columns are package, cores, GPU, DRAM and psys. */
static const struct sim_model client = {
	.unit_msr = 0x606,
	.unit = 0x0a0e03,
	.msr = { 0x611, 0x639, 0x641, 0x619, 0x64d },
	.counts_per_joule = { 16384, 16384, 16384, 16384, 16384 },
};

static const struct sim_model server = {
	.unit_msr = 0x606,
	.unit = 0x0a0e03,
	.msr = { 0x611, 0x639, 0, 0x619, 0 },
	.counts_per_joule = { 16384, 0, 0, 65536, 0 },
};

static const struct sim_model sapphire_rapids = {
	.unit_msr = 0x606,
	.unit = 0x0a0e03,
	.msr = { 0x611, 0x639, 0, 0x619, 0x64d },
	.counts_per_joule = { 16384, 0, 0, 16384, 1 },
};

static const struct sim_model silvermont = {
	.unit_msr = 0x606,
	.unit = 0x000505,
	.msr = { 0x611, 0x639 },
	.counts_per_joule = { 31250, 31250 },
};

static const struct sim_model zen = {
	.unit_msr = 0xc0010299,
	.unit = 0x0a1003,
	.msr = { 0xc001029b },
	.counts_per_joule = { 65536 },
};

const struct sim_model *sim_model;
unsigned int sim_packages;
static bool counter_per_die;

static const struct sim_model *find_model(void)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return &zen;

	switch (boot_cpu_data.x86_model) {
	case 0x3f:
	case 0x4f:
	case 0x55:
	case 0x6a:
		return &server;
	case 0x8f:
	case 0xcf:
		return &sapphire_rapids;
	case 0x37:
	case 0x4c:
		return &silvermont;
	default:
		return &client;
	}
}

/* Trades the kernel's idea of its CPU for the parameters', or back again. */
static void swap_identity(void)
{
	static const struct {
		int *ours;
		u8 *kernels;
	} fields[] = {
		{ &vendor, &boot_cpu_data.x86_vendor },
		{ &family, &boot_cpu_data.x86 },
		{ &model, &boot_cpu_data.x86_model },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (*fields[i].ours >= 0)
			*fields[i].ours =
				xchg(fields[i].kernels, *fields[i].ours);
}

unsigned int sim_package_of(unsigned int cpu)
{
	return counter_per_die ? topology_logical_die_id(cpu) :
				 topology_logical_package_id(cpu);
}

bool sim_has_domain(unsigned int package, enum sim_domain domain)
{
	if (domain == SIM_PSYS && package != sim_packages - 1)
		return false;
	return sim_model->counts_per_joule[domain];
}

/* For CPUID bits that QEMU cannot offer. */
void sim_set_feature(unsigned int feature, bool present)
{
	assign_bit(feature, (unsigned long *)boot_cpu_data.x86_capability,
		   present);
}

int sim_model_init(void)
{
	unsigned int cpu;

	if (!cpumask_equal(cpu_online_mask, cpu_present_mask))
		return -EBUSY;

	swap_identity();
	sim_model = find_model();
	counter_per_die = sim_model == &server &&
			  boot_cpu_data.x86_model == 0x55;
	for_each_online_cpu(cpu)
		sim_packages = max(sim_packages, sim_package_of(cpu) + 1);
	if (sim_packages > SIM_MAX_PACKAGES) {
		swap_identity();
		return -E2BIG;
	}

	sim_set_feature(X86_FEATURE_RAPL, sim_model == &zen);
	return 0;
}

void sim_model_exit(void)
{
	sim_set_feature(X86_FEATURE_RAPL, false);
	swap_identity();
}
