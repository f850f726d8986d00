// SPDX-License-Identifier: GPL-2.0-only
/* The other tools' formulas, as the benchmark has them. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "../bench/formulas.h"

#define EXPECT_BILLS(a, b, c)                         \
	do {                                          \
		EXPECT_EQ(a, centijoules(&tasks[0])); \
		EXPECT_EQ(b, centijoules(&tasks[1])); \
		EXPECT_EQ(c, centijoules(&tasks[2])); \
	} while (0)

/* Four CPUs for a second, at one speed. The last task exits before its end. */
static struct process tasks[] = {
	{ .ticks = 100, .runtime = 1, .work = 2, .seen = true, .alive = true },
	{ .ticks = 50, .runtime = 0.5, .work = 1, .seen = true, .alive = true },
	{ .ticks = 50, .runtime = 0.5, .work = 1, .seen = true },
};

static struct interval second = {
	.joules = 40,
	.idle_joules = 12,
	.all_ticks = 400,
	.busy_ticks = 200,
	.processes = tasks,
	.nr_processes = COUNT_OF(tasks),
};

static long centijoules(const struct process *process)
{
	return lround(100 * (process->joules + process->idle_joules));
}

TEST(scaphandre_gives_idle_ticks_to_nobody)
{
	scaphandre(&second);
	EXPECT_BILLS(1000, 500, 0);
}

TEST(kepler_gives_the_survivors_what_the_dead_drew)
{
	kepler(&second);
	EXPECT_BILLS(1333, 667, 0);
}

TEST(powerjoular_bills_all_idle_power)
{
	powerjoular(&second);
	EXPECT_BILLS(2000, 1000, 0);
}

TEST(metrion_keeps_the_dead)
{
	metrion(&second);
	EXPECT_BILLS(2000, 1000, 1000);
}

TEST(scaphandre_skips_a_new_process)
{
	tasks[1].seen = false;
	scaphandre(&second);
	EXPECT_BILLS(1000, 0, 0);
}

TEST(metrion_divides_the_floor_by_time_and_the_rest_by_work)
{
	tasks[1].work = 4;
	metrion(&second);
	EXPECT_BILLS(600 + 800, 300 + 1600, 300 + 400);
}

TEST(metrion_bills_no_more_floor_than_was_drawn)
{
	second.joules = 8;
	tasks[1].work = 4;
	metrion(&second);
	EXPECT_BILLS(400, 200, 200);
}

TEST(an_idle_second_bills_nobody)
{
	void (*const formulas[])(const struct interval *) = {
		scaphandre,
		kepler,
		powerjoular,
		metrion,
	};

	second.busy_ticks = 0;
	for (int i = 0; i < COUNT_OF(tasks); i++)
		tasks[i] = (struct process){ .seen = true, .alive = true };
	for (int i = 0; i < COUNT_OF(formulas); i++) {
		formulas[i](&second);
		EXPECT_BILLS(0, 0, 0);
	}
}

TEST_HARNESS_MAIN
