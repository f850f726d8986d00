// SPDX-License-Identifier: GPL-2.0-only
/*
 * etop log and etop report, on a laptop with a battery.
 *
 * Machines: laptop
 * Kernels: any
 */
#include "lib/selftest.h"

#include "history.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3600

TEST(a_quarter_of_an_hour_with_a_kill_a_suspend_and_a_reload)
{
	live_through(_metadata, 15, 60);
}

static double count_sleeps(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	read_file(path, said, sizeof(said));
	return number_after("\nvoluntary_ctxt_switches:");
}

/* SQLite counts its transactions in the file's header. */
static int count_writes(void)
{
	int fd = MUST(open(DATABASE, O_RDONLY));
	unsigned char count;

	MUST(pread(fd, &count, 1, 27));
	close(fd);
	return count;
}

TEST(an_idle_machine_is_woken_and_written_to_rarely)
{
	int writes, wakeups = 0;
	pid_t logger;

	start_laptop();
	logger = start_logger();
	idle_for(20);
	writes = count_writes();
	/* Waiting for the disk in the middle of a write wakes nothing again. */
	for (int i = 0; i < 600; i++) {
		double sleeps = count_sleeps(logger);

		sleep_ms(500);
		wakeups += count_sleeps(logger) != sleeps;
	}
	TH_LOG("%d wake-ups", wakeups);
	EXPECT_AT_MOST(30, wakeups);
	EXPECT_IF_TIMED(count_writes() - writes == 5);
	stop_logger(logger);
}

TEST(a_full_disk_costs_nothing_once_there_is_room)
{
	pid_t logger, job;
	int ballast;

	start_laptop();
	logger = start_logger();
	idle_for(20);
	ballast = MUST(open(DISK, O_TMPFILE | O_WRONLY, 0600));
	while (write(ballast, said, 4096) > 0)
		;
	job = run_job((struct job){ .name = "job", .busy_ms = 100 });
	idle_for(150);
	make_report("--by=program", "--since=boot");
	EXPECT_EQ(NULL, strstr(said, ",job,"));

	close(ballast);
	idle_for(70);
	kill_and_reap(logger);
	make_report("--by=program", "--since=boot");
	EXPECT_NEAR(true_process(job).uj, 1e6 * number_after(",job,"), 5);
}

TEST_HARNESS_MAIN
