// SPDX-License-Identifier: GPL-2.0-only
/* Rates between snapshots, and the memory of what has ended. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "snapshots.h"
#include "commands/view/summary.h"

static const struct use *use_of(pid_t pid)
{
	for (size_t i = 0; i < now->processes.count; i++)
		if (now->processes.rows[i].task.pid == pid)
			return &now->processes.rows[i].use;
	abort();
}

static double watts(const struct use *use)
{
	return etop_joules(use->gain[MEASURE_UJ]) / now->task_seconds;
}

static double watts_of(pid_t pid)
{
	return watts(use_of(pid));
}

static double watts_in(enum machine_account which)
{
	return snapshot_consumption(now, which, false).watts;
}

static uint64_t uj_in(enum machine_account which)
{
	return snapshot_consumption(now, which, false).uj;
}

static bool has_notice(const char *words)
{
	for (int i = 0; i < NOTICES; i++) {
		struct text notice = summary_notice(now, i);

		if (*notice.chars && strstr(notice.chars, words))
			return true;
	}
	return false;
}

TEST(one_snapshot_has_joules_but_no_watts)
{
	begin(100, 0);
	add(1, 10, 0, 100);
	add_domain("", 0, 2, 110);
	finish();
	EXPECT_UNKNOWN(watts_of(10));
	EXPECT_UNKNOWN(now->domains[0].drawn.watts);
	for (int i = 0; i < MACHINE_ACCOUNTS; i++)
		EXPECT_UNKNOWN(watts_in(i));
	EXPECT_EQ(110 * JOULE, uj_in(ACCOUNT_TOTAL));
}

TEST(watts_cover_the_last_interval)
{
	begin(107, 0);
	add(2, 10, 0, 100);
	add(1, 11, 0, 7);
	finish();
	begin(117, 0);
	add(2, 10, 0, 110);
	add(1, 11, 0, 7);
	finish();
	EXPECT_CLOSE(5, watts_of(10));
	EXPECT_CLOSE(0, watts_of(11));
	EXPECT_EQ(SECOND, use_of(10)->gain[MEASURE_RUNTIME_NS]);
	EXPECT_CLOSE(10, watts_in(ACCOUNT_TOTAL));
	EXPECT_CLOSE(5, watts_in(ACCOUNT_PROCESSES));
	EXPECT_CLOSE(5, watts_in(ACCOUNT_IDLE));
	EXPECT_CLOSE(0, watts_in(ACCOUNT_OTHER));
}

TEST(a_reused_pid_starts_from_nothing)
{
	begin(100, 0);
	add(1, 10, 0, 100);
	finish();
	begin(6, 100);
	add(2, 10, 3, 6);
	finish();
	EXPECT_CLOSE(3, watts_of(10));
}

TEST(an_old_task_seen_for_the_first_time_makes_no_spike)
{
	begin(1000, 0);
	finish();
	begin(1000, 0);
	add(1, 10, 0, 1000);
	finish();
	EXPECT_UNKNOWN(watts_of(10));
	EXPECT_CLOSE(0, watts_in(ACCOUNT_PROCESSES));
}

TEST(exited_watts_leave_out_what_rows_have_shown)
{
	begin(1000, 0);
	add(1, 10, 0, 1000);
	finish();
	/* It drew 2 J more, short processes 6 J, and one without a row 4 J. */
	begin(4, 1008);
	finish();
	EXPECT_CLOSE(4, watts_in(ACCOUNT_EXITED));
	EXPECT_CLOSE(2, watts_in(ACCOUNT_OTHER));
	EXPECT_EQ(1008 * JOULE, uj_in(ACCOUNT_EXITED));
	EXPECT_EQ(4 * JOULE, uj_in(ACCOUNT_OTHER));
}

TEST(the_end_of_a_process_without_a_row_makes_no_spike)
{
	begin(1000, 0);
	finish();
	begin(0, 1002);
	finish();
	EXPECT_CLOSE(1, watts_in(ACCOUNT_EXITED));
}

TEST(rows_ahead_of_the_totals_make_nothing_negative)
{
	begin(10, 0);
	add(1, 10, 0, 10);
	finish();
	begin(20, 0);
	add(1, 10, 0, 21);
	finish();
	EXPECT_EQ(0, uj_in(ACCOUNT_OTHER));
	EXPECT_CLOSE(0, watts_in(ACCOUNT_OTHER));
	EXPECT_CLOSE(0, watts_in(ACCOUNT_EXITED));
}

