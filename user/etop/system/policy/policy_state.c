// SPDX-License-Identifier: GPL-2.0-only
/* Finds out what is attached to the module, and how the bundled policy fares. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "commands/commands.h"
#include "policy.h"
#include "base/util.h"

#define TRACEPOINT_PREFIX "etop_"
#define OWN_PROGRAM "etop_pmu_offer"

/* Reads a pinned map's first value. -EPROTO if it is of another size. */
static int read_pin(const char *name, void *value, size_t size)
{
	struct bpf_map_info info = {};
	__u32 length = sizeof(info), first = 0;
	int fd = bpf_obj_get(policy_pin_path(name).chars), err;

	if (fd < 0)
		return fd;
	err = bpf_obj_get_info_by_fd(fd, &info, &length);
	if (!err)
		err = info.value_size == size ?
			      bpf_map_lookup_elem(fd, &first, value) :
			      -EPROTO;
	close(fd);
	return err;
}

static int read_settings(struct policy_settings *settings,
			 struct pmu_events *events)
{
	int err = read_pin(POLICY_SETTINGS_PIN, settings, sizeof(*settings));

	*events = pmu_default_events();
	if (err)
		return err;
	if (settings->version != POLICY_VERSION)
		return -EPROTO;
	settings->events[sizeof(settings->events) - 1] = '\0';
	if (settings->events[0] && pmu_parse(events, settings->events)) {
		*events = pmu_default_events();
		return -EPROTO;
	}
	return 0;
}

struct pmu_events policy_last_events(void)
{
	struct policy_settings settings;
	struct pmu_events events;

	read_settings(&settings, &events);
	return events;
}

/* Takes a descriptor, or the error that came in its place, and closes it. */
static bool take_info(int fd, void *info, __u32 size)
{
	bool known = fd >= 0 && !bpf_obj_get_info_by_fd(fd, info, &size);

	if (fd >= 0)
		close(fd);
	return known;
}

static bool is_on_tracepoint(__u32 id, const char *prefix,
			     struct bpf_prog_info *program)
{
	struct bpf_link_info link = {};
	char name[TEXT_SIZE] = "";

	if (!take_info(bpf_link_get_fd_by_id(id), &link, sizeof(link)) ||
	    link.type != BPF_LINK_TYPE_RAW_TRACEPOINT)
		return false;
	link.raw_tracepoint.tp_name = (uintptr_t)name;
	link.raw_tracepoint.tp_name_len = sizeof(name);
	return take_info(bpf_link_get_fd_by_id(id), &link, sizeof(link)) &&
	       !strncmp(name, prefix, strlen(prefix)) &&
	       take_info(bpf_prog_get_fd_by_id(link.prog_id), program,
			 sizeof(*program));
}

static struct text find_program(const char *tracepoint_prefix,
				const char *other_than)
{
	for (__u32 id = 0; !bpf_link_get_next_id(id, &id);) {
		struct bpf_prog_info program = {};

		if (is_on_tracepoint(id, tracepoint_prefix, &program) &&
		    (!other_than || strcmp(program.name, other_than) != 0))
			return text_format("the BPF program '%s', id %u",
					   text_printable(program.name).chars,
					   program.id);
	}
	return (struct text){};
}

struct text policy_module_holder(void)
{
	return find_program(TRACEPOINT_PREFIX, NULL);
}

static void print_blind(const struct policy_cpu *cpus, int count)
{
	int blind = 0;

	for (int id = 0; id < count; id++) {
		if (!cpus[id].blind || !pmu_cpu_is_online(id))
			continue;
		if (!blind++)
			printf(FACT "%d", "Blind CPUs", id);
		else
			printf(",%d", id);
	}
	if (blind)
		puts("; they have been offline: run 'sudo etop load' to count there again");
}

static void print_health(void)
{
	int count = libbpf_num_possible_cpus();
	struct policy_cpu *cpus, all = {};

	if (count < 0)
		return;
	cpus = allocated(calloc(count, sizeof(*cpus)));
	if (read_pin(POLICY_CPUS_PIN, cpus, sizeof(*cpus))) {
		free(cpus);
		return;
	}
	for (int id = 0; id < count; id++) {
		if (!cpus[id].blind) {
			all.elapsed_ns += cpus[id].elapsed_ns;
			all.counting_ns += cpus[id].counting_ns;
		}
		all.offered += cpus[id].offered;
		all.guessed += cpus[id].guessed;
		all.lost += cpus[id].lost;
	}
	printf(FACT
	       "on the PMU %s%% of the time; %llu runs, %llu without counts, %llu lost readings\n",
	       "Counting",
	       text_number(100.0 * (double)all.counting_ns /
				   (double)all.elapsed_ns,
			   0)
		       .chars,
	       all.offered, all.guessed, all.lost);
	print_blind(cpus, count);
	free(cpus);
}

static void print_attached(const struct policy_settings *settings,
			   struct pmu_events *events)
{
	printf(FACT "timing, and the bundled BPF policy\n", "Mode");
	printf(FACT, "Events");
	for (int role = 0; role < POLICY_ROLES; role++) {
		events->roles[role].factor = settings->factors[role];
		printf("%s%s", role ? "," : "",
		       pmu_describe(events, role).chars);
	}
	putchar('\n');
	print_health();
}

static void print_timing_alone(struct pmu_events *events)
{
	struct policy_obstacle obstacle = policy_check(events);

	printf(FACT "timing alone: %s\n", "Mode",
	       obstacle.text[0] ?
		       obstacle.text :
		       "the BPF policy is off, as after --no-bpf or insmod; 'sudo etop load' attaches it");
}

const char *policy_in_force(void)
{
	if (find_program(POLICY_HOOK, OWN_PROGRAM).chars[0])
		return "other";
	if (find_program(POLICY_HOOK, NULL).chars[0])
		return "bundled";
	return geteuid() ? NULL : "none";
}

void policy_print_state(void)
{
	struct text other = find_program(POLICY_HOOK, OWN_PROGRAM);
	struct policy_settings settings;
	struct pmu_events events;
	int err = read_settings(&settings, &events);

	if (!err) {
		print_attached(&settings, &events);
		if (other.chars[0])
			printf(FACT "%s\n", "Other policy", other.chars);
	} else if (other.chars[0]) {
		printf(FACT "timing, and %s\n", "Mode", other.chars);
	} else if (find_program(POLICY_HOOK, NULL).chars[0]) {
		printf(FACT "timing, and the BPF policy of another %s\n",
		       "Mode",
		       err == -EPROTO ? "version of etop" : "mount namespace");
	} else if (geteuid()) {
		printf(FACT "unknown: only root can see BPF programs\n",
		       "Mode");
	} else {
		print_timing_alone(&events);
	}
}
