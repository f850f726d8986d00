// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the instructions that a guest spends besides a known amount of work.
 * Under -icount a nanosecond is an instruction, as long as the CPU never idles.
 */
#define _GNU_SOURCE
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000L

/* The instructions in one turn of spin()'s loop. */
#define LAP 1000

/* What a profiler finds on the stack, beyond the program's own few frames. */
#define STACK_DEPTH 12

#define WARM_UP_SHARE 4
#define HOG_SECONDS 5

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* QEMU counts a NOP, but takes no time over it. */
static void spin(long instructions)
{
	long laps = instructions / LAP;

	if (laps)
		__asm__ volatile("1: .rept %c1; nop; .endr; dec %0; jnz 1b"
				 : "+r"(laps)
				 : "i"(LAP - 2));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void spin_below(int depth, long instructions)
{
	if (depth)
		spin_below(depth - 1, instructions);
	else
		spin(instructions);
	__asm__ volatile("");
}

/*
 * The part of all instructions that a busy task does not get. The worst second is
 * left out, and with it what is done only once.
 */
static double taken_from_a_hog(void)
{
	long all = 0, worst = 0;

	spin_below(STACK_DEPTH, SECOND / WARM_UP_SHARE);
	for (int i = 0; i <= HOG_SECONDS; i++) {
		long start = now(), elapsed;

		spin_below(STACK_DEPTH, SECOND);
		elapsed = now() - start;
		all += elapsed;
		if (elapsed > worst)
			worst = elapsed;
	}
	return 1 - HOG_SECONDS * SECOND / (double)(all - worst);
}

static void take_turns(int mine, int theirs, long turns, long work)
{
	char token;

	while (turns--) {
		if (read(mine, &token, 1) != 1)
			err(1, "read");
		spin(work);
		if (write(theirs, &token, 1) != 1)
			err(1, "write");
	}
}

/* Two processes pass a byte to and fro, and do @work in each of their turns. */
static double each_switch(long turns, long work)
{
	double left = 1 - taken_from_a_hog();
	long warm_up = turns / WARM_UP_SHARE, start, elapsed;
	int ping[2], pong[2], status;
	pid_t pid;

	if (pipe(ping) || pipe(pong) || write(ping[1], "", 1) != 1)
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		take_turns(pong[0], ping[1], warm_up + turns + 1, work);
		_exit(0);
	}
	take_turns(ping[0], pong[1], warm_up, work);
	start = now();
	take_turns(ping[0], pong[1], turns, work);
	elapsed = now() - start;
	take_turns(ping[0], pong[1], 1, work);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "the other process failed");
	return (double)elapsed * left / (double)(2 * turns) - (double)work;
}

static double busy_second(void)
{
	return taken_from_a_hog() * SECOND;
}

static double fast_switch(void)
{
	return each_switch(15000, 0);
}

static double usual_switch(void)
{
	return each_switch(10000, SECOND / 10000);
}

static double slow_switch(void)
{
	return each_switch(2500, SECOND / 1000);
}

static const struct load {
	const char *name;
	double (*instructions)(void);
} loads[] = {
	{ "busy-second", busy_second },
	{ "fast-switch", fast_switch },
	{ "usual-switch", usual_switch },
	{ "slow-switch", slow_switch },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(loads) / sizeof(*loads); i++)
		if (!strcmp(argv[1], loads[i].name))
			return printf("%.1f\n", loads[i].instructions()) < 0;
	errx(2, "give the name of one load");
}
