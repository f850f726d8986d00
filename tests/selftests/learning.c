// SPDX-License-Identifier: GPL-2.0-only
/*
 * The power of each task is learned, passed on, and trusted no more than is due.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sys/eventfd.h>

static const struct job pair[2] = {
	{ .name = "hot", .cpu_mw = 24000, .dram_mw = 2000, .busy_ms = 200 },
	{ .name = "cool", .cpu_mw = 6000, .dram_mw = 2000, .busy_ms = 200 },
};

static void run_each_alone(void)
{
	for (int i = 0; i < 2; i++) {
		run_job(pair[i]);
		sleep_ms(50);
	}
}

static double mean_microwatts(pid_t pid)
{
	struct etop_task task = process(pid);

	return (double)task.energy.uj * SECOND / (double)task.runtime_ns;
}

static struct job bursty(const char *name, unsigned int watts,
			 unsigned int busy_ms, unsigned int sleep_ms)
{
	return (struct job){ .name = name,
			     .cpu_mw = 1000 * watts,
			     .busy_ms = busy_ms,
			     .sleep_ms = sleep_ms,
			     .bursts = FOREVER };
}

static void run_four_bursty_tasks(pid_t pids[4])
{
	const struct job jobs[] = { bursty("3 W", 3, 5, 17),
				    bursty("8 W", 8, 3, 13),
				    bursty("15 W", 15, 2, 11),
				    bursty("24 W", 24, 1, 7) };

	run_together(jobs, 4, 3000, pids);
}

TEST(four_bursty_tasks_of_3_to_24_watts)
{
	struct errors errors;
	pid_t pids[4];

	start();
	run_four_bursty_tasks(pids);
	errors = errors_of(pids, 4);
	EXPECT_AT_MOST(3, errors.share);
	EXPECT_AT_MOST(5, errors.joules);
	EXPECT_IF_TIMED(errors.sure == 4);
	EXPECT_NEAR(4 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 3);
	audit();
}

TEST(base_active_power_is_charged_to_those_who_wake)
{
	struct errors errors;
	pid_t pids[4];

	start_sim("");
	sim("awake 4000");
	sim("tail 2000");
	start_etop("");
	run_four_bursty_tasks(pids);
	errors = errors_of(pids, 4);
	EXPECT_AT_MOST(5, errors.share);
	EXPECT_AT_MOST(5, errors.joules);
	EXPECT_NEAR(4 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 3);
}

/* Most of what it costs is drawn after it has gone back to sleep. */
TEST(a_light_task_pays_for_its_tails)
{
	struct job waker = bursty("waker", 2, 1, 19);
	pid_t pid;

	start_sim("");
	sim("awake 6000");
	sim("tail 3000");
	start_etop("");
	run_together(&waker, 1, 3000, &pid);
	EXPECT_TRUE_JOULES(pid, 5);
	EXPECT_NEAR(4 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 3);
}

TEST(a_task_alone_is_charged_with_confidence)
{
	start();
	EXPECT_EQ(ETOP_CONFIDENCE_HIGH, process(run_job(pair[0])).confidence);
}

TEST(new_tasks_in_lockstep_get_no_high_confidence)
{
	start();
	EXPECT_AT_MOST(2, sure_of_new_tasks(pair, run_in_lockstep));
}

TEST(new_processes_inherit_from_their_program)
{
	pid_t pids[2];

	start();
	EXPECT_EQ(1, info().learning);
	run_each_alone();
	run_in_lockstep(pair, pids);
	/* Without their program's weight, they would err by 50%. */
	EXPECT_AT_MOST(15, errors_of(pids, 2).share);
}

TEST(without_learning_all_pay_alike)
{
	pid_t pids[2];

	start_sim("");
	start_etop("learn=0");
	EXPECT_EQ(0, info().learning);
	run_each_alone();
	run_in_lockstep(pair, pids);
	EXPECT_NEAR(mean_microwatts(pids[0]), mean_microwatts(pids[1]), 3);
	EXPECT_NEAR(true_processes(pids[0], pids[1]).uj,
		    process(pids[0]).energy.uj + process(pids[1]).energy.uj, 3);
	audit();
}

static int turns[2];

static void *take_side(void *mine)
{
	int side = (int)((int *)mine - turns);

	take_turns(turns[side], turns[!side]);
	return NULL;
}

/* Works alone, stops, and then leaves the lockstep to a new thread. */
static pid_t start_threaded(int side)
{
	pid_t pid = fork_child();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	take_on(&pair[side]);
	spin_ms(pair[side].busy_ms);
	raise(SIGSTOP);
	pthread_join(start_thread(take_side, &turns[side]), NULL);
	_exit(0);
}

TEST(new_threads_inherit_from_their_process)
{
	uint64_t charged[2], drawn[2];
	pid_t pids[2];

	start();
	for (int i = 0; i < 2; i++)
		turns[i] = MUST(eventfd(i, 0));
	for (int i = 0; i < 2; i++) {
		pids[i] = start_threaded(i);
		sleep_ms(50);
		charged[i] = process(pids[i]).energy.uj;
		drawn[i] = true_process(pids[i]).uj;
	}
	for (int i = 0; i < 2; i++)
		MUST(kill(pids[i], SIGCONT));
	for (int i = 0; i < 2; i++)
		reap(pids[i]);
	for (int i = 0; i < 2; i++)
		EXPECT_NEAR(true_process(pids[i]).uj - drawn[i],
			    process(pids[i]).energy.uj - charged[i], 25);
}

/* Like two scripts that one interpreter runs. */
TEST(a_namesake_of_other_power_does_no_harm)
{
	const struct job jobs[] = { bursty("hot", 3, 1, 3),
				    bursty("hot", 24, 1, 4),
				    bursty("cool", 6, 2, 5) };
	pid_t pids[3];

	start();
	run_each_alone();
	run_together(jobs, 3, 6000, pids);
	/* At its namesake's power, the first would make this 70%. */
	EXPECT_AT_MOST(8, errors_of(pids, 3).share);
}

TEST_HARNESS_MAIN
