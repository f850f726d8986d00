/* SPDX-License-Identifier: GPL-2.0-only */
/* What a PMU would count. It hints at power, and knows nothing of the policy. */
#ifndef BENCH_ACTIVITY_H
#define BENCH_ACTIVITY_H

#include "registers.h"
#include "schedule.h"

struct activity;

struct activity *new_activity(const struct scene *scene,
			      const struct schedule *schedule,
			      unsigned int seed);
void free_activity(struct activity *activity);

/* The events of one nanosecond at the base clock, from @now until the next call. */
struct events draw_activity(struct activity *activity, int load, int cpu,
			    int64_t now);

/* What is left of a task's IPC on this CPU. */
double ipc_left(const struct activity *activity, int cpu, bool sibling_is_busy);

#endif /* BENCH_ACTIVITY_H */
