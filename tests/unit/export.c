// SPDX-License-Identifier: GPL-2.0-only
/* The exporter's counters add up, never fall and stay few; its names stay text. */
#define _GNU_SOURCE
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "commands/export/charges.h"
#include "commands/export/metrics.h"
#include "folder.h"
#include "ledger.h"

#define POD "11111111-2222-3333-4444-555555555555"
#define POD_CGROUP "/kubepods/pod" POD "/" CONTAINER

static struct ledger ledger;

static void bill(const char *labels, uint64_t uj, unsigned int facts)
{
	ledger_bill(&ledger, labels, (uint64_t[MEASURES]){ uj }, facts);
}

static void close_with(uint64_t uj)
{
	ledger_close(&ledger, (uint64_t[MEASURES]){ uj });
}

static uint64_t sum_of(const char *labels)
{
	for (size_t i = 0; i < ledger.count; i++)
		if (!strcmp(ledger.rows[i]->labels, labels))
			return ledger.rows[i]->sum[MEASURE_UJ];
	return ETOP_ABSENT;
}

static void linger(void)
{
	for (int i = 0; i < LINGER_ROUNDS; i++)
		close_with(0);
}

TEST(rows_that_are_ahead_of_the_whole_are_paid_later)
{
	ledger_init(&ledger, 9, "other");
	bill("a", 300, 0);
	bill("b", 100, 0);
	bill("asleep", 0, 0);
	close_with(200);
	EXPECT_EQ(150, sum_of("a"));
	EXPECT_EQ(50, sum_of("b"));
	close_with(207);
	EXPECT_EQ(300, sum_of("a"));
	EXPECT_EQ(100, sum_of("b"));
	EXPECT_EQ(7, sum_of("other"));
	EXPECT_EQ(ETOP_ABSENT, sum_of("asleep"));
}

TEST(a_series_lingers_and_then_retires_if_it_is_unique)
{
	ledger_init(&ledger, 9, "other");
	bill("pod", 5, SUBJECT_ENDED | SUBJECT_UNIQUE);
	bill("nightly", 7, SUBJECT_ENDED);
	close_with(12);
	linger(); /* with no scrape */
	ledger_retire(&ledger);
	EXPECT_EQ(5, sum_of("pod"));
	linger();
	ledger_retire(&ledger);
	EXPECT_EQ(ETOP_ABSENT, sum_of("pod"));
	EXPECT_EQ(5, ledger.retired[MEASURE_UJ]);
	EXPECT_EQ(7, sum_of("nightly"));
	EXPECT_EQ(0, sum_of("other"));
}

TEST(rows_that_have_lingered_give_way_first_and_lose_nothing)
{
	ledger_init(&ledger, 3, "other");
	bill("session", 100, SUBJECT_ENDED);
	close_with(100);
	ledger_retire(&ledger);
	linger();
	bill("pod 1", 1, SUBJECT_ENDED);
	bill("pod 2", 2, SUBJECT_ENDED);
	close_with(3);
	EXPECT_EQ(100, ledger.retired[MEASURE_UJ]);
	EXPECT_EQ(1, sum_of("pod 1"));
	EXPECT_EQ(0, ledger.dropped);
}

TEST(the_living_come_before_the_dead_and_keep_their_rows)
{
	ledger_init(&ledger, 3, "other");
	bill("old", 1, 0);
	bill("dead", 60, 0);
	close_with(61);
	ledger_retire(&ledger);
	bill("old", 0, 0);
	bill("dead", 40, SUBJECT_ENDED);
	close_with(40);

	bill("old", 0, 0);
	bill("small", 2, 0);
	bill("large", 5, 0);
	close_with(7);
	EXPECT_EQ(1, sum_of("old"));
	EXPECT_EQ(5, sum_of("large"));
	EXPECT_EQ(ETOP_ABSENT, sum_of("dead"));
	EXPECT_EQ(60, ledger.retired[MEASURE_UJ]);
	EXPECT_EQ(42, sum_of("other"));
	EXPECT_EQ(2, ledger.dropped);
}

TEST(ten_thousand_come_and_go_and_every_microjoule_stays)
{
	uint64_t whole = 0, other = 0;

	ledger_init(&ledger, 100, "other");
	for (int pid = 0; pid < 10000;) {
		uint64_t uj = random() % 5000, sum = 0;

		for (int i = 0; i < 5; i++)
			bill(text_format("%d", pid++).chars, random() % 1000,
			     SUBJECT_ENDED | SUBJECT_UNIQUE);
		close_with(uj);
		ledger_retire(&ledger);
		whole += uj;
		for (size_t i = 0; i < ledger.count; i++)
			sum += ledger.rows[i]->sum[MEASURE_UJ];
		ASSERT_EQ(whole, sum + ledger.retired[MEASURE_UJ]);
		ASSERT_GE(100, ledger.count);
		ASSERT_LE(other, sum_of("other"));
		other = sum_of("other");
	}
	EXPECT_LT(0, ledger.retired[MEASURE_UJ]);
}

