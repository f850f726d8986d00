// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: tasks idle|busy COMMAND
 *
 * Runs four tasks that come and go, and has COMMAND start the tools, either before
 * the tasks begin or in the midst of their work. Prints for each its PID, its
 * watts, its true joules since then, and etop's.
 */
#include <signal.h>

#include "../cost/guest/load.h"

#define TASKS 4
#define MEAN_BURST (30 * MILLISECOND)
#define MEAN_SLEEP (10 * MILLISECOND)
#define HEAD_START (3 * SECOND)
#define STRETCH (20 * SECOND)

/* Time for a tool that samples to report the end of the work. */
#define AFTERMATH (5 * SECOND)

static const int watts[TASKS] = { 3, 6, 12, 24 };

static void start_task(int task, pid_t *pid)
{
	char command[64];

	*pid = fork_child();
	if (*pid)
		return;
	move_to_cpu(task);
	snprintf(command, sizeof(command), "task 0 %d 0", 1000 * watts[task]);
	write_file("/sys/kernel/debug/etop_sim/control", command);
	srand48(task);
	for (;;) {
		stay_busy(random_time(MEAN_BURST));
		sleep_until(now() + random_time(MEAN_SLEEP));
	}
}

static void start_tools(const char *command)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	if (system(command))
		errx(1, "cannot start the tools");
}

int main(int argc, char **argv)
{
	bool busy = argc == 3 && !strcmp(argv[1], "busy");
	double before[TASKS] = { 0 };
	pid_t pids[TASKS];

	if (argc != 3 || (!busy && strcmp(argv[1], "idle") != 0))
		errx(2, "give idle or busy, and a command");
	if (!busy) {
		start_tools(argv[2]);
		sleep_until(now() + HEAD_START);
	}
	for (int task = 0; task < TASKS; task++)
		start_task(task, &pids[task]);
	if (busy) {
		sleep_until(now() + HEAD_START);
		start_tools(argv[2]);
		for (int task = 0; task < TASKS; task++)
			before[task] = true_uj(pids[task]);
	}
	sleep_until(now() + STRETCH);

	/* A tool that scans /proc would miss the end of a task that exits. */
	for (int task = 0; task < TASKS; task++)
		kill(pids[task], SIGSTOP);
	sleep_until(now() + AFTERMATH);
	for (int task = 0; task < TASKS; task++) {
		kill_and_reap(pids[task]);
		printf("task %s %d %d %f %f\n", argv[1], pids[task],
		       watts[task], (true_uj(pids[task]) - before[task]) / 1e6,
		       charged_uj(pids[task]) / 1e6);
	}
	return 0;
}
