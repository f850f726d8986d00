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

struct pt_regs {
	unsigned long ax, dx, cx, bx, si, di, bp, sp;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15, ip;
} __attribute__((preserve_access_index));

struct thread_info {
	unsigned long flags;
} __attribute__((preserve_access_index));

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

struct mm_struct {
	unsigned long start_stack;
} __attribute__((preserve_access_index));

/* In a task's flags, and in those of its thread_info. */
#define PF_KTHREAD 0x200000
#define TIF_ADDR32 29

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	struct thread_struct thread;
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
