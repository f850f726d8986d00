// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the instructions that a guest spends besides a known amount of work.
 * Under -icount a nanosecond is an instruction, as long as the CPU never idles.
 */
#define _GNU_SOURCE
#include <err.h>
#include <limits.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000L

/* The instructions in one turn of spin()'s loop. */
#define LAP 1000

/* What a profiler finds on the stack, beyond the program's own few frames. */
#define STACK_DEPTH 12

#define WARM_UP (SECOND / 4)
#define PIECES 6

#define SLEEPERS 10000
#define SLEEPER_STACK 4096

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
 * The mean time of a piece of work. The worst is left out, and with it what the
 * kernel or a recorder does only now and then.
 */
static double time_of(void (*piece)(const void *), const void *argument)
{
	long all = 0, worst = 0;

	for (int i = 0; i < PIECES; i++) {
		long start = now(), elapsed;

		piece(argument);
		elapsed = now() - start;
		all += elapsed;
		if (elapsed > worst)
			worst = elapsed;
	}
	return (double)(all - worst) / (PIECES - 1);
}

static void hog(const void *unused __attribute__((unused)))
{
	spin_below(STACK_DEPTH, SECOND);
}

/* The part of all instructions that a busy task does not get. */
static double taken_from_a_hog(void)
{
	spin(WARM_UP);
	return 1 - SECOND / time_of(hog, NULL);
}

struct player {
	int mine, theirs;
	long turns, work;
};

static void take_turns(const void *argument)
{
	const struct player *player = argument;
	char token;

	for (long turn = 0; turn < player->turns; turn++) {
		if (read(player->mine, &token, 1) != 1)
			err(1, "read");
		spin(player->work);
		if (write(player->theirs, &token, 1) != 1)
			err(1, "write");
	}
}

/* Two processes pass a byte to and fro, and do @work in each of their turns. */
static double each_switch(long turns, long work)
{
	double left = 1 - taken_from_a_hog(), elapsed;
	int ping[2], pong[2];
	struct player first;
	pid_t pid;

	if (pipe(ping) || pipe(pong) || write(ping[1], "", 1) != 1)
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		take_turns(
			&(struct player){ pong[0], ping[1], LONG_MAX, work });
		_exit(0);
	}
	first = (struct player){ ping[0], pong[1], turns, work };
	take_turns(&first);
	elapsed = time_of(take_turns, &first);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return elapsed * left / (double)(2 * turns) - (double)work;
}

static double busy_second(void)
{
	return taken_from_a_hog() * SECOND;
}

static double fast_switch(void)
{
	return each_switch(3500, 0);
}

static double usual_switch(void)
{
	return each_switch(2000, SECOND / 10000);
}

static double slow_switch(void)
{
	return each_switch(500, SECOND / 1000);
}

static _Noreturn int sleep_for_good(void *unused __attribute__((unused)))
{
	for (;;)
		pause();
}

/* The CPU time of the command in $VIEWER, on a terminal of 80 by 24. */
static double viewer_time(const char *arguments)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	char command[256], output[4096];
	struct rusage usage;
	int terminal, status;
	pid_t pid = forkpty(&terminal, NULL, NULL, &size);

	if (pid < 0)
		err(1, "forkpty");
	if (!pid) {
		snprintf(command, sizeof(command),
			 "TERM=xterm exec $VIEWER -d 0.1 %s", arguments);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(1);
	}
	while (read(terminal, output, sizeof(output)) > 0)
		continue;
	if (wait4(pid, &status, 0, &usage) < 0 || status)
		errx(1, "the viewer failed");
	close(terminal);
	timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
	return (double)(usage.ru_utime.tv_sec * SECOND +
			usage.ru_utime.tv_usec * 1000);
}

/* The sleepers are processes that share our memory, so as to fit the guest. */
static double each_refresh(const char *two_frames, const char *five_frames)
{
	static char stacks[SLEEPERS + 1][SLEEPER_STACK];
	static pid_t pids[SLEEPERS];
	double more;

	viewer_time(two_frames); /* brings its files into memory */
	for (int i = 0; i < SLEEPERS; i++) {
		pids[i] = clone(sleep_for_good, stacks[i + 1],
				CLONE_VM | SIGCHLD, NULL);
		if (pids[i] < 0)
			err(1, "clone");
	}
	more = -viewer_time(two_frames);
	more += viewer_time(five_frames);
	for (int i = 0; i < SLEEPERS; i++) {
		kill(pids[i], SIGKILL);
		waitpid(pids[i], NULL, 0);
	}
	return more / 3;
}

static double screen_refresh(void)
{
	return each_refresh("-n 2", "-n 5");
}

static double batch_refresh(void)
{
	return each_refresh("-b -n 2 >/dev/null", "-b -n 5 >/dev/null");
}

static const struct load {
	const char *name;
	double (*instructions)(void);
} loads[] = {
	{ "busy-second", busy_second },
	{ "fast-switch", fast_switch },
	{ "usual-switch", usual_switch },
	{ "slow-switch", slow_switch },
	{ "screen-refresh", screen_refresh },
	{ "batch-refresh", batch_refresh },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(loads) / sizeof(*loads); i++)
		if (!strcmp(argv[1], loads[i].name))
			return printf("%.1f\n", loads[i].instructions()) < 0;
	errx(2, "give the name of one load");
}
