// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest really sleeps, until its clock's alarm wakes it. A counter that
 * restarts meanwhile has not wrapped.
 *
 * Machines: suspend
 */
#include "lib/selftest.h"

#include <time.h>

/* Of the two clocks, only one runs during a suspend. */
static double seconds_asleep(void)
{
	struct timespec time;

	MUST(clock_gettime(CLOCK_BOOTTIME, &time));
	return (double)time.tv_sec +
	       ((double)time.tv_nsec - (double)now_ns()) / SECOND;
}

static void suspend_to_ram(void)
{
	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+4");
	write_file("/sys/power/state", "mem");
}

/* Checks the accounts until it is frozen, and from the moment that it thaws. */
static pid_t start_reader(void)
{
	uint64_t last_uj = 0;
	pid_t pid = fork_child();

	while (!pid) {
		uint64_t uj = totals().total.uj;

		if (uj < last_uj)
			fail("the total has fallen");
		last_uj = uj;
		run_short_processes(1, 0);
		sleep_ms(20);
	}
	return pid;
}

TEST(sleeping_adds_no_energy_and_loses_none)
{
	pid_t reader, across, after;
	double asleep = seconds_asleep();
	struct true_domain truth;

	/* Taken for a wrap, the restart would be a believable 500 J. */
	start_sim("");
	sim("raw 0 package %u", -500U * 16384);
	load_etop_level();
	reader = start_reader();
	across = start_job((struct job){ .cpu = 1, .busy_ms = FOREVER });
	sleep_ms(500);
	suspend_to_ram();
	asleep = seconds_asleep() - asleep;
	TH_LOG("slept for %.1f s", asleep);
	EXPECT_IF_TIMED(asleep > 0.5);
	ASSERT_LT(true_domain(0, ETOP_DOMAIN_PACKAGE).raw, 1U << 31);
	sleep_ms(500);
	kill_and_reap(across);
	kill_and_reap(reader);
	after = run_job((struct job){ .cpu = 1, .busy_ms = 500 });

	EXPECT_TRUE_JOULES(across, tolerance());
	EXPECT_TRUE_JOULES(after, tolerance());
	EXPECT_EQ(0, info().jumps);
	EXPECT_EQ(2, package(0).cpus);
	audit();

	/* Stopped at loading, it has shown nothing that etop should lack. */
	truth = true_domain(0, ETOP_DOMAIN_PACKAGE);
	EXPECT_EQ(truth.seen_uj, domains_uj(ETOP_DOMAIN_PACKAGE));
}

TEST_HARNESS_MAIN
