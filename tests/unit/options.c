// SPDX-License-Identifier: GPL-2.0-only
/* The viewer's command line. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "snapshots.h"
#include "base/util.h"

static struct options options;
static char complaint[256];

static int parse(const char *line)
{
	FILE *real_stderr = stderr;
	int status;

	complaint[0] = '\0';
	stderr = fmemopen(complaint, sizeof(complaint), "w");
	status = parse_words(&options, line);
	fclose(stderr);
	stderr = real_stderr;
	return status;
}

TEST(defaults)
{
	ASSERT_EQ(0, parse(""));
	EXPECT_FALSE(options.batch || options.format || options.view);
	EXPECT_EQ(0, options.frames);
	EXPECT_TRUE(options.delay_s == 1);
	EXPECT_TRUE(options_select(&options, 12345));
}

TEST(flags_as_in_top)
{
	ASSERT_EQ(0, parse("-bHn3 -d 0.25 -p 1,20 --pid=300 -p0"));
	EXPECT_TRUE(options.batch && options.view == VIEW_THREADS);
	EXPECT_EQ(3, options.frames);
	EXPECT_TRUE(options.delay_s == 0.25);
	EXPECT_TRUE(options_select(&options, 1));
	EXPECT_TRUE(options_select(&options, 20));
	EXPECT_TRUE(options_select(&options, 300));
	EXPECT_TRUE(options_select(&options, getpid()));
	EXPECT_FALSE(options_select(&options, 2));
}

TEST(json_is_batch_and_no_delay_is_the_shortest)
{
	ASSERT_EQ(0, parse("--json -d0"));
	EXPECT_TRUE(options.batch && options.format == FORMAT_JSON);
	EXPECT_TRUE(options.delay_s == SHORTEST_DELAY_S);
}

TEST(columns_and_order_belong_to_the_view_wherever_it_is_named)
{
	const struct column_list *list = &options.columns[VIEW_CGROUPS];

	ASSERT_EQ(0,
		  parse("--columns=path,WATTS -o-joules -H --cgroups --csv"));
	EXPECT_TRUE(options.named[VIEW_THREADS] && options.named[VIEW_CGROUPS]);
	ASSERT_EQ(2, list->count);
	EXPECT_TRUE(list->ids[0] == COLUMN_PATH &&
		    list->ids[1] == COLUMN_WATTS);
	EXPECT_TRUE(options.sort == COLUMN_JOULES && options.rising);
	ASSERT_EQ(0, parse("-o pid -u root"));
	EXPECT_TRUE(options.rising && options.user == 0);
	ASSERT_EQ(0, parse("-o +pid -u 4321"));
	EXPECT_TRUE(!options.rising && options.user == 4321);
}

TEST(bad_input_is_named)
{
	static const char *const cases[][2] = {
		{ "-n 0", "'0'" },
		{ "-n -1", "'-1'" },
		{ "-n 2x", "'2x'" },
		{ "-n 99999999999999999999", "-n takes" },
		{ "-d nan", "'nan'" },
		{ "-d -1", "'-1'" },
		{ "-d 1e9", "'1e9'" },
		{ "-d 1,5", "'1,5'" },
		{ "--delay=", "'--delay=' needs a value" },
		{ "-b -F -- x", "'-F' needs a value" },
		{ "-p 1,", "'1,'" },
		{ "-p 1;2", "'1;2'" },
		{ "-p init", "'init'" },
		{ "-p 4294967297", "-p takes" },
		{ "-b -d", "'-d' needs a value" },
		{ "-xb", "'-xb'" },
		{ "--json -xb", "'-xb'" },
		{ "--jsonl", "'--jsonl'" },
		{ "--help=me", "'--help=me'" },
		{ "--view=disks", "scope or history, not 'disks'" },
		{ "--columns=pid,watt", "no column 'watt'" },
		{ "--columns=pid,", "no column ''" },
		{ "--columns=pid,pid", "'pid' twice" },
		{ "--cgroups -o pid", "'cgroups' has no column 'pid'" },
		{ "--cgroups -p 1", "choose processes" },
		{ "--csv --columns=history", "a picture" },
		{ "--csv --json", "either" },
		{ "-u no-such-user", "'no-such-user'" },
		{ "-u 4294967295", "-u takes" },
		{ "-F " CONTAINER CONTAINER, "at most 127" },
		{ "lod", "unknown command 'lod'" },
		{ "\033c", "'\\x1bc'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(EXIT_USAGE, parse(cases[i][0]));
		EXPECT_NE(NULL, strstr(complaint, cases[i][1]))
		{
			TH_LOG("case %zu: %s", i, complaint);
		}
	}
}

TEST(pids_have_a_limit)
{
	char line[512] = "-p1";
	char *end = strchr(line, '\0');

	for (int i = 1; i < MOST_PIDS; i++)
		end = stpcpy(end, ",1");
	EXPECT_EQ(0, parse(line));
	stpcpy(end, ",1");
	EXPECT_EQ(EXIT_USAGE, parse(line));
}

TEST_HARNESS_MAIN
