// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module can leave at any moment, whatever its clients are doing.
 *
 * Machines: server
 * Kernels: any
 */
#include "lib/selftest.h"

#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define READERS 2

/* Reads everything, over and over, and counts the modules that it has read. */
static void read_forever(atomic_uint *instances)
{
	uint64_t last_instance = 0;

	for (;;) {
		struct etop_cursor threads = { 0 }, exits = { 0 };
		struct etop_info info;
		struct etop_task task;
		int err = etop_get_info(etop, &info, sizeof(info));

		while (err >= 0 &&
		       (err = etop_next_thread(etop, &threads, &task,
					       sizeof(task))))
			;
		while (err >= 0 && (err = etop_next_exit(etop, &exits, &task,
							 sizeof(task))))
			;
		if (!err)
			err = etop_settle(etop);
		if (!err && info.instance != last_instance) {
			last_instance = info.instance;
			++*instances;
		}
		if (err == -ESTALE)
			err = etop_reconnect(etop);
		if (err && err != -ENODEV && err != -ESTALE)
			fail("a reader got: %s", etop_strerror(err));
	}
}

TEST(under_readers_and_forks)
{
	atomic_uint *instances = mmap(NULL, sizeof(*instances),
				      PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pids[READERS + 1];

	ASSERT_NE(MAP_FAILED, instances);
	start();
	for (int i = 0; i <= READERS; i++) {
		pids[i] = fork_child();
		if (pids[i])
			continue;
		if (i < READERS)
			read_forever(instances);
		run_short_processes(FOREVER, 0);
	}

	for (unsigned int round = 1; round <= 3; round++) {
		while (*instances < round * READERS) {
			ASSERT_EQ(0, waitpid(-1, NULL, WNOHANG));
			sleep_ms(10);
		}
		unload_etop();
		ASSERT_EQ(0, load_etop(""));
	}
	for (int i = 0; i <= READERS; i++)
		kill_and_reap(pids[i]);
	audit();
}

TEST(in_the_middle_of_a_dump)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	struct etop *reader;
	double joules;

	start_sim("");
	MUST(load_etop(""));
	reader = etop_open();
	ASSERT_EQ(1, etop_next_thread(reader, &cursor, &task, sizeof(task)));
	unload_etop();
	EXPECT_EQ(-ENODEV, etop_pid_joules(reader, 1, &joules));
	MUST(load_etop(""));
	EXPECT_EQ(-ESTALE, etop_pid_joules(reader, 1, &joules));
	etop_close(reader);
}

/* Stops itself once it is watching. With @answer, it reads the total and leaves. */
static pid_t start_watcher(bool answer, uint64_t *total_uj)
{
	pid_t pid = fork_child();
	struct pollfd notice = { .events = POLLIN };
	struct etop *reader;
	struct etop_totals sums;

	if (pid) {
		await_stop(pid);
		MUST(kill(pid, SIGCONT));
		return pid;
	}
	/* As a service in a sandbox is. */
	MUST(unshare(CLONE_NEWNET));
	reader = etop_open();
	notice.fd = MUST(etop_watch_unload(reader));
	if (poll(&notice, 1, 0))
		fail("the notice came too early");
	raise(SIGSTOP);
	MUST(poll(&notice, 1, -1));
	if (!answer)
		pause();
	MUST(etop_get_totals(reader, &sums, sizeof(sums)));
	*total_uj = sums.total.uj;
	_exit(0);
}

TEST(a_watcher_gets_the_final_values)
{
	uint64_t *total_uj = shared_memory(sizeof(*total_uj)), final_uj;
	pid_t watcher;

	start();
	watcher = start_watcher(true, total_uj);
	run_job((struct job){ .busy_ms = 50 });
	stop_and_settle();
	final_uj = totals().total.uj;
	unload_etop();
	reap(watcher);
	EXPECT_GT(final_uj, 0);
	EXPECT_EQ(final_uj, *total_uj);
}

TEST(a_watcher_that_never_leaves_cannot_keep_the_module)
{
	pid_t watcher;

	start();
	watcher = start_watcher(false, NULL);
	unload_etop();
	EXPECT_NE(0, access("/sys/module/etop", F_OK));
	kill_and_reap(watcher);
}

TEST_HARNESS_MAIN
