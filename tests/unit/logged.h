/* SPDX-License-Identifier: GPL-2.0-only */
/* A made-up laptop, whose snapshots go through the logger's code into a file. */
#ifndef ETOP_TESTS_LOGGED_H
#define ETOP_TESTS_LOGGED_H

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "history/database.h"
#include "snapshot/programs.h"
#include "snapshot/sampler.h"

#define MOST_JOBS 512
#define IDLE_WATTS 2
#define FULL_JOULES (50 * 3600.0)
#define NO_SUCH_PID 5000000

/* A process with a cgroup of its own. */
struct job {
	char name[16], path[128];
	uid_t uid;
	double watts;
	uint64_t uj;
};

static struct {
	struct job jobs[MOST_JOBS];
	int job_count;
	double screen_watts, charger_watts; /* neither is measured */
	struct moment moment;
	uint64_t loaded_ns, idle_uj;

	const char *path;
	struct sampler sampler;
	struct diary diary;
	struct database database;
} laptop;

static inline struct job *add_job(const char *name, uid_t uid, const char *path)
{
	struct job *job = &laptop.jobs[laptop.job_count++];

	snprintf(job->name, sizeof(job->name), "%.15s", name);
	snprintf(job->path, sizeof(job->path), "%s", path);
	job->uid = uid;
	return job;
}

static inline void drain(double joules)
{
	struct battery *battery = &laptop.moment.battery;

	battery->joules = fmin(battery->joules - joules, FULL_JOULES);
	battery->percent = 100 * battery->joules / FULL_JOULES;
}

static inline void give_battery(double percent, bool in_use)
{
	laptop.moment.battery = (struct battery){
		.count = 1,
		.in_use = in_use,
		.joules = FULL_JOULES * percent / 100,
		.full_joules = FULL_JOULES,
		.percent = percent,
	};
}

/* Time passes, and nobody looks. */
static inline void work(double seconds)
{
	double watts = IDLE_WATTS + laptop.screen_watts;

	for (int i = 0; i < laptop.job_count; i++) {
		laptop.jobs[i].uj +=
			llround(1e6 * laptop.jobs[i].watts * seconds);
		watts += laptop.jobs[i].watts;
	}
	laptop.idle_uj += llround(1e6 * IDLE_WATTS * seconds);
	laptop.loaded_ns += llround(1e9 * seconds);
	laptop.moment.now_ns += llround(1e9 * seconds);
	laptop.moment.time += seconds;
	drain(seconds *
	      (laptop.moment.battery.in_use ? watts : -laptop.charger_watts));
}

static inline void suspend(double seconds, double lost_joules)
{
	laptop.moment.time += seconds;
	laptop.moment.asleep_s += seconds;
	drain(lost_joules);
}

static inline struct etop_energy in_cpu(uint64_t uj)
{
	return (struct etop_energy){
		uj, { uj, ETOP_ABSENT, ETOP_ABSENT, ETOP_ABSENT }
	};
}

static inline void fill_snapshot(struct snapshot *now)
{
	uint64_t tasks_uj = 0;

	snapshot_clear(now);
	now->processes.taken = now->cgroups.taken = true;
	for (int i = 0; i < laptop.job_count; i++) {
		const struct job *job = &laptop.jobs[i];
		struct etop_task task = { .id = 1 + i,
					  .pid = NO_SUCH_PID + i,
					  .uid = job->uid,
					  .cgroup_id = 1 + i,
					  .energy = in_cpu(job->uj) };
		struct etop_cgroup cgroup = { .id = 1 + i,
					      .parent_id = ETOP_ABSENT,
					      .energy = task.energy,
					      .own = task.energy };

		memcpy(task.comm, job->name, sizeof(task.comm));
		memcpy(cgroup.path, job->path, sizeof(job->path));
		snapshot_add_task(&now->processes, &task);
		snapshot_add_cgroup(now, &cgroup);
		tasks_uj += job->uj;
	}
	now->info.loaded_ns = laptop.loaded_ns;
	now->totals = (struct etop_totals){
		.now_ns = laptop.moment.now_ns,
		.total = in_cpu(tasks_uj + laptop.idle_uj),
		.live = in_cpu(tasks_uj),
		.idle = in_cpu(laptop.idle_uj),
	};
	tree_add(&now->tree,
		 &(struct etop_device){ .name = "cpu-0",
					.uj = now->totals.total.uj },
		 now->totals.now_ns);
}

static inline void sample(void)
{
	struct sampler *sampler = &laptop.sampler;
	struct snapshot spare = sampler->before;

	sampler->before = sampler->now;
	sampler->now = spare;
	fill_snapshot(&sampler->now);
	name_programs(&sampler->now, &sampler->before);
	snapshot_finish(&sampler->now, &sampler->before);
	if (!sampler->before.processes.taken)
		sampler_count_from_load(sampler);
	diary_add(&laptop.diary, &sampler->now, &sampler->before,
		  &laptop.moment, true);
}

/* So many samples, so far apart. */
static inline void log_for(int count, double seconds)
{
	while (count--) {
		work(seconds);
		sample();
	}
}

static inline bool save(void)
{
	database_begin(&laptop.database);
	database_write(&laptop.database, &laptop.diary, &laptop.sampler.now);
	if (!database_end(&laptop.database))
		return false;
	diary_written(&laptop.diary);
	return true;
}

static inline void forget_snapshots(void)
{
	snapshot_free(&laptop.sampler.now);
	snapshot_free(&laptop.sampler.before);
}

static inline void start_logger(void)
{
	laptop.diary = (struct diary){ 0 };
	if (!database_open_or_create(&laptop.database, laptop.path) ||
	    !database_resume(&laptop.database, laptop.moment.instance,
			     &laptop.diary.bookmark, &laptop.sampler.now)) {
		fprintf(stderr, "%s\n", laptop.database.error);
		abort();
	}
	sample();
}

static inline void kill_logger(void)
{
	database_close(&laptop.database);
	diary_free(&laptop.diary);
	forget_snapshots();
}

static inline void reload_module(void)
{
	forget_snapshots();
	laptop.moment.instance++;
	laptop.loaded_ns = laptop.idle_uj = 0;
	for (int i = 0; i < laptop.job_count; i++)
		laptop.jobs[i].uj = 0;
}

/* The logger stops and starts with the machine. */
static inline void reboot(double off_s, double lost_joules)
{
	save();
	kill_logger();
	suspend(off_s, lost_joules);
	laptop.moment.boot_id[0]++;
	laptop.moment.asleep_s = 0;
	laptop.moment.now_ns = 0;
	reload_module();
	work(2);
	start_logger();
}

#endif