TEST(labels_are_escaped_and_cut_between_characters)
{
	struct labels labels = { 0 };
	char name[3 * LONGEST_LABEL] = "ab";

	labels_add(&labels, "a", HOSTILE_NAME "\\\302\233");
	labels_add(&labels, "b", "");
	EXPECT_STREQ("a=\"=?[2J\\\",\\n\ufffd電\\\\?\",b=\"\"", labels.text);

	for (size_t i = 2; i + 3 < sizeof(name); i += 3)
		memcpy(name + i, "電", sizeof("電"));
	labels.length = 0;
	labels_add(&labels, "c", name);
	EXPECT_GE(LONGEST_LABEL + strlen("c=\"\""), labels.length);
	EXPECT_STREQ("電...\"",
		     labels.text + labels.length - strlen("電...\""));
}

FIXTURE(logs)
{
	char folder[32];
	struct pods pods;
};

FIXTURE_SETUP(logs)
{
	ASSERT_EQ(0, chdir(mkdtemp(strcpy(self->folder, "/tmp/etop-XXXXXX"))));
	pods_open(&self->pods, "pods", "containers");
}

FIXTURE_TEARDOWN(logs)
{
	pods_close(&self->pods);
	remove_folder(self->folder);
}

TEST_F(logs, name_a_pod_that_came_and_went_within_a_round)
{
	static const char *const logs[] = {
		"pods/shop_web-7_" POD,
		"containers/web-7_shop_side-car-" CONTAINER ".log",
		"pods/lost+found",
		"pods/a_b_",
		"containers/a_b_c",
	};
	struct whereabouts where;

	pods_refresh(&self->pods);
	ASSERT_EQ(0, mkdir("pods", 0700) || mkdir("containers", 0700));
	pods_refresh(&self->pods);
	for (size_t i = 0; i < ARRAY_SIZE(logs); i++)
		ASSERT_EQ(0, mkdir(logs[i], 0700) || rmdir(logs[i]));
	pods_refresh(&self->pods);

	where = pods_locate(&self->pods, POD_CGROUP);
	EXPECT_STREQ("shop", where.namespace);
	EXPECT_STREQ("web-7", where.pod);
	EXPECT_STREQ("side-car", where.container);
	EXPECT_STREQ("", pods_locate(&self->pods, "/system.slice").pod);
	EXPECT_STREQ("", pods_locate(&self->pods, "/lxc/" POD).container);

	/* Its labels must not change for as long as its cgroup is there. */
	for (int i = 0; i < 3 * POD_NAME_ROUNDS; i++) {
		pods_refresh(&self->pods);
		ASSERT_STREQ("web-7", pods_locate(&self->pods, POD_CGROUP).pod);
	}
	for (int i = 0; i < 2 * POD_NAME_ROUNDS; i++)
		pods_refresh(&self->pods);
	EXPECT_STREQ("", pods_locate(&self->pods, POD_CGROUP).pod);
}

#define EXPECT_LINE(line) EXPECT_NE(NULL, strstr(page, "\n" line "\n"))

TEST_F(logs, a_page_has_what_was_drawn_since_the_start)
{
	static struct bills bills;
	char *page;
	size_t size;
	FILE *file = open_memstream(&page, &size);

	bills_init(&bills, 100, true);
	busy_machine();
	for (int i = 0; i < 2; i++) {
		busy_machine();
		bills_add(&bills, &self->pods, now, now - 1);
	}
	bills_write(file, &bills, now);
	fclose(file);

	EXPECT_LINE("etop_node_joules_total{class=\"cpu\"} 165.000000");
	EXPECT_LINE("etop_idle_joules_total{class=\"dram\"} 5.000000");
	EXPECT_LINE(
		"etop_program_joules_total{comm=\"cc1\",class=\"cpu\"} 72.000000");
	EXPECT_LINE(
		"etop_program_joules_total{comm=\"other\",class=\"cpu\"} 9.000000");
	EXPECT_LINE(
		"etop_process_joules_total{pid=\"5000003\",comm=\"web\",class=\"dram\"} 20.000000");
	EXPECT_EQ(NULL, strstr(page, "\"cc1\",class=\"gpu\""));
	free(page);
}

TEST_HARNESS_MAIN
