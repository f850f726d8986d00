// SPDX-License-Identifier: GPL-2.0-only
/* The module's split, on the host: what it learns, and when it must not. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "board.h"

static void start(void)
{
	power_on();
	pass(SECOND);
}

/* Each task has a CPU, and runs on it for about half of @time. */
static void interleave(struct task *tasks, int count, s64 time)
{
	for (s64 end = board.now + time; board.now < end;) {
		int cpu = (int)(lrand48() % count);

		board.running[cpu] = lrand48() % 2 ? &tasks[cpu] : NULL;
		pass(MS / 2 + lrand48() % (2 * MS));
	}
	for (int cpu = 0; cpu < count; cpu++)
		board.running[cpu] = NULL;
	pass(10 * MS);
}

static void overlap(struct task *first, struct task *second, s64 time)
{
	board.running[1] = second;
	run(first, time);
	board.running[1] = NULL;
	pass(10 * MS);
}

static double uncertain_percent(const struct task *task)
{
	u64 uj = task->uj[ETOP_CLASS_CPU] + task->uj[ETOP_CLASS_DRAM];

	return 100. * (double)etop_uncertainty_uj(task->error, uj) / (double)uj;
}

TEST(hot_and_cool_tasks_pay_what_they_draw)
{
	struct task tasks[] = { { .watts = 3 },
				{ .watts = 9 },
				{ .watts = 24 } };

	start();
	interleave(tasks, ARRAY_SIZE(tasks), 5 * SECOND);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_TRUE_JOULES(tasks[i], 5);
		EXPECT_NEAR(tasks[i].true_uj / 8, tasks[i].uj[ETOP_CLASS_DRAM],
			    5);
	}
	EXPECT_LT(uncertain_percent(&tasks[2]), 10);
}

/* A second update, of a cool task after a hot one, is easily missed. */
TEST(slices_of_a_cool_task_are_right_beside_a_hot_one)
{
	struct task hot = { .watts = 40 }, cool = { .watts = 10 };
	int wrong = 0;

	board.idle_watts = 4;
	board.round = 1;
	start();
	for (int turn = 0; turn < 1000; turn++) {
		double uj = (double)cool.uj[ETOP_CLASS_CPU];

		run(&cool, 4 * MS);
		run(&hot, 4 * MS + lrand48() % MS);
		uj = (double)cool.uj[ETOP_CLASS_CPU] - uj;
		wrong += fabs(uj / 40000 - 1) > 0.15;
	}
	EXPECT_LT(wrong, 100);
	EXPECT_TRUE_JOULES(cool, 5);
}

/* The mean power of an interval then says nothing of that at its edges. */
TEST(slices_shorter_than_an_update_do_not_unsettle_the_phase)
{
	struct task hot = { .watts = 40 }, cool = { .watts = 10 };

	board.idle_watts = 4;
	start();
	for (int turn = 0; turn < 6000; turn++) {
		run(&hot, 750 * ETOP_US + lrand48() % (30 * ETOP_US));
		run(&cool, 750 * ETOP_US + lrand48() % (30 * ETOP_US));
	}
	/* By time, the errors would be 38% and 150%. */
	EXPECT_TRUE_JOULES(hot, 5);
	EXPECT_TRUE_JOULES(cool, 20);
}

/* Four bursty tasks take turns on one CPU, in slices shorter than an update. */
static void share_a_cpu(struct task tasks[4], s64 time)
{
	static const s64 busy[] = { 5, 3, 2, 1 }, idle[] = { 17, 13, 11, 7 };
	s64 left[4] = {}, wake[4] = {}, end = board.now + time;

	for (int i = 0; board.now < end; i = (i + 1) % 4) {
		s64 slice;

		if (!left[i] && wake[i] <= board.now)
			left[i] = busy[i] * MS;
		slice = etop_min(left[i], 750 * ETOP_US);
		run(&tasks[i], slice);
		left[i] -= slice;
		if (slice && !left[i])
			wake[i] = board.now + idle[i] * MS;
		if (!i && !(left[0] | left[1] | left[2] | left[3]))
			pass(100 * ETOP_US);
	}
	pass(10 * MS);
}

/* As on some Ryzens. Against a tick of 1 ms, its phase slips twice a second. */
TEST(a_counter_that_keeps_step_with_the_tick_is_placed_by_its_energy)
{
	struct task tasks[] = {
		{ .watts = 3 }, { .watts = 8 }, { .watts = 15 }, { .watts = 24 }
	};

	board.update = 998 * ETOP_US;
	board.idle_watts = 4;
	start();
	share_a_cpu(tasks, 10 * SECOND);
	EXPECT_NEAR(board.update, attrib.updates.period, 0.1);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_TRUE_JOULES(tasks[i], 8);
	}
}

