// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks are charged what the simulator knows that they drew.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

static const struct job bursts = { .busy_ms = 5,
				   .sleep_ms = 15,
				   .bursts = 100 };

TEST(a_task_alone)
{
	struct true_process truth;
	struct etop_task task;
	pid_t pid;

	start();
	pid = run_job((struct job){
		.cpu_mw = 23000, .dram_mw = 3500, .busy_ms = 500 });
	truth = true_process(pid);
	task = process(pid);
	EXPECT_NEAR(truth.cpu_uj, task.energy.class_uj[ETOP_CLASS_CPU], 3);
	EXPECT_NEAR(truth.dram_uj, task.energy.class_uj[ETOP_CLASS_DRAM], 3);
	EXPECT_NEAR(truth.runtime_ns, task.runtime_ns, 0.1);
	EXPECT_EQ(ETOP_ABSENT, task.energy.class_uj[ETOP_CLASS_GPU]);
}

TEST(a_task_in_bursts)
{
	pid_t pid;

	start();
	pid = run_job(bursts);
	EXPECT_TRUE_JOULES(pid, 5);
}

TEST(a_sleeper_gets_nothing)
{
	uint64_t before;
	pid_t sleeper;

	start();
	sleeper = run_job((struct job){ .busy_ms = 10, .stop = true });
	sleep_ms(100);
	before = process(sleeper).energy.uj;
	run_job(bursts);
	run_job((struct job){ .busy_ms = 200 });
	sleep_ms(3000);
	EXPECT_EQ(before, process(sleeper).energy.uj);
}

TEST(tasks_in_turn_get_their_own_power)
{
	pid_t hot, cool;

	start();
	hot = run_job((struct job){ .cpu_mw = 30000, .busy_ms = 300 });
	cool = run_job((struct job){ .cpu_mw = 5000, .busy_ms = 300 });
	EXPECT_TRUE_JOULES(hot, 3);
	EXPECT_TRUE_JOULES(cool, 3);
}

TEST(tasks_that_share_a_cpu)
{
	pid_t busy, guest;

	start();
	busy = start_job((struct job){ .busy_ms = 800 });
	guest = run_job(
		(struct job){ .busy_ms = 2, .sleep_ms = 5, .bursts = 100 });
	reap(busy);
	EXPECT_TRUE_JOULES(busy, 3);
	EXPECT_TRUE_JOULES(guest, 3);
}

TEST(idle_power_is_learned_and_goes_to_the_idle_account)
{
	struct true_domain dram;

	start_sim("");
	sim("floor 0 package 20000");
	sim("floor 0 dram 6000");
	load_etop_level();
	run_job((struct job){ .busy_ms = 2000 });
	EXPECT_NEAR(20 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 1);
	EXPECT_NEAR(6 * WATT, package(0).floor_uw[ETOP_CLASS_DRAM], 1);

	sleep_ms(10000);
	stop_and_settle();
	dram = true_domain(0, ETOP_DOMAIN_DRAM);
	EXPECT_NEAR(dram.uj - dram.tasks_uj,
		    totals().idle.class_uj[ETOP_CLASS_DRAM], 3);
}

/* Clamping each interval at idle power would overcharge it by about a third. */
TEST(a_small_task_over_a_high_noisy_idle_power)
{
	pid_t pid;

	start_sim("");
	sim("floor 0 package 100000");
	sim("noise 10");
	start_etop("");
	pid = run_job((struct job){ .cpu_mw = 5000, .busy_ms = 3000 });
	EXPECT_TRUE_JOULES(pid, 10);
}

TEST(a_counter_that_moves_every_8_ms)
{
	pid_t steady, bursty;

	start_sim("");
	sim("update 8000");
	start_etop("");
	steady = run_job((struct job){ .busy_ms = 1000 });
	EXPECT_NEAR(8 * MILLISECOND, package(0).update_ns, 15);
	bursty = run_job(bursts);
	EXPECT_TRUE_JOULES(steady, 3);
	EXPECT_TRUE_JOULES(bursty, 5);
	audit();
}

TEST(a_counter_that_moves_every_second)
{
	pid_t pid;

	start_sim("");
	sim("update 1000000");
	start_etop("");
	/* No shorter idleness holds a whole step of such a counter. */
	sleep_ms(2000);
	/* Either end of the run is known only to within an update. */
	pid = run_job((struct job){ .busy_ms = 12000 });
	EXPECT_NEAR(SECOND, package(0).update_ns, 15);
	EXPECT_TRUE_JOULES(pid, 5);
	EXPECT_EQ(0, info().stalls);
	audit();
}

TEST(processes_of_a_millisecond)
{
	uint64_t sum = 0;
	pid_t last;

	start();
	last = run_short_processes(100, 1);
	for (pid_t pid = last - 99; pid <= last; pid++) {
		uint64_t uj = process(pid).energy.uj;

		EXPECT_GT(uj, 0);
		sum += uj;
	}
	EXPECT_NEAR(true_processes(last - 99, last).uj, sum, 3);
}

/* All of them come and go between two readings. */
TEST(a_build_is_charged_for_its_compilers)
{
	pid_t bystander, make;

	start();
	bystander = start_job((struct job){
		.busy_ms = 1, .sleep_ms = 9, .bursts = 100, .stop = true });
	make = fork_child();
	if (!make) {
		run_short_processes(500, 3);
		_exit(0);
	}
	reap(make);
	await_stop(bystander);
	EXPECT_NEAR(true_processes(make + 1, INT32_MAX).uj,
		    process(make).children.uj, 3);
	EXPECT_TRUE_JOULES(bystander, 5);
	EXPECT_EQ(0, process(bystander).children.uj);
	audit();
}

TEST_HARNESS_MAIN
