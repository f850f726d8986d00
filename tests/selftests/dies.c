// SPDX-License-Identifier: GPL-2.0-only
/*
 * A die counts by itself only where it has counters of its own.
 *
 * Machines: dies
 * Kernels: any
 */
#include "lib/selftest.h"

TEST(cascade_lake_has_counters_in_each_die)
{
	pid_t hot, cool;

	start_sim("");
	load_etop_level();
	ASSERT_EQ(2, package_count());
	EXPECT_EQ(0, package(1).socket);
	EXPECT_EQ(1, package(1).die);

	hot = start_job(
		(struct job){ .cpu = 0, .cpu_mw = 40000, .busy_ms = 600 });
	cool = start_job(
		(struct job){ .cpu = 1, .cpu_mw = 10000, .busy_ms = 600 });
	reap(hot);
	reap(cool);
	EXPECT_TRUE_JOULES(hot, tolerance());
	EXPECT_TRUE_JOULES(cool, tolerance());
	audit_domains();
}

/* The kernel shows each core complex of a recent Zen as a die. */
TEST(dies_that_mirror_a_counter_count_once)
{
	start_sim("vendor=2 family=0x1a");
	sim("floor 0 package 68000");
	load_etop_level();
	spin_everywhere_ms(200);
	EXPECT_EQ(1, package_count());
	EXPECT_EQ(-1, package(0).die);
	EXPECT_EQ(2, package(0).cpus);
	audit_domains();
	audit();
}

TEST_HARNESS_MAIN
