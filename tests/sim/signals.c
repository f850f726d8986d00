// SPDX-License-Identifier: GPL-2.0-only
/* What a CPU tells of itself, besides the energy of its package. */
#include <linux/kprobes.h>
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/rcupdate.h>
#include <asm/cpufeature.h>
#include <asm/paravirt.h>
#include <asm/processor.h>
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#include "sim.h"

#define PACKAGE_CONTROLS 0xbc
#define MPERF 0xe7
#define APERF 0xe8
#define CAPABILITIES 0x10a
#define THROTTLE_STATUS 0x1b1
#define THROTTLE_TIME 0x613
#define CORE_ENERGY 0xc001029a

#define INTEL_TYPE_LEAF 0x1a
#define LAST_EXTENDED_LEAF 0x80000000
#define AMD_TYPE_LEAF 0x80000026

#define BASE_GHZ 2
#define THROTTLE_UNIT_NS (NSEC_PER_SEC / 1024)

/* Registers have run since power-on, and those of 32 bits are soon to wrap. */
#define HEAD_START 0xffffff00U

static bool aperf, throttle_time, throttle_status, core_counters, filtering;
module_param(aperf, bool, 0444);
MODULE_PARM_DESC(aperf, "Have APERF and MPERF");
module_param(throttle_time, bool, 0444);
MODULE_PARM_DESC(throttle_time, "Count the time at the power cap");
module_param(throttle_status, bool, 0444);
MODULE_PARM_DESC(throttle_status, "Show whether the power cap is in force");
module_param(core_counters, bool, 0444);
MODULE_PARM_DESC(core_counters, "Have AMD's energy counter on each core");
module_param(filtering, bool, 0444);
MODULE_PARM_DESC(filtering, "Say that energy filtering is on");

static unsigned long e_cores;
module_param(e_cores, ulong, 0444);
MODULE_PARM_DESC(e_cores, "Be a hybrid, with E cores at this mask of CPUs");

bool sim_is_efficient(unsigned int cpu)
{
	return cpu < BITS_PER_LONG && e_cores & BIT(cpu);
}

bool sim_is_signal_msr(u32 msr)
{
	switch (msr) {
	case MPERF:
	case APERF:
		return aperf;
	case THROTTLE_STATUS:
	case THROTTLE_TIME:
		return throttle_time || throttle_status;
	case CORE_ENERGY:
		return core_counters;
	case CAPABILITIES:
	case PACKAGE_CONTROLS:
		return filtering;
	default:
		return false;
	}
}

/* It wraps after a joule: any sooner, and it could read 0 as etop loads. */
static u32 core_counts(const struct sim_cpu *core)
{
	u64 per_joule = sim_model->counts_per_joule[SIM_PACKAGE];

	return mul_u64_u64_div_u64(core->core_shown_pj, per_joule,
				   PJ_PER_JOULE) -
	       per_joule;
}

int sim_read_signal(u32 msr, u64 *value)
{
	struct sim_cpu *cpu = this_cpu_ptr(&sim_cpus);
	const struct sim_package *package = &sim_package_states[cpu->package];

	switch (msr) {
	case CAPABILITIES:
		*value = BIT(10) | BIT(11);
		return 0;
	case PACKAGE_CONTROLS:
		*value = BIT(0);
		return 0;
	case THROTTLE_STATUS:
		*value = package->throttled ? BIT(10) : 0;
		return throttle_status ? 0 : -EIO;
	case THROTTLE_TIME:
		*value = (u32)(HEAD_START +
			       package->throttled_ns / THROTTLE_UNIT_NS);
		return throttle_time ? 0 : -EIO;
	case MPERF:
		*value = HEAD_START + cpu->busy_ns * BASE_GHZ;
		break;
	case APERF:
		*value = HEAD_START + cpu->work_ns * BASE_GHZ;
		break;
	case CORE_ENERGY:
		*value = core_counts(cpu->core);
		break;
	}
	cpu->reads++;
	return 0;
}

static bool is_intel(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL;
}

static void answer_cpuid(u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	bool efficient = sim_is_efficient(raw_smp_processor_id());
	u32 leaf = *eax;

	native_cpuid(eax, ebx, ecx, edx);
	if (leaf == LAST_EXTENDED_LEAF) {
		*eax = AMD_TYPE_LEAF;
	} else if (leaf == AMD_TYPE_LEAF) {
		*eax = BIT(30);
		*ebx = efficient ? BIT(28) : 0;
	} else {
		*eax = (efficient ? 0x20 : 0x40) << 24;
	}
}

static int before_cpuid(struct kprobe *probe, struct pt_regs *regs)
{
	u32 leaf = *(u32 *)regs->di;

	if (is_intel() ? leaf != INTEL_TYPE_LEAF :
			 leaf != AMD_TYPE_LEAF && leaf != LAST_EXTENDED_LEAF)
		return 0;
	instruction_pointer_set(regs, (unsigned long)answer_cpuid);
	return 1;
}

static struct kprobe cpuid_probe = { .pre_handler = before_cpuid,
				     .post_handler = sim_after_probe };

int sim_signals_init(void)
{
	if (e_cores) {
		int err;

		/* Several functions have its name, so go by its address. */
		cpuid_probe.addr = (kprobe_opcode_t *)pv_ops.cpu.cpuid;
		err = register_kprobe(&cpuid_probe);
		if (err)
			return err;
	}
	sim_set_feature(X86_FEATURE_HYBRID_CPU, e_cores && is_intel());
	sim_set_feature(X86_FEATURE_APERFMPERF, aperf);
	return 0;
}

void sim_signals_exit(void)
{
	sim_set_feature(X86_FEATURE_APERFMPERF, false);
	sim_set_feature(X86_FEATURE_HYBRID_CPU, false);
	if (e_cores) {
		unregister_kprobe(&cpuid_probe);
		synchronize_rcu_tasks();
	}
}
