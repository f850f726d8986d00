// SPDX-License-Identifier: GPL-2.0-only
/* The x86 energy counters: which ones a CPU has, where, and in what unit. */
#include <linux/bitfield.h>
#include <linux/printk.h>
#include <linux/topology.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "arch/counters.h"

/* The standard count is 2^-ESU joules. */
#define UNIT_ESU GENMASK(12, 8)
#define UJ_PER_JOULE 1000000

#define PKG BIT(ETOP_COUNTER_PACKAGE)
#define CORES BIT(ETOP_COUNTER_CORES)
#define GPU BIT(ETOP_COUNTER_GPU)
#define DRAM BIT(ETOP_COUNTER_DRAM)
#define PSYS BIT(ETOP_COUNTER_PSYS)

enum {
	DRAM_FIXED_UNIT = BIT(0), /* 2^-16 J, whatever ESU says */
	PSYS_IN_JOULES = BIT(1),
	UNIT_IN_UJ = BIT(2), /* a count is 2^ESU microjoules */
	PER_DIE = BIT(3), /* elsewhere, dies mirror their socket's counters */
};

struct msr_set {
	u32 unit;
	u32 energy[ETOP_COUNTERS];
};

static const struct msr_set intel_msrs = {
	.unit = MSR_RAPL_POWER_UNIT,
	.energy[ETOP_COUNTER_PACKAGE] = MSR_PKG_ENERGY_STATUS,
	.energy[ETOP_COUNTER_CORES] = MSR_PP0_ENERGY_STATUS,
	.energy[ETOP_COUNTER_GPU] = MSR_PP1_ENERGY_STATUS,
	.energy[ETOP_COUNTER_DRAM] = MSR_DRAM_ENERGY_STATUS,
	.energy[ETOP_COUNTER_PSYS] = MSR_PLATFORM_ENERGY_STATUS,
};

static const struct msr_set amd_msrs = {
	.unit = MSR_AMD_RAPL_POWER_UNIT,
	.energy[ETOP_COUNTER_PACKAGE] = MSR_AMD_PKG_ENERGY_STATUS,
};

struct cpu_kind {
	u8 vendor;
	u8 family; /* 0 for any */
	u8 models[16]; /* ends at 0; none for any */
	u8 counters; /* worth probing */
	u8 quirks;
};

#define INTEL X86_VENDOR_INTEL
#define CLIENT (PKG | CORES | GPU | DRAM | PSYS)
#define SERVER (PKG | CORES | DRAM)

/* The first match counts. */
static const struct cpu_kind cpu_kinds[] = {
	/* Sandy Bridge and Ivy Bridge, client and server */
	{ INTEL, 6, { 0x2a, 0x3a }, PKG | CORES | GPU },
	{ INTEL, 6, { 0x2d, 0x3e }, SERVER },
	/* Haswell and Broadwell */
	{ INTEL, 6, { 0x3c, 0x45, 0x46, 0x3d, 0x47 }, CLIENT & ~PSYS },
	/* Skylake to Comet Lake */
	{ INTEL, 6, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, CLIENT },
	/* Cannon Lake to Rocket Lake, and Lakefield */
	{ INTEL, 6, { 0x66, 0x7d, 0x7e, 0x8a, 0x8c, 0x8d, 0xa7 }, CLIENT },
	/* Alder Lake to Bartlett Lake */
	{ INTEL, 6, { 0x97, 0x9a, 0xbe, 0xb7, 0xba, 0xbf, 0xd7 }, CLIENT },
	/* Meteor Lake to Wildcat Lake, and Nova Lake */
	{ INTEL,
	  6,
	  { 0xaa, 0xac, 0xb5, 0xc5, 0xc6, 0xbd, 0xcc, 0xe5, 0xd5 },
	  CLIENT },
	{ INTEL, 18, { 0x01, 0x03 }, CLIENT },
	/* Haswell, Broadwell and Ice Lake servers, and Xeon Phi */
	{ INTEL, 6, { 0x3f, 0x4f, 0x56, 0x6a, 0x6c }, SERVER, DRAM_FIXED_UNIT },
	{ INTEL, 6, { 0x57, 0x85 }, SERVER, DRAM_FIXED_UNIT },
	/* Skylake to Cooper Lake servers; Cascade Lake-AP has two dies */
	{ INTEL, 6, { 0x55 }, SERVER, DRAM_FIXED_UNIT | PER_DIE },
	/* Sapphire, Emerald and Granite Rapids */
	{ INTEL, 6, { 0x8f, 0xcf }, PKG | DRAM | PSYS, PSYS_IN_JOULES },
	{ INTEL, 6, { 0xad, 0xae }, PKG | DRAM | PSYS, PSYS_IN_JOULES },
	/* Sierra Forest, Clearwater Forest and Grand Ridge */
	{ INTEL, 6, { 0xaf, 0xdd, 0xb6 }, PKG | DRAM | PSYS },
	/* Silvermont and Airmont */
	{ INTEL, 6, { 0x37, 0x4a, 0x5a, 0x4c }, PKG | CORES, UNIT_IN_UJ },
	/* Avoton, Goldmont and Tremont */
	{ INTEL, 6, { 0x4d, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c }, CLIENT },
	/* Any other: the units of DRAM and psys cannot be guessed. */
	{ INTEL, 0, {}, PKG | CORES | GPU },
	{ X86_VENDOR_AMD, 0, {}, PKG },
	{ X86_VENDOR_HYGON, 0, {}, PKG },
};

