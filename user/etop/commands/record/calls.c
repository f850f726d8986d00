// SPDX-License-Identifier: GPL-2.0-only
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
	return order ? order : strcmp(a->object, b->object);
}

struct frame *profile_frame(struct profile *profile, enum frame_kind kind,
			    const char *name, const char *object)
{
	struct frame key = { .kind = kind,
			     .name = (char *)name,
			     .object = (char *)object };
	struct frame *frame =
		index_find(&profile->frame_index, &key, compare_frames);

	if (frame)
		return frame;
	key.name = allocated(strdup(name));
	key.object = allocated(strdup(object));
	frame = index_add(&profile->frame_index, &key, sizeof(key),
			  compare_frames);
	profile->frames = make_room(profile->frames, &profile->frame_capacity,
				    profile->frame_count, sizeof(void *));
	profile->frames[profile->frame_count++] = frame;
	return frame;
}

static int compare_calls(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	if (a->parent != b->parent)
		return COMPARE((uintptr_t)a->parent, (uintptr_t)b->parent);
	return COMPARE((uintptr_t)a->frame, (uintptr_t)b->frame);
}

struct node *profile_call(struct profile *profile, struct node *caller,
			  struct frame *frame)
{
	struct node key = { .parent = caller,
			    .frame = frame,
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

	return compare_frames((*a)->frame, (*b)->frame);
}

void profile_finish(struct profile *profile)
{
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
	free(frame);
}

void profile_free(struct profile *profile)
{
	tdestroy(profile->frame_index, free_frame);
	tdestroy(profile->node_index, free);
	free(profile->frames);
	free(profile->nodes);
}
