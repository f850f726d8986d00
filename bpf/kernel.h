/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the programs need of the kernel. Its structs have only the fields that
 * are read: libbpf finds them by name in whichever kernel is running.
 */
#ifndef ETOP_BPF_KERNEL_H
#define ETOP_BPF_KERNEL_H

#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/etop_trace.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct upid {
	int nr;
} __attribute__((preserve_access_index));

struct pid {
	unsigned int level;
	struct upid numbers[];
} __attribute__((preserve_access_index));

struct task_struct {
	int pid;
	int tgid;
	__u64 gtime;
	__u64 start_time;
	__u64 self_exec_id;
	struct task_struct *group_leader;
	struct pid *thread_pid;
} __attribute__((preserve_access_index));

struct bpf_iter__task {
	struct task_struct *task;
} __attribute__((preserve_access_index));

#endif
