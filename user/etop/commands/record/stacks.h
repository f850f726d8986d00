/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the kernel's samples, and the charges for them, into a profile. */
#ifndef ETOP_RECORD_STACKS_H
#define ETOP_RECORD_STACKS_H

#include "walk.h"

/* Frames in different chains of calls. Each takes some 200 bytes. */
#define MOST_PATHS (1 << 22)

struct stacks {
	struct profile *profile;
	struct spaces spaces;
	struct walk *walk;
	void *kernel_places;
	struct sampled *recent; /* by serial, until their charges have come */
	size_t recent_count;
};

void stacks_init(struct stacks *stacks, struct profile *profile,
		 size_t samples_kept, const struct kernel *kernel);

/* Its frames follow it in memory. */
void stacks_sample(struct stacks *stacks, const struct profile_sample *sample,
		   const struct memory *stack);

/* A charge for a sample that never came is shown as lost. */
void stacks_charge(struct stacks *stacks, const struct profile_charge *charge);
void stacks_charge_lost(struct stacks *stacks, const struct profile_cost *cost);

/* Completes the profile. */
void stacks_finish(struct stacks *stacks);
void stacks_free(struct stacks *stacks);

#endif
