// SPDX-License-Identifier: GPL-2.0-only
/*
 * Charges are right on the machines that people have: already busy, never idle,
 * or with a counter that is late.
 *
 * Machines: four
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/scenes.h"

static struct job bursty(const char *name, int cpu, unsigned int watts,
			 unsigned int busy_us, unsigned int random_ms)
{
	return (struct job){ .name = name,
			     .cpu = cpu,
			     .cpu_mw = 1000 * watts,
			     .busy_us = busy_us,
			     .sleep_ms = 1,
			     .random_ms = random_ms,
			     .bursts = FOREVER };
}

#define EXPECT_HONEST(errors) \
	EXPECT_AT_MOST(10 * (errors).sure_and_right, 9 * (errors).sure)

static void expect_right_on_a_busy_machine(struct __test_metadata *_metadata,
					   unsigned int base_active_mw)
{
	const struct job jobs[] = {
		{ .name = "busy", .cpu_mw = 10000, .busy_ms = FOREVER },
		bursty("4 W", 1, 4, 9000, 8),
		bursty("16 W", 1, 16, 3000, 16),
		bursty("6 W", 2, 6, 5000, 6),
		bursty("20 W", 2, 20, 2000, 12),
		bursty("8 W", 3, 8, 2000, 4),
		bursty("13 W", 3, 13, 7000, 20),
	};
	struct starting_point since[ARRAY_SIZE(jobs)] = { 0 };
	int count = ARRAY_SIZE(jobs);
	pid_t pids[ARRAY_SIZE(jobs)];
	struct errors errors;

	start_sim("");
	sim("floor 0 package 47000");
	sim("awake %u", base_active_mw);
	sim("late 100");
	for (int i = 0; i < count; i++)
		pids[i] = start_job(jobs[i]);
	sleep_ms(100);
	MUST(load_etop(""));
	for (int i = 0; i < count; i++)
		since[i].drawn_uj = true_process(pids[i]).uj;
	sleep_ms(6000);
	end_jobs(pids, count);

	errors = errors_since(pids, since, count);
	EXPECT_AT_MOST(6, errors.share);
	EXPECT_AT_MOST(10, errors.joules);
	EXPECT_HONEST(errors);
	audit();
}

TEST(loaded_on_four_busy_cpus)
{
	expect_right_on_a_busy_machine(_metadata, 0);
}

TEST(loaded_on_four_busy_cpus_with_base_active_power)
{
	expect_right_on_a_busy_machine(_metadata, 10000);
}

TEST(a_step_in_idle_power_is_followed_within_two_seconds)
{
	pid_t pid;

	start_sim("");
	sim("floor 0 package 12000");
	start_etop("");
	sleep_ms(5000);
	sim("floor 0 package 48000");
	sleep_ms(2000);
	pid = run_job((struct job){ .cpu_mw = 12000, .busy_ms = 500 });
	EXPECT_TRUE_JOULES(pid, 5);
	audit();
}

TEST(four_steady_tasks_are_told_apart_after_a_calibration)
{
	/* By CPU time it is 33%. awkward_slow.c has a calibration of full length. */
	EXPECT_AT_MOST(15, errors_after_calibration(30).share);
	audit();
}

TEST_HARNESS_MAIN
