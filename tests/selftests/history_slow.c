// SPDX-License-Identifier: GPL-2.0-only
/*
 * A whole day of a laptop's history.
 *
 * Machines: laptop
 */
#include "lib/selftest.h"

#include "history.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (26 * 3600)

TEST(a_day_with_a_kill_a_suspend_and_a_reload)
{
	live_through(_metadata, 96, 900);
}

TEST_HARNESS_MAIN
