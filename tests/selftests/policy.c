// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bundled policy tells apart what timing cannot: on one CPU, two tasks in
 * lockstep, and on several, two that never sleep or leave their CPU.
 *
 * Machines: client server
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/policy_rig.h"

TEST(timing_alone_cannot_tell_them_apart)
{
	start_without_policy();
	EXPECT_IF_TIMED(dram_error(NEVER_APART) > 30);
}

TEST(dram_is_billed_to_whoever_caused_it)
{
	start_without_policy();
	attach(FAULTS_AS_MISSES);
	EXPECT_AT_MOST(10, dram_error(NEVER_APART));
	audit();
}

TEST(more_instructions_a_cycle_cost_more)
{
	start_without_policy();
	attach(FAULTS_AS_INSTRUCTIONS);
	EXPECT_AT_MOST(25, cpu_error());
	audit();
}

POLICY_TEST_MAIN
