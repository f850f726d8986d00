// SPDX-License-Identifier: GPL-2.0-only
/* What can be checked only while nothing moves. */
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../selftests/lib/cgroups.h"
#include "stage.h"

#define PATIENCE_NS (60 * SECOND)

struct reading {
	int count;
	struct true_domain truth[SIM_MAX_DOMAINS];
	uint64_t accounted_uj[SIM_MAX_DOMAINS];
};

static struct {
	struct reading domains;
	struct etop_info info;
	uint64_t uninherited_uj;
} opening;

/* Over all audits. */
static uint64_t drawn_uj, accounted_uj, lost_runs;

/* For what the worker sees to in its own time. */
static void eventually(bool (*holds)(void), const char *otherwise)
{
	uint64_t deadline = now_ns() + PATIENCE_NS;

	while (!holds()) {
		if (now_ns() > deadline)
			fail("%s", otherwise);
		sleep_ms(100);
	}
}

/* The simulator has stopped. */
static void read_domains(struct reading *reading)
{
	uint64_t stopped = now_ns();

	reading->count = true_domains(reading->truth);
	for (int i = 0; i < reading->count; i++)
		reading->accounted_uj[i] =
			domain_after(stopped, &reading->truth[i]).uj;
	true_domains(reading->truth);
}

/* The energy of ended processes that has not passed to a living ancestor. */
static uint64_t uninherited_uj(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_totals sums;
	struct etop_task task;
	uint64_t inherited = 0;

	while (MUST(etop_next_process(etop, &cursor, &task, sizeof(task))))
		inherited += or_zero(task.children.uj);
	MUST(etop_get_totals(etop, &sums, sizeof(sums)));
	return or_zero(sums.exited.uj) - inherited;
}

static bool all_tasks_have_accounts(void)
{
	struct etop_task task;
	bool all = true;
	glob_t tasks;

	if (glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &tasks))
		fail("cannot list the tasks");
	for (size_t i = 0; all && i < tasks.gl_pathc; i++) {
		long tid =
			strtol(strrchr(tasks.gl_pathv[i], '/') + 1, NULL, 10);

		all = !etop_get_thread(etop, (pid_t)tid, &task, sizeof(task));
	}
	globfree(&tasks);
	return all;
}

void begin_audit(void)
{
	eventually(all_tasks_have_accounts, "loading has missed a task");
	settle();
	sim("stop");
	read_domains(&opening.domains);
	opening.info = info();
	opening.uninherited_uj = uninherited_uj();
	sim("start");
}

/* Each side has rounded two values down, and a count is 15 uJ or more. */
static void audit_counters(void)
{
	const struct reading *then = &opening.domains;
	struct reading now;

	read_domains(&now);
	for (int i = 0; i < now.count; i++) {
		uint64_t accounted =
			now.accounted_uj[i] - then->accounted_uj[i];
		uint64_t shown = now.truth[i].seen_uj - then->truth[i].seen_uj;

		if (llabs((int64_t)(accounted - shown)) > 1)
			fail("%s of package %d showed %" PRIu64
			     " uJ, but etop has %" PRIu64,
			     now.truth[i].name, now.truth[i].package, shown,
			     accounted);
		accounted_uj += accounted;
		drawn_uj += now.truth[i].uj - then->truth[i].uj;
	}
}

static void must_match(const char *what, uint64_t uj, uint64_t expected_uj)
{
	if (or_zero(uj) != or_zero(expected_uj))
		fail("%s has %" PRIu64 " uJ, not %" PRIu64, what, uj,
		     expected_uj);
}

static void audit_totals(void)
{
	struct etop_totals sums = totals();

	must_match("the CPU class", sums.total.class_uj[ETOP_CLASS_CPU],
		   domains_uj(ETOP_DOMAIN_PACKAGE));
	must_match("the DRAM class", sums.total.class_uj[ETOP_CLASS_DRAM],
		   domains_uj(ETOP_DOMAIN_DRAM));
	must_match("the root cgroup", cgroup("/").energy.uj,
		   sums.live.uj + sums.exited.uj);
}

static bool ended_processes_are_closed(void)
{
	return uninherited_uj() <= opening.uninherited_uj;
}

static bool removed_cgroups_are_closed(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_cgroup row;

	while (MUST(etop_next_cgroup(etop, &cursor, &row, sizeof(row))))
		if (strstr(row.path, CGROUP_PREFIX))
			return false;
	return true;
}

static bool dead_providers_are_gone(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_probe probe;

	while (MUST(etop_next_probe(etop, &cursor, &probe, sizeof(probe))))
		if (strcmp(probe.name, "msr") != 0)
			return false;
	return true;
}

/* The kernel frees a removed cgroup once nothing refers to it. */
static bool removed_cgroups_are_freed(void)
{
	char text[1024];

	return read_file("/sys/fs/cgroup/cgroup.stat", text, sizeof(text)) &&
	       strstr(text, "nr_dying_descendants 0");
}

void finish_audit(void)
{
	struct etop_info health = info();

	/* Now, because the audit's own stop will look like a stall. */
	happened(LONG_STALLS, health.stalls - opening.info.stalls);
	happened(FAULTS, health.read_errors - opening.info.read_errors);
	happened(LATE_TASKS, health.late_tasks);
	lost_runs += health.lost_runs;

	eventually(all_tasks_have_accounts, "a task has no account");
	eventually(removed_cgroups_are_closed, "a cgroup's account has leaked");
	eventually(dead_providers_are_gone,
		   "a dead provider's probe has leaked");
	/* If a task has no account, its child's energy has nowhere to go. */
	if (health.late_tasks == opening.info.late_tasks)
		eventually(ended_processes_are_closed,
			   "the account of an ended process was never closed");

	audit_with_providers();
	audit_totals();
	audit_counters();
	sim("start");
	happened(AUDITS, 1);
}

void check_nothing_is_held(void)
{
	eventually(removed_cgroups_are_freed,
		   "a reference to a cgroup has leaked");
}

void print_energy(void)
{
	printf("# Audited: %.6f J, all that the counters showed. Another "
	       "%.6f J\n# were drawn while a package was offline, or as a "
	       "counter jumped.\n",
	       etop_joules(accounted_uj),
	       etop_joules(drawn_uj) - etop_joules(accounted_uj));
	printf("# %" PRIu64
	       " runs overflowed or met a stall, and were left unattributed.\n",
	       lost_runs);
}
