// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real-time tasks do not starve accounting in other ways either, and are
 * preempted only if they would.
 *
 * Machines: client ryzen
 */
#include "realtime.h"

#include "lib/disturbances.h"

TEST(a_spinner_and_a_ring_at_a_high_priority_lose_no_runs)
{
	start();
	expect_a_charged_ring(_metadata, 98);
	audit();
}

TEST(forks_at_a_high_priority_all_get_accounts)
{
	pid_t spinner;

	start();
	spinner = take_every_cpu(98);
	run_short_processes(700, 0);
	if (spinner)
		kill_and_reap(spinner);
	set_priority(0);
	EXPECT_AT_MOST(0, info().late_tasks);
	EXPECT_AT_MOST(0, info().lost_runs);
}

/* Summing a large family keeps a reader inside the module for most of its time. */
static pid_t start_reader(void)
{
	pid_t pid = fork_child();
	struct etop_task task;

	if (pid)
		return pid;
	for (int i = 0; i < 200; i++)
		if (!fork_child())
			pause();
	etop = etop_open();
	move_to_cpu(cpu_count() - 1);
	raise(SIGSTOP);
	for (;;)
		MUST(etop_get_process(etop, getpid(),
				      ETOP_DESCENDANTS | ETOP_NO_WAIT, &task,
				      sizeof(task)));
}

TEST(a_reader_that_is_preempted_in_mid_request_does_not_stop_accounting)
{
	pid_t reader;

	start();
	reader = start_reader();
	await_stop(reader);
	MUST(kill(reader, SIGCONT));
	set_priority(98);
	sleep_ms(20);
	expect_a_charged_ring(_metadata, 98);
	kill_and_reap(reader);
}

/* A second CPU is free for accounting. On a lone one, a spinner fills no log. */
TEST(no_real_time_task_is_preempted_without_need)
{
	pid_t pids[RING];
	int preemptions;

	start();
	preemptions = count_events("sched/sched_switch",
				   "next_comm ~ \"ketopd*\" && prev_prio < 98",
				   0);
	move_to_cpu(0);
	set_priority(50);
	if (cpu_count() > 1)
		run_ring(0, pids);
	else
		spin_ms(300);
	EXPECT_AT_MOST(0, count_of(preemptions));
	set_priority(0);
	EXPECT_AT_MOST(0, info().lost_runs);
}

TEST_HARNESS_MAIN
