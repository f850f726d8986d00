/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists and names the native frames in a copy of a user's stack. */
#ifndef ETOP_RECORD_WALK_H
#define ETOP_RECORD_WALK_H

#include "sites.h"
#include "spaces.h"

#define MOST_FRAMES 512

struct native_frame {
	uint64_t sp;
	const struct binary *binary; /* or NULL */
	struct place *place;
};

/* Zero it before the first use. */
struct walk {
	struct native_frame frames[MOST_FRAMES]; /* the innermost first */
	int depth;
	struct sites sites;
};

enum walk_end {
	WALK_WHOLE,
	WALK_CUT, /* some function tells no way to its caller */
	WALK_DEEP,
	WALK_HURRIED,
};

enum walk_end walk_stack(struct walk *walk, struct spaces *spaces,
			 const struct profile_sample *sample,
			 const struct memory *stack);

/* Drops the frames that are further out than the last of these. */
void walk_keep_below(struct walk *walk,
		     const struct profile_python_frame *frames, int count);

#endif
