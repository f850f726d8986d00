// SPDX-License-Identifier: GPL-2.0-only
/*
 * A calibration of full length tells apart tasks that never sleep.
 *
 * Machines: eight
 */
#include "lib/selftest.h"

#include "lib/scenes.h"

TEST(eight_steady_tasks_are_told_apart_after_a_minute_of_calibration)
{
	/* By CPU time, the error is 29%. */
	EXPECT_AT_MOST(5, errors_after_calibration(60).share);
	audit();
}

TEST_HARNESS_MAIN
