// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who may read energy, and which tasks they see.
 *
 * Machines: client
 */
#include "lib/selftest.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define USER 4242
#define READERS 4343

/* Becomes a user in this group besides its own, with these capabilities. */
static void become_user(gid_t group, uint64_t capabilities)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[2] = { 0 };

	for (int i = 0; i < 2; i++)
		sets[i].permitted = sets[i].effective = capabilities >> 32 * i;
	MUST(prctl(PR_SET_KEEPCAPS, 1));
	MUST(setgroups(1, &group));
	MUST(setgid(USER));
	MUST(setuid(USER));
	MUST(syscall(SYS_capset, &header, sets));
	MUST(prctl(PR_SET_DUMPABLE, 1));
}

/* Root, with every capability, in new user and network namespaces. */
static void become_fake_root(void)
{
	MUST(unshare(CLONE_NEWUSER | CLONE_NEWNET));
	write_file("/proc/self/setgroups", "deny");
	write_file("/proc/self/uid_map", "0 %d 1", USER);
	/* A group of the same number must not pass for the real one. */
	write_file("/proc/self/gid_map", "%d %d 1", READERS, USER);
}

static void expect_every_command(struct __test_metadata *_metadata, int error)
{
	for (int command = FIRST_COMMAND; command <= LAST_COMMAND; command++) {
		struct reply reply = ask(valid_request(command));

		EXPECT_EQ(error, reply.error);
		if (error)
			EXPECT_NE(NULL, reply.message);
	}
}

static void expect_providing(struct __test_metadata *_metadata, int error)
{
	for (int command = ETOP_CMD_CREATE_PROBE;
	     command <= ETOP_CMD_ADD_SAMPLE; command++)
		EXPECT_EQ(error, ask(bare_request(command)).error);
}

FIXTURE(user){};

FIXTURE_VARIANT(user)
{
	const char *parameters;
	gid_t group;
	uint64_t capabilities;
	bool fake_root;
	int error;
};

#define CASE(name, ...)                 \
	FIXTURE_VARIANT_ADD(user, name) \
	{                               \
		__VA_ARGS__             \
	}
#define CAP(name) (UINT64_C(1) << CAP_##name)

CASE(plain, "", USER, 0, false, -EPERM);
CASE(in_roots_group, "", 0, 0, false, -EPERM);
CASE(in_another_group, "gid=4343", USER, 0, false, -EPERM);
CASE(with_all_other_capabilities, "", USER,
     (CAP(BPF) - 1) & ~CAP(PERFMON) & ~CAP(SYS_ADMIN), false, -EPERM);
CASE(in_a_user_namespace, "gid=4343", USER, 0, true, -EPERM);
CASE(in_the_group, "gid=4343", READERS, 0, false, 0);
CASE(whose_own_group_it_is, "gid=4242", 1, 0, false, 0);
CASE(with_perfmon, "", USER, CAP(PERFMON), false, 0);
CASE(with_sys_admin, "", USER, CAP(SYS_ADMIN), false, 0);

FIXTURE_SETUP(user)
{
	start_sim("");
	MUST(load_etop(variant->parameters));
}

FIXTURE_TEARDOWN(user)
{
}

TEST_F(user, is_served_or_refused)
{
	become_user(variant->group, variant->capabilities);
	if (variant->fake_root)
		become_fake_root();
	netlink_connect();
	expect_every_command(_metadata, variant->error);
	if (variant->capabilities != CAP(SYS_ADMIN))
		expect_providing(_metadata, variant->error ?: -EACCES);
}

TEST(roots_socket_is_of_no_use_to_a_user)
{
	start();
	netlink_connect();
	become_user(USER, 0);
	expect_every_command(_metadata, -EPERM);
}

/* Or a set-user-ID program could be made to write a request to it. */
TEST(a_users_socket_is_of_no_use_to_root)
{
	start();
	MUST(seteuid(USER));
	netlink_connect();
	MUST(seteuid(0));
	expect_every_command(_metadata, -EPERM);
}

TEST(tasks_show_their_effective_uid)
{
	start();
	become_user(USER, CAP(PERFMON));
	EXPECT_EQ(USER, process(getpid()).uid);
	EXPECT_EQ(0, process(1).uid);
}

/* Lists the PIDs that a dump shows, as "1 2 ". */
static const char *pids_in(typeof(etop_next_process) next)
{
	static char text[64];
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	size_t length = 0;

	text[0] = '\0';
	settle();
	while (length < sizeof(text) &&
	       MUST(next(etop, &cursor, &task, sizeof(task))))
		length += snprintf(text + length, sizeof(text) - length, "%d ",
				   task.pid);
	return text;
}

static void look_around(struct __test_metadata *_metadata, pid_t outsider,
			int outsiders_pidfd)
{
	double joules;

	etop = etop_open();
	ASSERT_NE(NULL, etop);
	run_job((struct job){ .busy_ms = 100 });
	run_job((struct job){ .busy_ms = 10, .stop = true });

	EXPECT_NEAR(1.2 * JOULE, process(2).energy.uj, 3);
	EXPECT_EQ(1, process(3).ppid);
	EXPECT_EQ(-1, process(1).ppid);
	EXPECT_STREQ("1 3 ", pids_in(etop_next_process));
	EXPECT_STREQ("1 3 ", pids_in(etop_next_thread));
	EXPECT_STREQ("2 ", pids_in(etop_next_exit));
	EXPECT_EQ(-ESRCH, etop_pid_joules(etop, outsider, &joules));
	EXPECT_EQ(-ESRCH, etop_pidfd_joules(etop, outsiders_pidfd, &joules));
}

TEST(a_container_sees_only_its_own_pids)
{
	int pidfd = MUST(syscall(SYS_pidfd_open, getpid(), 0));
	pid_t outsider, init;

	start();
	outsider = run_job((struct job){ .busy_ms = 10 });
	MUST(unshare(CLONE_NEWPID | CLONE_NEWNET));
	init = fork_child();
	if (!init) {
		look_around(_metadata, outsider, pidfd);
		_exit(_metadata->exit_code);
	}
	reap(init);

	/* The host sees them under its own numbers. */
	EXPECT_EQ(init, process(init).pid);
	EXPECT_GT(process(init).children.uj, JOULE);
}

TEST_HARNESS_MAIN
