// SPDX-License-Identifier: GPL-2.0-only
/* The command line of `etop record`, its table and its folded stacks. */
#define _GNU_SOURCE
#include <locale.h>
#include <math.h>

#include <kselftest_harness.h>

#include "commands/record/request.h"
#include "base/util.h"

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })
#define EXPECT_HOLDS(text, part) EXPECT_NE(NULL, strstr(text, part))

static struct profile profile = { .subject = "app --fast", .seconds = 2 };
static char output[1 << 16];

/* The first name is the thread's. Those that start with sys_ are the kernel's. */
static void spend(double joules, double seconds, char **names)
{
	struct node *node = &profile.root;

	for (; *names; names++) {
		bool kernel = !strncmp(*names, "sys_", 4);
		enum frame_kind kind = kernel ? FRAME_KERNEL : FRAME_USER;

		node = profile_call(
			&profile, node,
			profile_frame(&profile,
				      node->frame ? kind : FRAME_THREAD, *names,
				      kernel ? "kernel" : "app"));
	}
	profile_add(&profile, node,
		    (struct cost){ llround(joules * 1e6),
				   llround(seconds * 1e9) });
}

static const char *written(void (*write)(FILE *, const struct profile *))
{
	FILE *stream = fmemopen(output, sizeof(output), "w");

	profile_finish(&profile);
	write(stream, &profile);
	fclose(stream);
	return output;
}

static void spend_the_usual(void)
{
	spend(10, 0.5, WORDS("app", "main", "hot"));
	spend(5, 0.5, WORDS("app", "main", "cool", "sys_read"));
	spend(20, 0.5, WORDS("app", "main", "hot", "hot"));
	spend(5, 0.5, WORDS("app", "main", "cool"));
	spend(0, 0, WORDS("app", "main", "free"));
}

TEST(folded_stacks_are_in_microjoules)
{
	spend_the_usual();
	EXPECT_STREQ("app;main;cool 5000000\n"
		     "app;main;cool;sys_read_[k] 5000000\n"
		     "app;main;hot 10000000\n"
		     "app;main;hot;hot 20000000\n",
		     written(write_folded));
}

TEST(the_table_ranks_by_energy_and_counts_recursion_once)
{
	spend_the_usual();
	profile.simulated = true;
	profile.flaws = (struct flaws){ .samples = 900,
					.lost_samples = 1,
					.frames = 3000,
					.unknown_frames = 2 };
	EXPECT_STREQ(
		"Energy profile of app --fast\n"
		"40.000 J in 2.00 s, on simulated silicon\n\n"
		"    SELF_J  SELF%    TOTAL_J TOTAL%  TIME%   WATTS  OBJECT             FUNCTION\n"
		"    30.000   75.0     30.000   75.0   50.0    30.0  app                hot\n"
		"     5.000   12.5     10.000   25.0   25.0    10.0  app                cool\n"
		"     5.000   12.5      5.000   12.5   25.0    10.0  kernel             sys_read\n"
		"     0.000    0.0     40.000  100.0    0.0       -  app                main\n"
		"\nSamples: 900 (1 lost). Frames: 3000 (2 unknown).\n",
		written(write_whole_table));
}

static void write_every_form(FILE *stream, const struct profile *finished)
{
	write_folded(stream, finished);
	write_whole_table(stream, finished);
	write_flame_graph(stream, finished);
}

TEST(every_form_owns_up_to_a_model)
{
	spend(1, 1, WORDS("app", "main"));
	profile.modelled = true;
	EXPECT_HOLDS(written(write_every_form),
		     "[modelled];app;main 1000000\n");
	EXPECT_HOLDS(output, " s, modelled\n");
	EXPECT_HOLDS(output, ">modelled</tspan>");
}

TEST(every_form_owns_up_to_an_estimated_idle_power)
{
	spend(1, 1, WORDS("app", "main"));
	profile.floor_estimated = true;
	EXPECT_HOLDS(written(write_every_form),
		     "[floor estimated high, joules low];app;main 1000000\n");
	EXPECT_HOLDS(output, "errs high, so processes' joules err low.\n");
	EXPECT_HOLDS(output, " joules err low.</text>");
}

