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
	struct event *events;
	size_t count, capacity;
	uint64_t arrivals;
	uint64_t latest_ns; /* of all that have come */
	/* By CPU, the stack of the sample that is about to come. */
	struct awaited {
		uint64_t serial;
		struct memory stack;
	} * awaited;
	size_t cpus;
};

/* The perf event whose records replay_add_record() takes. */
struct perf_event_attr replay_sideband(void);

void replay_add_record(struct replay *replay,
		       const struct perf_event_header *record);
void replay_add_message(struct replay *replay,
			const struct profile_message *message, size_t size);

/* Applies the events up to a time. */
void replay_until(struct replay *replay, uint64_t time_ns);

void replay_free(struct replay *replay);

#endif
