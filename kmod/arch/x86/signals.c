// SPDX-License-Identifier: GPL-2.0-only
/*
 * What else an x86 CPU tells about its work: its frequency, its kind, whether
 * it is held at a power cap, and on AMD its core's energy. None is required.
 */
#include <linux/bitfield.h>
#include <linux/math64.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "arch/cpu.h"
#include "arch/signals.h"

#define INTEL_LEAF_HYBRID 0x1a
#define INTEL_CORE_TYPE GENMASK(31, 24)
#define INTEL_CORE_TYPE_ATOM 0x20

#define INTEL_HAS_FILTERING BIT(11)
#define INTEL_MSR_PACKAGE_CONTROLS 0xbc
#define INTEL_FILTERING BIT(0)

#define LEAF_EXTENDED_MAX 0x80000000
#define AMD_LEAF_TOPOLOGY 0x80000026
#define AMD_HETEROGENEOUS BIT(30)
#define AMD_CORE_TYPE GENMASK(31, 28)

/* No CPU is this much faster than its base: the registers were reset. */
#define MAX_SPEED 16

static __always_inline bool read_msr(u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

unsigned int etop_signals_probe(struct etop_throttle *throttle)
{
	unsigned int signals = 0;
	u64 value;

	if (boot_cpu_has(X86_FEATURE_APERFMPERF))
		signals |= ETOP_SIGNAL_SPEED;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL) {
		if (read_msr(MSR_AMD_CORE_ENERGY_STATUS, &value) && (u32)value)
			signals |= ETOP_SIGNAL_CORE_ENERGY;
		return signals;
	}

	throttle->has_status = read_msr(MSR_IA32_PACKAGE_THERM_STATUS, &value);
	throttle->has_time = read_msr(MSR_PKG_PERF_STATUS, &value);
	if (throttle->has_time)
		throttle->time = value;
	if (throttle->has_status || throttle->has_time)
		signals |= ETOP_SIGNAL_THROTTLE;
	return signals;
}

/* Intel blurs its counters against side channels: with SGX, or on request. */
bool etop_signals_filtered(void)
{
	u64 value;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return false;
	/* The kernel may not use SGX where the firmware has turned it on. */
	if (read_msr(MSR_IA32_FEAT_CTL, &value) && value & FEAT_CTL_SGX_ENABLED)
		return true;
	return read_msr(MSR_IA32_ARCH_CAPABILITIES, &value) &&
	       value & INTEL_HAS_FILTERING &&
	       read_msr(INTEL_MSR_PACKAGE_CONTROLS, &value) &&
	       value & INTEL_FILTERING;
}

int etop_signals_core_type(void)
{
	bool efficient;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL) {
		if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU))
			return -1;
		efficient = FIELD_GET(INTEL_CORE_TYPE,
				      cpuid_eax(INTEL_LEAF_HYBRID)) ==
			    INTEL_CORE_TYPE_ATOM;
	} else {
		if (cpuid_eax(LEAF_EXTENDED_MAX) < AMD_LEAF_TOPOLOGY ||
		    !(cpuid_eax(AMD_LEAF_TOPOLOGY) & AMD_HETEROGENEOUS))
			return -1;
		efficient =
			FIELD_GET(AMD_CORE_TYPE, cpuid_ebx(AMD_LEAF_TOPOLOGY));
	}
	return efficient ? ETOP_HYBRID_EFFICIENCY : ETOP_HYBRID_PERFORMANCE;
}

/*
 * One register counts the time spent at the cap, but only some models keep it.
 * The other tells of this instant alone.
 */
bool etop_signals_throttled(struct etop_throttle *throttle)
{
	u64 value;

	if (throttle->has_time && read_msr(MSR_PKG_PERF_STATUS, &value) &&
	    (u32)value != throttle->time) {
		throttle->time = value;
		return true;
	}
	return throttle->has_status &&
	       read_msr(MSR_IA32_PACKAGE_THERM_STATUS, &value) &&
	       value & PACKAGE_THERM_STATUS_POWER_LIMIT;
}

/* MPERF counts at the frequency of the time stamp counter. */
u32 etop_signals_base_khz(void)
{
	return tsc_khz;
}

/* Both registers stand still while the CPU sleeps. */
static u32 read_speed(struct etop_cpu_signals *last)
{
	u64 actual, base, actual_step, base_step;

	if (!read_msr(MSR_IA32_APERF, &actual) ||
	    !read_msr(MSR_IA32_MPERF, &base))
		return 0;
	actual_step = actual - last->actual_cycles;
	base_step = base - last->base_cycles;
	last->actual_cycles = actual;
	last->base_cycles = base;

	if (base_step > U32_MAX * 16ULL || actual_step >= base_step * MAX_SPEED)
		return 0;
	return div64_u64(actual_step * ETOP_SPEED_ONE, base_step);
}

void etop_signals_read(unsigned int signals, struct etop_cpu_signals *last,
		       struct etop_reading *reading)
{
	u64 value;

	if (signals & ETOP_SIGNAL_CORE_ENERGY &&
	    read_msr(MSR_AMD_CORE_ENERGY_STATUS, &value))
		last->core_counts = value;
	reading->counts = last->core_counts;
	reading->speed = signals & ETOP_SIGNAL_SPEED ? read_speed(last) : 0;
}
