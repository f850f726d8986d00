/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints, as tracefs sees them. <linux/etop_trace.h> describes them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM etop

#if !defined(_ETOP_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _ETOP_EVENTS_H

#include <linux/etop_trace.h>
#include <linux/tracepoint.h>

/* Only the pass that makes BPF's entry points knows the difference. */
#undef ETOP_WRITABLE_EVENT
#ifdef DEFINE_EVENT_WRITABLE
#define ETOP_WRITABLE_EVENT(name, proto, args, size) \
	DEFINE_EVENT_WRITABLE(name, name, PARAMS(proto), PARAMS(args), size)
#else
#define ETOP_WRITABLE_EVENT(name, proto, args, size) \
	DEFINE_EVENT(name, name, PARAMS(proto), PARAMS(args))
#endif

/* clang-format off */
#define ETOP_TASK_FIELDS				\
	__field(u32, pid)				\
	__field(u32, tid)				\
	__array(char, comm, 16)				\
	__field(u64, birth_ns)				\
	__field(u64, cgroup_id)				\
	__field(u64, start_ns)				\
	__field(u64, end_ns)				\
	__field(u64, runtime_ns)

#define ETOP_ASSIGN_TASK(event)					\
	__entry->pid = (event)->who.pid;			\
	__entry->tid = (event)->who.tid;			\
	memcpy(__entry->comm, (event)->who.comm, 16);		\
	__entry->comm[15] = '\0';				\
	__entry->birth_ns = (event)->who.birth_ns;		\
	__entry->cgroup_id = (event)->cgroup_id;		\
	__entry->start_ns = (event)->start_ns;			\
	__entry->end_ns = (event)->end_ns;			\
	__entry->runtime_ns = (event)->runtime_ns

DECLARE_EVENT_CLASS(etop_offer,
	TP_PROTO(struct etop_offer *offer),
	TP_ARGS(offer),
	TP_STRUCT__entry(
		ETOP_TASK_FIELDS
		__field(u32, cpu)
	),
	TP_fast_assign(
		ETOP_ASSIGN_TASK(offer);
		__entry->cpu = offer->cpu;
	),
	TP_printk("comm=%s pid=%u tid=%u cgroup_id=%llu cpu=%u runtime_ns=%llu",
		  __entry->comm, __entry->pid, __entry->tid, __entry->cgroup_id,
		  __entry->cpu, __entry->runtime_ns)
);

ETOP_WRITABLE_EVENT(etop_offer,
	TP_PROTO(struct etop_offer *offer),
	TP_ARGS(offer),
	sizeof(struct etop_offer)
);

DECLARE_EVENT_CLASS(etop_charge,
	TP_PROTO(const struct etop_charge *charge, u64 uj),
	/* So that "perf stat" sums microjoules. */
	TP_ARGS(charge, __perf_count(uj)),
	TP_STRUCT__entry(
		ETOP_TASK_FIELDS
		__field(u64, cpu_uj)
		__field(u64, dram_uj)
		__field(u64, gpu_uj)
		__field(u64, other_uj)
	),
	TP_fast_assign(
		ETOP_ASSIGN_TASK(charge);
		__entry->cpu_uj = charge->cpu_uj;
		__entry->dram_uj = charge->dram_uj;
		__entry->gpu_uj = charge->gpu_uj;
		__entry->other_uj = charge->other_uj;
	),
	TP_printk("comm=%s pid=%u tid=%u cgroup_id=%llu runtime_ns=%llu cpu_uj=%llu dram_uj=%llu gpu_uj=%llu other_uj=%llu",
		  __entry->comm, __entry->pid, __entry->tid, __entry->cgroup_id,
		  __entry->runtime_ns, __entry->cpu_uj, __entry->dram_uj,
		  __entry->gpu_uj, __entry->other_uj)
);

DEFINE_EVENT(etop_charge, etop_charge,
	TP_PROTO(const struct etop_charge *charge, u64 uj),
	TP_ARGS(charge, uj)
);
/* clang-format on */

#endif /* _ETOP_EVENTS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH accounts
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
