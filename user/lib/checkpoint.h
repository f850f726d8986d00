/* SPDX-License-Identifier: LGPL-2.1-only */
/* A checkpoint is what a window's scope and the machine had spent by one time. */
#ifndef LIBETOP_CHECKPOINT_H
#define LIBETOP_CHECKPOINT_H

#include "../derived.h"
#include "internal.h"

/* The first four stand for a run of ETOP_CLASSES each. */
enum sum {
	SUM_ENERGY = 0,
	SUM_TOTAL = ETOP_CLASSES,
	SUM_TASKS = 2 * ETOP_CLASSES,
	SUM_IDLE = 3 * ETOP_CLASSES,
	SUM_RUNTIME = 4 * ETOP_CLASSES,
	SUM_UNCERTAINTY, /* of the scope's account; it may fall */
	SUM_CYCLES,
	SUM_CLOCKED,
	SUMS
};

/* A descendant that was there before a window, and is left out of it. */
struct elder {
	pid_t pid;
	struct row seen; /* when it was last found */
};

/* What a window measures. The machine has no request. */
struct scope {
	struct request request;
	struct elder *elders; /* allocated */
	size_t elder_count;
};

struct checkpoint {
	uint64_t now_ns;
	uint64_t metered_ns; /* the time that the sums reach */
	uint64_t id; /* of the account */
	int32_t phase;
	int32_t confidence; /* in the whole account */
	uint64_t sums[SUMS];
	struct parts parts; /* allocated */
};

/* The time that a checkpoint is for. Only the first takes no waiting. */
enum instant {
	INSTANT_LAST_UPDATE,
	INSTANT_CALL,
	INSTANT_RETURN,
};

/* @last is to be freed, even after an error. */
int libetop_checkpoint(struct etop *etop, struct scope *scope,
		       enum instant instant, struct checkpoint *last);
void libetop_checkpoint_free(struct checkpoint *checkpoint);

/* The same part in another checkpoint, or NULL. @index is a hint. */
const struct part *libetop_checkpoint_part(const struct checkpoint *checkpoint,
					   const struct part *part,
					   size_t index);
void libetop_sum_system(struct parts *parts);

/* elders.c */
int libetop_find_elders(struct etop *etop, struct scope *scope);
int libetop_subtract_elders(struct etop *etop, struct scope *scope,
			    struct checkpoint *checkpoint);

#endif /* LIBETOP_CHECKPOINT_H */
