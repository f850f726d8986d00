// SPDX-License-Identifier: GPL-2.0-only
/* Some of the accuracy benchmark's scenes, and checks of the benchmark itself. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "../bench/output.h"

/* Neither for tuning nor for publishing. */
#define SEED 100

static struct score play(const char *name, unsigned int seed,
			 unsigned int chosen)
{
	struct trial trial = run_trial(find_scene(name), seed, chosen);
	struct score score = {};

	add_trial(&score, &trial);
	free_trial(&trial);
	return score;
}

static double share_error(const char *name, unsigned int seed, int method)
{
	struct score score = play(name, seed, 1U << method);

	return mean(&score.errors[method].share);
}

static bool all_met(struct verdicts *verdicts)
{
	bool met = verdicts->count > 0;

	for (int i = 0; i < verdicts->count; i++)
		met &= verdicts->list[i].met;
	if (!met)
		print_verdicts(verdicts);
	fflush(stdout);
	free(verdicts->list);
	return met;
}

static bool meets_targets(const char *name)
{
	struct score score = play(name, SEED,
				  ALL_METHODS & ~(1U << ETOP_UNLEARNED |
						  1U << ETOP_NO_PAUSES));
	struct verdicts verdicts = {};

	judge_scene(&verdicts, &score);
	return all_met(&verdicts);
}

TEST(hot_and_cool_tasks_are_told_apart)
{
	EXPECT_TRUE(meets_targets("i5"));
	EXPECT_TRUE(meets_targets("bursts"));
}

TEST(speed_siblings_and_core_types_are_allowed_for)
{
	EXPECT_TRUE(meets_targets("turbo"));
	EXPECT_TRUE(meets_targets("smt"));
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
}

TEST(whoever_keeps_a_laptop_awake_pays_for_it)
{
	EXPECT_TRUE(meets_targets("laptop"));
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

TEST(confidence_is_high_only_where_it_is_earned)
{
	const struct score scores[] = {
		play("bursts", SEED, 1U << ETOP),
		play("cap-always", SEED, 1U << ETOP),
		play("never-idle", SEED, 1U << ETOP),
	};
	struct verdicts verdicts = {};

	for (int i = 0; i < COUNT_OF(scores); i++)
		judge_scene(&verdicts, &scores[i]);
	judge_together(&verdicts, scores, COUNT_OF(scores));
	EXPECT_TRUE(all_met(&verdicts));
}

/* One core runs alone for too short a time to show what is outside the cores. */
TEST(a_brief_head_start_earns_little_confidence)
{
	struct scene scene = *find_scene("cores-scaled");
	struct score score = {};

	scene.groups[1].late = 30 * MS;
	scene.seconds = 2;
	for (unsigned int seed = 1; seed <= 20; seed++) {
		struct trial trial = run_trial(&scene, seed, 1U << ETOP);

		add_trial(&score, &trial);
		free_trial(&trial);
	}
	EXPECT_LE(score.confidence.marked - score.confidence.right,
		  score.confidence.processes / 10);
}

TEST(a_seed_decides_everything)
{
	double error = share_error("i5", SEED, CPU_TIME);

	EXPECT_TRUE(error == share_error("i5", SEED, CPU_TIME));
	EXPECT_TRUE(error != share_error("i5", SEED + 1, CPU_TIME));
}

/* Tasks of 4 and 12 W each get half, and should get a quarter more or less. */
TEST(share_error_is_the_sum_of_the_differences)
{
	for (int id = CPU_TIME; id < METHODS; id++)
		EXPECT_EQ(50, lround(share_error("steady-scaled", SEED, id)));
}

/* CPU time hands out all that the counters show above the true floor. */
TEST(the_counters_hold_the_truth_and_the_floor)
{
	const char *const names[] = { "sockets", "i5", "build", "web",
				      "pipeline" };

	for (int n = 0; n < COUNT_OF(names); n++) {
		struct trial trial =
			run_trial(find_scene(names[n]), SEED, 1U << CPU_TIME);
		double truth = 0, counted = 0;

		for (int i = 0; i < trial.nr_tasks; i++) {
			truth += trial.truth[CPU_TIME][i].joules[PACKAGE];
			counted += trial.answers[CPU_TIME]
					   .tasks[i]
					   .joules[PACKAGE];
		}
		EXPECT_EQ(1000, lround(1000 * counted / truth));
		free_trial(&trial);
	}
}

TEST_HARNESS_MAIN
