// SPDX-License-Identifier: GPL-2.0-only
/* How often a CPU is disturbed, by the count of the kernel's tracepoints. */
#include <linux/perf_event.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "load.h"

#define DESKTOP_TASKS 15
#define DESKTOP_BURST 50000
#define DESKTOP_SECONDS 10
#define IDLE_SECONDS 300
#define ISOLATED_SECONDS 3

static int count_events(const char *name, const char *filter, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr) };
	char path[128];
	FILE *file;
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	file = open_file(path, "r");
	if (fscanf(file, "%llu", &attr.config) != 1 || fclose(file))
		errx(1, "cannot read %s", path);
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		err(1, "%s", name);
	return fd;
}

static long count_of(int fd)
{
	long count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read a counter");
	return count;
}

/* At random times, which are the same in every run. */
static _Noreturn void wake_briefly(int seed, double mean_sleep, long time)
{
	srand48(seed);
	for (;;) {
		time += (long)(-log(1 - drand48()) * mean_sleep);
		sleep_until(time);
		spin(DESKTOP_BURST);
	}
}

/* How often a second the CPU leaves idle, if tasks wake @wanted times. */
double wakeups(long wanted)
{
	int exits = count_events("power/cpu_idle", "state == 0xffffffff", 0);
	long seconds = wanted ? DESKTOP_SECONDS : IDLE_SECONDS;
	long start = now() + 5 * SECOND, before;

	for (int task = 0; wanted && task < DESKTOP_TASKS; task++)
		if (!fork_child())
			wake_briefly(task, DESKTOP_TASKS * 1e9 / (double)wanted,
				     start - 3 * SECOND);
	sleep_until(start);
	before = count_of(exits);
	sleep_until(start + seconds * SECOND);
	return (double)(count_of(exits) - before) / (double)seconds;
}

static long ipis_of(int cpu)
{
	FILE *file = open_file("/proc/interrupts", "r");
	char line[256], name[8], *rest;
	long sum = 0, count = 0;
	int length;

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, " %7s%n", name, &length) != 1 ||
		    !strstr("CAL: RES: IWI:", name))
			continue;
		rest = line + length;
		for (int column = 0; column <= cpu; column++)
			count = strtol(rest, &rest, 10);
		sum += count;
	}
	fclose(file);
	return sum;
}

/* What @count gains in a second while one task has @cpu to itself. */
static double beside_a_hog(int cpu, long (*count)(int), int argument)
{
	pid_t pid = fork_hog(cpu);
	long start, gain;

	sleep_until(now() + SECOND);
	start = now();
	gain = -count(argument);
	sleep_until(start + ISOLATED_SECONDS * SECOND);
	gain += count(argument);
	start = now() - start;
	kill_and_reap(pid);
	return (double)gain * SECOND / (double)start;
}

/* Those whose function is in a module. The simulator has none. */
double isolated_timers(long cpu)
{
	return beside_a_hog((int)cpu, count_of,
			    count_events("timer/hrtimer_expire_entry",
					 "function >= 0xffffffffc0000000",
					 (int)cpu));
}

double isolated_ipis(long cpu)
{
	return beside_a_hog((int)cpu, ipis_of, (int)cpu);
}
