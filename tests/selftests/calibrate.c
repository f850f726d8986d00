// SPDX-License-Identifier: GPL-2.0-only
/*
 * `etop calibrate` keeps to its share of the time, and until idle power is
 * measured every output says that it is an estimate.
 *
 * Machines: ryzen
 * Kernels: any
 */
#include "pauses.h"

#include <sys/wait.h>

#define OUTPUT "/tmp/calibrate.out"
#define READERS 4343

static char output[1 << 16];

static pid_t start_command(bool as_reader, const char *const *words)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	MUST(dup2(MUST(creat(OUTPUT, 0644)), STDOUT_FILENO));
	MUST(dup2(STDOUT_FILENO, STDERR_FILENO));
	if (as_reader) {
		MUST(setgid(READERS));
		MUST(setuid(READERS));
	}
	return MUST(execvp("etop", (char **)words));
}

static int finish(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0));
	read_file(OUTPUT, output, sizeof(output));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#define WORDS(...) ((const char *[]){ "etop", __VA_ARGS__, NULL })
#define START(...) start_command(false, WORDS(__VA_ARGS__))
#define ETOP(...) finish(START(__VA_ARGS__))

#define EXPECT_SAID(words)                                \
	EXPECT_NE(NULL, strstr(output, words))            \
	{                                                 \
		TH_LOG("no '%s' in:\n%s", words, output); \
	}

/* Returns false after checking the refusal, on a kernel that never pauses. */
static bool can_calibrate(struct __test_metadata *_metadata)
{
	if (kernel_pauses())
		return true;
	EXPECT_EQ(1, ETOP("calibrate"));
	EXPECT_SAID("PREEMPT_RT");
	return false;
}

static void await_calibration(void)
{
	for (int i = 0; i < 10000 && info().calibration_ns == ETOP_ABSENT; i++)
		sleep_ms(1);
}

static bool has_pausers(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;

	while (MUST(etop_next_process(etop, &cursor, &task, sizeof(task))))
		if (strstr(task.comm, "ketop_idle") && task.phase == ETOP_ALIVE)
			return true;
	return false;
}

TEST(it_measures_idle_power_within_its_share_and_keeps_the_accounts)
{
	struct etop_task before, after;
	struct stops *spinner, seen;
	long solos[2];
	int runs[2];
	pid_t pid;

	start_sim("");
	sim("floor 0 package 47000");
	spinner = start_spinner(1, 0);
	MUST(load_etop("pause=0"));
	if (!can_calibrate(_metadata))
		return;
	sleep_ms(200);
	before = process(spinner->pid);
	move_to_cpu(0);
	for (int cpu = 0; cpu < 2; cpu++)
		runs[cpu] = count_pausers(cpu);

	pid = START("calibrate", "10");
	await_calibration();
	forget_stops(spinner);
	sleep_ms(1000);
	for (int cpu = 0; cpu < 2; cpu++)
		solos[cpu] = -count_of(runs[cpu]);
	sleep_ms(8900);
	for (int cpu = 0; cpu < 2; cpu++)
		solos[cpu] += count_of(runs[cpu]);
	seen = *spinner;
	EXPECT_EQ(0, finish(pid));
	TH_LOG("%u stops, %.2f ms in all; it said:\n%s", seen.count,
	       seen.total_ns / 1e6, output);
	/* Three together, and four alone. */
	EXPECT_IF_TIMED(seen.count == 7);
	EXPECT_AT_MOST(10 * SECOND / 200, seen.total_ns);
	EXPECT_AT_MOST(10 * MILLISECOND, seen.longest_ns);
	EXPECT_IF_TIMED(solos[0] == 0 && solos[1] >= 2);

	EXPECT_SAID("50% done");
	EXPECT_SAID("Idle power of package 0: ");
	EXPECT_SAID("now:");
	EXPECT_NEAR(47 * WATT, package(0).floor_uw[ETOP_CLASS_CPU], 3);
	after = process(spinner->pid);
	EXPECT_EQ(before.id, after.id);
	EXPECT_GT(after.runtime_ns, before.runtime_ns + 9 * SECOND);
	EXPECT_GT(after.energy.uj, before.energy.uj);
	audit();
}

TEST(one_runs_at_a_time_and_ends_with_its_command)
{
	static const int signals[] = { SIGINT, SIGKILL };

	start_sim("");
	MUST(load_etop("pause=0"));
	if (!can_calibrate(_metadata))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		pid_t pid = START("calibrate");

		await_calibration();
		EXPECT_EQ(1, ETOP("calibrate"));
		EXPECT_SAID("running already");
		EXPECT_TRUE(has_pausers());
		MUST(kill(pid, signals[i]));
		EXPECT_EQ(signals[i] == SIGINT ? 1 : -1, finish(pid));
		EXPECT_EQ(ETOP_ABSENT, info().calibration_ns);
		sleep_ms(500);
		EXPECT_FALSE(has_pausers());
	}
}

