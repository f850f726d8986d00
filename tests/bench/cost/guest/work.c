// SPDX-License-Identifier: GPL-2.0-only
/* What the loads have in common. */
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "../plugin/message.h"
#include "load.h"

/* The instructions in one turn of spin()'s loop. */
#define LAP 1000

/* The instructions between two looks at the clock, in stay_busy(). */
#define GLANCE 4000

#define RETURN 0xc3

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

/* Unlike spin(), it takes as long however many CPUs share the clock. */
void stay_busy(long time)
{
	for (long end = now() + time; now() < end;) {
		spin(GLANCE);
		__builtin_ia32_pause(); /* the other CPUs' turn */
	}
}

/* One of a series that srand48() sets, as the gaps between random events are. */
long random_time(long mean)
{
	return (long)(-log(1 - drand48()) * (double)mean);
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

pid_t fork_spinner(int cpu)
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

/* Without a plugin, it does nothing. */
void tell_plugin(uint64_t start, uint64_t end, bool callees)
{
	union message_words said = { { KEY_OF_MESSAGES, start, end, callees } };
	struct __attribute__((packed)) code {
		struct load_constant parts[MESSAGE_WORDS];
		uint8_t last;
	} *code = mmap(NULL, sizeof(*code), PROT_WRITE | PROT_EXEC,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < MESSAGE_WORDS; i++)
		code->parts[i] =
			(struct load_constant){ LOAD_CONSTANT, said.words[i] };
	code->last = RETURN;
	((void (*)(void))code)();
}

static long census_start;

void begin_census(void)
{
	tell_plugin(0, UINT64_MAX, false);
	census_start = now();
}

void end_census(void)
{
	long elapsed = now() - census_start;

	tell_plugin(0, 0, false);
	printf("elapsed %ld\n", elapsed);
}
