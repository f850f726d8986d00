// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter that restarts during a suspend has not wrapped.
 *
 * Machines: suspend
 */
#include "lib/selftest.h"

static void suspend_to_ram(void)
{
	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+4");
	write_file("/sys/power/state", "mem");
}

TEST(resuming_adds_no_energy)
{
	uint64_t drawn, seen;
	pid_t across, after;

	/* Taken for a wrap, the restart would be a believable 500 J. */
	start_sim("");
	sim("raw 0 package %u", -500U * 16384);
	start_etop("");
	across = start_job((struct job){ .cpu = 1, .busy_ms = FOREVER });
	rest_ms(500);
	suspend_to_ram();
	ASSERT_LT(true_domain(0, ETOP_DOMAIN_PACKAGE).raw, 1U << 31);
	rest_ms(500);
	kill_and_reap(across);
	after = run_job((struct job){ .cpu = 1, .busy_ms = 500 });

	EXPECT_TRUE_JOULES(across, tolerance());
	EXPECT_TRUE_JOULES(after, tolerance());
	EXPECT_EQ(0, info().jumps);
	EXPECT_EQ(2, package(0).cpus);
	audit();
	drawn = true_domain(0, ETOP_DOMAIN_PACKAGE).uj;
	seen = domains_uj(ETOP_DOMAIN_PACKAGE);
	EXPECT_LE(seen, drawn);
}

TEST_HARNESS_MAIN
