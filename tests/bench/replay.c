// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a schedule that was recorded from a kernel; docs/accuracy.md has the
 * format. A recording holds no power, so that is drawn for each program's name.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "schedule.h"

#define HEADER "etop-schedule 1\n"
#define FORMAT "docs/accuracy.md has the format"

/* A busy start misses the first part of it. */
#define SHORTEST (2 * LEAD_IN)

/* Between the processes of one program. */
#define PROCESS_SPREAD 0.1

struct replay {
	const struct scene *scene;
	struct schedule *schedule;
	struct dice *dice;
	int64_t now;
	double *watts; /* of each program */
	int nr_programs;
	bool busy[MAX_CPUS];
	int64_t last_busy;
};

static bool within(long value, long low, long end)
{
	return value >= low && value < end;
}

static bool read_load(struct replay *r, long task, long program)
{
	struct load load = { .task = (int)task, .program = program + 1 };

	if (!within(task, 0, r->schedule->nr_tasks + 1) ||
	    !within(program, 0, r->nr_programs))
		return false;
	if (task == r->schedule->nr_tasks)
		add_task(r->schedule);
	load.watts[PACKAGE] =
		r->watts[program] * about_one(r->dice, PROCESS_SPREAD);
	add_load(r->schedule, load);
	return true;
}

static bool read_switch(struct replay *r, long delay, long cpu, long load)
{
	if (!within(delay, 0, INT_MAX) ||
	    !within(cpu, 0, nr_cpus(&r->scene->hardware.topology)) ||
	    !within(load, NO_LOAD, r->schedule->nr_loads))
		return false;
	r->now += delay * US;
	if (r->busy[cpu])
		r->last_busy = r->now;
	r->busy[cpu] = load != NO_LOAD;
	add_step(r->schedule, r->now, (int)cpu, (int)load);
	return true;
}

static bool read_line(struct replay *r, const char *line)
{
	struct range range = r->scene->replay_watts;
	long a, b, c;

	if (!strncmp(line, "p ", 2)) {
		append(r->watts, r->nr_programs) =
			between(r->dice, range.low, range.high);
		return true;
	}
	if (sscanf(line, "s %ld %ld %ld", &a, &b, &c) == 3)
		return read_switch(r, a, b, c);
	if (sscanf(line, "l %ld %ld", &a, &b) == 2)
		return read_load(r, a, b);
	if (sscanf(line, "x %ld", &a) != 1 ||
	    !within(a, 0, r->schedule->nr_tasks))
		return false;
	r->schedule->exits[a] = r->now;
	return true;
}

static gzFile open_recording(const char *path)
{
	gzFile file = gzopen(path, "r");
	char line[sizeof(HEADER)];

	if (!file)
		errx(2,
		     "cannot open %s: %s. Check the path; the built-in scenes need the top of the checkout",
		     path, strerror(errno));
	if (!gzgets(file, line, sizeof(line)) || strcmp(line, HEADER) != 0)
		errx(2,
		     "%s does not begin like a schedule: convert it; " FORMAT,
		     path);
	return file;
}

static void check_whole(gzFile file, const char *path)
{
	int error;

	gzerror(file, &error);
	if (error)
		errx(2, "%s is cut short or corrupt: copy or record it again",
		     path);
}

void replay_schedule(struct schedule *schedule, const struct scene *scene,
		     struct dice *dice)
{
	struct replay r = { scene, schedule, dice, .now = work_begins(scene) };
	const char *path = scene->recording;
	gzFile file = open_recording(path);
	char line[256];

	for (int number = 2; gzgets(file, line, sizeof(line)); number++) {
		if (read_line(&r, line))
			continue;
		check_whole(file, path);
		errx(2,
		     "%s:%d is malformed, or names a task, program or load before its line, or a CPU above %d: correct it; " FORMAT,
		     path, number, MAX_CPUS - 1);
	}
	check_whole(file, path);
	gzclose(file);

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (r.busy[cpu])
			read_switch(&r, 0, cpu, NO_LOAD);
	if (r.last_busy < work_begins(scene) + SHORTEST)
		errx(2,
		     "%s has no work after its first %g s: record for longer",
		     path, seconds(SHORTEST));
	free(r.watts);
}

int count_recorded_cpus(const char *path)
{
	const struct scene widest = {
		.hardware.topology = { .packages = 1, .cpus = MAX_CPUS },
		.recording = path,
	};
	struct schedule schedule = {};
	struct dice dice = {};
	int cpus = 0;

	replay_schedule(&schedule, &widest, &dice);
	for (int i = 0; i < schedule.nr_steps; i++)
		if (schedule.steps[i].cpu >= cpus)
			cpus = schedule.steps[i].cpu + 1;
	free_schedule(&schedule);
	return cpus;
}
