// SPDX-License-Identifier: GPL-2.0-only
/* What the loads have in common. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include "load.h"

/* The instructions in one turn of spin()'s loop. */
#define LAP 1000

long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void sleep_until(long time)
{
	struct timespec end = { time / SECOND, time % SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL))
		continue;
}

/* QEMU counts a NOP, but takes no time over it. */
void spin(long instructions)
{
	long laps = instructions / LAP;

	if (laps)
		__asm__ volatile("1: .rept %c1; nop; .endr; dec %0; jnz 1b"
				 : "+r"(laps)
				 : "i"(LAP - 2));
}

static double repeat(void (*piece)(long), long argument, long least_time)
{
	long start = now(), elapsed, pieces = 0;

	do {
		piece(argument);
		pieces++;
		elapsed = now() - start;
	} while (elapsed < least_time);
	return (double)elapsed / (double)pieces;
}

/* The mean time of a piece of work, after a warm-up a quarter as long. */
double time_of(void (*piece)(long), long argument, long least_time)
{
	repeat(piece, argument, least_time / 4);
	return repeat(piece, argument, least_time);
}

void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

/* The child does not outlive its parent. */
pid_t fork_child(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

pid_t fork_hog(int cpu)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	move_to_cpu(cpu);
	for (;;) {
		spin(MILLISECOND);
		__builtin_ia32_pause(); /* the other CPUs' turn */
	}
}

void kill_and_reap(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(1, "%s", path);
	return file;
}

void write_file(const char *path, const char *text)
{
	FILE *file = open_file(path, "w");

	if (fputs(text, file) < 0 || fclose(file))
		err(1, "%s", path);
}
