// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two threads of a core draw less than two cores, and are listed as one.
 *
 * Machines: server
 * Kernels: any
 */
#include "lib/selftest.h"

TEST(a_busy_sibling_makes_both_cheaper)
{
	static const struct job jobs[2] = {
		{ .name = "steady", .cpu = 2, .busy_ms = FOREVER },
		{ .name = "bursty",
		  .cpu = 3,
		  .busy_ms = 100,
		  .sleep_ms = 100,
		  .bursts = FOREVER },
	};
	pid_t pids[2];

	start_sim("");
	sim("sibling 65");
	start_etop("");
	run_together(jobs, 2, 2000, pids);
	/* Charging the second task only what it adds would err by 20%. */
	EXPECT_AT_MOST(10, errors_of(pids, 2).share);
}

TEST(inferred_cores_add_up_to_what_tasks_were_charged)
{
	struct etop_totals sums;
	uint64_t drawn;

	start();
	drawn = true_cpu(2).tasks_uj + true_cpu(3).tasks_uj;
	run_job((struct job){ .cpu = 2, .busy_ms = 300 });
	/* A core keeps its name and its joules without its first CPU. */
	set_cpu_online(2, false);
	run_job((struct job){ .cpu = 3, .busy_ms = 300 });
	set_cpu_online(2, true);
	spin_everywhere_ms(100);
	stop_and_settle();

	ASSERT_EQ(2, core_count());
	for (int socket = 0; socket < 2; socket++) {
		EXPECT_EQ(socket, core(2 * socket).package);
		EXPECT_EQ(0, core(2 * socket).measured);
		EXPECT_EQ(-1, core(2 * socket).type);
	}
	drawn = true_cpu(2).tasks_uj + true_cpu(3).tasks_uj - drawn;
	EXPECT_NEAR(drawn, core(2).uj, tolerance());
	sums = totals();
	EXPECT_NEAR(sums.live.class_uj[ETOP_CLASS_CPU] +
			    sums.exited.class_uj[ETOP_CLASS_CPU],
		    core(0).uj + core(2).uj, 0.1);
}

TEST_HARNESS_MAIN
