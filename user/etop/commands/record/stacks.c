// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "index.h"
#include "stacks.h"

#define EXCESS "[too many stacks]"

struct sampled {
	uint64_t serial;
	struct path *path;
	enum walk_end end;
};

struct kernel_place {
	uint64_t address;
	struct place *place;
};

void stacks_init(struct stacks *stacks, struct profile *profile,
		 size_t samples_kept, const struct kernel *kernel)
{
	*stacks = (struct stacks){
		.profile = profile,
		.spaces.runtimes = { .profile = profile, .kernel = *kernel },
		.walk = allocated(calloc(1, sizeof(struct walk))),
		.recent =
			allocated(calloc(samples_kept, sizeof(struct sampled))),
		.recent_count = samples_kept,
	};
}

static struct path *call_named(struct profile *profile, struct path *caller,
			       enum frame_kind kind, const char *name)
{
	const struct path *last = caller->last_callee;
	struct place *place = last ? last->place : NULL;

	if (!place || place->frame->kind != kind ||
	    strcmp(place->frame->name, name) != 0)
		place = profile_place(
			profile,
			(struct place){ .frame = profile_frame(profile, kind,
							       name, "") });
	return profile_path(profile, caller, place);
}

static struct path *thread_named(struct profile *profile, const char comm[16])
{
	char name[17] = "";

	memcpy(name, comm, sizeof(name) - 1);
	return call_named(profile, &profile->outside, FRAME_THREAD,
			  *name ? name : "[unnamed]");
}

static bool is_excess(const struct path *path)
{
	return path->place->frame->kind == FRAME_GAP &&
	       !strcmp(path->place->frame->name, EXCESS);
}

/* Once there are too many paths, all that would be new ones end in one frame. */
static struct path *call(struct profile *profile, struct path *caller,
			 struct place *place)
{
	if (profile->path_count < MOST_PATHS)
		return profile_path(profile, caller, place);
	if (is_excess(caller))
		return caller;
	return profile_known_path(profile, caller, place) ?:
		       call_named(profile, caller, FRAME_GAP, EXCESS);
}

/* The kernel's frames */

static struct frame *name_kernel_frame(struct stacks *stacks, uint64_t address)
{
	const struct kernel *kernel = &stacks->spaces.runtimes.kernel;
	const char *text = kernel->name_address(kernel->context, address);
	char name[PROFILE_NAME_SIZE], module[PROFILE_NAME_SIZE] = "kernel";

	if (!strncmp(text, "0x", 2) ||
	    sscanf(text, "%255s [%255[^] ]", name, module) < 1)
		return profile_unknown(stacks->profile, "kernel");
	return profile_frame(stacks->profile, FRAME_KERNEL, name, module);
}

static struct place *kernel_place(struct stacks *stacks, uint64_t address)
{
	struct kernel_place key = { .address = address };
	const struct kernel_place *known =
		index_find(&stacks->kernel_places, &key, index_by_number);

	if (known)
		return known->place;
	key.place = profile_place(
		stacks->profile,
		(struct place){ .frame = name_kernel_frame(stacks, address) });
	index_add(&stacks->kernel_places, &key, sizeof(key), index_by_number);
	return key.place;
}

/* The user's frames, with Python's among them */

/* The Python frames that are not on the path yet, from the outermost. */
struct script {
	struct runtime *runtime;
	const struct profile_python_frame *frames;
	int left;
	bool entered;
};

/* Adds those that a call of the interpreter runs at @sp or further out. */
static struct path *call_python(struct stacks *stacks, struct path *path,
				struct script *script, uint64_t sp)
{
	for (; script->left; script->left--) {
		const struct profile_python_frame *frame =
			&script->frames[script->left - 1];

		if (!frame->code && frame->position < sp)
			break;
		if (!frame->code)
			continue;
		path = call(stacks->profile, path,
			    runtimes_python_place(&stacks->spaces.runtimes,
						  script->runtime, frame));
		script->entered = true;
	}
	return path;
}

/* Below a Python function, the interpreter's own frames count as that function. */
static struct path *call_user_frames(struct stacks *stacks, struct path *path,
				     struct script *script)
{
	const struct walk *walk = stacks->walk;

	for (int i = walk->depth; i--;) {
		const struct native_frame *frame = &walk->frames[i];

		path = call_python(stacks, path, script, frame->sp);
		if (script->entered && frame->binary == script->runtime->python)
			continue;
		path = call(stacks->profile, path, frame->place);
	}
	return path;
}

