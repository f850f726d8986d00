/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where each process has its code. Events are replayed here in the order of
 * their times, so a stack meets the mappings that it was taken in.
 */
#ifndef ETOP_RECORD_SPACES_H
#define ETOP_RECORD_SPACES_H

#include "runtimes.h"

struct space {
	pid_t pid;
	long threads;
	struct mapping *mappings; /* by address; none overlap */
	size_t count;
};

struct spaces {
	void *index, *binaries; /* for tsearch() */
	struct runtimes runtimes;
};

/* Starts to follow a process, from what /proc says now, unless it is known. */
struct space *spaces_get(struct spaces *spaces, pid_t pid);

/* Events. Those of a process that is not followed are ignored. */
void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child);
void spaces_exec(struct spaces *spaces, pid_t pid);
void spaces_exit(struct spaces *spaces, pid_t pid);
void spaces_map(struct spaces *spaces, pid_t pid, const struct region *region);

/* After events were lost, nothing that is known can be trusted. */
void spaces_forget(struct spaces *spaces);

/* NULL if there is no code at the address. */
const struct mapping *space_find(const struct space *space, uint64_t address);

void spaces_free(struct spaces *spaces);

#endif
