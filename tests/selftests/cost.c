// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module says of its own time agrees with what a task can see of it.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

/* Longer than reading the clock takes, and shorter than any interrupt. */
#define GAP_NS 500

#define GROWTH(field) (after.field - before.field)

/* Spins, and returns the time in which something else had the CPU. */
static uint64_t stolen_during(uint64_t span)
{
	uint64_t last = now_ns(), until = last + span, stolen = 0;

	while (last < until) {
		uint64_t now = now_ns();

		if (now - last > GAP_NS)
			stolen += now - last;
		last = now;
	}
	return stolen;
}

TEST(ticks_and_accounting_are_most_of_what_a_busy_task_loses)
{
	struct etop_info before, after;
	uint64_t without, added, reported;

	start_sim("");
	without = stolen_during(SECOND / 2);
	start_etop("");
	before = info();
	added = stolen_during(SECOND / 2) - without;
	after = info();

	/* The kernel's way to and from a timer is not the module's to time. */
	reported = GROWTH(tick_ns) + GROWTH(billing_ns) + GROWTH(switch_ns);
	EXPECT_NEAR(added, reported, 25);
	EXPECT_NEAR(GROWTH(now_ns), GROWTH(loaded_ns), 1);
	EXPECT_NEAR(GROWTH(samples), GROWTH(reads), 15);
	EXPECT_GT(GROWTH(billing_ns), 0);
	EXPECT_IF_TIMED(GROWTH(read_ns) && GROWTH(read_ns) < GROWTH(tick_ns));
	EXPECT_LT(after.loaded_ns, after.now_ns - SECOND / 2);
}

TEST(switches_are_counted_and_timed)
{
	struct etop_info before, after;
	pid_t pids[2];

	start();
	before = info();
	run_in_lockstep((struct job[2]){ 0 }, pids);
	after = info();
	EXPECT_NEAR(2000, GROWTH(switches), 10);
	EXPECT_GT(GROWTH(switch_ns), 20 * GROWTH(switches));
	EXPECT_AT_MOST(2000 * GROWTH(switches), GROWTH(switch_ns));
}

TEST_HARNESS_MAIN