static struct script script_of(struct stacks *stacks,
			       const struct profile_sample *sample)
{
	struct script script = { runtimes_find(&stacks->spaces.runtimes,
					       (pid_t)sample->pid),
				 (const void *)((const __u64 *)(sample + 1) +
						sample->kernel_depth),
				 0, false };
	const struct python *python;

	if (!script.runtime || !script.runtime->python)
		return script;
	python = &script.runtime->python->python;
	if (python->known)
		script.left = (int)sample->python_depth;
	else
		memcpy(stacks->profile->flaws.unknown_python, python->version,
		       sizeof(python->version));
	return script;
}

static void add_user_stack(struct stacks *stacks, struct sampled *sampled,
			   const struct profile_sample *sample,
			   const struct memory *stack)
{
	struct script script = script_of(stacks, sample);

	sampled->end = walk_stack(stacks->walk, &stacks->spaces, sample, stack);
	/* Then the native frames further out are not the callers of those kept. */
	if (script.left == PROFILE_PYTHON_DEPTH) {
		sampled->end = WALK_DEEP;
		walk_keep_below(stacks->walk, script.frames, script.left);
	}
	if (sampled->end == WALK_DEEP || sampled->end == WALK_HURRIED)
		sampled->path = call_named(stacks->profile, sampled->path,
					   FRAME_GAP,
					   sampled->end == WALK_DEEP ?
						   "[too deep]" :
						   "[callers were lost]");
	sampled->path = call_user_frames(stacks, sampled->path, &script);
}

void stacks_sample(struct stacks *stacks, const struct profile_sample *sample,
		   const struct memory *stack)
{
	const __u64 *kernel = (const __u64 *)(sample + 1);
	struct profile *profile = stacks->profile;
	struct sampled sampled = { sample->message.id, NULL, WALK_WHOLE };

	sampled.path = thread_named(profile, sample->comm);
	if (sample->flags & PROFILE_IN_USER)
		add_user_stack(stacks, &sampled, sample, stack);
	/* A return address can be the first byte of the function after the call. */
	for (int i = (int)sample->kernel_depth; i--;)
		sampled.path = call(profile, sampled.path,
				    kernel_place(stacks, kernel[i] - (i > 0)));
	if (sampled.path->place->frame->kind != FRAME_THREAD)
		stacks->recent[sampled.serial % stacks->recent_count] = sampled;
}

/* Charges */

static void add_cost(struct profile *profile, struct path *path,
		     const struct profile_cost *cost)
{
	path->self.uj += cost->uj;
	path->self.runtime_ns += cost->runtime_ns;
	path->samples += cost->samples;
	profile->flaws.samples += cost->samples;
}

void stacks_charge_lost(struct stacks *stacks, const struct profile_cost *cost)
{
	struct profile *profile = stacks->profile;

	profile->flaws.lost_samples += cost->samples;
	profile->flaws.lost_uj += cost->uj;
	add_cost(profile,
		 call_named(profile, &profile->outside, FRAME_GAP, "[lost]"),
		 cost);
}

void stacks_charge(struct stacks *stacks, const struct profile_charge *charge)
{
	uint64_t serial = charge->message.id, uj = charge->cost.uj;
	const struct sampled *sampled =
		&stacks->recent[serial % stacks->recent_count];
	struct profile *profile = stacks->profile;
	struct flaws *flaws = &profile->flaws;

	if (!serial) {
		flaws->unsampled_uj += uj;
		add_cost(profile,
			 call_named(profile,
				    thread_named(profile, charge->comm),
				    FRAME_GAP, "[not sampled]"),
			 &charge->cost);
	} else if (sampled->serial != serial) {
		stacks_charge_lost(stacks, &charge->cost);
	} else {
		add_cost(profile, sampled->path, &charge->cost);
		flaws->excess_uj += is_excess(sampled->path) ? uj : 0;
		flaws->cut_uj += sampled->end == WALK_CUT ? uj : 0;
		flaws->deep_uj += sampled->end == WALK_DEEP ? uj : 0;
		flaws->hurried_uj += sampled->end == WALK_HURRIED ? uj : 0;
	}
}

void stacks_finish(struct stacks *stacks)
{
	runtimes_finish(&stacks->spaces.runtimes);
	sites_finish(&stacks->walk->sites, stacks->profile);
	profile_finish(stacks->profile);
}

void stacks_free(struct stacks *stacks)
{
	spaces_free(&stacks->spaces);
	tdestroy(stacks->kernel_places, free);
	free(stacks->walk);
	free(stacks->recent);
}
