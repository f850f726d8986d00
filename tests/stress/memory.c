// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's fault injection. It is aimed at the module's worker, one reader
 * and some providers, since the rest of the kernel is not on trial.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stage.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define PLENTY 1000000000

static void starve_worker(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	char path[64];
	int result, fd;

	while ((result = etop_next_process(etop, &cursor, &task,
					   sizeof(task))) > 0 &&
	       strcmp(task.comm, "ketopd") != 0)
		;
	if (!SERVED(result) || !result)
		return;
	snprintf(path, sizeof(path), "/proc/%d/make-it-fail", task.pid);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (write(fd, "1", 1) < 0 && stage->settled_in)
		fail("cannot write to %s: %m", path);
	close(fd);
}

void fail_allocations(void)
{
	static const unsigned int percents[] = { 10, 30, 100 };
	char left[32];

	if (!can_starve()) {
		linger_ms(FOREVER);
		return;
	}
	starve_worker();
	write_file(FAILSLAB "task-filter", "1");
	write_file(FAILSLAB "ignore-gfp-wait", "0");
	write_file(FAILSLAB "verbose", "0");
	write_file(FAILSLAB "times", "%d", PLENTY);

	/* Now and then, for long enough to empty the pool of accounts. */
	write_file(FAILSLAB "probability", "%u", ONE_OF(percents));
	linger_ms(below(one_in(3) ? 30000 : 2000));
	write_file(FAILSLAB "probability", "0");

	if (!read_file(FAILSLAB "times", left, sizeof(left)))
		fail("cannot read " FAILSLAB "times: %m");
	happened(FAILED_ALLOCATIONS, PLENTY - strtoul(left, NULL, 10));
	linger_ms(below(1000));
}
