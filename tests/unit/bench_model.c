// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the accuracy benchmark itself, whatever etop makes of it. The measured
 * figures are those that docs/accuracy.md credits.
 */
#define _GNU_SOURCE
#include <kselftest_harness.h>
#include <zlib.h>

#include "../bench/output.h"
#include "../bench/updates.h"
#include "attribute/pause_plan.h"

#define SEED 100
#define UPDATES 10000

#define EXPECT_NEAR(expected, seen, part)                         \
	do {                                                      \
		double value = (seen);                            \
                                                                  \
		EXPECT_TRUE(fabs(value / (expected)-1) <= (part)) \
		TH_LOG("it is %g", value);                        \
	} while (0)

static double share_error(const char *name, unsigned int seed, int method)
{
	struct trial trial = run_trial(find_scene(name), seed, 1U << method);
	struct score score = {};

	add_trial(&score, &trial);
	free_trial(&trial);
	return mean(&score.errors[method].share);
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

static void note(struct statistic *statistic, double value)
{
	statistic->count++;
	statistic->sum += value;
	statistic->squares += value * value;
}

static int compare_times(const void *first, const void *second)
{
	const int64_t *a = first, *b = second;

	return (*a > *b) - (*a < *b);
}

/* In microseconds. */
struct timing {
	double span; /* of lateness, from the 1st percentile to the 99th */
	double deviation; /* of the intervals */
};

static struct timing time_updates(enum lateness lateness)
{
	const struct hardware hardware = { .lateness = lateness };
	struct updates updates =
		plan_updates(&hardware, MS, dice_for(SEED, FOR_UPDATES));
	struct statistic intervals = {};
	static int64_t late[UPDATES];

	for (int i = 0; i < UPDATES; i++) {
		late[i] = next_update(&updates) - i * MS;
		if (i)
			note(&intervals, (double)(late[i] - late[i - 1]));
	}
	qsort(late, UPDATES, sizeof(*late), compare_times);
	return (struct timing){
		seconds(late[UPDATES * 99 / 100] - late[UPDATES / 100]) * 1e6,
		deviation(&intervals) / US,
	};
}

TEST(updates_are_as_late_as_measured)
{
	EXPECT_NEAR(170, time_updates(BROADWELL).span, 0.1);
	EXPECT_NEAR(42, time_updates(BROADWELL).deviation, 0.1);
	EXPECT_NEAR(830, time_updates(ICE_LAKE).span, 0.1);
	EXPECT_NEAR(270, time_updates(ICE_LAKE).deviation, 0.1);
}

/* What an idle package's counter gains in each of @count steps, in watts. */
static struct statistic watch_idle(const char *name, int64_t step, int count,
				   bool timers)
{
	const struct schedule nothing = { .nr_loads = 1,
					  .loads = &(struct load){} };
	struct truth truth = {};
	struct silicon *silicon =
		new_silicon(find_scene(name), &nothing, SEED, &truth);
	struct statistic watts = {};
	uint64_t last = 0;

	for (int i = 0; i <= count; i++) {
		int64_t now = LOADED + i * step, next;
		uint64_t uj;

		while ((next = silicon_next_event(silicon)) < now)
			silicon_event(silicon, next);
		if (timers)
			take_timer(silicon, 0, now);
		uj = read_uj(silicon, 0, PACKAGE);
		if (i)
			note(&watts,
			     (double)(uj - last) * 1e-6 / seconds(step));
		last = uj;
	}
	free_silicon(silicon);
	return watts;
}

static double idle_variation(const char *name, int64_t step, int count)
{
	struct statistic watts = watch_idle(name, step, count, false);

	return deviation(&watts) / mean(&watts);
}

TEST(idle_readings_vary_as_measured)
{
	EXPECT_NEAR(0.62, idle_variation("laptop-skips", MS, UPDATES), 0.1);
	EXPECT_NEAR(0.17, idle_variation("laptop-skips", 4 * MS, UPDATES), 0.2);
	EXPECT_NEAR(0.18, idle_variation("filtered", SECOND, 300), 0.15);
}

TEST(a_1_ms_tick_can_lock_to_the_counter)
{
	EXPECT_TRUE(idle_variation("locked", MS, UPDATES) > 0.5);
	EXPECT_TRUE(idle_variation("976us", MS, UPDATES) < 0.2);
}

TEST(every_timer_wakes_an_idle_package)
{
	const struct hardware *laptop = &find_scene("laptop")->hardware;
	struct statistic left = watch_idle("laptop", MS, UPDATES, false);
	struct statistic woken = watch_idle("laptop", MS, UPDATES, true);

	EXPECT_NEAR(laptop->idle_power[PACKAGE], mean(&left), 0.001);
	EXPECT_NEAR(laptop->base_active * (double)draw_laws(SEED).wake_up / MS,
		    mean(&woken) - mean(&left), 0.01);
}

TEST(memory_bound_threads_do_not_add_up)
{
	EXPECT_NEAR(22.0 / 20, 8 * crowding(8) / 4, 0.001);
	EXPECT_NEAR(37.0 / 20, 16 * crowding(16) / 4, 0.001);
}

/* The first task never sleeps, so all that it misses is a forced pause. */
static int64_t time_paused(const char *name, bool busy, int method)
{
	struct scene scene = *find_scene(name);
	struct trial trial;
	int64_t missed;

	scene.busy = busy;
	scene.seconds = 2;
	trial = run_trial(&scene, SEED, 1U << method);
	missed = trial.end - trial.start - trial.truth[method][0].runtime;
	free_trial(&trial);
	return missed;
}

TEST(only_a_package_that_never_rested_is_paused)
{
	int64_t planned = 0;

	for (int step = 0; etop_first_pause(0, step).length; step++)
		planned += etop_first_pause(0, step).length;
	ASSERT_GT(planned, 0);
	EXPECT_EQ(planned, time_paused("steady", true, ETOP));
	EXPECT_EQ(0, time_paused("steady", false, ETOP));
	EXPECT_EQ(0, time_paused("steady", true, ETOP_NO_PAUSES));
}

TEST(a_calibration_is_over_before_the_score_begins)
{
	EXPECT_EQ(0, time_paused("calibrated", true, ETOP));
}

/* CPU time hands out what the interrupts draw, which is no task's truth. */
TEST(interrupts_draw_power_for_no_task)
{
	struct scene scene = *find_scene("interrupts");
	const struct interrupts *irq = &scene.interrupts;
	double excess = 0;
	struct trial trial;

	scene.hardware.base_active = 0;
	trial = run_trial(&scene, SEED, 1U << CPU_TIME);
	for (int i = 0; i < trial.nr_tasks; i++)
		excess += trial.answers[CPU_TIME].tasks[i].joules[PACKAGE] -
			  trial.truth[CPU_TIME][i].joules[PACKAGE];
	EXPECT_NEAR(irq->cpus * irq->watts * seconds(irq->length) /
			    seconds(irq->length + irq->gap),
		    excess / seconds(trial.end - trial.start), 0.05);
	free_trial(&trial);
}

TEST(a_recording_brings_its_own_cpus)
{
	char path[] = "/tmp/etop-schedule-XXXXXX";
	gzFile file = gzdopen(mkstemp(path), "w");
	struct scene scene;
	struct trial trial;

	ASSERT_NE(NULL, file);
	gzputs(file, "etop-schedule 1\np a\nl 0 0\n"
		     "s 0 11 0\ns 1500000 11 -1\n");
	gzclose(file);
	scene = scene_of_recording(path);
	trial = run_trial(&scene, SEED, 1U << CPU_TIME);
	unlink(path);
	EXPECT_EQ(12, nr_cpus(&scene.hardware.topology));
	EXPECT_EQ(1500 * MS, trial.truth[CPU_TIME][0].runtime);
	free_trial(&trial);
}

/* CPU time's errors are 20, and etop has marked 10 processes. */
static int misses(double share, double joules, int right)
{
	struct score score = { find_scene("1s"),
			       .confidence = { 10, 10, right } };
	struct checks checks = {};
	int missed;

	note(&score.errors[ETOP].share, share);
	note(&score.errors[ETOP].joules, joules);
	note(&score.errors[CPU_TIME].share, 20);
	note(&score.errors[CPU_TIME].joules, 20);
	judge_scene(&checks, &score);
	missed = count_missed(&checks, 0);
	free(checks.list);
	return missed;
}

TEST(a_scene_without_a_goal_still_has_targets)
{
	EXPECT_EQ(0, misses(22, 25, 9));
	EXPECT_EQ(1, misses(22.1, 25, 9));
	EXPECT_EQ(1, misses(22, 25.1, 9));
	EXPECT_EQ(1, misses(22, 25, 8));
}

TEST_HARNESS_MAIN
