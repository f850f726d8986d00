// SPDX-License-Identifier: GPL-2.0-only
/* The viewer's command line. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "options.h"
#include "util.h"

static struct options options;
static char complaint[256];

/* Parses words that have one space between them. */
static int parse(const char *line)
{
	static char words[1024];
	char *argv[16] = { "etop" }, *rest = words;
	FILE *real_stderr = stderr;
	int argc = 1, status;

	snprintf(words, sizeof(words), "%s", line);
	while (*line && (argv[argc] = strsep(&rest, " ")))
		argc++;

	complaint[0] = '\0';
	stderr = fmemopen(complaint, sizeof(complaint), "w");
	status = options_parse(&options, argc, argv);
	fclose(stderr);
	stderr = real_stderr;
	return status;
}

TEST(defaults)
{
	ASSERT_EQ(0, parse(""));
	EXPECT_FALSE(options.batch || options.json || options.threads);
	EXPECT_EQ(0, options.frames);
	EXPECT_TRUE(options.delay_s == 1);
	EXPECT_TRUE(options_select(&options, 12345));
}

TEST(flags_as_in_top)
{
	ASSERT_EQ(0, parse("-bHn3 -d 0.25 -p 1,20 --pid=300 -p0"));
	EXPECT_TRUE(options.batch && options.threads && !options.json);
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
	EXPECT_TRUE(options.batch && options.json);
	EXPECT_TRUE(options.delay_s == SHORTEST_DELAY_S);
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
		{ "--delay=", "''" },
		{ "-p 1,", "'1,'" },
		{ "-p 1;2", "'1;2'" },
		{ "-p init", "'init'" },
		{ "-p 4294967297", "-p takes" },
		{ "-b -d", "'-d' needs a value" },
		{ "-xb", "'-xb'" },
		{ "--json -xb", "'-xb'" },
		{ "--jsonl", "'--jsonl'" },
		{ "--help=me", "'--help=me'" },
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
