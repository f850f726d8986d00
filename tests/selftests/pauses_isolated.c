// SPDX-License-Identifier: GPL-2.0-only
/*
 * No pause reaches an isolated CPU, after loading or in a calibration.
 *
 * Machines: isolated
 * Kernels: any
 */
#include "pauses.h"

#include "../../user/calibration.h"

/* Only CPU 0 keeps house, so socket 1, with CPUs 2 and 3, is all isolated. */
TEST(only_the_housekeeping_cpu_pauses)
{
	const char *reason;
	int runs[3];

	start_sim("");
	for (int cpu = 0; cpu < 3; cpu++) {
		runs[cpu] = count_pausers(cpu);
		start_job((struct job){ .cpu = cpu, .busy_ms = FOREVER });
	}
	MUST(load_etop(""));
	EXPECT_EQ(kernel_pauses() ? 0 : -EOPNOTSUPP,
		  libetop_calibrate(etop, 10 * SECOND, &reason));
	EXPECT_EQ(0, package(1).pausable);
	while (info().calibration_ns != ETOP_ABSENT)
		sleep_ms(200);

	EXPECT_EQ(kernel_pauses(), count_of(runs[0]) > 0);
	EXPECT_EQ(0, count_of(runs[1]));
	EXPECT_EQ(0, count_of(runs[2]));
}

TEST_HARNESS_MAIN
