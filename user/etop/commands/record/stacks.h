/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the kernel's stacks of addresses, and their sums, into a profile. */
#ifndef ETOP_RECORD_STACKS_H
#define ETOP_RECORD_STACKS_H

#include "calls.h"
#include "profile.h"
#include "spaces.h"

/* Different ones, by address and process. Each takes some 100 bytes. */
#define MOST_STACKS (1 << 22)

struct stacks {
	struct profile *profile;

	/* Returns "function", "function [module]", or a number in hex. */
	const char *(*name_in_kernel)(void *context, uint64_t address);
	void *context;

	struct spaces spaces;
	void *index, *kernel_index;
	size_t count;
};

/* Its frames follow it in memory. */
void stacks_define(struct stacks *stacks, const struct profile_stack *stack);

/* The cost of a stack that was never defined is shown as lost. */
void stacks_charge(struct stacks *stacks, uint64_t id,
		   const struct profile_cost *cost);

void stacks_free(struct stacks *stacks);

#endif
