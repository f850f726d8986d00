// SPDX-License-Identifier: GPL-2.0-only
/* Attaches the bundled policy. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "policy.h"
#include "base/util.h"

/* Or the analyzer assumes that this, being in a system header, frees nothing. */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

#include "policy.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Threads that are remembered. Each CPU holds on to some unused entries. */
#define THREADS 8192
#define THREADS_PER_CPU 256

static struct policy_obstacle obstacle(const char *what, const char *detail)
{
	struct policy_obstacle obstacle = {};

	snprintf(obstacle.text, sizeof(obstacle.text), "%s (%s)", what, detail);
	return obstacle;
}

static struct policy_obstacle failure(const char *what, int err)
{
	return err ? obstacle(what, strerror(-err)) :
		     (struct policy_obstacle){};
}

struct policy_obstacle policy_check(struct pmu_events *events)
{
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32),
				 sizeof(__u32), 1, NULL);
	enum policy_role culprit;
	int err;

	if (map < 0)
		return failure("BPF is unavailable", map);
	close(map);
	if (access(KERNEL_BTF, R_OK))
		return obstacle("BPF is unavailable", "the kernel has no BTF");

	err = pmu_probe(events, &culprit);
	if (err)
		return obstacle(text_format("cannot count %s",
					    events->roles[culprit].name.chars)
					.chars,
				err == -ENOENT ?
					"this machine lacks the event" :
					strerror(-err));
	if (!pmu_has_events(events))
		return (struct policy_obstacle){ "this machine has no PMU",
						 .no_pmu = true };
	return (struct policy_obstacle){};
}

static int load(struct policy_bpf *policy, const struct pmu_events *events,
		int cpus)
{
	struct policy_settings *settings = &policy->rodata->settings;

	settings->version = POLICY_VERSION;
	for (int role = 0; role < POLICY_ROLES; role++)
		settings->factors[role] = events->roles[role].factor;
	memcpy(settings->events, events->text, sizeof(settings->events));
	bpf_map__set_max_entries(policy->maps.events, cpus * POLICY_CPU_EVENTS);
	bpf_map__set_max_entries(policy->maps.threads,
				 THREADS + cpus * THREADS_PER_CPU);
	return policy_bpf__load(policy);
}

/*
 * A group's events are on the PMU together or not at all. It is started when it
 * is whole, because an event that joins a running group may never run.
 */
static int arm_group(int map, int cpu, const struct pmu_event *events,
		     __u32 first, __u32 last)
{
	int leader = -1, err = 0;

	for (__u32 i = first; !err && i <= last; i++) {
		__u32 index = policy_event_index(cpu, i);
		int fd;

		if (!events[i].factor)
			continue;
		fd = pmu_open(&events[i], cpu, leader);
		err = fd < 0 ? fd :
			       bpf_map_update_elem(map, &index, &fd, BPF_ANY);
		if (leader < 0)
			leader = fd;
		else if (fd >= 0)
			close(fd);
	}
	if (!err && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		err = -errno;
	if (leader >= 0)
		close(leader);
	return err;
}

static int arm_cpu(int map, const struct pmu_events *events, int cpu)
{
	const struct pmu_event clock = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .factor = POLICY_FACTOR_ONE };
	struct pmu_event all[POLICY_CPU_EVENTS] = {
		[POLICY_GROUP_CLOCK] = clock, [POLICY_LONE_CLOCK] = clock
	};
	int err;

	memcpy(all, events->roles, sizeof(events->roles));
	err = arm_group(map, cpu, all, 0, POLICY_GROUP_CLOCK);
	if (!err)
		err = arm_group(map, cpu, all, POLICY_LONE_CLOCK,
				POLICY_LONE_CLOCK);
	return err == -ENODEV ? 0 : err;
}

static int pin(const struct policy_bpf *policy)
{
	/* The settings come last, as the sign that all is there. */
	const struct policy_pin pins[] = {
		{ bpf_link__fd(policy->links.etop_pmu_switch), { "switch" } },
		{ bpf_link__fd(policy->links.etop_pmu_timer), { "timer" } },
		{ bpf_link__fd(policy->links.etop_pmu_offer), { "offer" } },
		{ bpf_map__fd(policy->maps.cpus), { POLICY_CPUS_PIN } },
		{ bpf_map__fd(policy->maps.rodata), { POLICY_SETTINGS_PIN } },
	};

	return policy_replace_pins(pins, ARRAY_SIZE(pins));
}

/* The old policy goes only when the new one works. Side by side, they agree. */
static struct policy_obstacle start(struct policy_bpf *policy,
				    const struct pmu_events *events)
{
	int cpus = libbpf_num_possible_cpus();
	int err = cpus < 0 ? cpus : load(policy, events, cpus);

	if (err)
		return failure("the kernel refuses the BPF program", err);
	for (int cpu = 0; !err && cpu < cpus; cpu++)
		err = arm_cpu(bpf_map__fd(policy->maps.events), events, cpu);
	if (err)
		return failure("cannot count the events together", err);
	err = policy_bpf__attach(policy);
	if (err)
		return failure("cannot attach the BPF program", err);
	return failure("cannot pin it in " POLICY_PINS, pin(policy));
}

struct policy_obstacle policy_attach(struct pmu_events events)
{
	struct policy_obstacle obstacle = policy_check(&events);
	struct policy_bpf *policy;

	if (obstacle.text[0])
		return obstacle;
	libbpf_set_print(NULL);
	policy = policy_bpf__open();
	if (!policy)
		return failure("cannot open the BPF program", -errno);
	obstacle = start(policy, &events);
	policy_bpf__destroy(policy);
	return obstacle;
}
