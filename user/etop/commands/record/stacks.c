// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>

#include "index.h"
#include "stacks.h"

struct stack {
	uint64_t id;
	struct node *node;
	uint16_t frames, unknown_frames;
	bool cut, deep;
};

struct kernel_address {
	uint64_t address;
	struct frame *frame;
};

/* Both of those start with their key. */
static int compare_keys(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return COMPARE(*a, *b);
}

static struct frame *gap(struct stacks *stacks, const char *name)
{
	return profile_frame(stacks->profile, FRAME_GAP, name, "");
}

static struct frame *unknown(struct stacks *stacks, const char *object)
{
	char name[NAME_MAX + sizeof("[]")];

	snprintf(name, sizeof(name), "[%s]", *object ? object : "unknown");
	return profile_frame(stacks->profile, FRAME_UNKNOWN, name, object);
}

static struct frame *name_kernel_frame(struct stacks *stacks, uint64_t address)
{
	const char *text = stacks->name_in_kernel(stacks->context, address);
	char name[PROFILE_NAME_SIZE], module[PROFILE_NAME_SIZE] = "kernel";

	if (!strncmp(text, "0x", 2) ||
	    sscanf(text, "%255s [%255[^] ]", name, module) < 1)
		return unknown(stacks, "kernel");
	return profile_frame(stacks->profile, FRAME_KERNEL, name, module);
}

static struct frame *kernel_frame(struct stacks *stacks, uint64_t address)
{
	struct kernel_address key = { .address = address };
	const struct kernel_address *known =
		index_find(&stacks->kernel_index, &key, compare_keys);

	if (known)
		return known->frame;
	key.frame = name_kernel_frame(stacks, address);
	index_add(&stacks->kernel_index, &key, sizeof(key), compare_keys);
	return key.frame;
}

static struct frame *user_frame(struct stacks *stacks,
				const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);
	struct symbol *symbol;
	char *name;

	if (!mapping)
		return unknown(stacks, "");
	if (!strcmp(mapping->binary->path, "[vdso]"))
		return profile_frame(stacks->profile, FRAME_USER, "[vdso]", "");

	symbol = symbols_find(&mapping->binary->symbols,
			      address - mapping->start + mapping->offset);
	if (!symbol)
		return unknown(stacks, mapping->binary->name);
	if (!symbol->frame) {
		name = symbol_demangled(symbol);
		symbol->frame = profile_frame(stacks->profile, FRAME_USER, name,
					      mapping->binary->name);
		free(name);
	}
	return symbol->frame;
}

/* A return address can be the first byte of the function after the call. */
static uint64_t address_at(const __u64 *frames, int index)
{
	return frames[index] - (index > 0);
}

static void call(struct stacks *stacks, struct stack *stack,
		 struct frame *frame)
{
	stack->node = profile_call(stacks->profile, stack->node, frame);
	stack->frames += frame->kind != FRAME_THREAD &&
			 frame->kind != FRAME_GAP;
	stack->unknown_frames += frame->kind == FRAME_UNKNOWN;
}

/* Whether a whole stack could have this as its outermost frame. */
static bool starts_threads(const struct frame *frame, int depth)
{
	static const char *const functions[] = {
		"main",
		"_start",
		"__libc_start_call_main",
		"__libc_start_main",
		"start_thread",
		"runtime.goexit",
	};
	static const char *const objects[] = { "libc.so", "libc-", "ld-",
					       "libpthread" };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strncmp(frame->name, functions[i], strlen(functions[i])) &&
		    strchr(".", frame->name[strlen(functions[i])]))
			return true;
	/* There, the function that starts them seldom has a symbol. */
	for (size_t i = 0; depth > 1 && i < ARRAY_SIZE(objects); i++)
		if (!strncmp(frame->object, objects[i], strlen(objects[i])))
			return true;
	return false;
}

static void call_user_frames(struct stacks *stacks, struct stack *stack,
			     pid_t pid, const __u64 *frames, int count)
{
	const struct space *space = spaces_get(&stacks->spaces, pid);
	int depth = 1;

	/* Past a function without a frame pointer, the walk reads mere data. */
	while (depth < count && space_find(space, address_at(frames, depth)))
		depth++;

	stack->deep = depth == PROFILE_DEPTH;
	if (stack->deep)
		call(stacks, stack, gap(stacks, "[too deep]"));
	for (int i = depth; i--;) {
		struct frame *frame =
			user_frame(stacks, space, address_at(frames, i));

		/* In the midst of exec, the registers are the old program's. */
		if (i == depth - 1 && !stack->deep &&
		    space_find(space, frames[0]))
			stack->cut = !starts_threads(frame, depth);
		call(stacks, stack, frame);
	}
}

void stacks_define(struct stacks *stacks, const struct profile_stack *sent)
{
	const __u64 *frames = (const __u64 *)(sent + 1);
	struct stack stack = { .id = sent->message.id,
			       .node = &stacks->profile->root };
	char comm[sizeof(sent->comm) + 1] = "";

	if (stacks->count == MOST_STACKS ||
	    index_find(&stacks->index, &stack, compare_keys))
		return;

	memcpy(comm, sent->comm, sizeof(sent->comm));
	call(stacks, &stack,
	     profile_frame(stacks->profile, FRAME_THREAD,
			   *comm ? comm : "[unnamed]", ""));
	if (sent->user_depth)
		call_user_frames(stacks, &stack, (pid_t)sent->pid,
				 frames + sent->kernel_depth, sent->user_depth);
	for (int i = sent->kernel_depth; i--;)
		call(stacks, &stack,
		     kernel_frame(stacks, address_at(frames, i)));
	if (!stack.frames)
		call(stacks, &stack, gap(stacks, "[not sampled]"));

	index_add(&stacks->index, &stack, sizeof(stack), compare_keys);
	stacks->count++;
}

void stacks_charge(struct stacks *stacks, uint64_t id,
		   const struct profile_cost *sum)
{
	const struct stack *stack =
		index_find(&stacks->index, &id, compare_keys);
	struct profile *profile = stacks->profile;
	struct flaws *flaws = &profile->flaws;
	struct cost cost = { sum->uj, sum->runtime_ns };

	flaws->samples += sum->samples;
	if (!stack) {
		flaws->lost_samples += sum->samples;
		flaws->lost_uj += cost.uj;
		profile_add(profile,
			    profile_call(profile, &profile->root,
					 gap(stacks, "[lost]")),
			    cost);
		return;
	}
	profile_add(profile, stack->node, cost);
	flaws->frames += sum->samples * stack->frames;
	flaws->unknown_frames += sum->samples * stack->unknown_frames;
	if (!stack->frames)
		flaws->unsampled_uj += cost.uj;
	if (stack->node->frame->kind == FRAME_UNKNOWN)
		flaws->unknown_uj += cost.uj;
	if (stack->cut)
		flaws->cut_uj += cost.uj;
	if (stack->deep)
		flaws->deep_uj += cost.uj;
}

void stacks_free(struct stacks *stacks)
{
	spaces_free(&stacks->spaces);
	tdestroy(stacks->index, free);
	tdestroy(stacks->kernel_index, free);
}
