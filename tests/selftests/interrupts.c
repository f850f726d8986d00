// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interrupts on an idle CPU: others' are kept apart, and etop's own move away.
 *
 * Machines: four
 */
#include "lib/selftest.h"

#include "lib/disturbances.h"

/* No CPU here has signals, so the one that is left has no timer of its own. */
TEST(an_idle_cpu_hands_the_tick_to_one_that_never_switches)
{
	long idle_ticks, busy_ticks;
	int timers[2];
	pid_t busy;

	start();
	move_to_cpu(0);
	timers[0] = count_module_timers(0);
	timers[1] = count_module_timers(1);
	sleep_ms(50);
	spin_ms(5);
	busy = start_job((struct job){ .cpu = 1, .busy_ms = FOREVER });
	spin_ms(20);

	idle_ticks = count_of(timers[0]);
	busy_ticks = count_of(timers[1]);
	sleep_ms(100);
	idle_ticks = count_of(timers[0]) - idle_ticks;
	busy_ticks = count_of(timers[1]) - busy_ticks;
	kill_and_reap(busy);

	TH_LOG("%ld ticks on the idle CPU", idle_ticks);
	EXPECT_AT_MOST(2, idle_ticks);
	EXPECT_NEAR(100, busy_ticks, 5);
}

/* It draws 6 W on average, beside an idle power of 4 W. */
static void start_storm(const char *kind)
{
	start_sim("");
	start_gadgets();
	sim("interrupt 20000");
	start_etop("");
	storm("%s 1 300 1000", kind);
}

static void watch_storm(struct __test_metadata *_metadata)
{
	struct etop_totals before = totals(), after;
	uint64_t samples = info().samples;
	uint64_t work_uj = true_interrupts(1).work_uj;

	sleep_ms(300);
	work_uj = true_interrupts(1).work_uj - work_uj;
	storm("off");
	samples = info().samples - samples;
	after = totals();

	EXPECT_AT_MOST(60, samples);
	EXPECT_AT_MOST(30 * MILLISECOND, after.busy_ns - before.busy_ns);
	EXPECT_EQ(0, info().lost_runs);
	EXPECT_NEAR(4 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 5);
	EXPECT_NEAR(work_uj,
		    after.unattributed.class_uj[ETOP_CLASS_CPU] -
			    before.unattributed.class_uj[ETOP_CLASS_CPU],
		    15);
	audit();
}

TEST(hard_interrupts_are_neither_a_task_nor_idle_power)
{
	start_storm("hard");
	watch_storm(_metadata);
}

TEST(nor_are_soft_ones)
{
	if (!access("/sys/kernel/realtime", F_OK))
		SKIP(return, "on PREEMPT_RT, soft interrupts run in a task");
	start_storm("soft");
	watch_storm(_metadata);
}

TEST(a_bystander_does_not_pay_for_them)
{
	pid_t pid;

	start_storm("hard");
	pid = run_job((struct job){
		.cpu = 0, .busy_ms = 5, .sleep_ms = 10, .bursts = 100 });
	storm("off");
	/* Those on its own CPU add 4%. All of them would add 150%. */
	EXPECT_TRUE_JOULES(pid, 8);
	audit();
}

TEST_HARNESS_MAIN
