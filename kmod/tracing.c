// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fires the tracepoints, under etop_mutex. They get copies, so a program can
 * keep no pointer to an account, and write nothing but its verdict.
 */
#include "tracing.h"

#define CREATE_TRACE_POINTS
#include "events.h"

static_assert(ETOP_MAX_WORK_RATIO * ETOP_ONE == ETOP_MAX_SCALE);

static void offer_run(struct etop_run *run, unsigned int cpu)
{
	struct etop_offer offer = {
		.who = container_of(run->payer, struct etop_thread, payer)->who,
		.cgroup_id = run->cgroup,
		.start_ns = run->start,
		.end_ns = run->end,
		.runtime_ns = run->time,
		.cpu_work_ns = run->time,
		.dram_work_ns = run->time,
		.cpu = cpu,
	};

	trace_etop_offer(&offer);
	etop_run_restate(run, ETOP_CLASS_CPU, offer.cpu_work_ns);
	etop_run_restate(run, ETOP_CLASS_DRAM, offer.dram_work_ns);
}

void __etop_trace_runs(struct etop_cpu *cpu, u32 first)
{
	struct etop_run *run;
	u32 index;

	for (index = first; index != cpu->lane.end; index++) {
		run = etop_run_at(&cpu->lane, index);
		if (run->payer)
			offer_run(run, cpu->id);
	}
}

void __etop_trace_charge(const struct etop_thread *thread,
			 const struct etop_bill *bill)
{
	struct etop_charge charge = {
		.who = thread->who,
		.cgroup_id = bill->cgroup,
		.start_ns = bill->start,
		.end_ns = bill->end,
		.runtime_ns = bill->time,
		.cpu_uj = bill->uj[ETOP_CLASS_CPU],
		.dram_uj = bill->uj[ETOP_CLASS_DRAM],
	};
	u64 uj = charge.cpu_uj + charge.dram_uj;

	if (uj || charge.runtime_ns)
		trace_etop_charge(&charge, uj);
}
