// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs and whole sockets come and go.
 *
 * Machines: server amd
 */
#include "lib/selftest.h"

static void set_socket_1_online(bool online)
{
	set_cpu_online(2, online);
	set_cpu_online(3, online);
}

static pid_t run_on(int cpu)
{
	return run_job((struct job){ .cpu = cpu, .busy_ms = 400 });
}

TEST(a_socket_is_read_from_its_remaining_cpu)
{
	pid_t pid;

	start_sim("");
	load_etop_level();
	pid = start_job((struct job){ .cpu = 2, .busy_ms = FOREVER });
	sleep_ms(200);
	set_cpu_online(2, false);
	EXPECT_EQ(1, package(1).cpus);
	sleep_ms(200);
	kill_and_reap(pid);
	EXPECT_TRUE_JOULES(pid, tolerance());

	pid = run_on(3);
	EXPECT_TRUE_JOULES(pid, tolerance());
	set_cpu_online(2, true);
	set_cpu_online(3, false);
	pid = run_on(2);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(0, info().jumps);
	audit_domains();
}

/* The step that its counter makes meanwhile could pass for 500 J. */
TEST(a_socket_that_returns_starts_afresh)
{
	uint64_t before;
	pid_t pid;

	start();
	set_socket_1_online(false);
	EXPECT_EQ(0, package(1).cpus);
	pid = run_on(1);
	EXPECT_TRUE_JOULES(pid, tolerance());
	before = domain(1, ETOP_DOMAIN_PACKAGE).uj;
	sim("raw 1 package %u",
	    (uint32_t)true_domain(1, ETOP_DOMAIN_PACKAGE).raw +
		    (on_machine("amd") ? 65536 : 16384) * 500);

	set_socket_1_online(true);
	pid = run_on(3);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(2, package_count());
	EXPECT_EQ(2, package(1).cpus);
	EXPECT_LT(domain(1, ETOP_DOMAIN_PACKAGE).uj - before, 400 * JOULE);
	EXPECT_EQ(0, info().jumps);
	audit();
}

TEST(a_socket_that_was_offline_at_loading)
{
	pid_t pid;

	start_sim("");
	set_socket_1_online(false);
	start_etop("");
	set_socket_1_online(true);
	ASSERT_EQ(2, package_count());
	idle_briefly();
	pid = run_on(2);
	EXPECT_TRUE_JOULES(pid, tolerance());

	/* It can leave with a socket offline, too. */
	set_socket_1_online(false);
	unload_etop();
}

TEST_HARNESS_MAIN
