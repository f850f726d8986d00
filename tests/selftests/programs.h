/* SPDX-License-Identifier: GPL-2.0-only */
/* The totals of programs, as a reader gets them. */
#ifndef SELFTESTS_PROGRAMS_H
#define SELFTESTS_PROGRAMS_H

#include "lib/selftest.h"

#include <sched.h>
#include <sys/prctl.h>

#define ANYONE ((uid_t)-2)

/* Adds up those of a name, or else all. Nothing may end meanwhile. */
static inline struct etop_program programs(const char *name, uid_t uid)
{
	struct etop_program sum = { 0 }, row;
	struct etop_cursor cursor = { 0 };

	settle();
	while (MUST(etop_next_program(etop, &cursor, &row, sizeof(row)))) {
		if ((name && strcmp(row.comm, name) != 0) ||
		    (uid != ANYONE && row.uid != uid))
			continue;
		sum.remainder += row.remainder;
		sum.processes += row.processes;
		sum.runtime_ns += row.runtime_ns;
		sum.energy.uj += row.energy.uj;
	}
	return sum;
}

static inline pid_t run_as(const char *name, uid_t uid, unsigned int busy_ms)
{
	pid_t pid = fork_child();

	if (!pid) {
		MUST(prctl(PR_SET_NAME, name));
		MUST(setuid(uid));
		spin_ms(busy_ms);
		_exit(0);
	}
	reap(pid);
	return pid;
}

#endif /* SELFTESTS_PROGRAMS_H */
