// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters that wrap, jump, fault, stall or are not there at all.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sys/klog.h>

#define SYSLOG_ACTION_READ_CLEAR 4

static uint64_t unattributed_cpu_uj(void)
{
	return totals().unattributed.class_uj[ETOP_CLASS_CPU];
}

TEST(dram_wraps_alone)
{
	start_sim("");
	sim("stop");
	sim("raw 0 dram 0xffffff00");
	MUST(load_etop(""));
	sim("raw 0 dram 0x100");
	settle();
	EXPECT_EQ(31250, domains_uj(ETOP_DOMAIN_DRAM));
	EXPECT_EQ(0, domains_uj(ETOP_DOMAIN_PACKAGE));
	EXPECT_EQ(0, info().jumps);
	sim("start");
	audit();
}

FIXTURE(hour){};

FIXTURE_SETUP(hour)
{
	start_sim("");
}

FIXTURE_TEARDOWN(hour)
{
}

/* It crosses two wraps at least, and takes seconds under -icount. */
TEST_F_TIMEOUT(hour, at_200_watts, 4000)
{
	uint64_t began;

	sim("floor 0 package 200000");
	sim("floor 0 gpu 0");
	began = now_ns();
	load_etop_level();
	sleep_ms((began + 3600 * SECOND - now_ns()) / MILLISECOND);
	audit_domains();
	EXPECT_NEAR(720000 * JOULE, domains_uj(ETOP_DOMAIN_PACKAGE), 0.01);
	audit();
}

TEST(overlapping_domains_are_not_added)
{
	struct etop_totals sums;
	double seconds;

	start_sim("");
	sim("floor 0 package 4000");
	sim("floor 0 cores 1000");
	sim("floor 0 gpu 0");
	sim("floor 0 dram 0");
	sim("floor 0 psys 6000");
	sim("default 0 0");
	MUST(load_etop(""));
	seconds = (double)now_ns();
	sleep_ms(10000);
	sums = totals();
	seconds = ((double)sums.now_ns - seconds) / SECOND;
	EXPECT_NEAR(10 * WATT, domains_uj(ETOP_DOMAIN_PSYS) / seconds, 1);
	EXPECT_NEAR(4 * WATT, sums.total.uj / seconds, 1);
}

TEST(a_reset_is_left_out)
{
	uint64_t before;
	pid_t pid;

	start();
	before = totals().total.uj;
	pid = start_job((struct job){ .busy_ms = 400 });
	sleep_ms(200);
	sim("raw 0 package %u",
	    (uint32_t)true_domain(0, ETOP_DOMAIN_PACKAGE).raw - (1U << 30));
	reap(pid);
	EXPECT_TRUE_JOULES(pid, 3);
	EXPECT_LT(totals().total.uj - before, 10 * JOULE);
	EXPECT_EQ(1, info().jumps);
	audit();
}

TEST(faulting_reads_lose_nothing)
{
	pid_t pid;

	start_sim("");
	load_etop_level();
	pid = start_job((struct job){ .busy_ms = 400 });
	sleep_ms(100);
	sim("fault 0 package 1");
	sleep_ms(100);
	sim("fault 0 dram 20");
	sleep_ms(100);
	sim("fault 0 package 20");
	reap(pid);
	EXPECT_TRUE_JOULES(pid, 3);
	EXPECT_EQ(41, info().read_errors);
	EXPECT_EQ(0, info().jumps);
	audit_domains();
	audit();
}

TEST(a_short_stall_is_carried_over)
{
	pid_t pid;

	start();
	sim("stall");
	pid = run_job((struct job){ .busy_ms = 300 });
	sleep_ms(300);
	sim("unstall");
	EXPECT_TRUE_JOULES(pid, 3);
	EXPECT_EQ(0, info().stalls);
}

TEST(a_process_whose_last_runs_are_lost_is_not_called_certain)
{
	pid_t pid;

	start();
	pid = start_job((struct job){ .busy_ms = 1000 });
	sleep_ms(500);
	sim("stall");
	reap(pid);
	sleep_ms(4000);
	sim("unstall");
	sleep_ms(2000);
	EXPECT_EQ(ETOP_CONFIDENCE_LOW, process(pid).confidence);
}

