// SPDX-License-Identifier: GPL-2.0-only
/*
 * What outlasts the history of exits, while nobody reads.
 *
 * Machines: client
 */
#include "programs.h"

/* More than the history holds, and than the module keeps names. */
#define FLOOD (ETOP_EXITS_KEPT + 200)

static void run_many_names(void)
{
	char name[16];

	for (int i = 0; i < FLOOD; i++) {
		snprintf(name, sizeof(name), "flood %d", i);
		MUST(prctl(PR_SET_NAME, name));
		run_short_processes(1, 0);
	}
}

/* Returns a stopped orphan, whose parent and grandparent have ended. */
static pid_t leave_an_orphan(void)
{
	pid_t top = fork_child(), parent;

	if (!top) {
		parent = MUST(fork());
		if (parent)
			reap(parent);
		else if (!MUST(fork()))
			raise(SIGSTOP);
		_exit(0);
	}
	reap(top);
	return MUST(waitpid(-1, NULL, WUNTRACED));
}

#define VIEWER \
	"etop --csv --view=programs --columns=name,watts,joules -F encode "

/* Checks the last frame's row. Its watts must carry @drawn_uj. */
static void expect_row(struct __test_metadata *_metadata, FILE *viewer,
		       uint64_t uj, uint64_t drawn_uj)
{
	double seconds, watts, joules;
	char line[256] = "", *cell;

	while (fgets(line, sizeof(line), viewer))
		continue;
	EXPECT_EQ(0, pclose(viewer));
	TH_LOG("%s", line);
	cell = strstr(line, ",encode,");
	ASSERT_NE(NULL, cell);
	seconds = strtod(strchr(line, ',') + 1, NULL);
	watts = strtod(cell + strlen(",encode,"), &cell);
	joules = strtod(cell + 1, NULL);
	EXPECT_EQ(uj, (uint64_t)(joules * JOULE + 0.5));
	/* Watts have six decimals. */
	EXPECT_TRUE(fabs(watts * seconds * JOULE - (double)drawn_uj) <=
		    seconds);
}

static FILE *start_viewer(const char *command)
{
	FILE *viewer = popen(command, "r"); /* NOLINT(cert-env33-c) */

	if (!viewer)
		fail("popen: %m");
	return viewer;
}

TEST(a_flood_of_names_loses_no_program_and_no_ancestry)
{
	struct etop_task encode;
	FILE *viewer;
	pid_t orphan;

	start();
	viewer = start_viewer(VIEWER "-d 120 -n 2");
	sleep_ms(5000);
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	encode = process(run_as("encode", 0, 100));
	orphan = leave_an_orphan();
	run_many_names();
	expect_row(_metadata, viewer, encode.energy.uj, encode.energy.uj);
	expect_row(_metadata, start_viewer(VIEWER "-n 1"), encode.energy.uj, 0);

	stop_and_settle();
	EXPECT_EQ(-ESRCH, etop_pid_joules(etop, encode.pid, &(double){ 0 }));
	EXPECT_EQ(encode.energy.uj, programs("encode", 0).energy.uj);
	EXPECT_EQ(1, programs(NULL, 0).remainder);
	EXPECT_GT(programs("", 0).processes, 1000);
	EXPECT_EQ(totals().exited.uj, programs(NULL, ANYONE).energy.uj);

	/* The accounts that the orphan pointed to have been freed. */
	kill_and_reap(orphan);
	EXPECT_EQ(process(getpid()).id, process(orphan).heir_id);
}

TEST_HARNESS_MAIN
