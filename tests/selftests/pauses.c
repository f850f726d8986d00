// SPDX-License-Identifier: GPL-2.0-only
/*
 * A busy package is paused once after loading, within the limits, and real-time
 * tasks never notice.
 *
 * Machines: client ryzen
 * Kernels: any
 */
#include "pauses.h"

#include <sys/syscall.h>

/* From loading until well after the last pause. */
#define PLAN_MS 1500

#define MAX_CPUS 2

static struct stops *spinners[MAX_CPUS];
static int kernel_log;

static void start_busy_machine(void)
{
	start_sim("");
	sim("floor 0 package 47000");
	sim("awake 8000");
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		spinners[cpu] = start_spinner(cpu, 0);
	sleep_ms(20);
}

static void load_and_wait(const char *parameters, unsigned int ms)
{
	kernel_log = open_log();
	MUST(load_etop(parameters));
	sleep_ms(100);
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		if (spinners[cpu])
			forget_stops(spinners[cpu]);
	sleep_ms(ms - 100);
}

TEST(a_busy_machine_is_measured_once_within_the_limits)
{
	struct stops seen[MAX_CPUS] = { 0 };

	start_busy_machine();
	load_and_wait("", 2 * PLAN_MS);
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		seen[cpu] = *spinners[cpu];

	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		TH_LOG("CPU %d: %u stops, %.2f ms in all, the longest %.2f ms",
		       cpu, seen[cpu].count, seen[cpu].total_ns / 1e6,
		       seen[cpu].longest_ns / 1e6);
		EXPECT_IF_TIMED(seen[cpu].count == (kernel_pauses() ? 10 : 0));
		EXPECT_AT_MOST(10 * MILLISECOND, seen[cpu].longest_ns);
		EXPECT_AT_MOST(100 * MILLISECOND, seen[cpu].total_ns);
	}
	EXPECT_EQ(kernel_pauses(), pause_lines(kernel_log));
	if (kernel_pauses())
		EXPECT_NEAR(47 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 3);
}

static uint64_t pausers_runtime_ns(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	uint64_t ns = 0;

	while (MUST(etop_next_exit(etop, &cursor, &task, sizeof(task))))
		if (strstr(task.comm, "ketop_idle"))
			ns += task.runtime_ns;
	return ns;
}

TEST(a_pause_is_idleness_and_stops_the_tick)
{
	uint64_t ns, samples, pausers_ns;

	start_busy_machine();
	load_and_wait("", 900);
	samples = info().samples;
	ns = now_ns();
	sleep_ms(PLAN_MS - 900);
	samples = info().samples - samples;
	ns = now_ns() - ns;
	MUST(etop_settle(etop));
	pausers_ns = pausers_runtime_ns();

	TH_LOG("%.0f samples in %.0f ms; the pausers ran for %.0f µs",
	       (double)samples, ns / 1e6, pausers_ns / 1e3);
	EXPECT_EQ(kernel_pauses(), pausers_ns > 0);
	EXPECT_AT_MOST(2 * MILLISECOND * cpu_count(), pausers_ns);
	/* Six joint pauses each take a few samples in place of nine or ten. */
	if (kernel_pauses())
		EXPECT_AT_MOST(ns / MILLISECOND - 30, samples);
	audit();
}

TEST(an_idle_machine_is_left_alone)
{
	start_sim("");
	load_and_wait("", PLAN_MS);
	EXPECT_EQ(0, pause_lines(kernel_log));
}

TEST(nothing_is_paused_where_it_is_forbidden_or_of_no_use)
{
	static const char *const cases[][2] = {
		{ "pause=0", "update 1000" },
		{ "floor_cpu_mw=47000", "update 1000" },
		{ "", "update 8000" },
		{ "external=1", "hide" },
	};

	start_busy_machine();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		sim("%s", cases[i][1]);
		load_and_wait(cases[i][0], 1100);
		EXPECT_IF_TIMED(spinners[0]->count == 0);
		EXPECT_EQ(0, pause_lines(kernel_log))
		{
			TH_LOG("with %s, %s", cases[i][0], cases[i][1]);
		}
		unload_etop();
	}
}

/* With 0, a deadline task, which must be free to run on every CPU. */
static void become_real_time(unsigned int priority)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_FIFO, .priority = priority };

	if (priority) {
		move_to_cpu(cpu_count() - 1);
	} else {
		attr.policy = SCHED_DEADLINE;
		attr.runtime = MILLISECOND;
		attr.deadline = attr.period = 5 * MILLISECOND;
	}
	MUST(syscall(SYS_sched_setattr, 0, &attr, 0));
}

static uint64_t worst_latency_until(uint64_t end)
{
	uint64_t worst = 0, due, late;

	while ((due = now_ns() + 7 * MILLISECOND) < end) {
		sleep_ms(7);
		late = now_ns() - due;
		worst = late > worst ? late : worst;
	}
	return worst;
}

TEST(a_real_time_task_that_wakes_in_a_pause_runs_at_once)
{
	static const unsigned int priorities[] = { 1, 2, 0 };
	uint64_t *worst = shared_memory(sizeof(*worst));

	start_busy_machine();
	for (size_t i = 0; i < ARRAY_SIZE(priorities); i++) {
		pid_t pid;

		load_and_wait("", 900);
		pid = fork_child();
		if (!pid) {
			become_real_time(priorities[i]);
			*worst = worst_latency_until(now_ns() + SECOND / 2);
			_exit(0);
		}
		reap(pid);
		TH_LOG("priority %u waited %.0f µs at most", priorities[i],
		       *worst / 1e3);
		EXPECT_AT_MOST(MILLISECOND / 4, *worst);
		EXPECT_IF_TIMED(!kernel_pauses() ||
				spinners[cpu_count() - 1]->count >= 3);
		unload_etop();
	}
}

TEST(a_real_time_task_that_spins_is_never_stopped)
{
	struct stops stops = { 0 };

	start_busy_machine();
	load_and_wait("", 1020);
	become_real_time(1);
	spin_and_note(&stops, now_ns() + SECOND / 3);
	EXPECT_IF_TIMED(stops.count == 0);
	EXPECT_EQ(kernel_pauses(), pause_lines(kernel_log));
}

/* The kernel's log would tell of a thread or timer that was left behind. */
TEST(unloading_and_hotplug_may_come_in_mid_plan)
{
	int last = cpu_count() - 1;

	start_busy_machine();
	load_and_wait("", 1030);
	if (last) {
		set_cpu_online(last, false);
		sleep_ms(30);
		set_cpu_online(last, true);
	}
	unload_etop();
	EXPECT_EQ(kernel_pauses(), pause_lines(kernel_log));

	sleep_ms(10);
	forget_stops(spinners[0]);
	sleep_ms(300);
	EXPECT_IF_TIMED(last || spinners[0]->count == 0);
}

TEST_HARNESS_MAIN
