// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's fault injection. It is aimed at the module's worker, its
 * loading, one reader and some providers: the rest of the kernel is not on trial.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stage.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define PLENTY 1000000000

/* It may have ended. The counts at the end show whether this ever worked. */
static bool starve(pid_t pid)
{
	char path[64];
	bool done;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/make-it-fail", pid);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	done = write(fd, "1", 1) == 1;
	close(fd);
	return done;
}

static bool starve_worker(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	int result;

	while ((result = etop_next_process(etop, &cursor, &task,
					   sizeof(task))) > 0)
		if (!strcmp(task.comm, "ketopd"))
			return starve(task.pid);
	SERVED(result);
	return false;
}

/* Late tasks cost the audit one of its checks, so every other phase has none. */
static bool should_empty_pool(void)
{
	return stage->settled_in && stage->events[AUDITS] % 2 == 0 &&
	       !info().late_tasks;
}

static void empty_pool(void)
{
	for (int i = 0; i < 100 && !info().late_tasks; i++)
		run_short_processes(50, 0);
}

void fail_allocations(void)
{
	static const unsigned int percents[] = { 3, 10, 30, 100 };
	bool emptying;
	char left[32];

	if (!can_starve()) {
		wait_ms(FOREVER);
		return;
	}
	emptying = starve_worker() && should_empty_pool();
	write_file(FAILSLAB "task-filter", "1");
	write_file(FAILSLAB "ignore-gfp-wait", "0");
	write_file(FAILSLAB "verbose", "0");
	write_file(FAILSLAB "times", "%d", PLENTY);

	write_file(FAILSLAB "probability", "%u",
		   emptying ? 100 : ONE_OF(percents));
	stage->failing = true;
	if (emptying)
		empty_pool();
	wait_ms(below(4000));
	stage->failing = false;
	write_file(FAILSLAB "probability", "0");

	if (!read_file(FAILSLAB "times", left, sizeof(left)))
		fail("cannot read " FAILSLAB "times: %m");
	happened(FAILED_ALLOCATIONS, PLENTY - strtoul(left, NULL, 10));
	wait_ms(below(1000));
}

/*
 * The kernel's loader warns when its own allocations fail. This directory is
 * about the last thing that it makes before it calls the module.
 */
void load_starved(const char *parameters)
{
	pid_t pid = fork_child();
	int status;

	if (!pid) {
		for (int tries = 0; tries < 200 && !stage->failing; tries++)
			sleep_ms(10);
		_exit(-insert_etop(parameters));
	}
	while (!MUST(waitpid(pid, &status, WNOHANG))) {
		if (!access("/sys/module/etop/notes", F_OK))
			starve(pid);
		sleep_ms(1);
	}
	if (status && status != W_EXITCODE(ENOMEM, 0))
		fail("a load without memory ended with status %#x", status);
	happened(FAILED_LOADS, !!status);
	unload_etop();
}
