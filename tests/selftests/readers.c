// SPDX-License-Identifier: GPL-2.0-only
/*
 * Readers that get hardly any CPU time.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sched.h>

#define SLEEPERS 200

static void start_sleepers(pid_t *pids)
{
	for (int i = 0; i < SLEEPERS; i++) {
		pids[i] = fork_child();
		while (!pids[i])
			pause();
	}
}

/* Summing a large family keeps it inside the module for most of its time. */
static pid_t start_starved_reader(void)
{
	pid_t pid = fork_child();
	struct etop_task task;

	if (pid)
		return pid;
	etop = etop_open();
	MUST(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
	for (;;)
		MUST(etop_get_process(etop, getppid(),
				      ETOP_DESCENDANTS | ETOP_NO_WAIT, &task,
				      sizeof(task)));
}

/* Two tasks in lockstep fill a CPU's log in a second, unless it is read. */
TEST(a_starved_reader_does_not_hold_up_accounting)
{
	pid_t sleepers[SLEEPERS], pair[2], reader, busy;
	uint64_t until;

	start();
	start_sleepers(sleepers);
	reader = start_starved_reader();
	sleep_ms(20);
	busy = start_job((struct job){ .busy_ms = FOREVER });

	for (until = now_ns() + 3 * SECOND; now_ns() < until;)
		run_in_lockstep((struct job[2]){ 0 }, pair);
	kill_and_reap(busy);
	kill_and_reap(reader);
	EXPECT_AT_MOST(0, info().lost_runs);
	EXPECT_AT_MOST(0, info().late_tasks);

	for (int i = 0; i < SLEEPERS; i++)
		kill_and_reap(sleepers[i]);
	audit();
}

TEST_HARNESS_MAIN