TEST(an_interval_without_length_has_no_watts)
{
	begin(10, 0);
	add(1, 10, 0, 10);
	finish();
	begin(11, 0);
	now->totals.now_ns = 2 * SECOND;
	add(1, 10, 0, 11);
	finish();
	EXPECT_UNKNOWN(watts_of(10));
	EXPECT_UNKNOWN(watts_in(ACCOUNT_TOTAL));
}

TEST(a_domain_is_timed_by_its_own_readings)
{
	begin(0, 0);
	add_domain("", 0, 1, 10);
	finish();
	begin(0, 0);
	add_domain("", 0, 4, 40);
	finish();
	EXPECT_CLOSE(10, now->domains[0].drawn.watts);
	begin(0, 0);
	add_domain("", 0, 4, 40);
	finish();
	EXPECT_CLOSE(10, now->domains[0].drawn.watts);
}

TEST(a_stale_counter_has_no_watts_nor_has_its_catching_up)
{
	for (uint64_t i = 1; i <= 3; i++) {
		begin(0, 0);
		now->packages[1].stale = i == 2;
		add_domain("", 0, 2 * i, 10 * i);
		add_domain("", 1, 2 * i, i == 3 ? 500 : 10);
		finish();
		EXPECT_EQ(i == 2, has_notice("1 of 2 packages"));
		EXPECT_UNKNOWN(now->domains[1].drawn.watts);
		EXPECT_UNKNOWN(watts_in(ACCOUNT_TOTAL));
	}
	EXPECT_CLOSE(5, now->domains[0].drawn.watts);
}

TEST(unknown_idle_power_and_a_slow_counter_are_noticed)
{
	begin(0, 0);
	now->packages[1].floor_uw[ETOP_CLASS_CPU] = ETOP_ABSENT;
	finish();
	EXPECT_TRUE(has_notice("Idle power"));
	EXPECT_TRUE(has_notice("floor_cpu_mw=MW."));
	begin(0, 0);
	finish();
	EXPECT_FALSE(has_notice(""));
	now->packages[0].update_ns = SECOND;
	EXPECT_TRUE(has_notice("every 1 s"));
}

TEST(estimated_idle_power_is_noticed_with_a_remedy_that_can_work)
{
	begin(0, 0);
	now->packages[1].floor_uw[ETOP_CLASS_CPU] = ETOP_ABSENT;
	now->info.floor_estimated = now->packages[0].pausable = 1;
	finish();
	EXPECT_TRUE(has_notice("errs high, so processes' joules err low."));
	EXPECT_FALSE(has_notice("calibrate"));
	now->packages[1].pausable = 1;
	EXPECT_TRUE(has_notice("calibrate"));
	EXPECT_FALSE(has_notice("floor_cpu_mw"));
	now->info.calibration_ns = SECOND;
	EXPECT_FALSE(has_notice("calibrate"));
}

TEST(calibration_is_suggested_for_unsure_processes_that_hardly_sleep)
{
	struct account *cpu_bound;

	for (uint64_t joules = 100; joules <= 120; joules += 20) {
		begin(joules, 0);
		add(1, 10, 0, joules);
		finish();
	}
	cpu_bound = now->processes.rows;
	now->info.learning = now->packages[0].pausable = 1;
	cpu_bound->use.uncertainty_uj = 30 * JOULE;
	EXPECT_FALSE(has_notice("calibrate"));
	cpu_bound->use.gain[MEASURE_WAKEUPS] = 2;
	EXPECT_TRUE(has_notice("calibrate"));
	now->packages[0].pausable = 0;
	EXPECT_FALSE(has_notice("calibrate"));
	now->packages[0].pausable = 1;
	cpu_bound->use.uncertainty_uj = JOULE;
	EXPECT_FALSE(has_notice("calibrate"));
}

TEST(losses_are_noticed_in_their_own_interval_and_filtering_always)
{
	for (int i = 0; i < 3; i++) {
		begin(0, 0);
		now->info.samples = 997 * (uint64_t)i;
		now->info.missed_ticks = i ? 53 : 50;
		now->info.lost_runs = i ? 9 : 2;
		now->packages[1].filtered = 1;
		finish();
		EXPECT_TRUE(has_notice("filtering"));
		EXPECT_EQ(i == 1, has_notice("Missed 3 of 1000 samples"));
		EXPECT_EQ(i == 1, has_notice("Lost 7 runs"));
	}
}

