// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmark's late-bursts, on the real module. A burst is a tenth of what one
 * update holds, so it takes half a minute to tell the tasks apart.
 *
 * Machines: four
 */
#include "lib/selftest.h"

#include "lib/scenes.h"

TEST(brief_bursts_over_a_high_idle_power_with_late_and_skipped_updates)
{
	static const char *const names[] = { "4 W", "7 W", "9 W", "12 W" };
	static const unsigned int watts[] = { 4, 7, 9, 12 };
	struct errors errors;
	struct job jobs[4];
	pid_t pids[4];

	for (int i = 0; i < 4; i++)
		jobs[i] = (struct job){ .name = names[i],
					.cpu = i,
					.cpu_mw = 1000 * watts[i],
					.busy_us = 700,
					.sleep_ms = 1,
					.random_ms = 10 + 2 * i,
					.bursts = FOREVER };
	start_sim("");
	sim("floor 0 package 80000");
	sim("awake 4000");
	sim("late 800");
	sim("skip 20");
	start_etop("");
	run_together(jobs, 4, 30000, pids);

	errors = errors_of(pids, 4);
	EXPECT_AT_MOST(15, errors.share);
	EXPECT_AT_MOST(15, errors.joules);
	EXPECT_AT_MOST(10 * errors.sure_and_right, 9 * errors.sure);
	audit();
}

TEST_HARNESS_MAIN
