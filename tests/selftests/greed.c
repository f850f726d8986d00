// SPDX-License-Identifier: GPL-2.0-only
/*
 * No reader, however forgetful or greedy, stalls accounting or grows kernel
 * memory.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <stdatomic.h>
#include <sys/socket.h>

#define KIB 1024L

/* What the kernel's caches come and go by. A page of a dump is 16 KiB. */
#define SLACK (512 * KIB)

static long meminfo(const char *field)
{
	char text[4096];

	if (!read_file("/proc/meminfo", text, sizeof(text)) ||
	    !strstr(text, field))
		fail("/proc/meminfo has no %s", field);
	return KIB * strtol(strstr(text, field) + strlen(field), NULL, 10);
}

/* Sleeps first, since some memory is freed only after a grace period. */
static long kernel_memory(void)
{
	sleep_ms(10000);
	return meminfo("SUnreclaim:") + meminfo("VmallocUsed:");
}

/* KASAN holds on to what is freed, so this is not judged there. */
#define EXPECT_GROWTH(limit, since)                                   \
	do {                                                          \
		long grown = kernel_memory() - (since);               \
                                                                      \
		TH_LOG("kernel memory grew by %ld KiB", grown / KIB); \
		EXPECT_AT_MOST(limit, grown);                         \
	} while (0)

/*
 * These are twice the processes that the pool of accounts can supply, and only
 * the worker refills it. So asking afterwards cannot hide a stall.
 */
static void expect_accounting(struct __test_metadata *_metadata)
{
	pid_t pid;

	run_short_processes(1200, 0);
	/* Long enough that one misplaced update of the counter is only 1%. */
	pid = run_job((struct job){ .busy_ms = 100 });
	EXPECT_TRUE_JOULES(pid, 5);
	EXPECT_AT_MOST(0, info().late_tasks);
	EXPECT_AT_MOST(0, info().lost_runs);
}

static void start_and_connect(void)
{
	start();
	netlink_connect();
}

static struct request nth_request(unsigned int n)
{
	struct request request = valid_request(
		FIRST_COMMAND + n % (LAST_COMMAND - FIRST_COMMAND + 1));

	/* This one has the module keep a sum for the process. */
	if (request.genl.cmd == ETOP_CMD_GET_PROCESS)
		put(&request, ETOP_A_DESCENDANTS, "", 0);
	return request;
}

TEST(replies_that_are_never_read)
{
	int fds[8], room;
	socklen_t size = sizeof(room);
	long before, full;

	start_and_connect();
	before = kernel_memory();
	for (int i = 0; i < 8; i++) {
		fds[i] = netlink_socket();
		for (int n = 0; n < 50; n++)
			ask_and_ignore(fds[i], nth_request(n));
	}
	MUST(getsockopt(fds[0], SOL_SOCKET, SO_RCVBUF, &room, &size));
	EXPECT_GROWTH(8L * (room + ETOP_REPLY_MAX) + SLACK, before);

	/* If these were kept, they would take 7 MiB. */
	full = kernel_memory();
	for (int n = 0; n < 1000; n++)
		ask_and_ignore(fds[n % 8], nth_request(n));
	EXPECT_GROWTH(SLACK, full);
	EXPECT_EQ(-1, recv(fds[0], &room, sizeof(room), MSG_DONTWAIT));
	EXPECT_EQ(ENOBUFS, errno);

	expect_accounting(_metadata);
	audit();
	unload_etop();
}

/* Each takes a few bytes of a first page, and never asks for the next. */
TEST(dumps_that_are_left_half_read)
{
	int fds[500];
	long before;

	start_and_connect();
	spin_ms(500);
	for (int i = 0; i < 500; i++)
		fds[i] = netlink_socket();
	before = kernel_memory();
	for (int i = 0; i < 500; i++) {
		struct nlmsghdr header;

		ask_and_ignore(fds[i], nth_request(i));
		MUST(recv(fds[i], &header, sizeof(header), MSG_DONTWAIT));
		ASSERT_NE(NLMSG_ERROR, header.nlmsg_type);
	}
	EXPECT_GROWTH(SLACK, before);

	expect_accounting(_metadata);
	audit();
	unload_etop();
}

static pid_t ask_forever(atomic_uint *answers)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	netlink_connect();
	for (unsigned int n = 0;; n++)
		*answers += !ask(nth_request(n)).error;
}

static void await_answers(atomic_uint *answers, unsigned int count)
{
	for (*answers = 0; *answers < count; sleep_ms(1))
		if (waitpid(-1, NULL, WNOHANG))
			fail("a reader has ended");
}

TEST(requests_in_a_tight_loop)
{
	atomic_uint *answers = shared_memory(sizeof(*answers));
	pid_t pids[3];
	long before;

	start();
	before = kernel_memory();
	pids[0] = ask_forever(answers);
	await_answers(answers, 3000);
	kill_and_reap(pids[0]);
	EXPECT_GROWTH(SLACK, before);

	for (int i = 0; i < 3; i++)
		pids[i] = ask_forever(answers);
	await_answers(answers, 100);
	expect_accounting(_metadata);
	for (int i = 0; i < 3; i++)
		kill_and_reap(pids[i]);
	audit();
}

TEST_HARNESS_MAIN