TEST(the_source_names_providers_and_owns_up_to_a_model)
{
	begin(0, 0);
	add_domain("package-0", 0, 0, 0);
	tree_add_probe(&now->tree,
		       &(struct etop_probe){ .name = "msr", .pid = -1 });
	tree_add_probe(&now->tree,
		       &(struct etop_probe){ .name = "fan", .pid = 7 });
	tree_add_probe(&now->tree, &(struct etop_probe){ .name = "off",
							 .pid = 8,
							 .state = ETOP_STALE });
	now->info.modelled = 1;
	finish();
	EXPECT_EQ(0, strcmp("Intel RAPL at 1000 Hz + fan",
			    summary_source(now).chars));
	EXPECT_TRUE(has_notice("modelled"));
}

TEST(ended_processes_carry_only_the_watts_of_this_interval)
{
	const struct account *ended;

	begin(1000, 0);
	add_to(&now->processes, 2, 20, "cc1", 0, 1000);
	finish();
	begin(0, 1510);
	add_exit(2, "cc1", 0, 1004, 1);
	add_exit(3, "cc1", 3, 6, 1);
	add_exit(4, "cc1", 1, 500, 1); /* its last charge came a frame late */
	finish();
	ASSERT_EQ(1, now->ended.count);
	ended = now->ended.rows;
	EXPECT_EQ(3, ended->ended);
	EXPECT_EQ(1510 * JOULE, ended->use.sum[MEASURE_UJ]);
	EXPECT_CLOSE(5, watts(&ended->use));

	begin(0, 1510);
	finish();
	ended = now->ended.rows;
	EXPECT_EQ(1510 * JOULE, ended->use.sum[MEASURE_UJ]);
	EXPECT_CLOSE(0, watts(&ended->use));
	EXPECT_CLOSE(5, ended->use.history[1]);
}

TEST(a_process_that_ends_while_it_is_read_counts_once)
{
	begin(10, 0);
	add(1, 10, 0, 10);
	add_exit(1, "task", 0, 12, 0)->end_ns = now->totals.now_ns + 1;
	finish();
	EXPECT_EQ(0, now->ended.count);
	begin(0, 12);
	finish();
	ASSERT_EQ(1, now->ended.count);
	EXPECT_CLOSE(1, watts(&now->ended.rows[0].use));
}

TEST(the_ended_pass_to_their_nearest_living_ancestor)
{
	begin(0, 5);
	add_exit(3, "cc1", 0, 5, 2);
	finish();
	begin(0, 12);
	add_exit(5, "cc1", 3, 7, 4);
	add_exit(4, "make", 3, 0, 2);
	add_exit(2, "make", 0, 0, 1);
	finish();
	ASSERT_EQ(2, now->ended.count);
	EXPECT_STREQ("cc1", now->ended.rows[0].task.comm);
	EXPECT_EQ(1, now->ended.rows[0].task.heir_id);
	EXPECT_EQ(2, now->ended.rows[0].ended);
}

static const struct account *ended_group(const char *name)
{
	const struct account *found = NULL;

	for (size_t i = 0; i < now->ended.count; i++) {
		if (strcmp(now->ended.rows[i].task.comm, name) != 0)
			continue;
		if (found)
			abort();
		found = &now->ended.rows[i];
	}
	if (!found)
		abort();
	return found;
}

static uint64_t ended_joules(const char *name)
{
	uint64_t uj = 0;

	for (size_t i = 0; i < now->ended.count; i++)
		if (!name || !strcmp(now->ended.rows[i].task.comm, name))
			uj += now->ended.rows[i].use.sum[MEASURE_UJ];
	return uj / JOULE;
}

/* Following the chain anew from each link would outlast the test's time limit. */
TEST(a_long_chain_of_exits_passes_to_its_living_ancestor)
{
	begin(0, 100000);
	for (uint64_t id = 100001; id > 1; id--)
		add_exit(id, "sh", 0, 1, id - 1);
	finish();
	EXPECT_EQ(1, ended_group("sh")->task.heir_id);
	EXPECT_EQ(100000, ended_group("sh")->ended);
}

/* Without a name, it is a remainder. */
static void add_program(uint64_t id, const char *name, uint64_t processes,
			uint64_t joules)
{
	struct etop_program program = {
		.id = id,
		.remainder = !name,
		.processes = processes,
		.runtime_ns = joules * SECOND / 10,
		.wakeups = joules * 100,
		.energy = energy(joules),
		.uncertainty_uj = joules * JOULE / 20,
	};

	snprintf(program.comm, sizeof(program.comm), "%s", name ?: "");
	snapshot_add_program(now, &program);
}

