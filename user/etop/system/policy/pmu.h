/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf events that the policy counts. */
#ifndef ETOP_PMU_H
#define ETOP_PMU_H

#include <linux/perf_event.h>

#include "policy_maps.h"
#include "base/text.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

struct pmu_event {
	struct text name;
	__u32 type;
	__u64 config;
	__u32 factor; /* 0 if this role has no event */
	bool named; /* by the user, so that it must be there */
};

struct pmu_events {
	struct pmu_event roles[POLICY_ROLES];
	char text[POLICY_EVENTS_SIZE]; /* as given; empty for the defaults */
};

/* pmu_names.c */
struct pmu_events pmu_default_events(void);

/* Reads the value of --events. Returns 0, or complains and returns a status. */
int pmu_parse(struct pmu_events *events, const char *text);

/* As --events would take it. */
struct text pmu_describe(const struct pmu_events *events,
			 enum policy_role role);

/* pmu.c: errors are negative errno values. */

/* @devices is PMU_DEVICES, but for tests. */
struct perf_event_attr pmu_attributes(const struct pmu_event *event,
				      const char *devices, int cpu);

/*
 * Returns a descriptor, or -ENODEV for an offline CPU. If @leader is -1, the
 * event founds a group, which is disabled.
 */
int pmu_open(const struct pmu_event *event, int cpu, int leader);

/*
 * Drops the default events that some CPU lacks, and those of no use without
 * them. Fails, naming the @culprit, if any other cannot be counted.
 */
int pmu_probe(struct pmu_events *events, enum policy_role *culprit);

bool pmu_has_events(const struct pmu_events *events);
bool pmu_cpu_is_online(int cpu);

#endif
