// SPDX-License-Identifier: GPL-2.0-only
/* Opens perf events, each on the PMU that its CPU has. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "base/sysfs.h"
#include "pmu.h"

/* Whether a file has a list such as "0-3,8" with this number in it. */
static bool is_listed(const char *path, int number)
{
	FILE *file = fopen(path, "re");
	char *range = NULL, *end;
	bool found = false;
	size_t size = 0;

	if (!file)
		return false;
	while (!found && getdelim(&range, &size, ',', file) > 0) {
		long first = strtol(range, &end, 10);
		long last = *end == '-' ? strtol(end + 1, NULL, 10) : first;

		found = end > range && number >= first && number <= last;
	}
	free(range);
	fclose(file);
	return found;
}

bool pmu_cpu_is_online(int cpu)
{
	return is_listed("/sys/devices/system/cpu/online", cpu);
}

/* A hybrid CPU has a PMU for each kind of core. Returns 0 on any other. */
static __u32 hybrid_type(const char *devices, int cpu)
{
	glob_t lists = sysfs_glob("%s/cpu_*/cpus", devices);
	__u32 type = 0;

	for (size_t i = 0; !type && i < lists.gl_pathc; i++) {
		char *path = lists.gl_pathv[i];

		if (is_listed(path, cpu))
			type = strtoul(
				sysfs_read("%s/type", dirname(path)).chars,
				NULL, 10);
	}
	globfree(&lists);
	return type;
}

/*
 * Not pinned: other users of the PMU get their turns, and the times say so. KVM
 * starts no guest with a mediated PMU while any event would count guests.
 */
struct perf_event_attr pmu_attributes(const struct pmu_event *event,
				      const char *devices, int cpu)
{
	struct perf_event_attr attributes = { .size = sizeof(attributes),
					      .type = event->type,
					      .config = event->config,
					      .exclude_guest = 1 };
	__u64 hybrid = hybrid_type(devices, cpu);

	if (hybrid && event->type == PERF_TYPE_RAW)
		attributes.type = hybrid;
	else if (event->type != PERF_TYPE_SOFTWARE)
		attributes.config |= hybrid << PERF_PMU_TYPE_SHIFT;
	return attributes;
}

static long open_event(struct perf_event_attr *attributes, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, attributes, -1, cpu, leader,
		       PERF_FLAG_FD_CLOEXEC);
}

int pmu_open(const struct pmu_event *event, int cpu, int leader)
{
	struct perf_event_attr attributes =
		pmu_attributes(event, PMU_DEVICES, cpu);
	long fd;
	int error;

	attributes.disabled = leader < 0;
	fd = open_event(&attributes, cpu, leader);
	/* A PMU that cannot exclude guests is never lent to one. */
	if (fd < 0 && errno == EINVAL) {
		attributes.exclude_guest = 0;
		fd = open_event(&attributes, cpu, leader);
	}
	error = errno;
	if (fd >= 0)
		return (int)fd;
	if (!pmu_cpu_is_online(cpu))
		return -ENODEV;
	/* Drivers have several ways to say that they lack an event. */
	if (error == ENODEV || error == EOPNOTSUPP || error == EINVAL)
		return -ENOENT;
	return -error;
}

static int try_everywhere(const struct pmu_event *event)
{
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int fd = pmu_open(event, cpu, -1);

		if (fd >= 0)
			close(fd);
		else if (fd != -ENODEV)
			return fd;
	}
	return 0;
}

int pmu_probe(struct pmu_events *events, enum policy_role *culprit)
{
	for (int role = 0; role < POLICY_ROLES; role++) {
		struct pmu_event *event = &events->roles[role];
		int err = event->factor ? try_everywhere(event) : 0;

		if (!err)
			continue;
		if (err != -ENOENT || event->named) {
			*culprit = role;
			return err;
		}
		event->factor = 0;
		if (role != POLICY_MISSES) {
			events->roles[POLICY_CYCLES].factor = 0;
			events->roles[POLICY_INSTRUCTIONS].factor = 0;
		}
	}
	return 0;
}

bool pmu_has_events(const struct pmu_events *events)
{
	for (int role = 0; role < POLICY_ROLES; role++)
		if (events->roles[role].factor)
			return true;
	return false;
}
