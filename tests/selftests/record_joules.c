// SPDX-License-Identifier: GPL-2.0-only
/*
 * The joules of `etop record`, against the simulator's truth.
 *
 * Machines: client
 */
#include "lib/selftest.h"

#include <sys/resource.h>

#define RECORD "etop record -n3 -o profile.folded -o profile.txt "

static void shell(const char *command)
{
	if (system(command)) // NOLINT(cert-env33-c)
		fail("'%s' failed", command);
}

/* The subject is copied into memory: waiting for the host spoils timings. */
static void prepare(void)
{
	MUST(chdir("/tmp"));
	shell("cd $ETOP_BUILD/tests/subject; cp *subject* alternate /tmp");
	start();
}

static pid_t read_pid(const char *path)
{
	char text[32];

	if (!read_file(path, text, sizeof(text)))
		fail("there is no %s", path);
	return (pid_t)strtol(text, NULL, 10);
}

/* The microjoules of the folded stacks that hold this text. */
static double folded_uj(const char *text)
{
	FILE *file = fopen("profile.folded", "r");
	char line[8192];
	double uj = 0;

	if (!file)
		fail("there are no folded stacks");
	while (fgets(line, sizeof(line), file))
		if (strstr(line, text))
			uj += strtod(strrchr(line, ' '), NULL);
	fclose(file);
	return uj;
}

static double share(const char *text)
{
	return 100 * folded_uj(text) / folded_uj("");
}

/* The nth number, from 0, on the first line of the table that holds this text. */
static double in_table(const char *text, int nth)
{
	FILE *file = fopen("profile.txt", "r");
	char line[512], *rest = line;
	double number;

	do {
		if (!file || !fgets(line, sizeof(line), file))
			fail("the table lacks '%s'", text);
	} while (!strstr(line, text));
	fclose(file);
	do {
		rest += strcspn(rest, "0123456789");
		number = strtod(rest, &rest);
	} while (nth--);
	return number;
}

enum {
	SELF_SHARE = 1,
	TIME_SHARE = 4,
	WATTS
};

TEST(functions_are_weighed_by_energy_and_not_by_time)
{
	pid_t pid;

	prepare();
	shell(RECORD "./alternate >pid");
	pid = read_pid("pid");

	TH_LOG("hot has %.2f%% and cool %.2f%%", share(";hot"), share(";cool"));
	EXPECT_AT_MOST(5, fabs(share(";main;alternate;hot") - 75));
	EXPECT_AT_MOST(5, fabs(share(";main;alternate;cool") - 25));
	EXPECT_NEAR(process(pid).energy.uj, folded_uj(""), 1);
	EXPECT_NEAR(true_process(pid).uj, folded_uj(""), 5);

	EXPECT_AT_MOST(5, fabs(in_table(" hot\n", SELF_SHARE) - 75));
	EXPECT_AT_MOST(5, fabs(in_table(" hot\n", TIME_SHARE) - 50));
	EXPECT_AT_MOST(5, fabs(in_table(" cool\n", TIME_SHARE) - 50));
	EXPECT_NEAR(30, in_table(" hot\n", WATTS), 5);
	EXPECT_NEAR(10, in_table(" cool\n", WATTS), 5);
	EXPECT_EQ(0, in_table("Samples: ", 1));
}

TEST(children_count_however_short_and_bystanders_do_not)
{
	pid_t bystander, last;
	double uj = 0;

	prepare();
	bystander = start_job((struct job){ .name = "bystander",
					    .busy_ms = 1,
					    .sleep_ms = 20,
					    .bursts = FOREVER });
	shell(RECORD "sh -c 'echo $$ >first; for i in $(seq 10); do ./subject;"
		     " done; (./subject work thread pid >last; :)'");
	kill_and_reap(bystander);

	last = read_pid("last");
	for (pid_t pid = read_pid("first"); pid <= last; pid++)
		uj += (double)process(pid).energy.uj;
	EXPECT_NEAR(uj, folded_uj(""), 1);
	EXPECT_NEAR(600000, folded_uj(";main;work"), 10);
	EXPECT_NEAR(600000, folded_uj(";in_thread"), 10);
	EXPECT_TRUE(folded_uj("bystander") == 0);
}

TEST(the_whole_machine_or_one_process_of_it)
{
	struct job job = { .name = "bystander", .busy_ms = FOREVER };
	pid_t bystander, subject;
	char text[128];
	FILE *recorder;
	uint64_t uj;

	prepare();
	subject = fork_child();
	if (!subject)
		MUST(execl("subject", "subject", "forever", NULL));
	/* Loading BPF beside them would take three times as long. */
	bystander = start_job(job);
	MUST(setpriority(PRIO_PROCESS, subject, 10));
	MUST(setpriority(PRIO_PROCESS, bystander, 10));

	/* They share 12 W. At the usual rate, each sample would be 3% of that. */
	shell(RECORD "-d 0.3 -a -F 997");
	EXPECT_NEAR(12e6 * in_table(" J in ", 1), folded_uj(""), 5);
	/* The recorder itself takes 6 to 12%. */
	EXPECT_NEAR(share("bystander;"), share(";main;forever;work"), 15);
	EXPECT_NEAR(45, share("bystander;"), 20);

	/* This one ends with its process. */
	snprintf(text, sizeof(text), RECORD "-p %d 2>&1 >/dev/null", subject);
	recorder = popen(text, "r"); // NOLINT(cert-env33-c)
	ASSERT_NE(NULL, fgets(text, sizeof(text), recorder));
	ASSERT_STREQ("Recording until Ctrl-C.\n", text);
	uj = true_process(subject).uj;
	sleep_ms(200);
	kill_and_reap(subject);
	kill_and_reap(bystander);
	EXPECT_EQ(0, pclose(recorder));
	EXPECT_NEAR(true_process(subject).uj - uj, folded_uj(""), 10);
	EXPECT_AT_MOST(share("subject;"), 99.9);
	EXPECT_AT_MOST(share(";main;forever;work"), 90);
}

/* The recorder is stopped, and so reads of the subject only once it has gone. */
TEST(stacks_without_room_are_counted_and_keep_their_joules)
{
	prepare();
	shell(RECORD "-F 10000 sh -c 'echo $$ >shell; kill -STOP $PPID;"
		     " ./subject pid wander >pid; kill -CONT $PPID'");
	EXPECT_NEAR(process(read_pid("pid")).energy.uj +
			    process(read_pid("shell")).energy.uj,
		    folded_uj(""), 0.3);
	EXPECT_AT_MOST(share("subject;[too deep];descend;descend;"), 2);
	EXPECT_AT_MOST(share("subject;[callers were lost];"), 10);
	EXPECT_AT_MOST(1, fabs(share("[callers were lost]") -
			       in_table("[callers were lost],", 0)));
}

TEST_HARNESS_MAIN
