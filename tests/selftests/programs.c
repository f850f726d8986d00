// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ended processes are summed by name and user, for each PID namespace.
 *
 * Machines: client
 * Kernels: any
 */
#include "programs.h"

#define USER 4242

TEST(ended_processes_add_up_by_name_and_user)
{
	struct etop_cursor cursor = { ETOP_CURSOR_END, 0 };
	struct etop_task first, second, users;
	struct etop_program row;

	start();
	first = process(run_as("encode", 0, 10));
	users = process(run_as("encode", USER, 10));
	run_as("", USER, 0);
	settle();
	EXPECT_EQ(0, etop_next_program(etop, &cursor, &row, sizeof(row)));

	/* A cursor that is kept gives only the row that has changed. */
	second = process(run_as("encode", 0, 20));
	ASSERT_EQ(1, etop_next_program(etop, &cursor, &row, sizeof(row)));
	EXPECT_STREQ("encode", row.comm);
	EXPECT_EQ(0, row.uid);
	EXPECT_EQ(2, row.processes);
	EXPECT_GT(first.energy.uj, 0);
	EXPECT_EQ(first.energy.uj + second.energy.uj, row.energy.uj);
	EXPECT_EQ(first.runtime_ns + second.runtime_ns, row.runtime_ns);
	EXPECT_EQ(0, etop_next_program(etop, &cursor, &row, sizeof(row)));

	cursor.next = row.next_exit - 1;
	MUST(etop_next_exit(etop, &cursor, &first, sizeof(first)));
	EXPECT_EQ(second.id, first.id);

	EXPECT_EQ(users.energy.uj, programs("encode", USER).energy.uj);
	EXPECT_EQ(1, programs("", USER).processes);
	EXPECT_EQ(0, programs("", USER).remainder);
	stop_and_settle();
	EXPECT_EQ(totals().exited.uj, programs(NULL, ANYONE).energy.uj);
}

/* Runs a job in a new PID namespace, and returns what a reader there sees. */
static struct etop_program run_in_a_container(void)
{
	struct etop_program *seen = shared_memory(sizeof(*seen));
	pid_t maker = fork_child(), init;

	if (!maker) {
		MUST(unshare(CLONE_NEWPID));
		init = MUST(fork());
		if (!init) {
			etop = etop_open();
			run_as("job", USER, 10);
			*seen = programs(NULL, ANYONE);
			_exit(0);
		}
		reap(init);
		_exit(0);
	}
	reap(maker);
	return *seen;
}

TEST(a_container_sees_only_its_own_and_the_host_sees_all)
{
	struct etop_program first, second;
	uint64_t hosts_uj;

	start();
	hosts_uj = process(run_as("job", USER, 10)).energy.uj;
	first = run_in_a_container();
	second = run_in_a_container();
	EXPECT_EQ(1, first.processes);
	EXPECT_EQ(1, second.processes);
	EXPECT_EQ(3, programs("job", USER).processes);
	EXPECT_EQ(hosts_uj + first.energy.uj + second.energy.uj,
		  programs("job", USER).energy.uj);
}

TEST(reading_them_takes_the_right_to_read)
{
	struct etop_cursor cursor = { 0 };
	struct etop_program row;

	start();
	MUST(seteuid(USER));
	EXPECT_EQ(-EPERM, etop_next_program(etop, &cursor, &row, sizeof(row)));
	MUST(seteuid(0));
}

TEST_HARNESS_MAIN