static const struct cpu_kind *kind __ro_after_init;
static const struct msr_set *msrs __ro_after_init;

static bool __init is_this_cpu(const struct cpu_kind *candidate)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const u8 *model;

	if (candidate->vendor != cpu->x86_vendor)
		return false;
	if (candidate->family && candidate->family != cpu->x86)
		return false;
	for (model = candidate->models; *model; model++)
		if (*model == cpu->x86_model)
			return true;
	return model == candidate->models;
}

static struct etop_register describe(enum etop_counter type, u32 esu)
{
	struct etop_register reg = { msrs->energy[type], UJ_PER_JOULE, esu };

	if (kind->quirks & UNIT_IN_UJ) {
		reg.mult = BIT(esu);
		reg.shift = 0;
	} else if (type == ETOP_COUNTER_DRAM &&
		   kind->quirks & DRAM_FIXED_UNIT) {
		reg.shift = 16;
	} else if (type == ETOP_COUNTER_PSYS && kind->quirks & PSYS_IN_JOULES) {
		reg.shift = 0;
	}
	return reg;
}

/*
 * Returns the mask of counters that work, or 0 if the package's own does not.
 * Hypervisors and firmware answer 0 for a counter that they do not provide.
 */
unsigned int etop_counters_probe(struct etop_register regs[ETOP_COUNTERS])
{
	unsigned int type, found = 0;
	u32 unit, raw;

	if (etop_read_low_half(msrs->unit, &unit) || !unit)
		return 0;
	for_each_counter(type, kind->counters) {
		regs[type] = describe(type, FIELD_GET(UNIT_ESU, unit));
		if (!etop_counter_read(&regs[type], &raw) && raw)
			found |= BIT(type);
	}
	return found & PKG ? found : 0;
}

u64 etop_core_key(unsigned int cpu)
{
	return (u64)topology_logical_die_id(cpu) << 32 | topology_core_id(cpu);
}

struct etop_place etop_counters_place(unsigned int cpu)
{
	struct etop_place place = { topology_physical_package_id(cpu), -1 };

	if (kind->quirks & PER_DIE && topology_max_dies_per_package() > 1)
		place.die = topology_die_id(cpu);
	return place;
}

const char *__init etop_counters_init(void)
{
	struct etop_register regs[ETOP_COUNTERS];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cpu_kinds) && !kind; i++)
		if (is_this_cpu(&cpu_kinds[i]))
			kind = &cpu_kinds[i];
	if (!kind)
		return "the CPU is not Intel, AMD or Hygon";

	msrs = kind->vendor == INTEL ? &intel_msrs : &amd_msrs;
	if (etop_counters_probe(regs))
		return NULL;
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return "this virtual machine does not expose them";
	return "the CPU's RAPL registers are missing or read 0";
}
