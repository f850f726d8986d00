// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "index.h"
#include "base/util.h"

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = COMPARE(a->kind, b->kind);
	if (!order)
		order = strcmp(a->object, b->object);
	return order ? order : strcmp(a->source, b->source);
}

static struct frame *find_frame(struct profile *profile, enum frame_kind kind,
				const char *name, const char *object,
				const char *source)
{
	struct frame key = { .kind = kind,
			     .name = (char *)name,
			     .object = (char *)object,
			     .source = (char *)source };
	struct frame *frame =
		index_find(&profile->frame_index, &key, compare_frames);

	if (frame)
		return frame;
	key.name = allocated(strdup(name));
	key.object = allocated(strdup(object));
	key.source = allocated(strdup(source));
	frame = index_add(&profile->frame_index, &key, sizeof(key),
			  compare_frames);
	profile->frames = make_room(profile->frames, &profile->frame_capacity,
				    profile->frame_count, sizeof(void *));
	profile->frames[profile->frame_count++] = frame;
	return frame;
}

struct frame *profile_frame(struct profile *profile, enum frame_kind kind,
			    const char *name, const char *object)
{
	return find_frame(profile, kind, name, object, "");
}

struct frame *profile_script(struct profile *profile, const char *name,
			     const char *source)
{
	return find_frame(profile, FRAME_SCRIPT, name, basename(source),
			  source);
}

struct frame *profile_unknown(struct profile *profile, const char *object)
{
	char name[NAME_MAX + sizeof("[]")];

	snprintf(name, sizeof(name), "[%s]", *object ? object : "unknown");
	return profile_frame(profile, FRAME_UNKNOWN, name, object);
}

static int compare_calls(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	if (a->parent != b->parent)
		return COMPARE((uintptr_t)a->parent, (uintptr_t)b->parent);
	if (a->frame != b->frame)
		return COMPARE((uintptr_t)a->frame, (uintptr_t)b->frame);
	return COMPARE(a->line, b->line);
}

static struct node *call_line(struct profile *profile, struct node *caller,
			      struct frame *frame, int line)
{
	struct node key = { .parent = caller,
			    .frame = frame,
			    .line = line,
			    .depth = caller->depth + 1 };
	struct node *node =
		index_find(&profile->node_index, &key, compare_calls);

	if (node)
		return node;
	node = index_add(&profile->node_index, &key, sizeof(key),
			 compare_calls);
	profile->nodes = make_room(profile->nodes, &profile->node_capacity,
				   profile->node_count, sizeof(void *));
	profile->nodes[profile->node_count++] = node;
	return node;
}

struct node *profile_call(struct profile *profile, struct node *caller,
			  struct frame *frame)
{
	return call_line(profile, caller, frame, 0);
}

static void add(struct cost *sum, struct cost cost)
{
	sum->uj += cost.uj;
	sum->runtime_ns += cost.runtime_ns;
}

void profile_add(struct profile *profile, struct node *node, struct cost cost)
{
	profile->additions++;
	add(&node->self, cost);
	add(&node->frame->self, cost);
	for (; node->frame; node = node->parent) {
		add(&node->total, cost);
		if (node->frame->last_addition != profile->additions)
			add(&node->frame->total, cost);
		node->frame->last_addition = profile->additions;
	}
	add(&node->total, cost);
}

static int compare_names(const void *left, const void *right)
{
	const struct node *const *a = left, *const *b = right;

	return compare_frames((*a)->frame, (*b)->frame) ?:
		       COMPARE((*a)->line, (*b)->line);
}

static void weigh_place(struct place *place, uint64_t self_uj, uint64_t uj)
{
	const struct place *best = place->frame->costliest;

	place->self_uj += self_uj;
	place->total_uj += uj;
	if (*place->file && (!best || place->self_uj > best->self_uj ||
			     (place->self_uj == best->self_uj &&
			      place->total_uj > best->total_uj)))
		place->frame->costliest = place;
}

static void add_path(struct profile *profile, struct path *path)
{
	const struct frame *inner = path->place->frame;
	struct flaws *flaws = &profile->flaws;

	profile_add(profile, path->node, path->self);
	if (inner->kind == FRAME_UNKNOWN)
		*(strcmp(inner->object, GENERATED_CODE) ?
			  &flaws->unknown_uj :
			  &flaws->generated_uj) += path->self.uj;
	for (const struct path *at = path; at->place; at = at->caller) {
		enum frame_kind kind = at->place->frame->kind;

		weigh_place(at->place, at == path ? path->self.uj : 0,
			    path->self.uj);
		if (kind != FRAME_THREAD && kind != FRAME_GAP)
			flaws->frames += path->samples;
		if (kind == FRAME_UNKNOWN)
			flaws->unknown_frames += path->samples;
	}
}

static void add_paths(struct profile *profile)
{
	profile->outside.node = &profile->root;
	for (size_t i = 0; i < profile->path_count; i++) {
		struct path *path = profile->paths[i];
		const struct place *place = path->place;

		path->node = call_line(
			profile, path->caller->node, place->frame,
			place->frame->kind == FRAME_SCRIPT ? place->line : 0);
		if (path->self.uj || path->self.runtime_ns || path->samples)
			add_path(profile, path);
	}
}

void profile_finish(struct profile *profile)
{
	paths_spell_out(profile);
	add_paths(profile);
	if (!profile->node_count)
		return;
	qsort(profile->nodes, profile->node_count, sizeof(void *),
	      compare_names);
	for (size_t i = profile->node_count; i--;) {
		struct node *node = profile->nodes[i];

		if (!node->total.uj)
			continue;
		node->next_sibling = node->parent->first_child;
		node->parent->first_child = node;
	}
}

const struct node *profile_next(const struct node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

char *node_label(const struct node *node)
{
	const struct frame *frame = node->frame;
	char *label;

	if (!node->line)
		return allocated(strdup(frame->name));
	if (asprintf(&label, "%s (%s:%d)", frame->name, frame->object,
		     node->line) < 0)
		label = NULL;
	return allocated(label);
}

double profile_share(const struct profile *profile, uint64_t uj)
{
	return uj ? 100 * (double)uj / (double)profile->root.total.uj : 0;
}

double cost_watts(struct cost cost)
{
	return cost.runtime_ns ?
		       1e3 * (double)cost.uj / (double)cost.runtime_ns :
		       NAN;
}

static void free_frame(void *item)
{
	struct frame *frame = item;

	free(frame->name);
	free(frame->object);
	free(frame->source);
	free(frame);
}

void profile_free(struct profile *profile)
{
	tdestroy(profile->frame_index, free_frame);
	tdestroy(profile->node_index, free);
	paths_free(profile);
	free(profile->frames);
	free(profile->nodes);
}
