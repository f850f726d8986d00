// SPDX-License-Identifier: GPL-2.0-only
/* How often a CPU is disturbed, by the count of the kernel's tracepoints. */
#include "../../../selftests/lib/disturbances.h"
#include "load.h"

#define DESKTOP_TASKS 15
#define DESKTOP_BURST 50000
#define DESKTOP_SECONDS 10
#define IDLE_SECONDS 300
#define ISOLATED_SECONDS 3

/* At random times, which are the same in every run. */
_Noreturn void wake_at_random(int seed, long mean_sleep, long burst, long time)
{
	srand48(seed);
	for (;;) {
		time += random_time(mean_sleep);
		sleep_until(time);
		spin(burst);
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
			wake_at_random(task, DESKTOP_TASKS * SECOND / wanted,
				       DESKTOP_BURST, start - 3 * SECOND);
	sleep_until(start);
	before = count_of(exits);
	sleep_until(start + seconds * SECOND);
	return (double)(count_of(exits) - before) / (double)seconds;
}

/* What @count gains in a second while one task has @cpu to itself. */
static double beside_a_spinner(int cpu, long (*count)(int), int argument)
{
	pid_t pid = fork_spinner(cpu);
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

double isolated_timers(long cpu)
{
	return beside_a_spinner((int)cpu, count_of,
				count_module_timers((int)cpu));
}

double isolated_ipis(long cpu)
{
	return beside_a_spinner((int)cpu, ipis_of, (int)cpu);
}
