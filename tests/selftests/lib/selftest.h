/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a test of the module needs. Include it first. */
#ifndef SELFTESTS_SELFTEST_H
#define SELFTESTS_SELFTEST_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <math.h>
#include <signal.h>

#include <kselftest_harness.h>

#include "accounts.h"
#include "cgroups.h"
#include "fail.h"
#include "machine.h"
#include "netlink.h"
#include "sim.h"
#include "work.h"

/* Guest time, which passes in a flash when idle under -icount. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define JOULE UINT64_C(1000000)
#define WATT UINT64_C(1000000)

/*
 * Under -icount, the debug kernel's checks make a request last milliseconds and
 * a switch a tenth of one. There, only what is exact is judged.
 */
static inline bool judges_timing(void)
{
	return strcmp(getenv("ETOP_KERNEL") ?: "", "debug");
}

#define EXPECT_IF_TIMED(condition)                                            \
	do {                                                                  \
		bool on_time = (condition);                                   \
                                                                              \
		if (!on_time)                                                 \
			TH_LOG("%s: %s",                                      \
			       judges_timing() ? "false" : "not judged here", \
			       #condition);                                   \
		EXPECT_TRUE(on_time || !judges_timing());                     \
	} while (0)

/* Logs the error even when it is small enough. */
#define EXPECT_NEAR(expected, seen, percent)                                  \
	do {                                                                  \
		double expected_ = (double)(expected);                        \
		double seen_ = (double)(seen);                                \
		double error_ = 100 * (seen_ - expected_) / expected_;        \
                                                                              \
		TH_LOG("%s is %.0f, %+.3f%% from %.0f", #seen, seen_, error_, \
		       expected_);                                            \
		EXPECT_IF_TIMED(fabs(error_) <= (percent));                   \
	} while (0)

/* The harness's own comparisons are for integers. */
#define EXPECT_AT_MOST(limit, seen) EXPECT_IF_TIMED((seen) <= (limit))

/* Without -icount, ticks come late whenever the host is busy. */
static inline double tolerance(void)
{
	return on_machine("client") || on_machine("ryzen") ||
			       on_machine("four") ?
		       3 :
		       25;
}

/* For a process that has ended or stopped. */
#define EXPECT_TRUE_JOULES(pid, percent) \
	EXPECT_NEAR(true_process(pid).uj, process(pid).energy.uj, percent)

#endif /* SELFTESTS_SELFTEST_H */
