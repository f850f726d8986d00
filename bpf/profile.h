/* SPDX-License-Identifier: GPL-2.0-only */
/* What profile.bpf.c tells `etop record`. */
#ifndef ETOP_BPF_PROFILE_H
#define ETOP_BPF_PROFILE_H

#include <linux/types.h>

/* Of each of the two stacks. It is the default of perf_event_max_stack. */
#define PROFILE_DEPTH 127

#define PROFILE_SLOTS 65536
#define PROFILE_NAME_SIZE 256

/* The id of a stack that could not be read or sent. */
#define PROFILE_LOST 0

enum profile_kind {
	PROFILE_STACK,
	PROFILE_SUM,
};

/* Each message in the ring buffer starts so. */
struct profile_message {
	__u64 time_ns;
	__u64 id; /* of a stack: a hash of its frames, thread name and image */
	__u64 kind;
};

/*
 * What an id stands for, sent before any sum for it and perhaps again. The
 * kernel's frames follow, then the user's, each innermost first. With no frames
 * it stands for what threads of this name ran without being sampled.
 */
struct profile_stack {
	struct profile_message message;
	char comm[16];
	__u32 pid; /* in the recorder's namespace */
	__u16 kernel_depth;
	__u16 user_depth;
};

struct profile_cost {
	__u64 uj;
	__u64 runtime_ns;
	__u64 samples;
};

struct profile_slot {
	__u64 id;
	struct profile_cost cost;
};

/* A sum that had to give up its slot. */
struct profile_sum {
	struct profile_message message;
	struct profile_cost cost;
};

#endif
