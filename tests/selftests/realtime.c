// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real-time tasks do not starve accounting.
 *
 * Machines: client
 * Kernels: any
 */
#include "realtime.h"

TEST(the_lowest_priority_on_every_cpu_loses_no_runs)
{
	start();
	expect_a_charged_ring(_metadata, 1);
	audit();
}

TEST(a_high_priority_on_every_cpu_loses_no_runs)
{
	start();
	expect_a_charged_ring(_metadata, 98);
	audit();
}

TEST_HARNESS_MAIN
