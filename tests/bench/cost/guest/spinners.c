// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that never sleep. What they do not get, the kernel took. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "load.h"

/* What a profiler finds on the stack, beyond the program's own few frames. */
#define STACK_DEPTH 12

#define WARM_UP (2 * SECOND)
#define STRETCH (5 * SECOND)
#define LISTENING (2 * SECOND)

/* A guest's CPUs share one clock, and take turns only where they pause. */
#define TURN 20000

#define BARE_TIMER "/sys/module/etop_bare/parameters/command"

static atomic_long work_done;
static long turn;

static void work(long instructions)
{
	long end = work_done + instructions;

	while (work_done < end) {
		spin(turn);
		work_done += turn;
		__builtin_ia32_pause();
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void work_below(int depth, long instructions)
{
	if (depth)
		work_below(depth - 1, instructions);
	else
		work(instructions);
	__asm__ volatile("");
}

static _Noreturn void *spinner(void *cpu)
{
	move_to_cpu((int)(long)cpu);
	for (;;)
		work(SECOND);
}

/* The caller is the first of them. They end with the program. */
static void start_spinners(long cpus)
{
	pthread_t thread;

	turn = cpus > 1 ? TURN : 10 * MILLISECOND;
	move_to_cpu(0);
	for (long cpu = 1; cpu < cpus; cpu++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		if (pthread_create(&thread, NULL, spinner, (void *)cpu))
			errx(1, "cannot start a thread");
}

/* The part of the time that goes to something else, while they do @instructions. */
static double part_taken(long instructions)
{
	long start = now(), before = work_done;

	work_below(STACK_DEPTH, instructions);
	return 1 - (double)(work_done - before) / (double)(now() - start);
}

/* The instructions of each millisecond that go to something else. */
static double taken(void)
{
	double part;

	work(WARM_UP);
	begin_census();
	part = part_taken(STRETCH);
	end_census();
	return MILLISECOND * part;
}

double taken_from_spinners(long cpus)
{
	start_spinners(cpus);
	return taken();
}

/* The kB that the parent, a profiler, holds after so many times the usual work. */
double recorder_memory(long lengths)
{
	char line[256];
	double kb = -1;
	FILE *status;

	start_spinners(1);
	part_taken(lengths * STRETCH);
	snprintf(line, sizeof(line), "/proc/%d/status", getppid());
	status = open_file(line, "r");
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "RssAnon:", strlen("RssAnon:")))
			kb = 1.024 * strtod(line + strlen("RssAnon:"), NULL);
	fclose(status);
	if (kb < 0)
		errx(1, "the recorder's memory is not known");
	return kb;
}

/* It has priority, so the spinner never finds it halfway through its work. */
static _Noreturn void *come_and_go(void *unused __attribute__((unused)))
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "sched_setscheduler");
	for (long time = now();; time += 2 * MILLISECOND) {
		sleep_until(time);
		spin(MILLISECOND);
		work_done += MILLISECOND;
	}
}

double taken_with_a_visitor(long cpus)
{
	pthread_t thread;

	start_spinners(cpus);
	if (pthread_create(&thread, NULL, come_and_go, NULL))
		errx(1, "cannot start a thread");
	return taken();
}

/* The milliseconds that a task loses in 2 s of work, @wait_ms after it loads etop. */
double taken_after_loading(long wait_ms)
{
	int module = open(getenv("ETOP_KO") ?: "etop.ko", O_RDONLY);
	pid_t stand_in;
	double part;

	start_spinners(1);
	/* It keeps the CPU busy whenever the loading sleeps. */
	stand_in = fork_spinner(0);
	if (module < 0 || syscall(SYS_finit_module, module, "", 0))
		err(1, "cannot load etop");
	kill_and_reap(stand_in);
	work(wait_ms * MILLISECOND);
	part = part_taken(WARM_UP);
	return (double)WARM_UP / MILLISECOND * part / (1 - part);
}

/* Shows the bare timer what etop reads under this load. */
double teach_bare_timer(long cpus)
{
	start_spinners(cpus);
	work(WARM_UP);
	write_file(BARE_TIMER, "listen");
	work(LISTENING);
	write_file(BARE_TIMER, "stop");
	return 0;
}
