// SPDX-License-Identifier: GPL-2.0-only
/*
 * etop doctor --verify, on loads to which the simulator gives their power.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define EXPECT_REPORT(words) EXPECT_IF_TIMED(strstr(report, words))

static char report[8192];
static int report_file;

static void give_loads_different_powers(void)
{
	sim("name etop-pause 3000 0");
	sim("name etop-integer 8000 0");
	sim("name etop-float 24000 0");
	sim("name etop-memory 7000 6000");
}

/* A busy CPU keeps the clock from racing ahead while the host is read. */
static void offer_powercap(void)
{
	pid_t ballast = start_job((struct job){ .busy_ms = FOREVER });

	if (system("modprobe intel_rapl_msr"))
		fail("cannot load the kernel's RAPL driver");
	kill_and_reap(ballast);
}

static pid_t start_verify(const char *flag)
{
	pid_t pid;

	report_file = (int)MUST(memfd_create("report", 0));
	pid = fork_child();
	if (!pid) {
		MUST(dup2(report_file, STDOUT_FILENO));
		MUST(execlp("etop", "etop", "doctor", flag, NULL));
	}
	return pid;
}

/* Returns its exit status. */
static int finish_verify(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0));
	MUST(pread(report_file, report, sizeof(report) - 1, 0));
	for (const char *line = strstr(report, "\nRunning"); line && line[1];
	     line = strchr(line + 1, '\n'))
		printf("# %.*s\n", (int)strcspn(line + 1, "\n"), line + 1);
	fflush(stdout);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static double number_after(const char *words)
{
	const char *place = strstr(report, words);

	if (!place)
		fail("the report lacks '%s'", words);
	return strtod(place + strlen(words), NULL);
}

TEST(passes_when_all_is_right_across_a_wrap)
{
	start_sim("");
	offer_powercap();
	give_loads_different_powers();
	sim("raw 0 package 0xfff80000");
	start_etop("");

	EXPECT_IF_TIMED(finish_verify(start_verify("--verify=10")) == 0);
	EXPECT_LT(true_domain(0, ETOP_DOMAIN_PACKAGE).raw, 0xfff80000);
	EXPECT_REPORT("Totals        passed");
	EXPECT_REPORT("Attribution   passed");
	EXPECT_REPORT("simulated core");
	EXPECT_NEAR(24, number_after("\nfloat    NOP       0"), 3);
	EXPECT_NEAR(13, number_after("\nmemory   NOP       0"), 3);
	EXPECT_IF_TIMED(number_after("\n  CPU time") > 40);
}

TEST(fails_when_attribution_is_wrong)
{
	start_sim("");
	give_loads_different_powers();
	start_etop("learn=0");

	EXPECT_IF_TIMED(finish_verify(start_verify("--verify=5")) == 1);
	EXPECT_REPORT("Learning      no");
	EXPECT_REPORT("Attribution   FAILED: etop's shares");
	EXPECT_REPORT("Totals        not compared: powercap is absent");
}

/*
 * etop leaves out a step that no package could make; powercap counts it. The
 * loads are equal here, so attribution has no part in the failure.
 */
TEST(fails_when_the_totals_differ)
{
	pid_t pid;

	start_sim("");
	offer_powercap();
	start_etop("");
	pid = start_verify("--verify=5");
	while (MUST(lseek(report_file, 0, SEEK_CUR)) == 0)
		sleep_ms(100);
	sim("raw 0 package 0x70000000");

	EXPECT_IF_TIMED(finish_verify(pid) == 1);
	EXPECT_REPORT("Totals        FAILED");
	EXPECT_REPORT("differs\n");
	EXPECT_REPORT("inconclusive: the loads do not differ");
}

TEST(a_busy_machine_is_inconclusive)
{
	pid_t other;

	start();
	give_loads_different_powers();
	other = start_job((struct job){
		.busy_ms = 5, .sleep_ms = 15, .bursts = FOREVER });
	EXPECT_IF_TIMED(finish_verify(start_verify("--verify=5")) == 3);
	EXPECT_REPORT("inconclusive: the machine is busy");
	kill_and_reap(other);
}

TEST(the_verdict_does_not_depend_on_a_reader)
{
	int ends[2], status;
	pid_t pid;

	start_sim("");
	give_loads_different_powers();
	start_etop("learn=0");
	MUST(pipe(ends));
	close(ends[0]);
	pid = fork_child();
	if (!pid) {
		MUST(dup2(ends[1], STDOUT_FILENO));
		MUST(execlp("etop", "etop", "doctor", "--verify=5", NULL));
	}
	MUST(waitpid(pid, &status, 0));
	ASSERT_TRUE(WIFEXITED(status));
	EXPECT_NE(0, WEXITSTATUS(status));
	EXPECT_IF_TIMED(WEXITSTATUS(status) == 1);
	EXPECT_LT(4 * SECOND, process(pid).end_ns - process(pid).start_ns);
}

static bool a_load_is_running(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;

	while (MUST(etop_next_process(etop, &cursor, &task, sizeof(task))))
		if (!strncmp(task.comm, "pause-", strlen("pause-")))
			return true;
	return false;
}

/* Only the parent gets the signal, which is the harder case. */
TEST(an_interrupt_leaves_no_process)
{
	pid_t pid;
	int status;

	start();
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	signal(SIGINT, SIG_DFL);
	pid = start_verify("--verify");
	while (!a_load_is_running())
		sleep_ms(100);
	MUST(kill(pid, SIGINT));

	MUST(waitpid(pid, &status, 0));
	EXPECT_EQ(SIGINT, WTERMSIG(status));
	MUST(wait(&status));
	EXPECT_EQ(SIGKILL, WTERMSIG(status));
	EXPECT_EQ(-1, wait(NULL));
}

TEST_HARNESS_MAIN
