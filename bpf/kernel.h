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

struct task_struct {
	int pid;
	int tgid;
	__u64 start_time;
} __attribute__((preserve_access_index));

#endif