TEST(it_goes_on_without_a_reader)
{
	int ends[2];
	pid_t pid;

	start();
	if (!can_calibrate(_metadata))
		return;
	MUST(pipe(ends));
	close(ends[0]);
	pid = fork_child();
	if (!pid) {
		MUST(dup2(ends[1], STDOUT_FILENO));
		MUST(execlp("etop", "etop", "calibrate", NULL));
	}
	await_calibration();
	sleep_ms(1000);
	EXPECT_NE(ETOP_ABSENT, info().calibration_ns);
	kill_and_reap(pid);
}

/* The kernel's log would tell of a thread or timer that was left behind. */
TEST(it_outlasts_hotplug_and_ends_with_the_module)
{
	pid_t pid;

	start_sim("");
	start_spinner(0, 0);
	MUST(load_etop("pause=0"));
	if (!can_calibrate(_metadata))
		return;
	pid = START("calibrate");
	await_calibration();
	for (int i = 0; i < 4; i++) {
		set_cpu_online(1, false);
		sleep_ms(5 * i);
		set_cpu_online(1, true);
	}
	EXPECT_NE(ETOP_ABSENT, info().calibration_ns);
	unload_etop();
	EXPECT_EQ(1, finish(pid));
	EXPECT_SAID("cut short");
}

TEST(it_is_refused_with_cause_and_remedy)
{
	static const char *const bad[] = { "9.9", "3601", "-5", "soon", "" };

	start_sim("");
	EXPECT_EQ(1, ETOP("calibrate"));
	start_etop("gid=4343");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(2, ETOP("calibrate", bad[i]));
		EXPECT_SAID("10 to 3600 seconds");
	}
	netlink_connect();
	EXPECT_EQ(-EINVAL, ask(bare_request(ETOP_CMD_CALIBRATE)).error);
	EXPECT_EQ(1, finish(start_command(true, WORDS("calibrate"))));
	EXPECT_SAID("CAP_SYS_ADMIN");
	if (!can_calibrate(_metadata))
		return;

	unload_etop();
	MUST(load_etop("hz=100"));
	EXPECT_EQ(1, ETOP("calibrate"));
	EXPECT_SAID("hz=1000");
	unload_etop();
	sim("hide");
	MUST(load_etop("external=1"));
	EXPECT_EQ(1, ETOP("calibrate"));
	EXPECT_SAID("provider");
	EXPECT_EQ(0, package(0).pausable);
}

TEST(every_output_says_that_idle_power_is_an_estimate)
{
	struct etop_result result;

	start_sim("");
	sim("floor 0 package 47000");
	sim("awake 8000");
	start_spinner(1, 0);
	start_job((struct job){
		.busy_ms = 7, .sleep_ms = 13, .bursts = FOREVER });
	MUST(load_etop("pause=0"));
	sleep_ms(1000);

	EXPECT_EQ(ETOP_ABSENT, package(0).floor_uw[ETOP_CLASS_CPU]);
	EXPECT_NEAR(55 * WATT, package(0).floor_estimate_uw[ETOP_CLASS_CPU],
		    10);
	EXPECT_EQ(1, info().floor_estimated);
	MUST(etop_window_begin(etop, "work", NULL, 0));
	spin_ms(30);
	MUST(etop_window_end(etop, "work", &result, sizeof(result)));
	EXPECT_TRUE(result.origin & ETOP_FLOOR_ESTIMATED);
	EXPECT_NE(ETOP_CONFIDENCE_HIGH, result.confidence);

	EXPECT_EQ(0, ETOP("-b", "-n1", "-d0.1"));
	EXPECT_SAID("estimate that errs high");
	EXPECT_SAID(kernel_pauses() ? "etop calibrate" : "floor_cpu_mw");
	EXPECT_EQ(0, ETOP("--json", "-n1", "-d0.1"));
	EXPECT_SAID("\"floor_estimated\":true");
	EXPECT_EQ(0, ETOP("--csv", "-n1", "-d0.1"));
	EXPECT_SAID("estimate that errs high");
	EXPECT_EQ(0, ETOP("doctor"));
	EXPECT_SAID("estimate that errs high");
	EXPECT_EQ(0, ETOP("doctor", "--json"));
	EXPECT_SAID("estimate that errs high");
	EXPECT_EQ(0, ETOP("stat", "etop", "--version"));
	EXPECT_SAID("estimate that errs high");
}

TEST_HARNESS_MAIN
