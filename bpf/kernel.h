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

#ifdef __TARGET_ARCH_arm64
struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
} __attribute__((preserve_access_index));

#define thread_pointer_of(task) ((task)->thread.uw.tp_value)
#define TIF_32_BIT 22
#else
struct pt_regs {
	unsigned long ax, dx, cx, bx, si, di, bp, sp;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15, ip;
} __attribute__((preserve_access_index));

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

#define thread_pointer_of(task) ((task)->thread.fsbase)
#define TIF_32_BIT 29
#endif

struct thread_info {
	unsigned long flags;
} __attribute__((preserve_access_index));

struct mm_struct {
	unsigned long start_stack;
} __attribute__((preserve_access_index));

#define PF_KTHREAD 0x200000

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
