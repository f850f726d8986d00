// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks on isolated CPUs are charged, though those CPUs neither tick nor switch.
 *
 * Machines: isolated
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/disturbances.h"

/* Only CPU 0 keeps house, so socket 1, with CPUs 2 and 3, is all isolated. */

TEST(spinners_rise_in_every_report)
{
	uint64_t last_uj[2] = { 0 };
	pid_t pids[2];

	start();
	pids[0] = start_job((struct job){ .cpu = 1, .busy_ms = FOREVER });
	pids[1] = start_job((struct job){ .cpu = 2, .busy_ms = FOREVER });
	for (int report = 0; report < 3; report++) {
		sleep_ms(1000);
		for (int i = 0; i < 2; i++) {
			uint64_t uj = process(pids[i]).energy.uj;

			EXPECT_GT(uj, last_uj[i] + 5 * JOULE);
			last_uj[i] = uj;
		}
	}
	kill_and_reap(pids[0]);
	kill_and_reap(pids[1]);
	EXPECT_TRUE_JOULES(pids[0], tolerance());
	EXPECT_TRUE_JOULES(pids[1], tolerance());
}

static uint64_t socket_1_reads(void)
{
	return true_domain(1, ETOP_DOMAIN_PACKAGE).reads;
}

/* Each reading interrupts an isolated CPU. */
TEST(an_isolated_socket_is_seldom_read)
{
	uint64_t began, reads;

	start_sim("");
	MUST(load_etop(""));
	start_job((struct job){ .cpu = 3, .busy_ms = FOREVER });
	began = now_ns();
	reads = socket_1_reads();
	sleep_ms(2500);
	EXPECT_GE(socket_1_reads() - reads, 1);
	EXPECT_LE(socket_1_reads() - reads, (now_ns() - began) / SECOND + 1);

	/* However eager a reader is, it gets four a second. */
	began = now_ns();
	reads = socket_1_reads();
	for (int i = 0; i < 50; i++) {
		info();
		sleep_ms(20);
	}
	EXPECT_LE(socket_1_reads() - reads,
		  4 * (now_ns() - began) / SECOND + 2);
}

TEST(isolated_cpus_get_no_reading_of_their_own)
{
	pid_t pid;

	start_sim("vendor=2 family=0x17 aperf=1 core_counters=1");
	start_etop("");
	for (int cpu = 0; cpu < 2; cpu++) {
		uint64_t reads = true_cpu(cpu).reads;

		pid = run_job((struct job){ .cpu = cpu, .busy_ms = 300 });
		EXPECT_EQ(cpu == 0, true_cpu(cpu).reads > reads);
		EXPECT_EQ(cpu == 0, core(cpu).measured);
	}
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_NEAR(true_cpu(1).tasks_uj, core(1).uj, tolerance());
}

/* Longer than etop's slowest period. The kernel sends an IPI now and then. */
static bool has_a_second_without_ipis(int cpu)
{
	for (int attempt = 0; attempt < 10; attempt++) {
		long before = ipis_of(cpu);

		for (int request = 0; request < 12; request++) {
			info();
			spin_ms(10);
			sleep_ms(100);
		}
		if (ipis_of(cpu) == before)
			return true;
	}
	return false;
}

TEST(an_isolated_cpu_gets_no_timer_no_worker_and_no_ipi)
{
	int timers[2], worker_runs[2];

	start_sim("aperf=1");
	for (int cpu = 0; cpu < 2; cpu++) {
		timers[cpu] = count_module_timers(cpu);
		worker_runs[cpu] = count_events("sched/sched_switch",
						"next_comm == \"ketopd\"", cpu);
	}
	MUST(load_etop(""));
	run_job((struct job){
		.cpu = 1, .busy_ms = 5, .sleep_ms = 5, .bursts = 10 });
	start_job((struct job){ .cpu = 1, .busy_ms = FOREVER });
	EXPECT_TRUE(has_a_second_without_ipis(1));

	EXPECT_GT(count_of(timers[0]), 0);
	EXPECT_GT(count_of(worker_runs[0]), 0);
	EXPECT_EQ(0, count_of(timers[1]));
	EXPECT_EQ(0, count_of(worker_runs[1]));
}

TEST_HARNESS_MAIN