TEST(factors_divide_the_dram_of_tasks_that_are_never_apart)
{
	struct task first = { .watts = 5, .dram_factor = ETOP_ONE / 2 };
	struct task second = { .watts = 20, .dram_factor = 2 * ETOP_ONE };

	start();
	overlap(&first, &second, 5 * SECOND);
	EXPECT_NEAR(first.true_uj / 8, first.uj[ETOP_CLASS_DRAM], 15);
	EXPECT_NEAR(second.true_uj / 8, second.uj[ETOP_CLASS_DRAM], 10);
}

/* Traffic that no scale factor shows makes the first weights far too high. */
TEST(weights_come_down_when_the_typical_one_does)
{
	struct task unseen = { .watts = 16, .dram_factor = ETOP_ONE / 16 };
	struct task heavy = { .watts = 32, .dram_factor = 8 * ETOP_ONE };
	struct task light = { .watts = 8, .dram_factor = 2 * ETOP_ONE };

	start();
	run(&unseen, 200 * MS);
	pass(100 * MS);
	run(&light, 100 * ETOP_US);
	run(&heavy, 8 * MS);
	for (int turn = 0; turn < 100; turn++) {
		run(&heavy, 3 * MS + lrand48() % MS);
		run(&light, 3 * MS + lrand48() % MS);
	}
	pass(10 * MS);
	EXPECT_NEAR(light.true_uj / 8, light.uj[ETOP_CLASS_DRAM], 10);
}

TEST(factors_of_no_work_still_share_the_charge)
{
	struct task first = { .watts = 10 }, second = first;
	struct etop_run idle = { .time = MS };

	etop_run_restate(&idle, ETOP_CLASS_DRAM, 0);
	first.dram_factor = second.dram_factor =
		etop_exp2(idle.factor[ETOP_CLASS_DRAM]);
	start();
	overlap(&first, &second, SECOND);
	EXPECT_NEAR(first.uj[ETOP_CLASS_DRAM], second.uj[ETOP_CLASS_DRAM], 10);
}

TEST(a_task_that_heats_up_is_followed)
{
	struct task tasks[] = { { .watts = 5 }, { .watts = 5 } };

	start();
	interleave(tasks, 2, 20 * SECOND);
	tasks[0].watts = 15;
	tasks[0].true_uj = 0;
	tasks[0].uj[ETOP_CLASS_CPU] = 0;
	interleave(tasks, 2, 2 * SECOND);
	EXPECT_TRUE_JOULES(tasks[0], 3);
}

TEST(tasks_that_only_run_together_are_uncertain)
{
	struct task hot = { .watts = 12 }, cool = { .watts = 4 };

	start();
	for (int i = 0; i < 200; i++)
		overlap(&hot, &cool, 5 * MS);
	EXPECT_NEAR(hot.uj[ETOP_CLASS_CPU], cool.uj[ETOP_CLASS_CPU], 10);
	EXPECT_GT(uncertain_percent(&hot), 10);
	EXPECT_GT(uncertain_percent(&cool), 10);
}

TEST(a_new_task_starts_from_its_program)
{
	struct task old[] = { { .watts = 12 }, { .watts = 4 } };
	struct task hot = { .watts = 12 }, cool = { .watts = 4 };

	start();
	interleave(old, 2, 3 * SECOND);
	hot.payer.program = old[0].payer.program;
	cool.payer.program = old[1].payer.program;
	overlap(&hot, &cool, 50 * MS);
	EXPECT_TRUE_JOULES(hot, 3);
	EXPECT_TRUE_JOULES(cool, 5);
}

TEST(a_program_in_use_outlasts_a_crowd_of_others)
{
	static struct task crowd[4 * ETOP_PROGRAMS];
	struct task old[] = { { .watts = 12 }, { .watts = 4 } };
	struct task hot = { .watts = 12 }, cool = { .watts = 4 };

	start();
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
		if (i % 128 == 0)
			interleave(old, 2, SECOND / 2);
		crowd[i].watts = 8;
		crowd[i].payer.program = lrand48() | 1 << 30;
		run(&crowd[i], 4 * MS);
	}
	pass(10 * MS);
	hot.payer.program = old[0].payer.program;
	cool.payer.program = old[1].payer.program;
	overlap(&hot, &cool, 50 * MS);
	EXPECT_TRUE_JOULES(hot, 5);
}

