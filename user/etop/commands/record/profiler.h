/* SPDX-License-Identifier: GPL-2.0-only */
/* Drives bpf/profile.bpf.c, and fills a profile with what it finds. */
#ifndef ETOP_RECORD_PROFILER_H
#define ETOP_RECORD_PROFILER_H

#include <poll.h>
#include <sys/types.h>

#include "calls.h"

#define WHOLE_MACHINE 0

struct profiler;

/*
 * Starts to sample a process with all that it starts, or WHOLE_MACHINE. Returns
 * NULL after saying why.
 */
struct profiler *profiler_start(struct profile *profile, pid_t pid, int hz);

/* No energy counts until the first is called. Times are the module's. */
void profiler_count_since(struct profiler *profiler, uint64_t time_ns);
void profiler_count_until(struct profiler *profiler, uint64_t time_ns);

/*
 * Fills in what to poll: when either can be read, profiler_read() is due. Returns
 * whether it is due even without them.
 */
bool profiler_sources(const struct profiler *profiler,
		      struct pollfd sources[2]);

void profiler_read(struct profiler *profiler);

/* Completes the profile with what has been charged, and frees the profiler. */
void profiler_finish(struct profiler *profiler);

#endif
