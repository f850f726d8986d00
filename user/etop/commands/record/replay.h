/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stacks come through one buffer, and the forks and mappings that explain them
 * through one for each CPU. This puts them back in the order of their times.
 */
#ifndef ETOP_RECORD_REPLAY_H
#define ETOP_RECORD_REPLAY_H

#include <linux/perf_event.h>

#include "stacks.h"

struct replay {
	struct stacks *stacks;
	struct event *events; /* free it once all have been applied */
	size_t count, capacity;
	uint64_t arrivals;
	uint64_t latest_ns; /* of all that have come */
};

/* The perf event whose records replay_add_record() takes. */
struct perf_event_attr replay_sideband(void);

void replay_add_record(struct replay *replay,
		       const struct perf_event_header *record);
void replay_add_message(struct replay *replay,
			const struct profile_message *message, size_t size);

/*
 * Applies the events up to a time. Returns whether an address came to belong to
 * another file, so that stacks which the kernel has sent may mean something new.
 */
bool replay_until(struct replay *replay, uint64_t time_ns);

#endif