TEST(a_long_stall_is_unattributed)
{
	uint64_t drawn, unattributed;
	pid_t during, after;

	start_sim("");
	load_etop_level();
	unattributed = unattributed_cpu_uj();
	sim("stall");
	during = run_job((struct job){ .busy_ms = 500 });
	sleep_ms(2000);
	EXPECT_EQ(0, package(0).stale);
	sleep_ms(2000);
	EXPECT_EQ(1, package(0).stale);
	EXPECT_EQ(1, info().stalls);
	EXPECT_GT(info().lost_runs, 0);

	sim("unstall");
	after = run_job((struct job){ .busy_ms = 200 });
	EXPECT_TRUE_JOULES(after, 3);
	EXPECT_EQ(0, package(0).stale);
	EXPECT_LT(process(during).energy.uj, JOULE / 50);
	drawn = true_process(during).cpu_uj;
	EXPECT_GE(unattributed_cpu_uj() - unattributed, drawn);
	audit_domains();
	audit();
}

/* Intervals of no length, no work, no energy and wild noise. */
TEST(no_total_falls_or_spikes)
{
	struct etop_totals last, sums;
	uint64_t last_uj = 0, uj;
	pid_t pid;

	start();
	sim("noise 100");
	pid = start_job(
		(struct job){ .busy_ms = 1, .sleep_ms = 7, .bursts = FOREVER });
	last = totals();
	for (unsigned int i = 0; i < 200; i++) {
		sim("fault 0 package %d", i % 7 == 0);
		sleep_ms(i % 5);
		sums = totals();
		uj = process(pid).energy.uj;
		ASSERT_GE(uj, last_uj);
		ASSERT_GE(sums.total.uj, last.total.uj);
		ASSERT_GE(sums.idle.uj, last.idle.uj);
		ASSERT_GE(sums.unattributed.uj, last.unattributed.uj);
		/* Twice 17.5 W, over that time and a few updates more. */
		ASSERT_LT(sums.total.uj - last.total.uj,
			  35 * (sums.now_ns - last.now_ns + 5 * MILLISECOND) /
				  1000);
		last = sums;
		last_uj = uj;
	}
	/* Such noise can leave the package less its GPU below an earlier peak. */
	sim("noise 0");
	spin_ms(10);
	audit();
}

TEST(a_dead_domain_is_absent_not_zero)
{
	start_sim("");
	sim("fault 0 dram 1000000");
	sim("floor 0 gpu 0");
	sleep_ms(2);
	sim("raw 0 gpu 0");
	start_etop("");
	EXPECT_EQ(3, domain_count());
	EXPECT_EQ(ETOP_ABSENT, totals().total.class_uj[ETOP_CLASS_DRAM]);
	EXPECT_EQ(ETOP_ABSENT, totals().total.class_uj[ETOP_CLASS_GPU]);
	EXPECT_EQ(ETOP_ABSENT,
		  process(getpid()).energy.class_uj[ETOP_CLASS_DRAM]);
	audit();
}

/* How many lines etop has logged since the last call. */
static int new_log_lines(void)
{
	static char log[1 << 17];
	int lines = 0;

	log[MUST(klogctl(SYSLOG_ACTION_READ_CLEAR, log, sizeof(log) - 1))] = 0;
	for (const char *at = log; (at = strstr(at, "etop: ")); at++)
		lines++;
	return lines;
}

static void expect_refusal(struct __test_metadata *_metadata)
{
	new_log_lines();
	EXPECT_EQ(-ENODEV, load_etop(""));
	EXPECT_EQ(1, new_log_lines());
	EXPECT_EQ(NULL, etop_open());
	EXPECT_EQ(ENODEV, errno);
}

TEST(no_load_without_counters)
{
	start_sim("");
	sim("hide");
	expect_refusal(_metadata);

	sim("unhide");
	sim("stop");
	sim("raw 0 package 0");
	expect_refusal(_metadata);

	/* QEMU, like KVM, answers 0 for every register. */
	reset_machine();
	expect_refusal(_metadata);
}

TEST_HARNESS_MAIN
