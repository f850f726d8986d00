// SPDX-License-Identifier: GPL-2.0-only
/*
 * Requests are checked strictly, and errors explain themselves.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sys/syscall.h>

#define EXPECT_REFUSED(errno_value, request)              \
	do {                                              \
		struct reply refusal = ask(request);      \
                                                          \
		EXPECT_EQ(-(errno_value), refusal.error); \
		EXPECT_NE(NULL, refusal.message);         \
	} while (0)

static void start_raw(void)
{
	start();
	netlink_connect();
}

static struct request with_u32(struct request request, int type, uint32_t value)
{
	put_u32(&request, type, value);
	return request;
}

static struct request with_u64(struct request request, int type, uint64_t value)
{
	put_u64(&request, type, value);
	return request;
}

TEST(every_reply_has_the_instance_and_the_times)
{
	start_raw();
	for (int command = FIRST_COMMAND; command <= LAST_COMMAND; command++) {
		uint64_t instance = info().instance, before = now_ns();
		struct reply reply = ask(valid_request(command));

		ASSERT_EQ(0, reply.error);
		EXPECT_EQ(instance, number(&reply, ETOP_A_INSTANCE));
		EXPECT_GE(number(&reply, ETOP_A_NOW_NS), before);
		EXPECT_LE(number(&reply, ETOP_A_NOW_NS), now_ns());
		EXPECT_LE(number(&reply, ETOP_A_BILLED_NS),
			  number(&reply, ETOP_A_NOW_NS));
	}
}

TEST(another_instance_is_stale)
{
	uint64_t old;

	start();
	old = info().instance;
	unload_etop();
	MUST(load_etop(""));
	netlink_connect();
	for (int command = FIRST_COMMAND; command <= LAST_COMMAND; command++) {
		struct request request = valid_request(command);

		EXPECT_REFUSED(ESTALE, with_u64(request, ETOP_A_INSTANCE, old));
		put_u64(&request, ETOP_A_INSTANCE, info().instance);
		EXPECT_EQ(0, ask(request).error);
	}
}

TEST(attributes_are_checked_strictly)
{
	start_raw();
	for (int command = FIRST_COMMAND; command <= LAST_COMMAND; command++) {
		struct request request = valid_request(command);
		bool is_dump = command >= ETOP_CMD_DUMP_PROCESSES &&
			       command != ETOP_CMD_GET_CGROUP;

		/* Unknown, for replies only, and too short. */
		EXPECT_REFUSED(EINVAL, with_u32(request, ETOP_A_MAX + 1, 0));
		EXPECT_REFUSED(EINVAL, with_u32(request, ETOP_A_HZ, 10));
		EXPECT_REFUSED(EINVAL, with_u32(request, ETOP_A_INSTANCE, 0));

		/* For another command. */
		if (is_dump)
			put_u32(&request, ETOP_A_PID, 1);
		else
			put_u64(&request, ETOP_A_CURSOR, 0);
		EXPECT_REFUSED(EINVAL, request);
	}
}

TEST(unknown_commands_and_headers_are_refused)
{
	struct request request;

	start_raw();
	EXPECT_EQ(-EOPNOTSUPP, ask(bare_request(ETOP_CMD_UNSPEC)).error);
	EXPECT_EQ(-EOPNOTSUPP,
		  ask(bare_request(ETOP_CMD_DUMP_PROGRAMS + 1)).error);

	request = bare_request(ETOP_CMD_DUMP_PROCESSES);
	request.header.nlmsg_flags |= NLM_F_DUMP;
	EXPECT_EQ(-EOPNOTSUPP, ask(request).error);

	request = bare_request(ETOP_CMD_GET_INFO);
	request.genl.reserved = 1;
	EXPECT_EQ(-EINVAL, ask(request).error);
}

