// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "walk.h"
#include "base/util.h"

struct walker {
	struct walk *walk;
	struct spaces *spaces;
	struct profile *profile;
	const struct space *space;
	const struct profile_sample *sample;
	const struct memory *stack;
	size_t word_size;
	struct registers registers;
};

/* Some runtimes write their code to memory that has a name. */
static bool is_generated(const struct mapping *mapping)
{
	const struct binary *binary = mapping->binary;

	if (binary->symbols.segment_count || binary_is_vdso(binary))
		return false;
	return !binary->inode || !strncmp(binary->path, "/memfd:", 7);
}

/* Code that V8 moves is not reported, and is in no mapping that we know of. */
static bool may_be_code(struct walker *walker, const struct mapping *mapping)
{
	const struct runtime *runtime;

	if (mapping)
		return true;
	runtime = runtimes_find(&walker->spaces->runtimes, walker->space->pid);
	return runtime && runtime->generator == GENERATOR_NODE;
}

/* Returns the rule for the frame, or NULL. */
static const struct rule *add_frame(struct walker *walker,
				    const struct mapping *mapping,
				    uint64_t address)
{
	struct native_frame *frame =
		&walker->walk->frames[walker->walk->depth++];
	const uint64_t *values = walker->registers.values;
	const struct site *site;

	*frame = (struct native_frame){ .sp = values[PROFILE_SP] };
	if (mapping && !is_generated(mapping)) {
		site = sites_find(&walker->walk->sites, walker->profile,
				  mapping, walker->space->pid, address);
		frame->binary = mapping->binary;
		frame->place = site->place;
		return walker->word_size == sizeof(uint64_t) ? site->rule :
							       NULL;
	}
	if (may_be_code(walker, mapping))
		frame->place = runtimes_generated_place(
			&walker->spaces->runtimes, walker->sample, address,
			values[PROFILE_FP], walker->stack);
	else
		frame->place = profile_place(
			walker->profile,
			(struct place){ .frame = profile_unknown(
						walker->profile, "") });
	return NULL;
}

/*
 * Once a function has made its frame, a link register repeats what the frame holds.
 * After a call, it points into the function itself.
 */
static bool link_is_stale(struct walker *walker, const struct mapping *mapping,
			  uint64_t link)
{
	uint64_t saved = 0;

	memory_read(walker->stack,
		    walker->registers.values[PROFILE_FP] + walker->word_size,
		    walker->word_size, &saved);
	if ((saved & PROFILE_ADDRESS_MASK) == link)
		return true;
	return !is_generated(mapping) &&
	       sites_find(&walker->walk->sites, walker->profile, mapping,
			  walker->space->pid, link - 1)
			       ->place->frame ==
		       walker->walk->frames[0].place->frame;
}

/*
 * An innermost function may have no frame of its own, as V8's handlers of bytecode
 * do not. Its caller's address is then where the call left it, on top of the stack or
 * in a register, and the frame pointer is the caller's.
 */
static bool unwind_frameless(struct walker *walker)
{
	uint64_t *values = walker->registers.values;
	uint64_t caller = values[PROFILE_RETURN] & PROFILE_ADDRESS_MASK;
	size_t pushed = PROFILE_RETURN == PROFILE_PC ? walker->word_size : 0;
	const struct mapping *mapping;

	if (walker->walk->depth != 1 || !walker->walk->frames[0].binary ||
	    (pushed &&
	     !memory_read(walker->stack, values[PROFILE_SP], pushed, &caller)))
		return false;
	mapping = space_find(walker->space, caller);
	if (!mapping || (!pushed && link_is_stale(walker, mapping, caller)))
		return false;
	values[PROFILE_PC] = caller;
	values[PROFILE_SP] += pushed;
	return true;
}

/* Without unwind tables, only its name tells that a function has no caller. */
static bool starts_threads(const struct native_frame *frame)
{
	static const char *const functions[] = {
		"main",
		"_start",
		"__libc_start_call_main",
		"__libc_start_main",
		"start_thread",
		"runtime.goexit",
	};
	const char *name = frame->place->frame->name;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strncmp(name, functions[i], strlen(functions[i])) &&
		    strchr(".", name[strlen(functions[i])]))
			return true;
	/* The dynamic linker's first instructions have neither. */
	return frame->binary && !strncmp(frame->binary->name, "ld-", 3);
}

static enum walk_end end_of(const struct walker *walker, enum unwound last)
{
	const struct walk *walk = walker->walk;

	if (walker->sample->flags & PROFILE_HURRIED)
		return WALK_HURRIED;
	if (last == UNWOUND_START ||
	    starts_threads(&walk->frames[walk->depth - 1]))
		return WALK_WHOLE;
	if (walk->depth == MOST_FRAMES ||
	    (last == UNWOUND_BEYOND && walker->sample->flags & PROFILE_DEEP))
		return WALK_DEEP;
	return WALK_CUT;
}

enum walk_end walk_stack(struct walk *walk, struct spaces *spaces,
			 const struct profile_sample *sample,
			 const struct memory *stack)
{
	struct walker walker = {
		.walk = walk,
		.spaces = spaces,
		.profile = spaces->runtimes.profile,
		.space = spaces_get(spaces, (pid_t)sample->pid),
		.sample = sample,
		.stack = stack,
		.word_size = sample->flags & PROFILE_32_BIT ? 4 : 8,
		.registers.known = (UINT64_C(1) << PROFILE_REGISTERS) - 1,
	};
	struct registers *registers = &walker.registers;
	enum unwound last = UNWOUND_SIGNAL;

	memcpy(registers->values, sample->registers, sizeof(sample->registers));
	for (walk->depth = 0;
	     walk->depth < MOST_FRAMES && last <= UNWOUND_SIGNAL;) {
		/* A return address can be the first byte of the next function. */
		uint64_t address =
			registers->values[PROFILE_PC] - (last == UNWOUND_CALL);
		const struct mapping *mapping =
			space_find(walker.space, address);
		const struct rule *rule;

		if (walk->depth && !may_be_code(&walker, mapping))
			return end_of(&walker, UNWOUND_LOST);
		rule = add_frame(&walker, mapping, address);
		/* In the midst of exec, the registers are the old program's. */
		if (!may_be_code(&walker, mapping))
			return WALK_WHOLE;
		if (rule)
			last = unwind_by_rule(registers, rule, stack);
		else if (unwind_frameless(&walker))
			last = UNWOUND_CALL;
		else
			last = unwind_by_frame_pointer(registers,
						       walker.word_size, stack);
	}
	return end_of(&walker, last);
}

void walk_keep_below(struct walk *walk,
		     const struct profile_python_frame *frames, int count)
{
	uint64_t last_call = 0;
	int depth = 0;

	for (int i = 0; i < count; i++)
		if (!frames[i].code)
			last_call = frames[i].position;
	while (depth < walk->depth && walk->frames[depth].sp <= last_call)
		depth++;
	/* Up to the call of the interpreter that runs the frames after that. */
	while (depth < walk->depth &&
	       !strstr(walk->frames[depth].place->frame->name,
		       "PyEval_EvalFrame"))
		depth++;
	walk->depth = depth < walk->depth ? depth + 1 : depth;
}
