/* SPDX-License-Identifier: GPL-2.0-only */
/* What profile.bpf.c and `etop record` tell each other. */
#ifndef ETOP_BPF_PROFILE_H
#define ETOP_BPF_PROFILE_H

#include <linux/types.h>

/* Of the kernel's stack. It is the default of perf_event_max_stack. */
#define PROFILE_KERNEL_DEPTH 127
#define PROFILE_PYTHON_DEPTH 256

/* So much of a user's stack is copied, from its innermost end. */
#define PROFILE_PAGE 4096
#define PROFILE_PAGES 32

#define PROFILE_NAME_SIZE 256

/*
 * By their DWARF numbers. Besides the stack and frame pointers, compilers find a
 * frame only through PROFILE_BASE. PROFILE_RETURN is the address that it returns to.
 */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define PROFILE_REGISTERS 33
#define PROFILE_BASE 19
#define PROFILE_FP 29
#define PROFILE_RETURN 30
#define PROFILE_SP 31
#define PROFILE_PC 32
/* The bits above may hold a signature. */
#define PROFILE_ADDRESS_MASK ((1ULL << 48) - 1)
#else
#define PROFILE_REGISTERS 17
#define PROFILE_BASE 3
#define PROFILE_FP 6
#define PROFILE_SP 7
#define PROFILE_PC 16
#define PROFILE_RETURN PROFILE_PC
#define PROFILE_ADDRESS_MASK (~0ULL)
#endif

enum profile_kind {
	PROFILE_MEMORY,
	PROFILE_CODE,
	PROFILE_SAMPLE,
	PROFILE_CHARGE,
};

/* Each message in the ring buffer starts so. */
struct profile_message {
	__u64 time_ns;
	__u64 id; /* the serial of a sample, from 1; or a hash of Python code */
	__u32 kind;
	__u32 cpu;
};

/* A part of a sample's stack. The parts come in order, just before the sample. */
struct profile_memory {
	struct profile_message message;
	__u64 address, size;
	__u8 bytes[PROFILE_PAGE];
};

/* A sample's flags */
#define PROFILE_IN_USER 0x1 /* it has a user's stack, and registers */
#define PROFILE_32_BIT 0x2
#define PROFILE_DEEP 0x4 /* the stack goes on beyond what was copied */
#define PROFILE_HURRIED 0x8 /* there was no room to copy it */

/* The kernel's frames follow, and then Python's, each innermost first. */
struct profile_sample {
	struct profile_message message;
	char comm[16];
	__u32 pid; /* in the recorder's namespace */
	__u32 flags;
	__u32 kernel_depth, python_depth;
	__u64 registers[PROFILE_REGISTERS];
};

/*
 * Without code, it ends the frames that one call of the interpreter runs. Then
 * @position is an address in that call's own frame on the native stack.
 */
struct profile_python_frame {
	__u64 code;
	__u64 position; /* in its bytecode */
};

/* What a code's id stands for, sent before any sample with it and perhaps again. */
struct profile_code {
	struct profile_message message;
	__u32 pid;
	__u32 first_line;
	/* The objects as they are in memory, cut or padded with zeroes. */
	__u8 name[256], file[512], lines[3072];
};

/* Where one process's interpreter keeps things: an address, and then offsets. */
struct profile_python {
	__u64 interpreters; /* points to the first */
	__u32 interpreter_next, interpreter_threads;
	__u32 thread_next, thread_id, thread_frame;
	/* Before 3.13, a thread's frame is reached through a struct on its stack. */
	__u32 has_cframe, cframe_frame, cframe_previous;
	__u32 frame_previous, frame_code, frame_position, frame_owner;
	__u32 frame_is_entry; /* only 3.11 has it */
	__u32 code_name, code_file, code_lines, code_first_line, code_bytecode;
};

struct profile_cost {
	__u64 uj;
	__u64 runtime_ns;
	__u64 samples;
};

/* With the id 0, it is for what a thread ran without being sampled. */
struct profile_charge {
	struct profile_message message;
	char comm[16];
	struct profile_cost cost;
};

#endif
