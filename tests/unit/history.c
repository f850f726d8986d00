// SPDX-License-Identifier: GPL-2.0-only
/* From snapshots to the file and back: no joule is lost, and none counts twice. */
#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "folder.h"
#include "logged.h"
#include "base/util.h"
#include "commands/report/report.h"

#define HOUR 3600.0
#define MONDAY 1767571200.0 /* 5 January 2026, 00:00 UTC */
#define EXPECT_CLOSE(expected, seen)                          \
	EXPECT_TRUE(fabs((double)(expected) - (seen)) < 0.01) \
	TH_LOG("%s is %f", #seen, (double)(seen))

static char folder[] = "/tmp/etop-history-XXXXXX";
static struct text path;
static struct report report;
static struct job *hot, *mild;

static void tidy(void)
{
	remove_folder(folder);
}

static void start_at(double time, const char *zone)
{
	setenv("TZ", zone, 1);
	path = text_format("%s/history.db", mkdtemp(folder));
	laptop.path = path.chars;
	laptop.moment.time = time;
	hot = add_job("hot", 0, "/app.slice/app-gnome-org.demo.Hot-12.scope");
	mild = add_job("mild/3", 0, "/system.slice/mild.service");
	hot->watts = 10;
	mild->watts = 1;
	start_logger();
}

FIXTURE(history){};
FIXTURE_SETUP(history)
{
}
FIXTURE_TEARDOWN(history)
{
	tidy();
}

static void ask_for(struct when since, struct when until, enum grouping by)
{
	if (report.database.path)
		report_free(&report);
	if (!report_make(&report,
			 &(struct query){ NO_TARIFF, laptop.path, since, until,
					  by },
			 10, true))
		abort();
}

static void ask_all(enum grouping by)
{
	if (laptop.diary.changed && !save())
		abort();
	ask_for(when_at(-1e9), when_at(1e10), by);
}

static double joules_of(const char *name)
{
	for (size_t i = 0; i < report.line_count; i++)
		if (!strcmp(report.lines[i].name, name))
			return etop_joules(report.lines[i].uj);
	return 0;
}

static double total(void)
{
	return etop_joules(report.total_uj);
}

static int count_slots(const char *kind)
{
	sqlite3_stmt *row = database_prepare(
		&laptop.database,
		text_format("SELECT count(*) FROM slots WHERE kind = '%s'",
			    kind)
			.chars);
	int count = database_step(&laptop.database, row) ?
			    sqlite3_column_int(row, 0) :
			    -1;

	sqlite3_finalize(row);
	return count;
}

TEST_F(history, each_grouping_divides_the_same_total)
{
	static const struct {
		const char *name;
		double watts;
	} first[GROUPINGS] = { { "hot", 10 },
			       { "org.demo.Hot", 10 },
			       { "root", 11 },
			       { "app-gnome-org.demo.Hot-12.scope", 10 },
			       { "cpu-0", 13 } };

	start_at(MONDAY, "UTC");
	log_for(18, 10);
	for (int by = 0; by < GROUPINGS; by++) {
		ask_all(by);
		EXPECT_STREQ(first[by].name, report.lines[0].name);
		EXPECT_CLOSE(180 * first[by].watts, joules_of(first[by].name));
		EXPECT_CLOSE(180 * 13, total());
		EXPECT_CLOSE(0, joules_of("(other)"));
	}
	ask_all(BY_APP);
	EXPECT_CLOSE(180, joules_of("mild"));
	EXPECT_CLOSE(13, bin_watts(&report.bins[5]));
}

TEST_F(history, a_minute_that_is_written_twice_counts_once)
{
	start_at(MONDAY, "UTC");
	for (int i = 0; i < 12; i++) {
		log_for(1, 10);
		ASSERT_TRUE(save());
	}
	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(1200, joules_of("hot"));
	EXPECT_EQ(2, count_slots("minute"));
}

TEST_F(history, a_killed_logger_catches_up)
{
	start_at(MONDAY, "UTC");
	log_for(6, 10);
	ASSERT_TRUE(save());
	log_for(5, 10);
	kill_logger();
	work(890);
	start_logger();
	for (int by = BY_PROGRAM; by < GROUPINGS; by++) {
		ask_all(by);
		EXPECT_CLOSE(13000, total());
		EXPECT_CLOSE(0, joules_of("(other)"));
	}
	EXPECT_EQ(0, report.gap_count);
}

TEST_F(history, a_write_that_is_cut_off_leaves_no_trace)
{
	int status;

	start_at(MONDAY, "UTC");
	log_for(6, 10);
	ASSERT_TRUE(save());
	kill_logger();
	if (!fork()) {
		start_logger();
		log_for(60, 10);
		database_begin(&laptop.database);
		database_write(&laptop.database, &laptop.diary,
			       &laptop.sampler.now);
		sqlite3_db_cacheflush(laptop.database.handle);
		raise(SIGKILL);
	}
	wait(&status);
	ASSERT_EQ(0, access(text_format("%s-journal", path.chars).chars, F_OK));
	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(600, joules_of("hot"));
}

TEST_F(history, a_full_disk_loses_nothing_however_long_it_lasts)
{
	struct rlimit usual, full;

	start_at(MONDAY, "UTC");
	ASSERT_TRUE(save());
	getrlimit(RLIMIT_FSIZE, &usual);
	full = (struct rlimit){ 1, usual.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &full);
	log_for(1000, 60);
	save();
	setrlimit(RLIMIT_FSIZE, &usual);
	EXPECT_TRUE(laptop.database.error && laptop.database.passing);
	EXPECT_LT(laptop.diary.count, 300);
	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(600000, joules_of("hot"));
}

TEST_F(history, gaps_have_their_kinds_and_the_charge_that_they_lost)
{
	give_battery(90, true);
	start_at(MONDAY, "UTC");
	log_for(3, 10);
	work(4);
	suspend(8 * HOUR, 7000);
	sample();
	reboot(HOUR, 500);
	work(5);
	sample();
	work(20);
	reload_module();
	log_for(1, 10);

	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(10 * (34 + 7 + 10), joules_of("hot"));
	EXPECT_CLOSE(51, report.sum.seconds);
	ASSERT_EQ(3, report.gap_count);
	EXPECT_EQ(SLOT_SLEEP, report.gaps[0].kind);
	EXPECT_CLOSE(MONDAY + 34, report.gaps[0].start_time);
	EXPECT_CLOSE(MONDAY + 34 + 8 * HOUR, report.gaps[0].end_time);
	EXPECT_CLOSE(7000, report.gaps[0].drained_uj / 1e6);
	EXPECT_EQ(SLOT_OFF, report.gaps[1].kind);
	EXPECT_CLOSE(500, report.gaps[1].drained_uj / 1e6);
	EXPECT_EQ(SLOT_UNLOADED, report.gaps[2].kind);
	EXPECT_CLOSE(20 * 13, report.gaps[2].drained_uj / 1e6);
	EXPECT_TRUE(isnan(bin_watts(&report.bins[4])));

	ask_for(when_at(MONDAY + 34 + 6 * HOUR), when_at(1e10), BY_PROGRAM);
	EXPECT_CLOSE(7000.0 / 4, report.gaps[0].drained_uj / 1e6);
	ask_for((struct when){ .kind = WHEN_BOOT }, (struct when){ 0 },
		BY_PROGRAM);
	EXPECT_CLOSE(170, joules_of("hot"));
}

TEST_F(history, the_battery_shows_what_no_counter_does)
{
	give_battery(80, false);
	laptop.screen_watts = 5;
	start_at(MONDAY, "UTC");
	log_for(9, 10);
	laptop.moment.battery.in_use = true;
	sample();
	log_for(10, 10);
	drain(FULL_JOULES / 5); /* the gauge corrects itself */
	log_for(1, 10);
	ASSERT_TRUE(save());

	ask_for((struct when){ 0 }, (struct when){ 0 }, BY_APP);
	EXPECT_TRUE(report.since_unplugged);
	EXPECT_CLOSE(MONDAY + 90, report.span.start_time);
	EXPECT_CLOSE(1100, joules_of("org.demo.Hot"));
	EXPECT_CLOSE(500, joules_of(REST_NAME));
	EXPECT_CLOSE(100 * 1100 / FULL_JOULES,
		     report_number(&report, report.lines[0].uj,
				   REPORT_BATTERY));
}

TEST_F(history, a_charge_during_sleep_counts_as_plugging_in)
{
	give_battery(20, true);
	start_at(MONDAY, "UTC");
	log_for(6, 10);
	suspend(8 * HOUR, -FULL_JOULES / 2);
	sample();
	log_for(3, 10);
	ASSERT_TRUE(save());
	ask_for((struct when){ 0 }, (struct when){ 0 }, BY_PROGRAM);
	EXPECT_CLOSE(300, joules_of("hot"));
}

TEST_F(history, a_sleep_after_unplugging_is_part_of_that_time)
{
	give_battery(100, false);
	start_at(MONDAY, "UTC");
	log_for(6, 10);
	laptop.moment.battery.in_use = true;
	suspend(8 * HOUR, 9000);
	sample();
	log_for(3, 10);
	ASSERT_TRUE(save());
	ask_for((struct when){ 0 }, (struct when){ 0 }, BY_PROGRAM);
	EXPECT_CLOSE(300, joules_of("hot"));
	ASSERT_EQ(1, report.gap_count);
	EXPECT_CLOSE(9000, report.gaps[0].drained_uj / 1e6);
}

TEST_F(history, time_before_a_late_load_is_not_called_switched_off)
{
	start_at(MONDAY, "UTC");
	log_for(6, 10);
	laptop.moment.boot_id[0]++;
	laptop.moment.now_ns = 0;
	work(HOUR);
	reload_module();
	log_for(1, 10);
	ask_all(BY_PROGRAM);
	ASSERT_EQ(1, report.gap_count);
	EXPECT_EQ(SLOT_UNLOADED, report.gaps[0].kind);
}

TEST_F(history, a_clock_that_was_years_ahead_stays_out_of_the_last_hour)
{
	double now = clock_s(CLOCK_REALTIME), years = 3 * 365 * 24 * HOUR;

	give_battery(90, true);
	start_at(now - 600, "UTC");
	log_for(6, 10);
	reboot(100 + years, 0);
	log_for(6, 10);
	laptop.moment.time -= years;
	log_for(6, 10);
	ASSERT_TRUE(save());

	ask_for(when_at(now - HOUR), (struct when){ 0 }, BY_PROGRAM);
	EXPECT_CLOSE(1200, joules_of("hot"));
	EXPECT_TRUE(report.span.end_time < now);
	EXPECT_CLOSE(laptop.moment.battery.percent, report.span.end_percent);
	ask_for((struct when){ .kind = WHEN_BOOT }, (struct when){ 0 },
		BY_PROGRAM);
	EXPECT_CLOSE(laptop.moment.battery.percent, report.span.end_percent);
}

TEST_F(history, a_boot_inside_an_hour_that_is_one_sum_is_remarked_on)
{
	start_at(MONDAY, "UTC");
	log_for(30, 60);
	reboot(60, 0);
	log_for(60, HOUR);
	ASSERT_TRUE(save());
	ask_for((struct when){ .kind = WHEN_BOOT }, (struct when){ 0 },
		BY_PROGRAM);
	EXPECT_NE(NULL, strstr(report.notices.sentences[0].chars, "not quite"));
}

TEST_F(history, a_clock_that_is_set_moves_no_energy)
{
	static const double steps_s[] = { -HOUR, 40 * 365 * 24 * HOUR, -30,
					  -90 * 365 * 24 * HOUR,
					  50 * 365 * 24 * HOUR };

	start_at(MONDAY, "UTC");
	log_for(7, 10);
	for (int i = 0; i < 5; i++) {
		laptop.moment.time += steps_s[i];
		log_for(7, 10);
		ASSERT_TRUE(save());
	}
	ask_for((struct when){ .kind = WHEN_BOOT }, (struct when){ 0 },
		BY_PROGRAM);
	EXPECT_CLOSE(6 * 700, joules_of("hot"));
	EXPECT_EQ(0, report.gap_count);
}

/* In a zone that is half an hour off, with a day of 23 hours and one of 25. */
TEST_F(history, local_days_stay_apart_as_the_history_gets_coarser)
{
	static const struct {
		const char *day, *next;
		int hours;
	} days[] = { { "2026-03-08", "2026-03-09", 23 },
		     { "2026-03-09", "2026-03-10", 24 },
		     { "2026-11-01", "2026-11-02", 25 } };
	struct when since, until;

	start_at(MONDAY + 3.5 * HOUR, "NST3:30NDT,M3.2.0,M11.1.0");
	for (int day = 0; day < 310; day += 10) {
		log_for(10 * 24, HOUR);
		ASSERT_TRUE(save());
	}
	EXPECT_EQ(49, count_slots("minute"));
	EXPECT_GE(count_slots("hour"), 90 * 24);
	EXPECT_GT(count_slots("day"), 200);
	for (int i = 0; i < 3; i++) {
		ASSERT_TRUE(when_parse(&since, days[i].day, MONDAY));
		ASSERT_TRUE(when_parse(&until, days[i].next, MONDAY));
		ask_for(since, until, BY_PROGRAM);
		EXPECT_CLOSE(10 * HOUR * days[i].hours, joules_of("hot"));
	}
	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(10 * HOUR * 24 * 310, joules_of("hot"));

	/* An hour of a day that is one sum is not passed off as known. */
	ask_for(when_at(MONDAY + 5 * HOUR), when_at(MONDAY + 6 * HOUR),
		BY_PROGRAM);
	EXPECT_EQ(ETOP_ABSENT, report.total_uj);
	EXPECT_NE(NULL, strstr(report.notices.sentences[0].chars,
			       "ask for Mon 5 Jan 2026, 00:00 to"));
}

TEST_F(history, days_go_after_two_years)
{
	start_at(MONDAY, "UTC");
	for (int i = 0; i < 10; i++) {
		log_for(100, 24 * HOUR);
		ASSERT_TRUE(save());
	}
	EXPECT_EQ(2 * 366 + 1, count_slots("day"));
}

TEST_F(history, a_crowd_loses_its_cheapest_names_but_no_energy)
{
	start_at(MONDAY, "UTC");
	for (int i = 0; i < 500; i++)
		add_job(text_format("job-%d", i).chars, 0, "/jobs")->watts =
			0.5;
	sample();
	log_for(6, 10);
	ask_all(BY_PROGRAM);
	EXPECT_CLOSE(600, joules_of("hot"));
	EXPECT_GT(joules_of("(other)"), 0);
	EXPECT_CLOSE(60 * (13 + 250), total());
}

TEST(rows_that_are_ahead_of_the_totals_give_it_back)
{
	struct slot slot = slot_new(SLOT_MINUTE);

	slot.tasks_uj = 100;
	slot_charge(&slot, BY_PROGRAM, "small", 10);
	slot_charge(&slot, BY_PROGRAM, "large", 93);
	slot_trim(&slot);
	EXPECT_EQ(90, (int)slot_part_uj(&slot, BY_PROGRAM, "large"));
	EXPECT_EQ(10, (int)slot_part_uj(&slot, BY_PROGRAM, "small"));
	slot_free(&slot);
}

TEST_F(history, a_second_logger_is_refused_and_others_cannot_read)
{
	struct database second;
	struct stat status;

	umask(0);
	start_at(MONDAY, "UTC");
	EXPECT_FALSE(database_open_or_create(&second, laptop.path));
	EXPECT_NE(NULL, strstr(second.error, "another 'etop log'"));
	ASSERT_EQ(0, stat(laptop.path, &status));
	EXPECT_EQ(0, status.st_mode & 0137);
}

TEST_F(history, a_file_that_is_damaged_or_newer_is_left_alone)
{
	static const char *const harms[][2] = {
		{ "PRAGMA user_version = 2", "newer etop" },
		{ "PRAGMA application_id = 7", "not etop's history" },
		{ "PRAGMA application_id = 1702129520; PRAGMA user_version = 1;"
		  "PRAGMA writable_schema = ON;"
		  "UPDATE sqlite_master SET rootpage = 2 WHERE name = 'parts'",
		  "damaged" },
	};

	start_at(MONDAY, "UTC");
	ASSERT_TRUE(save());
	kill_logger();
	for (int i = 0; i < 3; i++) {
		struct stat before, after;
		struct database opened;
		sqlite3 *handle;

		sqlite3_open(laptop.path, &handle);
		ASSERT_EQ(0,
			  sqlite3_exec(handle, harms[i][0], NULL, NULL, NULL));
		sqlite3_close(handle);
		stat(laptop.path, &before);
		ASSERT_FALSE(database_open_or_create(&opened, laptop.path));
		EXPECT_NE(NULL, strstr(opened.error, harms[i][1]));
		database_close(&opened);
		stat(laptop.path, &after);
		EXPECT_EQ(before.st_mtim.tv_nsec, after.st_mtim.tv_nsec);
	}
}

TEST_HARNESS_MAIN
