// SPDX-License-Identifier: GPL-2.0-only
/* Rates between snapshots, and the order of the table. */
#define _GNU_SOURCE
#include <math.h>

#include <kselftest_harness.h>

#include "table.h"

#define JOULE UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

#define EXPECT_CLOSE(expected, seen) \
	EXPECT_TRUE(fabs((expected) - (seen)) < 1e-9)
#define EXPECT_UNKNOWN(seen) EXPECT_TRUE(isnan(seen))

/* Snapshot 0 stays empty. Snapshot N is taken at 2 N seconds. */
static struct snapshot snapshots[4];
static struct snapshot *now = snapshots;

static void begin(uint64_t live, uint64_t exited)
{
	uint64_t seconds = 2 * (++now - snapshots);

	now->processes.taken = true;
	now->totals = (struct etop_totals){
		.now_ns = seconds * SECOND,
		.total.uj = (live + exited + 5 * seconds) * JOULE,
		.live.uj = live * JOULE,
		.exited.uj = exited * JOULE,
		.idle.uj = 5 * seconds * JOULE,
	};
	for (int i = 0; i < 2; i++)
		snapshot_add_package(now, &(struct etop_package){ .index = i,
								  .cpus = 1 });
}

static void add(uint64_t id, pid_t pid, uint64_t born_s, uint64_t joules)
{
	struct etop_task task = {
		.id = id,
		.pid = pid,
		.start_ns = born_s * SECOND,
		.runtime_ns = joules * SECOND / 10,
		.energy.uj = joules * JOULE,
	};

	task_list_add(&now->processes, &task);
}

static void add_domain(int package, uint64_t read_s, uint64_t joules)
{
	struct etop_domain domain = {
		.package = package,
		.time_ns = read_s * SECOND,
		.uj = joules * JOULE,
	};

	snapshot_add_domain(now, &domain);
}

static void finish(void)
{
	snapshot_finish(now, now - 1);
}

static double watts_of(pid_t pid)
{
	for (size_t i = 0; i < now->processes.count; i++)
		if (now->processes.rows[i].task.pid == pid)
			return now->processes.rows[i].watts;
	abort();
}

static double book(enum book which)
{
	return now->books[which].watts;
}

static bool has_notice(const char *words)
{
	struct text notices[MOST_NOTICES];

	for (size_t i = snapshot_notices(now, notices); i--;)
		if (strstr(notices[i].chars, words))
			return true;
	return false;
}

TEST(one_snapshot_has_joules_but_no_watts)
{
	begin(100, 0);
	add(1, 10, 0, 100);
	add_domain(0, 2, 110);
	finish();
	EXPECT_UNKNOWN(watts_of(10));
	EXPECT_UNKNOWN(now->domains[0].watts);
	for (int i = 0; i < BOOKS; i++)
		EXPECT_UNKNOWN(book(i));
	EXPECT_EQ(110 * JOULE, now->books[BOOK_TOTAL].uj);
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
	EXPECT_CLOSE(0.5, now->processes.rows[1].cpus);
	EXPECT_CLOSE(10, book(BOOK_TOTAL));
	EXPECT_CLOSE(5, book(BOOK_PROCESSES));
	EXPECT_CLOSE(5, book(BOOK_IDLE));
	EXPECT_CLOSE(0, book(BOOK_OTHER));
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
	EXPECT_CLOSE(0, book(BOOK_PROCESSES));
}

TEST(exited_watts_leave_out_what_rows_have_shown)
{
	begin(1000, 0);
	add(1, 10, 0, 1000);
	finish();
	/* It drew 2 J more, short processes 6 J, and one without a row 4 J. */
	begin(4, 1008);
	finish();
	EXPECT_CLOSE(4, book(BOOK_EXITED));
	EXPECT_CLOSE(2, book(BOOK_OTHER));
	EXPECT_EQ(1008 * JOULE, now->books[BOOK_EXITED].uj);
	EXPECT_EQ(4 * JOULE, now->books[BOOK_OTHER].uj);
}

TEST(the_end_of_a_process_without_a_row_makes_no_spike)
{
	begin(1000, 0);
	finish();
	begin(0, 1002);
	finish();
	EXPECT_CLOSE(1, book(BOOK_EXITED));
}

TEST(rows_ahead_of_the_totals_make_nothing_negative)
{
	begin(10, 0);
	add(1, 10, 0, 10);
	finish();
	begin(20, 0);
	add(1, 10, 0, 21);
	finish();
	EXPECT_EQ(0, now->books[BOOK_OTHER].uj);
	EXPECT_CLOSE(0, book(BOOK_OTHER));
	EXPECT_CLOSE(0, book(BOOK_EXITED));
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
	EXPECT_UNKNOWN(book(BOOK_TOTAL));
}

TEST(a_domain_is_timed_by_its_own_readings)
{
	begin(0, 0);
	add_domain(0, 1, 10);
	finish();
	begin(0, 0);
	add_domain(0, 4, 40);
	finish();
	EXPECT_CLOSE(10, now->domains[0].watts);
	begin(0, 0);
	add_domain(0, 4, 40);
	finish();
	EXPECT_CLOSE(10, now->domains[0].watts);
}

TEST(a_stale_counter_has_no_watts_nor_has_its_catching_up)
{
	for (uint64_t i = 1; i <= 3; i++) {
		begin(0, 0);
		now->packages[1].stale = i == 2;
		add_domain(0, 2 * i, 10 * i);
		add_domain(1, 2 * i, i == 3 ? 500 : 10);
		finish();
		EXPECT_EQ(i == 2, has_notice("1 of 2 packages"));
		EXPECT_UNKNOWN(now->domains[1].watts);
		EXPECT_UNKNOWN(book(BOOK_TOTAL));
	}
	EXPECT_CLOSE(5, now->domains[0].watts);
}

TEST(an_unseen_floor_and_a_slow_counter_are_noticed)
{
	begin(0, 0);
	now->packages[1].floor_uw[ETOP_CLASS_CPU] = ETOP_ABSENT;
	finish();
	EXPECT_TRUE(has_notice("idle floor"));
	EXPECT_TRUE(has_notice("floor_cpu_mw=MW."));
	begin(0, 0);
	finish();
	EXPECT_FALSE(has_notice(""));
	now->packages[0].update_ns = SECOND;
	EXPECT_TRUE(has_notice("every 1 s"));
}

TEST(the_table_ranks_by_watts_then_joules_and_selects_pids)
{
	static const pid_t order[] = { 12, 11, 10, 13 };
	struct options options = { 0 };
	struct table table = { 0 };

	begin(0, 0);
	add(1, 10, 0, 5);
	add(2, 11, 0, 50);
	finish();
	begin(0, 0);
	add(1, 10, 0, 5);
	add(2, 11, 0, 50);
	add(3, 12, 3, 1);
	add(4, 13, 0, 900);
	finish();

	table_fill(&table, &now->processes, &options);
	ASSERT_EQ(4, table.count);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(order[i], table.rows[i]->task.pid);

	options = (struct options){ .pid_count = 1, .pids = { 10 } };
	table_fill(&table, &now->processes, &options);
	ASSERT_EQ(1, table.count);
	EXPECT_EQ(10, table.rows[0]->task.pid);
	table_free(&table);
}

TEST_HARNESS_MAIN
