/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile: the tree of calls, with what each cost. */
#ifndef ETOP_RECORD_CALLS_H
#define ETOP_RECORD_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct cost {
	uint64_t uj;
	uint64_t runtime_ns;
};

enum frame_kind {
	FRAME_THREAD, /* its name, at the root of each stack */
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_UNKNOWN, /* code without a symbol */
	FRAME_GAP, /* stands for frames that were never seen */
};

/* A function, wherever it was called from. Its names may hold any bytes. */
struct frame {
	enum frame_kind kind;
	char *name;
	char *object; /* the file or module that it is in, or empty */
	struct cost self, total;
	uint64_t last_addition; /* so that recursion counts once in the total */
};

/* A function, as reached by one path. */
struct node {
	struct node *parent;
	struct frame *frame; /* NULL at the root */
	int depth;
	struct cost self, total;
	struct node *first_child, *next_sibling; /* by name, once finished */
};

/* What the profile lacks. Frames are counted once for each sample. */
struct flaws {
	uint64_t samples, lost_samples;
	uint64_t frames, unknown_frames;
	uint64_t lost_threads, lost_mappings, lost_runs;
	uint64_t lost_uj, unsampled_uj;
	uint64_t unknown_uj; /* spent in code without a symbol */
	uint64_t cut_uj; /* in stacks that end before their thread's start */
	uint64_t deep_uj; /* in stacks that were too deep */
};

/* All zeroes is an empty one. */
struct profile {
	const char *subject; /* what was recorded: any bytes */
	double seconds;
	bool simulated;
	bool modelled;
	bool idle_power_unknown, floor_estimated;
	struct flaws flaws;

	struct node root;
	struct frame **frames;
	struct node **nodes;
	size_t frame_count, frame_capacity, node_count, node_capacity;
	void *frame_index, *node_index; /* for tsearch() */
	uint64_t additions;
};

/* These two find what there is, or add it. */
struct frame *profile_frame(struct profile *profile, enum frame_kind kind,
			    const char *name, const char *object);
struct node *profile_call(struct profile *profile, struct node *caller,
			  struct frame *frame);

void profile_add(struct profile *profile, struct node *node, struct cost cost);

/* Links up the nodes that cost anything. Nothing may be added afterwards. */
void profile_finish(struct profile *profile);

/* From the root, visits callers before their callees. Ends with NULL. */
const struct node *profile_next(const struct node *node);

/* As a percentage of the whole. */
double profile_share(const struct profile *profile, uint64_t uj);

/* The mean power while it ran; NaN if it never did. */
double cost_watts(struct cost cost);

void profile_free(struct profile *profile);

/* The forms that a finished profile takes. Names are escaped for the locale. */
void write_folded(FILE *stream, const struct profile *profile);
void write_flame_graph(FILE *stream, const struct profile *profile);

/* The costliest functions, between a heading and the notes. */
void write_table(FILE *stream, const struct profile *profile, size_t rows);
void write_whole_table(FILE *stream, const struct profile *profile);

/* What a reader should know of the profile, as lines. The caller frees it. */
char *profile_notes(const struct profile *profile);

/* Its subject, escaped and cut to fit in a heading. The caller frees it. */
char *profile_title(const struct profile *profile);

#endif
