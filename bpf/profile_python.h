/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of profile.bpf.c that lists a thread's Python frames. They are on the
 * heap, and may be gone a moment later, so they cannot wait for the recorder.
 */
#ifndef ETOP_BPF_PROFILE_PYTHON_H
#define ETOP_BPF_PROFILE_PYTHON_H

#include "profile_send.h"

#define MOST_PYTHONS 16384
#define MOST_PYTHON_THREADS 1024
#define KNOWN_CODES 65536
#define FRAME_OWNED_BY_CSTACK 3

/* By PID. The recorder adds a process when it maps an interpreter. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MOST_PYTHONS);
	__type(key, __u32);
	__type(value, struct profile_python);
} pythons SEC(".maps");

/* Any CPU may overwrite an entry: at worst, some code is sent once more. */
static __u64 known_codes[KNOWN_CODES];

/* It is in a map. On the stack, the verifier would follow every step. */
struct python_walk {
	struct profile_python layout;
	struct profile_message message;
	__u64 thread_pointer, image;
	__u64 interpreter, thread, cframe, frame;
	__u32 pid, depth;
	struct profile_python_frame frames[PROFILE_PYTHON_DEPTH];
};

static __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 29);
}

/* 0 if it cannot be read. */
static __u64 peek(__u64 address)
{
	__u64 value;

	bpf_probe_read_user(&value, sizeof(value), (void *)address);
	return value;
}

/* The object may be smaller, and the last in its page. */
static __always_inline void copy_object(__u8 *to, __u32 size, __u64 from)
{
	__u64 left = PROFILE_PAGE - from % PROFILE_PAGE;

	barrier_var(left);
	if (bpf_probe_read_user(to, size, (void *)from) && left < size)
		bpf_probe_read_user(to, left, (void *)from);
}

/* Returns its id. Other code may come to have its address, but hardly all three. */
static __u64 introduce_code(const struct python_walk *walk, __u64 code)
{
	const struct profile_python *layout = &walk->layout;
	__u64 name = peek(code + layout->code_name);
	__u64 lines = peek(code + layout->code_lines);
	__u64 id = mix(mix(mix(walk->image, code), name), lines) | 1ULL << 63;
	__u64 *known = &known_codes[id % KNOWN_CODES];
	struct profile_code *sent;

	if (*known == id)
		return id;
	sent = bpf_ringbuf_reserve(&messages, sizeof(*sent), 0);
	if (!sent)
		return id;
	sent->message = walk->message;
	sent->message.id = id;
	sent->message.kind = PROFILE_CODE;
	sent->pid = walk->pid;
	sent->first_line = peek(code + layout->code_first_line);
	copy_object(sent->name, sizeof(sent->name), name);
	copy_object(sent->file, sizeof(sent->file),
		    peek(code + layout->code_file));
	copy_object(sent->lines, sizeof(sent->lines), lines);
	bpf_ringbuf_submit(sent, BPF_RB_NO_WAKEUP);
	*known = id;
	return id;
}

static void add_frame(struct python_walk *walk, __u64 code, __u64 position)
{
	__u64 depth = walk->depth;

	barrier_var(depth);
	if (depth >= PROFILE_PYTHON_DEPTH)
		return;
	walk->frames[depth] = (struct profile_python_frame){ code, position };
	walk->depth++;
}

// NOLINTBEGIN(misc-unused-parameters): bpf_loop() passes them.

/* A thread's pthread_t is at its thread pointer, or on arm64 just below. */
static long find_thread(__u32 step, struct python_walk **context)
{
	struct python_walk *walk = *context;
	const struct profile_python *layout = &walk->layout;

	if (!walk->thread) {
		if (!walk->interpreter)
			return 1;
		walk->thread =
			peek(walk->interpreter + layout->interpreter_threads);
		walk->interpreter =
			peek(walk->interpreter + layout->interpreter_next);
		return 0;
	}
	if (walk->thread_pointer - peek(walk->thread + layout->thread_id) <
	    PROFILE_PAGE) {
		walk->frame = walk->cframe =
			peek(walk->thread + layout->thread_frame);
		if (layout->has_cframe)
			walk->frame = peek(walk->cframe + layout->cframe_frame);
	}
	walk->thread = peek(walk->thread + layout->thread_next);
	return !!walk->frame;
}

static long take_frame(__u32 step, struct python_walk **context)
{
	struct python_walk *walk = *context;
	const struct profile_python *layout = &walk->layout;
	__u64 frame = walk->frame, code;

	if (!frame || walk->depth >= PROFILE_PYTHON_DEPTH)
		return 1;
	walk->frame = peek(frame + layout->frame_previous);
	if ((__u8)peek(frame + layout->frame_owner) == FRAME_OWNED_BY_CSTACK) {
		add_frame(walk, 0, frame);
		return 0;
	}
	code = peek(frame + layout->frame_code);
	if (!code)
		return 1;
	add_frame(walk, introduce_code(walk, code),
		  peek(frame + layout->frame_position) - code -
			  layout->code_bytecode);
	if (layout->frame_is_entry &&
	    (__u8)peek(frame + layout->frame_is_entry)) {
		add_frame(walk, 0, walk->cframe);
		walk->cframe = peek(walk->cframe + layout->cframe_previous);
	}
	return 0;
}

// NOLINTEND(misc-unused-parameters)

/* Fills in the walk's frames, and returns how many there are. */
static __u32 list_python_frames(struct python_walk *walk,
				const struct profile_sample *sample,
				const struct task_struct *task)
{
	const struct profile_python *layout =
		bpf_map_lookup_elem(&pythons, &sample->pid);

	if (!layout)
		return 0;
	walk->layout = *layout;
	walk->message = sample->message;
	walk->pid = sample->pid;
	walk->thread_pointer = thread_pointer_of(task);
	/* An address means something else in each process, and after exec. */
	walk->image = mix(mix(task->tgid, task->group_leader->start_time),
			  task->self_exec_id);
	walk->interpreter = peek(layout->interpreters);
	walk->thread = walk->frame = walk->depth = 0;
	bpf_loop(MOST_PYTHON_THREADS, find_thread, &walk, 0);
	bpf_loop(PROFILE_PYTHON_DEPTH, take_frame, &walk, 0);
	return walk->depth;
}

#endif
