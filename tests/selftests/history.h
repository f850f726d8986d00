/* SPDX-License-Identifier: GPL-2.0-only */
/* The real logger and report, through all that can happen to a laptop. */
#ifndef SELFTESTS_HISTORY_H
#define SELFTESTS_HISTORY_H

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/policy_rig.h"

#define DISK "/tmp/disk"
#define DATABASE DISK "/history.db"
#define GADGET "/sys/module/etop_gadgets/parameters/"
#define FULL_JOULES (500 * 3600.0)
#define SCREEN_WATTS 4
#define LOST_ASLEEP_JOULES 900

static double unplugged_uj, unplugged_s, lost_joules;

static double true_total_uj(void)
{
	return (double)(true_domain(0, ETOP_DOMAIN_PACKAGE).uj +
			true_domain(0, ETOP_DOMAIN_DRAM).uj);
}

static double screen_joules(void)
{
	return SCREEN_WATTS * ((double)now_ns() / SECOND - unplugged_s);
}

static void update_gauge(void)
{
	double joules = FULL_JOULES - lost_joules;

	if (unplugged_s)
		joules -= (true_total_uj() - unplugged_uj) / 1e6 +
			  screen_joules();
	write_file(GADGET "laptop_uwh", "%.0f", joules / 3600 * 1e6);
}

/* Ends two seconds after a sample, so that what follows is between two. */
static void idle_for(int seconds)
{
	for (int i = 0; i < seconds; i += 10) {
		sleep_ms(1000 * (11 - (time(NULL) + 8) % 10) - 1000);
		update_gauge();
	}
}

static void start_laptop(void)
{
	start_sim("");
	start_gadgets();
	write_file(GADGET "charging", "1");
	update_gauge();
	write_file(GADGET "plugged", "laptop");
	start_etop("");
	mkdir(DISK, 0755);
	umount(DISK);
	MUST(mount("disk", DISK, "tmpfs", 0, "size=8m"));
}

static pid_t start_logger(void)
{
	pid_t pid = fork_child();

	if (!pid)
		MUST(execlp("etop", "etop", "log", "--database", DATABASE,
			    NULL));
	return pid;
}

static void stop_logger(pid_t pid)
{
	MUST(kill(pid, SIGTERM));
	reap(pid);
}

static void make_report(const char *by, const char *since)
{
	if (run_etop((const char *[]){ "etop", "report", "--database", DATABASE,
				       "--csv", "--columns=name,joules", by,
				       since, NULL }))
		fail("%s", said);
}

/* What follows the first occurrence of a text in the report. */
static double number_after(const char *text)
{
	const char *found = strstr(said, text);

	return found ? strtod(found + strlen(text), NULL) : NAN;
}

static void suspend_and_lose_charge(void)
{
	lost_joules += LOST_ASLEEP_JOULES;
	update_gauge();
	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+3");
	write_file("/sys/power/state", "mem");
}

static void set_clock_back(void)
{
	struct timespec now;

	MUST(clock_gettime(CLOCK_REALTIME, &now));
	now.tv_sec -= 3600;
	MUST(clock_settime(CLOCK_REALTIME, &now));
}

/* It works for a moment each time that it is continued. */
static pid_t start_browser(void)
{
	pid_t pid = fork_child();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	take_on(&(struct job){
		.name = "browser", .cpu_mw = 20000, .dram_mw = 3000 });
	for (;;) {
		raise(SIGSTOP);
		spin_ms(30);
	}
}

/* One program lives through it all, and the other is started for each step. */
static void live_through(struct __test_metadata *_metadata, int steps,
			 int step_s)
{
	double indexer_uj = 0, rest_joules;
	pid_t logger, browser;

	start_laptop();
	browser = start_browser();
	logger = start_logger();
	idle_for(30);
	write_file(GADGET "charging", "0");
	unplugged_uj = true_total_uj();
	unplugged_s = (double)now_ns() / SECOND;

	for (int step = 0; step < steps; step++) {
		idle_for(step_s);
		MUST(kill(browser, SIGCONT));
		await_stop(browser);
		indexer_uj += (double)true_process(
				      run_job((struct job){ .name = "indexer",
							    .cpu_mw = 6000,
							    .dram_mw = 500,
							    .busy_ms = 30 }))
				      .uj;
		/* Each comes right after work that no sample has seen. */
		if (step == steps / 8)
			kill_and_reap(logger);
		if (step == steps / 8 + 2)
			logger = start_logger();
		if (step == steps / 2)
			suspend_and_lose_charge();
		if (step == steps / 2 + 1)
			set_clock_back();
		if (step == steps * 3 / 4) {
			unload_etop();
			MUST(load_etop(""));
		}
	}
	rest_joules = screen_joules();
	stop_logger(logger);
	unload_etop();

	make_report("--by=program", NULL);
	EXPECT_NEAR(true_process(browser).uj, 1e6 * number_after(",browser,"),
		    5);
	EXPECT_NEAR(indexer_uj, 1e6 * number_after(",indexer,"), 5);
	EXPECT_NEAR(rest_joules, number_after(",(screen and the rest),"), 5);
	ASSERT_EQ(0, etop_command("report", "--json", "--database", DATABASE));
	EXPECT_NEAR(true_total_uj() - unplugged_uj + 1e6 * rest_joules,
		    1e6 * (number_after("\"joules\":")), 5);
	ASSERT_NE(NULL, strstr(said, "\"kind\":\"sleep\""));
	memmove(said, strstr(said, "\"kind\":\"sleep\""), 512);
	EXPECT_NEAR(LOST_ASLEEP_JOULES, number_after("\"drained_joules\":"),
		    10);
	kill_and_reap(browser);
}

#endif
