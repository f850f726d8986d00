// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bundled policy and learning work together.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/policy_rig.h"

TEST(two_tasks_that_share_a_cpu_get_their_dram_joules)
{
	start_without_policy();
	attach(FAULTS_AS_MISSES);
	EXPECT_AT_MOST(20, dram_error(IN_TIME_SLICES));
	audit();
}

POLICY_TEST_MAIN