TEST(programs_that_ended_before_the_history_have_their_joules)
{
	begin(0, 46);
	add_program(1, "encode", 1, 36);
	add_program(2, "true", 4000, 8);
	add_program(2, "true", 5000, 10); /* it changed while it was read */
	add_exit(9, "true", 1, 1, 1);
	now->lost_exits = 5000;
	finish();
	EXPECT_EQ(36, ended_joules("encode"));
	EXPECT_EQ(10, ended_joules("true"));
	EXPECT_EQ(1, ended_group("encode")->ended);
	EXPECT_UNKNOWN(watts(&ended_group("encode")->use));
	EXPECT_EQ(ETOP_CONFIDENCE_HIGH,
		  use_confidence(&ended_group("encode")->use));
}

TEST(lost_exits_carry_only_the_watts_of_this_interval)
{
	const struct account *encode;

	begin(110, 20);
	add_to(&now->processes, 2, 20, "encode", 0, 100);
	add_to(&now->processes, 3, 30, "encode", 0, 10);
	add_program(1, "encode", 1, 20);
	add_exit(1, "encode", 0, 20, ETOP_ABSENT);
	finish();

	/* One drew 6 J more, and two others 30 J and 4 J. One goes on. */
	begin(10, 160);
	add_to(&now->processes, 3, 30, "encode", 0, 10);
	add_program(1, "encode", 4, 160);
	add_exit(5, "encode", 3, 4, ETOP_ABSENT);
	now->lost_exits = 2;
	finish();
	encode = ended_group("encode");
	EXPECT_EQ(4, encode->ended);
	EXPECT_EQ(160, ended_joules("encode"));
	EXPECT_CLOSE(20, watts(&encode->use));
	EXPECT_EQ(4 * SECOND, encode->use.gain[MEASURE_RUNTIME_NS]);

	snapshot_reset(now);
	begin(0, 178);
	add_program(1, "encode", 5, 178);
	now->lost_exits = 1;
	finish();
	EXPECT_EQ(8, ended_joules("encode"));
	EXPECT_CLOSE(4, watts(&ended_group("encode")->use));
}

TEST(what_the_module_moves_to_a_remainder_counts_once)
{
	begin(0, 5);
	add_program(1, "a", 1, 2);
	add_program(2, "b", 1, 3);
	now->lost_exits = 2;
	finish();

	/* Both went into it, with 7 J unseen and "c". Then "b" ran again. */
	begin(0, 17);
	add_program(3, NULL, 10, 13);
	add_program(4, "b", 1, 4);
	add_exit(20, "c", 3, 1, 1);
	now->lost_exits = 8;
	finish();
	EXPECT_EQ(2, ended_joules("a"));
	EXPECT_EQ(7, ended_joules("b"));
	EXPECT_EQ(7, ended_joules("(other names)"));
	EXPECT_EQ(7, ended_group("(other names)")->ended);
	EXPECT_EQ(17, ended_joules(NULL));
}

TEST(cheap_names_push_out_no_expensive_program_and_stay_in_the_sum)
{
	begin(0, 5036);
	add_exit(2, "encode", 0, 36, 1)->end_ns = 1;
	for (uint64_t id = 3; id < 5003; id++)
		add_exit(id, text_format("%d", (int)id).chars, 0, 1, 1);
	finish();
	EXPECT_GE(MOST_ENDED_GROUPS, now->ended.count);
	EXPECT_EQ(36, ended_joules("encode"));
	EXPECT_EQ(5036, ended_joules(NULL));
}

TEST(a_program_with_many_ancestors_keeps_its_total)
{
	begin(0, 5000);
	for (uint64_t ancestor = 1; ancestor <= 5000; ancestor++)
		add_exit(10000 + ancestor, "cc1", 0, 1, ancestor);
	finish();
	EXPECT_GE(MOST_ENDED_GROUPS, now->ended.count);
	EXPECT_EQ(5000, ended_joules("cc1"));
}

TEST(removed_cgroups_are_remembered_within_bounds)
{
	begin(0, 0);
	add_cgroup(1, ETOP_ABSENT, "/", 0, 0);
	for (uint64_t id = 2; id < 5000; id++)
		add_cgroup(id, 1, "/job", 0, id);
	finish();
	EXPECT_EQ(1 + MOST_REMOVED_CGROUPS, now->cgroups.count);
	EXPECT_EQ(1, now->cgroups.rows[0].id);
	EXPECT_EQ(5000 - MOST_REMOVED_CGROUPS, now->cgroups.rows[1].id);
}

