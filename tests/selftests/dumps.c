// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dumps come in pages and can be resumed, and histories admit gaps.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sys/prctl.h>

#define CROWD 500
#define CROWD_PID 20000

/* What one or more pages of a dump held. */
struct pages {
	unsigned int count;
	unsigned int rows;
	uint64_t first_key;
	uint64_t last_key;
	uint64_t lost;
	uint64_t cursor;
	bool more;
};

static const struct {
	int row, key;
} layouts[] = {
	[ETOP_CMD_DUMP_PROCESSES] = { ETOP_A_TASK, ETOP_A_TASK_PID },
	[ETOP_CMD_DUMP_THREADS] = { ETOP_A_TASK, ETOP_A_TASK_TID },
	[ETOP_CMD_DUMP_EXITS] = { ETOP_A_TASK, ETOP_A_TASK_SEQ },
	[ETOP_CMD_DUMP_SAMPLES] = { ETOP_A_SAMPLE, ETOP_A_SAMPLE_SEQ },
};

/* Checks that keys rise, from the cursor on. */
static void read_page(int command, struct pages *pages)
{
	struct request request = valid_request(command);
	const struct nlattr *row = NULL;
	uint64_t least = pages->cursor;
	struct reply reply;

	put_u64(&request, ETOP_A_CURSOR, pages->cursor);
	reply = ask(request);
	if (reply.error || reply.size > ETOP_REPLY_MAX)
		fail("error %d, in %zu bytes", reply.error, reply.size);

	while ((row = find(&reply, layouts[command].row, row))) {
		pages->last_key = nested_number(row, layouts[command].key);
		if (pages->last_key < least)
			fail("a key is out of order");
		least = pages->last_key + 1;
		if (!pages->rows++)
			pages->first_key = pages->last_key;
	}
	if (find(&reply, ETOP_A_LOST, NULL))
		pages->lost += number(&reply, ETOP_A_LOST);
	pages->cursor = number(&reply, ETOP_A_CURSOR);
	pages->more = find(&reply, ETOP_A_MORE, NULL);
	pages->count++;
}

static struct pages read_all(int command, uint64_t cursor)
{
	struct pages pages = { .cursor = cursor };

	do
		read_page(command, &pages);
	while (pages.more);
	return pages;
}

static int doze(void *unused)
{
	(void)unused;
	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pause();
}

/* Starts processes that only sleep, with PIDs above all others. */
static void start_crowd(void)
{
	static char stacks[CROWD][8192] __attribute__((aligned(16)));

	write_file("/proc/sys/kernel/ns_last_pid", "%d", CROWD_PID - 1);
	for (int i = 0; i < CROWD; i++)
		MUST(clone(doze, stacks[i] + sizeof(*stacks),
			   CLONE_VM | SIGCHLD, NULL));
	write_file("/proc/sys/kernel/ns_last_pid", "1000");
	settle();
}

TEST(every_task_comes_once_over_several_pages)
{
	struct pages pages = { .cursor = CROWD_PID };

	start();
	netlink_connect();
	start_crowd();
	for (int command = ETOP_CMD_DUMP_PROCESSES;
	     command <= ETOP_CMD_DUMP_THREADS; command++) {
		struct pages crowd = read_all(command, CROWD_PID);

		EXPECT_GT(crowd.count, 1);
		EXPECT_EQ(CROWD, crowd.rows);
		EXPECT_EQ(CROWD_PID, crowd.first_key);
		EXPECT_EQ(1, read_all(command, 0).first_key);
		EXPECT_EQ(0, read_all(command, UINT64_MAX).rows);
		EXPECT_EQ(0, read_all(command, UINT64_C(1) << 32).rows);
	}

	/* Resume on another socket, when the rows at the cursor have gone. */
	read_page(ETOP_CMD_DUMP_PROCESSES, &pages);
	kill_and_reap((pid_t)pages.last_key);
	kill_and_reap((pid_t)pages.last_key + 1);
	ASSERT_EQ(ETOP_ENDED, process((pid_t)pages.last_key + 1).phase);
	netlink_connect();
	EXPECT_EQ(CROWD - pages.rows - 1,
		  read_all(ETOP_CMD_DUMP_PROCESSES, pages.cursor).rows);
}

TEST(exits_come_once_each_in_order)
{
	struct etop_cursor cursor = { .next = ETOP_CURSOR_END };
	struct etop_task task;
	pid_t pids[3];

	start();
	run_short_processes(5, 0);
	settle();
	ASSERT_EQ(0, etop_next_exit(etop, &cursor, &task, sizeof(task)));
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		pids[i] = run_job((struct job){ .busy_ms = 10 });
	settle();

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		do {
			ASSERT_EQ(1, etop_next_exit(etop, &cursor, &task,
						    sizeof(task)));
		} while (!strncmp(task.comm, "kworker", strlen("kworker")));
		EXPECT_EQ(pids[i], task.pid);
		EXPECT_EQ(ETOP_ENDED, task.phase);
		EXPECT_EQ(process(pids[i]).energy.uj, task.energy.uj);
	}
	EXPECT_EQ(0, cursor.lost);
}

/* The ring must be full, and have lost all that came before it. */
static void expect_gap(struct __test_metadata *_metadata, int command,
		       unsigned int kept)
{
	struct pages all = read_all(command, 0), recent, future;

	EXPECT_GT(all.lost, 0);
	EXPECT_EQ(all.cursor, all.last_key + 1);
	EXPECT_EQ(all.cursor, all.lost + all.rows);
	EXPECT_GE(all.rows, kept);
	/* Rows go on coming while it is read. */
	EXPECT_LT(all.rows, kept + 500);

	recent = read_all(command, all.cursor - 10);
	EXPECT_EQ(0, recent.lost);
	EXPECT_EQ(all.cursor - 10, recent.first_key);

	future = read_all(command, UINT64_MAX);
	EXPECT_EQ(0, future.rows);
	EXPECT_EQ(0, future.lost);
	EXPECT_LT(future.cursor - recent.cursor, 500);
}

TEST(old_exits_are_reported_lost)
{
	pid_t oldest, newest;
	double joules;

	start();
	netlink_connect();
	oldest = run_short_processes(1, 0);
	newest = run_short_processes(ETOP_EXITS_KEPT + 10, 0);
	EXPECT_EQ(ETOP_ENDED, process(newest).phase);
	EXPECT_EQ(-ESRCH, etop_pid_joules(etop, oldest, &joules));
	expect_gap(_metadata, ETOP_CMD_DUMP_EXITS, ETOP_EXITS_KEPT);
}

TEST(old_samples_are_reported_lost)
{
	start();
	netlink_connect();
	spin_ms(ETOP_SAMPLES_KEPT + 100);
	expect_gap(_metadata, ETOP_CMD_DUMP_SAMPLES, ETOP_SAMPLES_KEPT);
}

TEST_HARNESS_MAIN
