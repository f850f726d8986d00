// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "disturbances.h"

int count_events(const char *tracepoint, const char *filter, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.disabled = 1 };
	char path[128];
	FILE *file;
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id",
		 tracepoint);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%llu", &attr.config) != 1 || fclose(file))
		errx(1, "cannot read %s", path);
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "%s", tracepoint);
	return fd;
}

int count_module_timers(int cpu)
{
	return count_events("timer/hrtimer_expire_entry",
			    "function >= 0xffffffffa0000000", cpu);
}

long count_of(int counter)
{
	long count;

	if (read(counter, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read a counter");
	return count;
}

long ipis_of(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[256], name[8], *rest;
	long sum = 0, count = 0;
	int length;

	if (!file)
		err(1, "/proc/interrupts");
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
