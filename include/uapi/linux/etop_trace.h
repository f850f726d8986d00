/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The module's tracepoints, as BPF programs see them. The first argument of each
 * points to its struct, which may grow at its end.
 *
 * Both fire in whichever process does the accounting, some time after the task
 * ran and perhaps after it has ended. So the current task and CPU mean nothing.
 * No two calls overlap. IDs are those of the initial namespaces, and times are
 * CLOCK_MONOTONIC, as from bpf_ktime_get_ns().
 */
#ifndef _UAPI_LINUX_ETOP_TRACE_H
#define _UAPI_LINUX_ETOP_TRACE_H

#include <linux/types.h>

/* A thread as it is now, or was when it ended. This struct never grows. */
struct etop_who {
	__u32 pid; /* of its process */
	__u32 tid;
	__u64 birth_ns; /* task_struct::start_time: with @tid, it is unique */
	char comm[16]; /* ends in NUL */
};

/* Work is held between 1/1024 of a run's time and this many times it. */
#define ETOP_MAX_WORK_RATIO 32

/*
 * raw_tp.w/etop_offer: a run, before it is charged. A thread's runs on one CPU
 * within half a millisecond may come as one, and a long run comes in pieces.
 *
 * The work starts as @runtime_ns. A program may restate it, and the module
 * ignores what it writes to any other field.
 */
struct etop_offer {
	struct etop_who who;
	__u64 cgroup_id; /* where it ran, in cgroup v2 */
	__u64 start_ns;
	__u64 end_ns;
	__u64 runtime_ns; /* on the CPU, between those two */
	__u64 cpu_work_ns;
	__u64 dram_work_ns;
	__u32 cpu;
	__u32 reserved;
};

/*
 * raw_tp/etop_charge: what a thread is charged for one interval of one package,
 * which lasts from one update of the counter to the next. Those of a package
 * come in order. A provider's charge is for the time between two of its samples.
 * Read it with bpf_probe_read_kernel().
 */
struct etop_charge {
	struct etop_who who;
	__u64 cgroup_id;
	__u64 start_ns;
	__u64 end_ns;
	__u64 runtime_ns; /* 0 for the tail of an earlier run, or from a provider */
	__u64 cpu_uj;
	__u64 dram_uj; /* 0 where DRAM is not measured */
	__u64 gpu_uj;
	__u64 other_uj;
};

#endif /* _UAPI_LINUX_ETOP_TRACE_H */
