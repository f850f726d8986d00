// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a schedule that was recorded in a guest; docs/accuracy.md has the
 * format. A recording holds no power, so that is drawn for each program's name.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "schedule.h"

#define RECORDINGS "tests/bench/recordings"
#define HEADER "etop-schedule 1\n"

/* Between the processes of one program. */
#define PROCESS_SPREAD 0.1

struct replay {
	const struct scene *scene;
	struct schedule *schedule;
	struct dice *dice;
	int64_t now;
	double *watts; /* of each program */
	int nr_programs;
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

void replay_schedule(struct schedule *schedule, const struct scene *scene,
		     int64_t start, struct dice *dice)
{
	struct replay r = { scene, schedule, dice, .now = start };
	char path[PATH_MAX], line[128];
	gzFile file;

	snprintf(path, sizeof(path), RECORDINGS "/%s.gz", scene->recording);
	file = gzopen(path, "r");
	if (!file)
		err(2, "run this at the top of the checkout: %s", path);
	if (!gzgets(file, line, sizeof(line)) || strcmp(line, HEADER) != 0)
		errx(2, "%s is in another format: record it again", path);
	for (int number = 2; gzgets(file, line, sizeof(line)); number++)
		if (!read_line(&r, line))
			errx(2, "%s:%d is damaged: record it again", path,
			     number);
	if (gzclose(file) != Z_OK || !schedule->nr_steps)
		errx(2, "%s is cut short: record it again", path);
	free(r.watts);
}
