// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fires the tracepoints, under etop_mutex. They get copies, so a program can
 * keep no pointer to an account, and write nothing but its scale factor.
 */
#include "tracing.h"

#define CREATE_TRACE_POINTS
#include "events.h"

static_assert(ETOP_MAX_WORK_RATIO * ETOP_ONE == ETOP_MAX_SCALE);

#if defined(CONFIG_EVENT_TRACING) && defined(CONFIG_PERF_EVENTS)
/* perf lets anyone count most events, but these counts tell of energy. */
static int may_count(struct trace_event_call *call, struct perf_event *event)
{
	return event->parent || perfmon_capable() ? 0 : -EPERM;
}

/* TRACE_EVENT_PERF_PERM() does this for events that are built in. */
void __init etop_tracing_init(void)
{
	event_etop_offer.perf_perm = may_count;
	event_etop_charge.perf_perm = may_count;
}
#else
void __init etop_tracing_init(void)
{
}
#endif

/* A task that is being renamed may show a mix of its two names. */
static struct etop_who who_is(const struct etop_thread *thread)
{
	struct etop_who who;

	/* The name ends in a NUL either way, and each number is stored whole. */
	data_race(who = thread->who);
	return who;
}

static void offer_run(struct etop_run *run, unsigned int cpu)
{
	struct etop_offer offer = {
		.who = who_is(etop_thread_paying(run->payer)),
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

void __etop_trace_runs(struct etop_lane *lane, unsigned int cpu, u32 first)
{
	struct etop_run *run;
	u32 index;

	for (index = first; index != lane->end; index++) {
		run = etop_run_at(lane, index);
		if (run->payer)
			offer_run(run, cpu);
	}
}

void __etop_trace_charge(const struct etop_thread *thread,
			 const struct etop_stint *stint,
			 const struct etop_usage *usage)
{
	struct etop_charge charge = {
		.who = who_is(thread),
		.cgroup_id = stint->cgroup,
		.start_ns = stint->start,
		.end_ns = stint->end,
		.runtime_ns = usage->runtime,
		.cpu_uj = usage->uj[ETOP_CLASS_CPU],
		.dram_uj = usage->uj[ETOP_CLASS_DRAM],
		.gpu_uj = usage->uj[ETOP_CLASS_GPU],
		.other_uj = usage->uj[ETOP_CLASS_OTHER],
	};
	u64 uj = etop_usage_uj(usage);

	if (uj || charge.runtime_ns)
		trace_etop_charge(&charge, uj);
}
