// SPDX-License-Identifier: GPL-2.0-only
/*
 * Idle power stays right under load, and can be given instead of learned.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

static uint64_t idle_uw(enum etop_class class)
{
	return package(0).floor_uw[class];
}

TEST(idle_power_holds_through_full_load_and_after_it)
{
	uint64_t asleep_uj;
	pid_t sleeper, busy;

	start_sim("");
	sim("floor 0 package 20000");
	sim("awake 4000");
	sim("tail 2000");
	start_etop("");
	sleeper = run_job((struct job){ .busy_ms = 10, .stop = true });
	sleep_ms(100);
	asleep_uj = process(sleeper).energy.uj;

	busy = start_job((struct job){ .cpu_mw = 60000, .busy_ms = FOREVER });
	for (int i = 0; i < 3; i++) {
		sleep_ms(2000);
		EXPECT_NEAR(20 * WATT, idle_uw(ETOP_CLASS_CPU), 1);
	}
	kill_and_reap(busy);
	for (int i = 0; i < 3; i++) {
		sleep_ms(500);
		EXPECT_NEAR(20 * WATT, idle_uw(ETOP_CLASS_CPU), 1);
	}
	EXPECT_TRUE_JOULES(busy, 3);
	EXPECT_EQ(asleep_uj, process(sleeper).energy.uj);
}

/* Returns the PID of a busy task that predates etop and is not yet paused. */
static pid_t load_beside_a_busy_task(const char *parameters)
{
	pid_t busy;

	start_sim("");
	sim("floor 0 package 60000");
	sim("floor 0 dram 9000");
	busy = start_job((struct job){ .busy_ms = FOREVER });
	MUST(load_etop(parameters));
	sleep_ms(800);
	return busy;
}

TEST(a_machine_that_is_never_idle_is_uncertain_until_it_is_measured)
{
	pid_t busy = load_beside_a_busy_task("");

	EXPECT_IF_TIMED(process(busy).confidence != ETOP_CONFIDENCE_HIGH);
	sleep_ms(1200);
	settle();
	EXPECT_NEAR(60 * WATT, idle_uw(ETOP_CLASS_CPU), 3);
	EXPECT_NEAR(9 * WATT, idle_uw(ETOP_CLASS_DRAM), 3);
}

TEST(a_machine_that_is_never_idle_can_be_told_its_idle_power)
{
	pid_t busy = load_beside_a_busy_task(
		"floor_cpu_mw=60000 floor_dram_mw=9000");
	struct etop_task task = process(busy);
	double seconds = (double)task.runtime_ns / SECOND;

	EXPECT_NEAR(60 * WATT, idle_uw(ETOP_CLASS_CPU), 0.01);
	EXPECT_NEAR(9 * WATT, idle_uw(ETOP_CLASS_DRAM), 0.01);
	EXPECT_NEAR(10 * WATT * seconds, task.energy.class_uj[ETOP_CLASS_CPU],
		    3);
	EXPECT_NEAR(2 * WATT * seconds, task.energy.class_uj[ETOP_CLASS_DRAM],
		    3);
	EXPECT_EQ(ETOP_CONFIDENCE_HIGH, task.confidence);
}

TEST(a_given_idle_power_stands_though_the_machine_idles_above_it)
{
	start_sim("");
	start_etop("floor_cpu_mw=3000");
	sleep_ms(5000);
	EXPECT_NEAR(3 * WATT, idle_uw(ETOP_CLASS_CPU), 0.01);
	EXPECT_NEAR(1 * WATT, idle_uw(ETOP_CLASS_DRAM), 3);
	/* No task drew the watt that is left over. */
	EXPECT_GT(totals().unattributed.uj, 4 * JOULE);
	audit();
}

TEST(bad_values_are_refused)
{
	static const char *const bad[] = {
		"floor_cpu_mw=1000001",	  "floor_dram_mw=1000001",
		"floor_cpu_mw=5,1000001", "floor_cpu_mw=-1",
		"floor_cpu_mw=4.5",	  "learn=maybe",
	};

	start_sim("");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ASSERT_EQ(-EINVAL, load_etop(bad[i]));

	/* The largest idle power is more than all that is drawn. */
	start_etop("floor_cpu_mw=1000000");
	EXPECT_EQ(0, process(run_job((struct job){ .busy_ms = 100 }))
			     .energy.class_uj[ETOP_CLASS_CPU]);
	audit();
}

TEST_HARNESS_MAIN
