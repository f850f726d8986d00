/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the bundled policy share. Guests have no PMU. */
#ifndef SELFTESTS_POLICY_RIG_H
#define SELFTESTS_POLICY_RIG_H

#include <stdbool.h>
#include <stdlib.h>

#define PINS "/sys/fs/bpf/etop"

#define FAULTS_AS_MISSES                                            \
	(on_machine("client") ? "--events=misses=page-faults:500" : \
				"--events=misses=page-faults:40000")
/* A turn's faults make twice the highest IPC that counts, and a stray one little. */
#define FAULTS_AS_INSTRUCTIONS                                                    \
	(on_machine("client") ?                                                   \
		 "--events=cycles=cpu-clock:0.1,instructions=page-faults:10000" : \
		 "--events=cycles=cpu-clock:0.1,instructions=page-faults:1000000")

/* These return etop's exit status, and leave all its output in @said. */
#define etop_command(...) \
	run_etop((const char *[]){ "etop", __VA_ARGS__, NULL })
#define etop_load(...) etop_command("load", getenv("ETOP_KO"), ##__VA_ARGS__)
int run_etop(const char *arguments[]);
extern char said[8192];

#define EXPECT_SAID(words)               \
	EXPECT_TRUE(strstr(said, words)) \
	TH_LOG("'%s' is not in: %s", words, said)

bool exists(const char *path);

/* As start(), on silicon whose DRAM power follows page faults. */
void start_without_policy(void);
void attach(const char *events);

/* reset_machine() cannot unload a module that the policy holds. */
void leave_no_policy(void);

#define POLICY_TEST_MAIN                             \
	int main(int argc, char **argv)              \
	{                                            \
		atexit(leave_no_policy);             \
		return test_harness_run(argc, argv); \
	}

/* How two processes share one CPU. On several, they are never apart. */
enum pace {
	NEVER_APART, /* in turns far shorter than a counter's update */
	IN_TIME_SLICES
};

/*
 * Each runs two processes for equal times, and returns the sum of their errors in
 * percent of their joules. By time alone that is 50% or more. A scale factor for
 * CPU power counts only as far as it has proved right, so cpu_error() first runs
 * four other processes.
 */
double dram_error(enum pace pace);
double cpu_error(void);

#endif /* SELFTESTS_POLICY_RIG_H */
