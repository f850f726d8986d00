/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up snapshots, one every two seconds, on a machine that idles at 5 W. */
#ifndef ETOP_TESTS_SNAPSHOTS_H
#define ETOP_TESTS_SNAPSHOTS_H

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "snapshot/model.h"
#include "commands/view/options.h"

#define JOULE UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

#define EXPECT_CLOSE(expected, seen) \
	EXPECT_TRUE(fabs((double)(expected) - (seen)) < 1e-5)
#define EXPECT_UNKNOWN(seen) EXPECT_TRUE(isnan(seen))

/* Snapshot 0 stays empty. Snapshot N is taken at 2 N seconds. */
static struct snapshot snapshots[8];
static struct snapshot *now = snapshots;

/* Three quarters of it are the CPU's, and the rest is DRAM's. */
static inline struct etop_energy energy(uint64_t joules)
{
	uint64_t uj = joules * JOULE;

	return (struct etop_energy){
		uj, { uj / 4 * 3, uj / 4, ETOP_ABSENT, ETOP_ABSENT }
	};
}

static inline void begin(uint64_t live, uint64_t exited)
{
	uint64_t seconds = 2 * (++now - snapshots);

	now->processes.taken = true;
	now->info.hz = 1000;
	now->totals = (struct etop_totals){
		.now_ns = seconds * SECOND,
		.total = energy(live + exited + 5 * seconds),
		.live = energy(live),
		.exited = energy(exited),
		.idle = energy(5 * seconds),
	};
	for (int i = 0; i < 2; i++)
		snapshot_add_package(now, &(struct etop_package){ .index = i,
								  .cpus = 1 });
}

/* It draws 10 W while it runs. The result lasts until the next is added. */
static inline struct etop_task *add_to(struct account_list *list, uint64_t id,
				       pid_t pid, const char *name,
				       uint64_t born_s, uint64_t joules)
{
	struct etop_task task = {
		.id = id,
		.pid = pid,
		.tid = -1,
		.ppid = -1,
		.start_ns = born_s * SECOND,
		.runtime_ns = joules * SECOND / 10,
		.wakeups = joules * 100,
		.energy = energy(joules),
		.uncertainty_uj = joules * JOULE / 20,
	};

	snprintf(task.comm, sizeof(task.comm), "%.15s", name);
	list->taken = true;
	snapshot_add_task(list, &task);
	return &list->rows[list->count - 1].task;
}

static inline struct etop_task *add(uint64_t id, pid_t pid, uint64_t born_s,
				    uint64_t joules)
{
	return add_to(&now->processes, id, pid, "task", born_s, joules);
}

static inline struct etop_task *add_exit(uint64_t id, const char *name,
					 uint64_t born_s, uint64_t joules,
					 uint64_t heir_id)
{
	struct etop_task *task =
		add_to(&now->exits, id, 9999, name, born_s, joules);

	task->phase = ETOP_ENDED;
	task->heir_id = heir_id;
	task->end_ns = now->totals.now_ns - 1;
	return task;
}

/* An end of 0 means that it still exists. */
static inline void add_cgroup(uint64_t id, uint64_t parent_id, const char *path,
			      uint64_t joules, uint64_t end_ns)
{
	struct etop_cgroup cgroup = {
		.id = id,
		.parent_id = parent_id,
		.phase = end_ns ? ETOP_ENDED : ETOP_ALIVE,
		.end_ns = end_ns ? end_ns : ETOP_ABSENT,
		.energy = energy(joules),
	};

	snprintf(cgroup.path, sizeof(cgroup.path), "%s", path);
	now->cgroups.taken = true;
	snapshot_add_cgroup(now, &cgroup);
}

static inline void add_domain(const char *name, int package, uint64_t read_s,
			      uint64_t joules)
{
	struct etop_domain domain = {
		.package = package,
		.time_ns = read_s * SECOND,
		.uj = joules * JOULE,
	};

	snprintf(domain.name, sizeof(domain.name), "%.31s", name);
	snapshot_add_domain(now, &domain);
}

