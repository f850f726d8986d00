// SPDX-License-Identifier: GPL-2.0-only
/*
 * The frequency and the power cap are told apart from a task's own power.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

/* These are 1 and 4 GHz, on a base of 2.5. */
#define SLOW 40
#define FAST 160

TEST(the_faster_of_equal_loops_pays_more)
{
	struct job job = { .busy_ms = 300, .speed_percent = SLOW };
	pid_t slow, fast;

	start_sim("aperf=1");
	start_etop("");
	EXPECT_TRUE(package(0).signals & ETOP_HAS_SPEED);
	slow = run_job(job);
	job.speed_percent = FAST;
	fast = run_job(job);
	EXPECT_GT(process(fast).energy.uj, 4 * process(slow).energy.uj);
	EXPECT_TRUE_JOULES(slow, 3);
	EXPECT_TRUE_JOULES(fast, 3);
}

TEST(a_speed_that_is_not_there_is_not_claimed)
{
	start();
	EXPECT_FALSE(package(0).signals & ETOP_HAS_SPEED);
	EXPECT_FALSE(package(0).signals & ETOP_HAS_CORE_ENERGY);
}

TEST(energy_filtering_is_reported)
{
	start();
	EXPECT_EQ(0, package(0).filtered);
	start_sim("filtering=1");
	start_etop("");
	EXPECT_EQ(1, package(0).filtered);
}

static void change_at_work(const char *conditions)
{
	pid_t pid = start_job((struct job){
		.name = "third", .cpu_mw = 16000, .busy_ms = 200 });

	sleep_ms(100);
	sim("%s", conditions);
	reap(pid);
	sleep_ms(50);
}

/* Learning the wrong weight causes an error of 10 to 25%. */
#define MISLED 10

/*
 * Two equal programs run alone, one of them in other conditions. If that were
 * taken for its own power, they would be charged unequally in lockstep. A third
 * is at work while the conditions change: on one CPU, nothing else tells the
 * power that goes with them from base active power.
 */
static double error_after(const char *conditions, const char *usual)
{
	static const struct job equals[2] = {
		{ .name = "one",
		  .cpu_mw = 16000,
		  .busy_ms = 20,
		  .sleep_ms = 10,
		  .bursts = 8 },
		{ .name = "other",
		  .cpu_mw = 16000,
		  .busy_ms = 20,
		  .sleep_ms = 10,
		  .bursts = 8 },
	};
	pid_t pids[2];

	/* Measured CPUs draw as much for being active as for a task, or more. */
	sim("awake 12000");
	start_etop("");
	run_job(equals[0]);
	change_at_work(conditions);
	run_job(equals[1]);
	change_at_work(usual);
	run_in_lockstep(equals, pids);
	return errors_of(pids, 2).share;
}

TEST(a_slow_cpu_is_not_taken_for_a_cool_task)
{
	start_sim("aperf=1");
	EXPECT_AT_MOST(MISLED,
		       error_after("speed cpu 0 50", "speed cpu 0 100"));
}

TEST(nor_is_a_task_at_the_cap)
{
	start_sim("aperf=1 throttle_time=1");
	EXPECT_AT_MOST(MISLED, error_after("cap 22000", "cap 0"));
	EXPECT_TRUE(package(0).signals & ETOP_HAS_THROTTLE);
}

TEST(nor_where_only_a_status_bit_shows_the_cap)
{
	start_sim("aperf=1 throttle_status=1");
	EXPECT_AT_MOST(MISLED, error_after("cap 22000", "cap 0"));
	EXPECT_TRUE(package(0).signals & ETOP_HAS_THROTTLE);
}

TEST(a_task_at_the_cap_pays_what_it_drew)
{
	pid_t pid;

	start_sim("throttle_time=1");
	sim("cap 12000");
	start_etop("");
	pid = run_job((struct job){ .cpu_mw = 30000, .busy_ms = 300 });
	/* Idle power and the GPU leave it 7.5 W. */
	EXPECT_NEAR(0.3 * 7.5 * JOULE, true_process(pid).cpu_uj, 1);
	EXPECT_TRUE_JOULES(pid, 3);
}

TEST_HARNESS_MAIN
