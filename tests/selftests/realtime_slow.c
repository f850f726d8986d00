// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real-time tasks on several CPUs do not starve billing, and are preempted only
 * if they would.
 *
 * Machines: ryzen
 */
#include "realtime.h"

#include "lib/disturbances.h"

TEST(a_spinner_and_a_ring_at_the_highest_priority_lose_no_runs)
{
	expect_a_billed_ring(_metadata, 99);
}

TEST(forks_at_the_highest_priority_all_get_accounts)
{
	pid_t spinner;

	start();
	spinner = take_every_cpu(99);
	run_short_processes(700, 0);
	if (spinner)
		kill_and_reap(spinner);
	set_priority(0);
	EXPECT_AT_MOST(0, info().late_tasks);
	EXPECT_AT_MOST(0, info().lost_runs);
}

TEST(no_real_time_task_is_preempted_while_a_cpu_is_free)
{
	pid_t pids[RING];
	int preemptions;

	start();
	preemptions = count_events("sched/sched_switch",
				   "next_comm ~ \"ketopd*\" && prev_prio < 98",
				   0);
	move_to_cpu(0);
	set_priority(50);
	run_ring(0, pids);
	EXPECT_AT_MOST(0, count_of(preemptions));
	set_priority(0);
	EXPECT_AT_MOST(0, info().lost_runs);
}

TEST_HARNESS_MAIN
