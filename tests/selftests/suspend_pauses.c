// SPDX-License-Identifier: GPL-2.0-only
/*
 * A suspend takes CPUs from under the pausing threads and their timers.
 * It runs after suspend.c, since a guest's second suspend ends at once.
 *
 * Machines: suspend
 * Kernels: any
 */
#include "pauses.h"

#include "../../user/calibration.h"

TEST(a_calibration_outlasts_a_suspend)
{
	const char *reason;
	int runs;

	start();
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		start_job((struct job){ .cpu = cpu, .busy_ms = FOREVER });
	ASSERT_EQ(kernel_pauses() ? 0 : -EOPNOTSUPP,
		  libetop_calibrate(etop, 10 * SECOND, &reason));
	if (!kernel_pauses())
		return;
	/* Until the first second is over, the order waits. */
	while (info().calibration_ns == 10 * SECOND)
		sleep_ms(5);

	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+4");
	write_file("/sys/power/state", "mem");

	runs = count_pausers(0);
	EXPECT_IF_TIMED(info().calibration_ns != ETOP_ABSENT);
	while (info().calibration_ns != ETOP_ABSENT)
		sleep_ms(200);
	EXPECT_IF_TIMED(count_of(runs) > 0);
	EXPECT_EQ(2, package(0).cpus);
	unload_etop();
}

TEST_HARNESS_MAIN