TEST(without_learning_all_tasks_weigh_the_same)
{
	struct task hot = { .watts = 12 }, cool = { .watts = 4 };
	u64 before;

	setup.learn = false;
	start();
	run_bursts(&hot, 50, 5 * MS);
	run_bursts(&cool, 50, 5 * MS);
	EXPECT_TRUE_JOULES(hot, 2);
	before = hot.uj[ETOP_CLASS_CPU];
	overlap(&hot, &cool, SECOND);
	EXPECT_NEAR(8e6, hot.uj[ETOP_CLASS_CPU] - before, 1);
}

TEST(a_fixed_idle_power_serves_a_package_that_never_idles)
{
	struct task task = { .watts = 12 };

	board.idle_watts = 60;
	setup.idle_uw[ETOP_CLASS_CPU] = 60000000;
	power_on();
	run(&task, 2 * SECOND);
	EXPECT_TRUE_JOULES(task, 1);
}

static void log_reading(struct etop_lane *lane, int bits)
{
	if (lane->end_reading - lane->next_reading < ETOP_LANE_READINGS)
		*etop_reading_at(lane, lane->end_reading++) =
			(struct etop_reading){
				.time = board.now,
				.speed = any_size(bits > 21 ? 32 : 11),
				.counts = lane->core->raw +
					  any_size(bits > 21 ? 32 : 10),
			};
}

FIXTURE(extremes){};

FIXTURE_VARIANT(extremes)
{
	u32 core_shift;
	u64 idle_uw;
	bool learn;
};

FIXTURE_VARIANT_ADD(extremes, plain){ 0, 0, true };
FIXTURE_VARIANT_ADD(extremes, not_learning){ 16, 0, false };
FIXTURE_VARIANT_ADD(extremes, core_counters){ 16, 0, true };
FIXTURE_VARIANT_ADD(extremes, coarsest_core_counters){ 1, 1, true };
FIXTURE_VARIANT_ADD(extremes, highest_idle_power){ 31, 1000000000, true };

FIXTURE_SETUP(extremes)
{
	board.round = 1;
	setup.core_shift = variant->core_shift;
	setup.idle_uw[ETOP_CLASS_CPU] = variant->idle_uw;
	setup.learn = variant->learn;
	power_on();
	board.lanes[1].core = board.lanes[0].core;
	board.lanes[1].sibling = &board.lanes[0];
	board.lanes[0].sibling = &board.lanes[1];
	board.cores[3].efficient = true;
}

FIXTURE_TEARDOWN(extremes)
{
}

/* The sanitizers catch any overflow or division by zero. */
TEST_F(extremes, no_input_breaks_the_accounts)
{
	static struct task tasks[16];
	const struct etop_class_account *cpu = &attrib.accounts[ETOP_CLASS_CPU];
	u64 cpu_uj = 0, dram_uj = 0;

	for (int round = 0; round < 200000; round++) {
		int wildness = round / 1000 % 2 ? 44 : 21;
		s64 time = any_size(wildness);
		struct etop_class_account before = *cpu;

		for (int lane = 0; lane < CPUS; lane++)
			if (time && lrand48() % 2)
				log_run(lane, &tasks[lrand48() % 16], board.now,
					board.now + time,
					1 + any_size(44) % time);
		board.now += time;
		log_reading(&board.lanes[lrand48() % CPUS], wildness);
		cpu_uj += any_size(wildness);
		dram_uj += any_size(wildness);
		board.throttled = lrand48() % 16 == 0;
		if (lrand48() % 100 == 0)
			tasks[lrand48() % 16].payer.program = 1 + any_size(12);
		if (lrand48() % 500 == 0)
			etop_attrib_restart(&attrib, board.now);
		sample(cpu_uj, dram_uj);

		ASSERT_TRUE(accounts_balance());
		ASSERT_LE(cpu->total_uj, cpu_uj);
		ASSERT_LE(cpu->idle_uj - before.idle_uj,
			  cpu->total_uj - before.total_uj);
		ASSERT_LE(cpu->unattributed_uj - before.unattributed_uj,
			  cpu->total_uj - before.total_uj);
	}

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i].payer.ended = true;
	board.now += 10 * SECOND;
	sample(cpu_uj, dram_uj);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_LE(tasks[i].uj[ETOP_CLASS_CPU], cpu_uj);
		EXPECT_FALSE(etop_payer_owes(&tasks[i].payer));
	}
}

TEST_HARNESS_MAIN
