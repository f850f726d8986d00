/* SPDX-License-Identifier: GPL-2.0-only */
/* Who runs where and when, and what they would draw there. */
#ifndef BENCH_SCHEDULE_H
#define BENCH_SCHEDULE_H

#include "dice.h"
#include "scene.h"

/* A process while it runs one program. Power is for a whole, fast core. */
struct load {
	int task;
	uint32_t program; /* from 1 */
	double watts[DOMAINS];
	bool memory_bound;
};

#define NO_LOAD (-1)

struct step {
	int64_t time;
	int cpu;
	int load; /* what it switches to */
};

struct schedule {
	struct step *steps; /* in order of time; the last leave all CPUs idle */
	int nr_steps;
	struct load *loads;
	int nr_loads;
	int64_t *exits; /* of each task, or NEVER */
	int nr_tasks;
};

/* Each fills a zeroed @schedule. */
void generate_schedule(struct schedule *schedule, const struct scene *scene,
		       struct dice *dice);
void replay_schedule(struct schedule *schedule, const struct scene *scene,
		     struct dice *dice);

/* Ends the program if the recording is bad. */
int count_recorded_cpus(const char *path);

static inline int add_task(struct schedule *schedule)
{
	append(schedule->exits, schedule->nr_tasks) = NEVER;
	return schedule->nr_tasks - 1;
}

static inline int add_load(struct schedule *schedule, struct load load)
{
	append(schedule->loads, schedule->nr_loads) = load;
	return schedule->nr_loads - 1;
}

static inline void add_step(struct schedule *schedule, int64_t time, int cpu,
			    int load)
{
	append(schedule->steps, schedule->nr_steps) =
		(struct step){ time, cpu, load };
}

static inline void free_schedule(struct schedule *schedule)
{
	free(schedule->steps);
	free(schedule->loads);
	free(schedule->exits);
}

#endif /* BENCH_SCHEDULE_H */