static void write_one_row(FILE *stream, const struct profile *finished)
{
	write_table(stream, finished, 1);
}

TEST(a_short_table_sums_up_the_rest)
{
	spend_the_usual();
	EXPECT_HOLDS(written(write_one_row),
		     " hot\n    10.000   25.0 in 3 more\n");
}

TEST(each_flaw_comes_with_its_remedy)
{
	spend_the_usual();
	profile.flaws = (struct flaws){ .cut_uj = 20000000,
					.unknown_uj = 10000000,
					.unsampled_uj = 4000000,
					.lost_uj = 200000,
					.lost_threads = 7 };
	written(write_whole_table);
	EXPECT_HOLDS(output, "50% of the energy is in stacks that look cut");
	EXPECT_HOLDS(output, "25% of the energy is in code without symbols");
	EXPECT_HOLDS(output, "10% of the energy is [not sampled]");
	EXPECT_HOLDS(output, "0.5% of the energy is [lost]");
	EXPECT_HOLDS(output, "So few samples");
	EXPECT_HOLDS(output, "7 threads could not be followed");
}

TEST(an_empty_profile_says_so)
{
	EXPECT_STREQ("", written(write_folded));
	EXPECT_HOLDS(written(write_whole_table), "No energy was charged");
	EXPECT_HOLDS(written(write_flame_graph), "No energy was charged");
}

TEST(names_stay_text)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	profile.subject = "\033]0;title\a";
	spend(1, 1, WORDS("a;b\n", "é\033[2J\xff;"));
	EXPECT_STREQ("a\\x3bb\\x0a;é\\x1b[2J\\xff\\x3b 1000000\n",
		     written(write_folded));
	EXPECT_HOLDS(written(write_whole_table), " é\\x1b[2J\\xff;\n");
	EXPECT_EQ(NULL, strpbrk(output, "\033\a\xff"));
}

static struct request request;

static int parse(char **words)
{
	int count = 0;

	while (words[count])
		count++;
	return request_parse(&request, count, words);
}

TEST(flags_end_at_the_command)
{
	char **words = WORDS("record", "-o", "a.svg", "ls", "-a", "-F");

	ASSERT_EQ(0, parse(words));
	EXPECT_EQ(words + 3, request.command);
	EXPECT_FALSE(request.all);
	EXPECT_EQ(997, request.hz);
	EXPECT_EQ(&write_flame_graph, request.outputs[0].write);

	ASSERT_EQ(0, parse(WORDS("record", "--all", "--duration=0.5")));
	EXPECT_TRUE(request.all && !request.command && request.seconds == 0.5);
	EXPECT_EQ(97, request.hz);
}

TEST(streams_get_folded_stacks)
{
	ASSERT_EQ(0, parse(WORDS("record", "-a", "-o", "-", "-o", "/dev/fd/3",
				 "-o", "/dev/shm/a.svg")));
	EXPECT_EQ(&write_folded, request.outputs[0].write);
	EXPECT_EQ(&write_folded, request.outputs[1].write);
	EXPECT_EQ(&write_flame_graph, request.outputs[2].write);
}

TEST(wrong_command_lines_are_refused)
{
	char **wrong[] = {
		WORDS("record"),
		WORDS("record", "-a", "-p", "1"),
		WORDS("record", "-p", "1,2"),
		WORDS("record", "-p", "0"),
		WORDS("record", "-p"),
		WORDS("record", "-a", "-d", "nan"),
		WORDS("record", "-a", "-d", "0"),
		WORDS("record", "-a", "-F", "10001"),
		WORDS("record", "-a", "-n", "-1"),
		WORDS("record", "-a", "-o", "profile.png"),
		WORDS("record", "-x", "ls"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_EQ(EXIT_USAGE, parse(wrong[i]));
}

TEST_HARNESS_MAIN
