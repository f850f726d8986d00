// SPDX-License-Identifier: GPL-2.0-only
/* A little of everything, on every CPU, while QEMU's plugin watches etop. */
#include "load.h"

#define ROUNDS 10
#define ROUND (30 * MILLISECOND)
#define FORKS 20
#define MEAN_SLEEP (4 * MILLISECOND)

static void watch_etop(bool callees)
{
	FILE *file = open_file("/sys/module/etop/sections/.text", "r");
	uint64_t text, start, end;
	char line[256];

	if (fscanf(file, "%lx", &text) != 1 || fclose(file))
		errx(1, "cannot read etop's address");
	file = open_file("/proc/vmallocinfo", "r");
	do {
		if (!fgets(line, sizeof(line), file) ||
		    sscanf(line, "%lx-%lx", &start, &end) != 2)
			errx(1, "cannot find the end of etop's code");
	} while (text < start || text >= end);
	fclose(file);
	tell_plugin(start, end, callees);
}

/* The plugin prints the result. Each of @crowd runs once. */
static _Noreturn void work(long crowd, bool callees)
{
	watch_etop(callees);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		if (!fork_child()) {
			move_to_cpu(cpu);
			wake_at_random(cpu, MEAN_SLEEP, MILLISECOND / 10,
				       now());
		}
	}
	pass_round(crowd);
	for (int round = 0; round < ROUNDS; round++) {
		fork_many(FORKS);
		spin(ROUND / 10);
		sleep_until(now() + ROUND);
	}
	list_processes(0);
	tell_plugin(0, 0, false);
	exit(0);
}

double watched_alone(long crowd)
{
	work(crowd, false);
}

double watched_with_callees(long crowd)
{
	work(crowd, true);
}
