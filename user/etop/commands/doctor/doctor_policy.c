// SPDX-License-Identifier: GPL-2.0-only
/* The lines of etop doctor that describe the BPF policy. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "base/util.h"
#include "commands/commands.h"
#include "system/policy/policy.h"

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
	if (policy_read_pin(POLICY_CPUS_PIN, cpus, sizeof(*cpus))) {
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

void policy_print_state(void)
{
	struct text other = policy_other_program();
	struct policy_settings settings;
	struct pmu_events events;
	int err = policy_read_settings(&settings, &events);

	if (!err) {
		print_attached(&settings, &events);
		if (other.chars[0])
			printf(FACT "%s\n", "Other policy", other.chars);
	} else if (other.chars[0]) {
		printf(FACT "timing, and %s\n", "Mode", other.chars);
	} else if (policy_any_attached()) {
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