TEST(bad_arguments_have_exact_errors)
{
	struct request of_process, of_thread, of_samples;
	int pidfd = MUST(syscall(SYS_pidfd_open, getpid(), 0));

	start_raw();
	of_process = bare_request(ETOP_CMD_GET_PROCESS);
	EXPECT_REFUSED(EINVAL, of_process);
	EXPECT_REFUSED(EINVAL, with_u32(with_u32(of_process, ETOP_A_PID, 1),
					ETOP_A_PIDFD, pidfd));
	EXPECT_REFUSED(ESRCH, with_u32(of_process, ETOP_A_PID, 30000));
	EXPECT_REFUSED(EBADF, with_u32(of_process, ETOP_A_PIDFD, STDIN_FILENO));
	EXPECT_REFUSED(EBADF, with_u32(of_process, ETOP_A_PIDFD, 999));
	EXPECT_EQ(0, ask(with_u32(of_process, ETOP_A_PIDFD, pidfd)).error);
	EXPECT_NE(0, ask(with_u32(of_process, ETOP_A_PID, 0)).error);
	EXPECT_NE(0, ask(with_u32(of_process, ETOP_A_PID, UINT32_MAX)).error);

	of_thread = bare_request(ETOP_CMD_GET_THREAD);
	EXPECT_REFUSED(EINVAL, of_thread);
	EXPECT_REFUSED(ESRCH, with_u32(of_thread, ETOP_A_PID, 30000));

	of_samples = bare_request(ETOP_CMD_DUMP_SAMPLES);
	EXPECT_REFUSED(EINVAL, of_samples);
	EXPECT_REFUSED(ENXIO, with_u32(of_samples, ETOP_A_INDEX, 1));
	EXPECT_REFUSED(ENXIO, with_u32(of_samples, ETOP_A_INDEX, UINT32_MAX));
}

TEST(a_path_must_be_whole_and_absolute)
{
	struct request bare, request;

	start_raw();
	bare = bare_request(ETOP_CMD_GET_CGROUP);
	EXPECT_REFUSED(EINVAL, bare);
	request = bare;
	put(&request, ETOP_A_PATH, "/a", 2);
	EXPECT_REFUSED(EINVAL, request);
	request = bare;
	put(&request, ETOP_A_PATH, "a", 2);
	EXPECT_REFUSED(EINVAL, request);
	request = bare;
	put(&request, ETOP_A_PATH, "/a", 3);
	EXPECT_REFUSED(ESRCH, request);
}

TEST(the_dump_of_cores_ends_at_any_cursor)
{
	static const uint64_t beyond[] = { 1, UINT64_C(1) << 32, UINT64_MAX };
	struct request request;
	struct reply reply;

	start_raw();
	request = bare_request(ETOP_CMD_DUMP_CORES);
	reply = ask(request);
	EXPECT_EQ(0, nested_number(find(&reply, ETOP_A_CORE, NULL),
				   ETOP_A_CORE_CPU));
	for (size_t i = 0; i < ARRAY_SIZE(beyond); i++) {
		reply = ask(with_u64(request, ETOP_A_CURSOR, beyond[i]));
		ASSERT_EQ(0, reply.error);
		EXPECT_EQ(NULL, find(&reply, ETOP_A_CORE, NULL));
		EXPECT_EQ(NULL, find(&reply, ETOP_A_MORE, NULL));
	}
}

/* A handler that slept would hold up generic netlink for everyone. */
TEST(no_request_waits_for_a_stalled_counter)
{
	uint64_t stalled;

	start_raw();
	sim("stall");
	stalled = now_ns();
	spin_ms(100);
	for (int command = FIRST_COMMAND; command <= LAST_COMMAND; command++) {
		struct reply reply = ask(valid_request(command));

		ASSERT_EQ(0, reply.error);
		EXPECT_LT(number(&reply, ETOP_A_BILLED_NS),
			  stalled + 5 * MILLISECOND);
	}
	EXPECT_LT(now_ns() - stalled, SECOND);
}

TEST_HARNESS_MAIN
