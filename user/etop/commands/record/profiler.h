/* SPDX-License-Identifier: GPL-2.0-only */
/* Drives bpf/profile.bpf.c, and fills a profile with what it finds. */
#ifndef ETOP_RECORD_PROFILER_H
#define ETOP_RECORD_PROFILER_H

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

/* When either of these can be read, profiler_read() is due. It may change them. */
int profiler_stacks_fd(const struct profiler *profiler);
int profiler_mappings_fd(const struct profiler *profiler);

void profiler_read(struct profiler *profiler);

/* Whether another read is due, with or without those. */
bool profiler_is_behind(const struct profiler *profiler);

/* Completes the profile with what has been charged, and frees the profiler. */
void profiler_finish(struct profiler *profiler);

#endif
