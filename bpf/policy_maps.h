/* SPDX-License-Identifier: GPL-2.0-only */
/* What the policy shares with its loader, and with a later etop's doctor. */
#ifndef ETOP_POLICY_MAPS_H
#define ETOP_POLICY_MAPS_H

#include "policy_scale.h"

/* Goes up with any change to the structs below. */
#define POLICY_VERSION 2

#define POLICY_EVENTS_SIZE 256

struct policy_settings {
	__u32 version;
	__u32 factors[POLICY_ROLES];
	char events[POLICY_EVENTS_SIZE]; /* what --events said, if anything */
};

/*
 * A CPU's events are those of the roles, and two clocks. The first is in their
 * group, and so runs while they are on the PMU. The second is alone, and runs
 * until the CPU goes offline. bpf_perf_event_read_value() would give both times,
 * but Debian's 6.12.122 does not let any program call it.
 */
enum {
	POLICY_GROUP_CLOCK = POLICY_ROLES,
	POLICY_LONE_CLOCK,
	POLICY_CPU_EVENTS
};

static inline __u32 policy_event_index(__u32 cpu, __u32 event)
{
	return cpu * POLICY_CPU_EVENTS + event;
}

struct policy_cpu {
	struct policy_reader reader;
	__u64 now, jiffies; /* when the clock was last read */
	__s64 lone_clock;
	bool blind; /* it has no events, or they ended when it went offline */

	/* For the doctor. */
	__u64 elapsed_ns;
	__u64 counting_ns; /* of that, with the events on the PMU */
	__u64 lost; /* readings that found no room for their thread */
	__u64 offered; /* runs, of any CPU */
	__u64 guessed; /* those of them whose thread had no counts */
};

#endif