static inline void finish(void)
{
	snapshot_finish(now, now - 1);
}

#define CONTAINER \
	"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define HOSTILE_NAME "=\033[2J\",\n\xff電"

/* PIDs that no real process has, so that none has a command line. */
enum {
	INIT = 5000001,
	MAKE,
	WEB,
	ODD,
	WORKER
};
#define NOBODY 65534

static inline void add_member(uint64_t id, pid_t pid, const char *name,
			      uid_t uid, uint64_t joules, uint64_t own_joules)
{
	struct etop_task *task =
		add_to(&now->processes, id, pid, name, 0, joules);

	task->ppid = pid == INIT ? -1 : INIT;
	task->uid = uid;
	task = add_to(&now->threads, 100 + id, pid, name, 0, own_joules);
	task->tid = pid;
	task->uid = uid;
}

/*
 * The next snapshot of a busy machine. In each interval, tasks draw 50 W:
 *
 *	init 1 W, with make 2 W, web 20 W and an odd name 0 W below it
 *	web: its first thread 8 W, a worker 10 W, threads that end 2 W
 *	below make: two cc1 of 12 W each, each below a gcc of 0 W, which all end
 *	in another namespace: 3 W
 */
static inline void busy_machine(void)
{
	uint64_t n = now + 1 - snapshots;
	struct etop_sample from = { .time_ns = (2 * n - 1) * SECOND },
			   to = from;
	struct etop_task *worker;

	begin(52 * n, 48 * n);
	add_member(1, INIT, "init", 0, 2 * n, 2 * n);
	add_member(2, MAKE, "make", 0, 4 * n, 4 * n);
	add_member(3, WEB, "web", NOBODY, 40 * n, 16 * n);
	add_member(4, ODD, HOSTILE_NAME, 0, 0, 0);
	worker = add_to(&now->threads, 110, WEB, "worker", 0, 20 * n);
	worker->tid = WORKER;
	worker->uid = NOBODY;
	for (uint64_t id = 1000 * n; id < 1000 * n + 4; id += 2) {
		add_exit(id + 1, "cc1", 2 * n - 1, 24, id);
		add_exit(id, "gcc", 2 * n - 1, 0, 2);
	}

	add_cgroup(1, ETOP_ABSENT, "/", 100 * n, 0);
	add_cgroup(2, 1, "/system.slice", 44 * n, 0);
	add_cgroup(3, 2, "/system.slice/docker-" CONTAINER ".scope", 40 * n, 0);
	add_cgroup(4, 3, "/system.slice/docker-" CONTAINER ".scope/app", 30 * n,
		   0);
	add_cgroup(5, 1, "/odd", 54 * n, 0);
	add_cgroup(1000 * n, 2, "/system.slice/cron.service", 4,
		   now->totals.now_ns);

	for (int cpu = 0; cpu < 2; cpu++)
		snapshot_add_core(now,
				  &(struct etop_core){ .cpu = cpu,
						       .type = -1,
						       .uj = (50 - 25 * cpu) *
							     n * JOULE });
	now->cores.taken = true;
	add_domain("package-0", 0, 2 * n, 80 * n);
	add_domain("package-1", 1, 2 * n, 30 * n);

	/* 10 W, but for 90 W in the millisecond that ends 300 ms ago. */
	for (int ms = 1; ms <= 1000; ms++, from = to) {
		to.time_ns += SECOND / 1000;
		to.package_uj += ms == 700 ? 90000 : 10000;
		snapshot_add_step(now, 0, &from, &to);
	}
	finish();
}

/* Parses words that have one space between them. */
static inline int parse_words(struct options *options, const char *line)
{
	static char words[1024];
	char *argv[16] = { "etop" }, *rest = words;
	int argc = 1;

	snprintf(words, sizeof(words), "%s", line);
	while (*line && (argv[argc] = strsep(&rest, " ")))
		argc++;
	return options_parse(options, argc, argv);
}

#endif
