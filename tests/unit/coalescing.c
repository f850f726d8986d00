// SPDX-License-Identifier: GPL-2.0-only
/* Which runs earn a reading after the package has fallen idle. */
#include <kselftest_harness.h>

#include "attribute/coalesce.h"

/* Of 1,600 runs, with a bucket that is empty at first. */
static int hold_offs(s64 busy, s64 idle)
{
	struct etop_bucket bucket = { .room = ETOP_BUCKET_NS };
	int count = 0;

	for (int i = 0; i < 1600; i++) {
		etop_bucket_fill(&bucket, busy + idle, busy);
		count += etop_bucket_take(&bucket);
	}
	return count;
}

TEST(a_run_of_a_millisecond_always_does)
{
	EXPECT_EQ(1600, hold_offs(ETOP_MS, ETOP_MS));
	EXPECT_EQ(1600, hold_offs(ETOP_MS, 100 * ETOP_SECOND));
}

TEST(one_brief_run_in_sixteen_does)
{
	EXPECT_GE(hold_offs(10 * ETOP_US, 6 * ETOP_MS), 90);
	EXPECT_LE(hold_offs(10 * ETOP_US, 6 * ETOP_MS), 110);
}

TEST(none_does_on_a_machine_that_is_all_but_idle)
{
	EXPECT_EQ(0, hold_offs(50 * ETOP_US, 100 * ETOP_MS));
}

TEST(the_first_ones_do)
{
	struct etop_bucket bucket = {};

	etop_bucket_fill(&bucket, 100 * ETOP_SECOND, ETOP_US);
	for (int i = 0; i < 30; i++)
		EXPECT_TRUE(etop_bucket_take(&bucket));
}

TEST_HARNESS_MAIN