TEST(a_removed_cgroup_has_its_last_watts_and_then_stays)
{
	begin(0, 0);
	add_cgroup(1, ETOP_ABSENT, "/", 100, 0);
	add_cgroup(2, 1, "/old", 100, 0);
	finish();
	begin(0, 0);
	add_cgroup(1, ETOP_ABSENT, "/", 110, 0);
	add_cgroup(2, 1, "/old", 103, 0);
	add_cgroup(2, 1, "/old", 104, 1);
	add_cgroup(3, 1, "/brief", 6, 1);
	finish();
	ASSERT_EQ(3, now->cgroups.count);
	EXPECT_TRUE(now->cgroups.rows[1].cgroup.removed);
	EXPECT_CLOSE(2, watts(&now->cgroups.rows[1].use));
	EXPECT_CLOSE(3, watts(&now->cgroups.rows[2].use));

	begin(0, 0);
	add_cgroup(1, ETOP_ABSENT, "/", 110, 0);
	finish();
	ASSERT_EQ(3, now->cgroups.count);
	EXPECT_STREQ("/brief", now->cgroups.rows[2].cgroup.path);
	EXPECT_CLOSE(0, watts(&now->cgroups.rows[2].use));
	EXPECT_EQ(6 * JOULE, now->cgroups.rows[2].use.sum[MEASURE_UJ]);
}

TEST(a_reset_starts_every_sum_from_zero)
{
	begin(600, 0);
	add(1, 10, 0, 100);
	add(2, 11, 0, 200);
	add_domain("", 0, 2, 610);
	finish();
	snapshot_reset(now);
	EXPECT_EQ(0, uj_in(ACCOUNT_TOTAL));
	begin(104, 506);
	add(1, 10, 0, 104);
	add_exit(2, "task", 0, 206, 1);
	add_exit(3, "task", 0, 300, 1); /* was in no list at the reset */
	add_domain("", 0, 4, 630);
	finish();
	EXPECT_EQ(4 * JOULE, use_of(10)->sum[MEASURE_UJ]);
	EXPECT_EQ(6 * JOULE, now->ended.rows[0].use.sum[MEASURE_UJ]);
	EXPECT_EQ(10 * JOULE, uj_in(ACCOUNT_TASKS));
	EXPECT_EQ(20 * JOULE, now->domains[0].drawn.uj);
	EXPECT_EQ(ETOP_CONFIDENCE_HIGH, use_confidence(use_of(10)));
}

TEST(idle_energy_is_shared_by_interval_so_no_sum_falls)
{
	begin(10, 0);
	add(1, 10, 0, 10);
	add(2, 11, 0, 0);
	finish();
	EXPECT_EQ(20 * JOULE, use_energy(use_of(10)->sum, MEASURE_UJ, true));
	begin(1010, 0);
	add(1, 10, 0, 10);
	add(2, 11, 0, 1000);
	finish();
	EXPECT_EQ(20 * JOULE, use_energy(use_of(10)->sum, MEASURE_UJ, true));
	EXPECT_EQ(1010 * JOULE, use_energy(use_of(11)->sum, MEASURE_UJ, true));
	EXPECT_EQ(0, snapshot_consumption(now, ACCOUNT_IDLE, true).uj);
	EXPECT_CLOSE(505, snapshot_consumption(now, ACCOUNT_TASKS, true).watts);

	/* With no one to charge, it is not lost either. */
	begin(1010, 0);
	add(1, 10, 0, 10);
	add(2, 11, 0, 1000);
	finish();
	EXPECT_CLOSE(5, snapshot_consumption(now, ACCOUNT_OTHER, true).watts);
}

TEST(a_step_lasts_until_the_counter_moves)
{
	struct etop_sample old = { .time_ns = SECOND / 2, .package_uj = 1 },
			   from = { .time_ns = SECOND, .package_uj = 5 };
	struct etop_sample still = { .time_ns = SECOND + 1000,
				     .package_uj = 5 };
	struct etop_sample moved = { .time_ns = SECOND + 8000,
				     .package_uj = 9 };

	begin(0, 0);
	EXPECT_TRUE(snapshot_add_step(now, 0, &old, &from));
	EXPECT_FALSE(snapshot_add_step(now, 0, &from, &still));
	EXPECT_TRUE(snapshot_add_step(now, 0, &from, &moved));
	ASSERT_EQ(1, now->step_count);
	EXPECT_EQ(8000, now->steps[0].end_ns - now->steps[0].start_ns);
}

TEST_HARNESS_MAIN
