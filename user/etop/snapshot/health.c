// SPDX-License-Identifier: GPL-2.0-only
#include "health.h"

#define AT(field) offsetof(struct etop_info, field)
#define HEALTH(name, help) #name, help, AT(name), false, false
#define COST(name, help) #name, help, AT(name), true, false
#define TIME(name, help) #name "_seconds", help, AT(name##_ns), true, true

const struct health_count health_counts[HEALTH_COUNTS] = {
	{ HEALTH(samples, "Readings of the counters") },
	{ HEALTH(missed_ticks, "Readings that a late timer skipped") },
	{ HEALTH(read_errors, "Reads of a counter that faulted") },
	{ HEALTH(jumps, "Impossible steps of a counter, which were left out") },
	{ HEALTH(stalls, "Times that a counter stood still for 3 s") },
	{ HEALTH(lost_runs, "Runs of tasks that could not be charged") },
	{ HEALTH(late_tasks, "Tasks born when no account was ready") },
	{ HEALTH(lost_cgroups, "Times that cgroups changed too fast") },
	{ TIME(loaded, "Time for which the module has been loaded") },
	{ TIME(switch, "CPU time in the module's hook on context switches") },
	{ TIME(tick, "CPU time in the module's timers") },
	{ TIME(billing, "CPU time of the module's worker") },
	{ TIME(read, "The part of the module's CPU time spent on readings") },
	{ COST(switches, "Context switches") },
	{ COST(reads,
	       "Readings of the counters, as estimated with their time") },
};
