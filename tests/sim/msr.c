// SPDX-License-Identifier: GPL-2.0-only
/* Diverts the kernel's reads of MSRs to the simulated registers. */
#include <linux/kprobes.h>
#include <linux/rcupdate.h>
#include <asm/msr.h>

#include "sim.h"

/* All that some CPU has, so that those that this one lacks can fault. */
static bool is_energy_msr(u32 msr)
{
	switch (msr) {
	case 0x606:
	case 0x611:
	case 0x619:
	case 0x639:
	case 0x641:
	case 0x64d:
	case 0xc0010299:
	case 0xc001029b:
		return true;
	default:
		return false;
	}
}

static int read_register(unsigned int package, u32 msr, u64 *value)
{
	if (sim_settings.hidden)
		return -EIO;
	if (sim_is_signal_msr(msr))
		return sim_read_signal(msr, value);
	if (msr == sim_model->unit_msr) {
		*value = sim_model->unit;
		return 0;
	}

	for (unsigned int domain = 0; domain < SIM_DOMAINS; domain++) {
		struct sim_counter *counter = &sim_counters[package][domain];

		if (msr != sim_model->msr[domain])
			continue;
		counter->reads++;
		if (counter->faults) {
			counter->faults--;
			return -EIO;
		}
		*value = sim_read_raw(package, domain);
		return 0;
	}
	return -EIO;
}

/* Newer kernels' safe read returns the error, and older ones' the value. */
static int read_returning_error(u32 msr, u64 *value)
{
	unsigned long flags = sim_enter();
	int err;

	*value = 0;
	err = read_register(sim_package_of(smp_processor_id()), msr, value);
	sim_leave(flags);
	return err;
}

static u64 read_returning_value(u32 msr, int *err)
{
	u64 value;

	*err = read_returning_error(msr, &value);
	return value;
}

static u64 read_unchecked(u32 msr)
{
	int err;

	return read_returning_value(msr, &err);
}

static int divert(struct pt_regs *regs, void *function)
{
	if (!is_energy_msr(regs->di) && !sim_is_signal_msr(regs->di))
		return 0;
	instruction_pointer_set(regs, (unsigned long)function);
	return 1;
}

static int before_read(struct kprobe *probe, struct pt_regs *regs)
{
	return divert(regs, read_unchecked);
}

static int before_safe_read(struct kprobe *probe, struct pt_regs *regs)
{
	if (__same_type(native_read_msr_safe, read_returning_error))
		return divert(regs, read_returning_error);
	return divert(regs, read_returning_value);
}

/* A probe without this would be optimised into a jump, which cannot divert. */
void sim_after_probe(struct kprobe *probe, struct pt_regs *regs,
		     unsigned long flags)
{
}

static struct kprobe *probes[] = {
	&(struct kprobe){ .symbol_name = "native_read_msr",
			  .pre_handler = before_read,
			  .post_handler = sim_after_probe },
	&(struct kprobe){ .symbol_name = "native_read_msr_safe",
			  .pre_handler = before_safe_read,
			  .post_handler = sim_after_probe },
};

int sim_meter_init(void)
{
	return register_kprobes(probes, ARRAY_SIZE(probes));
}

void sim_meter_exit(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
	/* A reader may have been preempted on its way through this module. */
	synchronize_rcu_tasks();
}
