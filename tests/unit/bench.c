// SPDX-License-Identifier: GPL-2.0-only
/* Holds etop to its targets in some of the accuracy benchmark's scenes. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "../bench/output.h"

/* Neither for tuning nor for publishing. */
#define SEED 100

/* No target needs these. */
#define LEFT_OUT (1U << ETOP_UNLEARNED | 1U << ETOP_NO_PAUSES)

static void play(struct score *score, const struct scene *scene,
		 unsigned int seed, unsigned int chosen)
{
	struct trial trial = run_trial(scene, seed, chosen);

	add_trial(score, &trial);
	free_trial(&trial);
}

static bool all_met(struct checks *checks)
{
	bool met = checks->count && !count_missed(checks, 0);

	if (!met)
		print_checks(checks);
	fflush(stdout);
	free(checks->list);
	return met;
}

/* From both starts. */
static bool meets_targets(const char *name)
{
	struct scene scene = *find_scene(name);
	struct checks checks = {};

	for (int busy = 0; busy <= 1; busy++) {
		struct score score = {};

		scene.busy = busy;
		play(&score, &scene, SEED, ALL_METHODS & ~LEFT_OUT);
		judge_scene(&checks, &score);
	}
	return all_met(&checks);
}

TEST(hot_and_cool_tasks_are_told_apart)
{
	EXPECT_TRUE(meets_targets("i5"));
	EXPECT_TRUE(meets_targets("bursts"));
}

TEST(speed_siblings_and_core_types_are_allowed_for)
{
	EXPECT_TRUE(meets_targets("turbo"));
	EXPECT_TRUE(meets_targets("equal-smt"));
	EXPECT_TRUE(meets_targets("hybrid"));
}

TEST(short_lived_processes_learn_from_their_program)
{
	EXPECT_TRUE(meets_targets("short-lived"));
}

TEST(learning_does_no_harm_to_equal_tasks)
{
	EXPECT_TRUE(meets_targets("equal-dvfs"));
	EXPECT_TRUE(meets_targets("equal-cap"));
	EXPECT_TRUE(meets_targets("hog"));
}

TEST(whoever_keeps_a_laptop_awake_pays_for_it)
{
	EXPECT_TRUE(meets_targets("laptop"));
}

TEST(a_server_that_never_rests_is_split_right)
{
	EXPECT_TRUE(meets_targets("server"));
}

TEST(speed_tells_tasks_apart_at_the_cap)
{
	EXPECT_TRUE(meets_targets("cap-always"));
}

TEST(late_and_skipped_updates_do_little_harm)
{
	EXPECT_TRUE(meets_targets("late-bursts"));
}

TEST(the_floor_follows_a_change_of_idle_power)
{
	EXPECT_TRUE(meets_targets("floor-step"));
}

TEST(bystanders_do_not_pay_for_interrupts)
{
	EXPECT_TRUE(meets_targets("interrupts"));
}

TEST(calibration_tells_apart_tasks_that_never_sleep)
{
	EXPECT_TRUE(meets_targets("calibrated"));
}

TEST(the_pmu_tells_apart_tasks_that_never_sleep)
{
	EXPECT_TRUE(meets_targets("pmu-hogs"));
	EXPECT_TRUE(meets_targets("pmu-shared"));
}

TEST(learning_overrules_counts_that_mislead)
{
	EXPECT_TRUE(meets_targets("pmu-lies"));
}

TEST(confidence_is_high_where_it_is_earned)
{
	struct checks checks = {};
	struct score score = {};

	play(&score, find_scene("bursts"), SEED, 1U << ETOP);
	judge_together(&checks, &score, 1);
	EXPECT_TRUE(all_met(&checks));
}

/* One core runs alone for too short a time to show what is outside the cores. */
TEST(a_brief_head_start_earns_little_confidence)
{
	struct scene scene = *find_scene("cores-scaled");
	struct score score = {};

	scene.groups[1].late = 30 * MS;
	scene.seconds = 2;
	for (unsigned int seed = 1; seed <= 20; seed++)
		play(&score, &scene, seed, 1U << ETOP);
	EXPECT_LE(score.confidence.marked - score.confidence.right,
		  score.confidence.processes / 10);
}

TEST_HARNESS_MAIN
