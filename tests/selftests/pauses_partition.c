// SPDX-License-Identifier: GPL-2.0-only
/*
 * No pause reaches a CPU that a cpuset partition isolates.
 *
 * Machines: amd
 * Kernels: any
 */
#include "pauses.h"

#include <sys/stat.h>

#include "../../user/calibration.h"

#define ROOT "/sys/fs/cgroup"
#define PARTITION ROOT "/partition"

TEST(a_cpu_that_is_isolated_after_loading_is_spared)
{
	int shared, isolated;
	const char *reason;

	if (!kernel_pauses())
		SKIP(return, "nothing is paused on PREEMPT_RT");
	start();
	write_file(ROOT "/cgroup.subtree_control", "+cpuset");
	MUST(mkdir(PARTITION, 0755));
	write_file(PARTITION "/cpuset.cpus", "1");
	write_file(PARTITION "/cpuset.cpus.partition", "isolated");

	shared = count_pausers(0);
	isolated = count_pausers(1);
	EXPECT_EQ(0, libetop_calibrate(etop, 10 * SECOND, &reason));
	sleep_ms(1000);
	EXPECT_GT(count_of(shared), 0);
	EXPECT_EQ(0, count_of(isolated));

	write_file(PARTITION "/cpuset.cpus.partition", "member");
	MUST(rmdir(PARTITION));
	write_file(ROOT "/cgroup.subtree_control", "-cpuset");
}

TEST_HARNESS_MAIN
