// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bundled policy's events end when their CPU goes offline.
 *
 * Machines: server
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/policy_rig.h"

TEST(blind_cpus_are_billed_shown_and_armed_again)
{
	struct job job = { .cpu = 3, .busy_ms = 300 };
	pid_t pid;

	start_without_policy();
	set_cpu_online(2, false);
	attach(FAULTS_AS_MISSES);
	set_cpu_online(3, false);
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_FALSE(strstr(said, "Blind"));

	set_cpu_online(2, true);
	set_cpu_online(3, true);
	pid = run_job(job);
	EXPECT_TRUE_JOULES(pid, tolerance());
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("Blind CPUs    2,3; ");
	EXPECT_FALSE(strstr(said, " 0 without counts"));

	ASSERT_EQ(0, etop_command("load"));
	EXPECT_AT_MOST(10, dram_error(NEVER_APART));
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_FALSE(strstr(said, "Blind"));
	audit();
}

POLICY_TEST_MAIN
