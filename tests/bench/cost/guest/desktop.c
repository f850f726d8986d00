// SPDX-License-Identifier: GPL-2.0-only
/*
 * A desktop's schedule, made up to match the trace of SteamVR that comes with
 * Valve's gpuvis: 15,600 switches a second on four CPUs that are 26% busy, and
 * over nine in ten runs shorter than 0.2 ms.
 */
#include <math.h>
#include <sys/prctl.h>
#include <time.h>

#include "load.h"

#define SWITCHES_EACH_CPU 3900
#define BUSY 0.26
#define TOLERANCE 0.1

/* These give the above, with the kernel's own part in each run. */
#define TASKS_EACH_CPU 16
#define MEAN_GAP (7200 * MICROSECOND)
#define SHORT_RUN (12 * MICROSECOND)
#define LONG_RUN (1480 * MICROSECOND)
#define LONG_PART 0.07

#define WARM_UP SECOND
#define STRETCH (3 * SECOND)

/* What it does and when is the same in every run. */
static _Noreturn void be_task(int seed, long time)
{
	if (prctl(PR_SET_TIMERSLACK, 1))
		err(1, "prctl");
	srand48(seed);
	for (;;) {
		time += random_time(MEAN_GAP);
		sleep_until(time);
		stay_busy(random_time(drand48() < LONG_PART ? LONG_RUN :
							      SHORT_RUN));
	}
}

struct activity {
	long switches;
	long busy; /* in nanoseconds */
};

static struct activity activity_of(const pid_t *pids, long count)
{
	FILE *file = open_file("/proc/stat", "r");
	struct activity sum = { 0 };
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "ctxt ", 5))
			sum.switches = strtol(line + 5, NULL, 10);
	fclose(file);
	for (long i = 0; i < count; i++) {
		struct timespec time;
		clockid_t clock;

		if (clock_getcpuclockid(pids[i], &clock) ||
		    clock_gettime(clock, &time))
			errx(1, "a task of the desktop is gone");
		sum.busy += time.tv_sec * SECOND + time.tv_nsec;
	}
	return sum;
}

/* Returns the switches in a second. Its cost is for the plugin to count. */
double desktop_schedule(long cpus)
{
	long tasks = cpus * TASKS_EACH_CPU, start = now() + WARM_UP;
	pid_t *pids = calloc(tasks, sizeof(*pids));
	struct activity before, after;
	double switches, busy;

	if (!pids)
		err(1, "calloc");
	for (int task = 0; task < tasks; task++) {
		pids[task] = fork_child();
		if (!pids[task]) {
			move_to_cpu((int)(task % cpus));
			be_task(task, start);
		}
	}
	sleep_until(start + WARM_UP);
	before = activity_of(pids, tasks);
	begin_census();
	sleep_until(start + WARM_UP + STRETCH);
	end_census();
	after = activity_of(pids, tasks);
	free(pids);

	switches =
		(double)(after.switches - before.switches) * SECOND / STRETCH;
	busy = (double)(after.busy - before.busy) / (double)(cpus * STRETCH);
	if (fabs(switches / (double)(cpus * SWITCHES_EACH_CPU) - 1) >
		    TOLERANCE ||
	    fabs(busy / BUSY - 1) > TOLERANCE)
		errx(1,
		     "%.0f switches a second at %.1f%% busy are not the desktop's",
		     switches, 100 * busy);
	return switches;
}
