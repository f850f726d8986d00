// SPDX-License-Identifier: GPL-2.0-only
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "accounts.h"
#include "dice.h"
#include "fail.h"
#include "policy_rig.h"
#include "sim.h"
#include "work.h"

#define PAGE 4096
#define JOULE 1e6
#define FAST_FAULT_NJ 30000
#define SLOW_FAULT_NJ 1000000

char said[8192];

int run_etop(const char *arguments[])
{
	int output = MUST(memfd_create("output", 0)), status;
	pid_t pid = fork_child();

	if (!pid) {
		MUST(dup2(output, STDOUT_FILENO));
		MUST(dup2(output, STDERR_FILENO));
		MUST(execvp("etop", (char **)arguments));
	}
	MUST(waitpid(pid, &status, 0));
	said[MUST(pread(output, said, sizeof(said) - 1, 0))] = '\0';
	close(output);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

void leave_no_policy(void)
{
	if (exists(PINS) && etop_command("unload"))
		fail("%s", said);
}

void attach(const char *events)
{
	if (etop_load(events))
		fail("%s", said);
}

void start_without_policy(void)
{
	leave_no_policy();
	start_sim("");
	sim("pagefault %d", cpu_count() == 1 ? FAST_FAULT_NJ : SLOW_FAULT_NJ);
	/* Kernel threads take no faults, and on a slow host they run for long. */
	sim("default 10000 0");
	/*
	 * On several CPUs, faults are few and large, so a scale factor rightly
	 * earns little trust. Those machines test that counts become scale
	 * factors on every CPU.
	 */
	start_etop(cpu_count() == 1 ? "" : "learn=0");
}

/* Takes so many page faults, then spins for the rest of the time. */
static void fault_and_spin(int faults, uint64_t ns)
{
	static char pages[8][PAGE] __attribute__((aligned(PAGE)));
	uint64_t end = now_ns() + ns;

	MUST(madvise(pages, sizeof(pages), MADV_DONTNEED));
	for (int i = 0; i < faults; i++)
		(void)*(volatile char *)pages[i];
	do {
		__asm__ volatile(".rept 2000; nop; .endr");
		__builtin_ia32_pause();
	} while (now_ns() < end);
}

struct worker {
	int faults; /* in each turn */
	unsigned int cpu_mw;
};

/* With several CPUs, each of a pair has one of the last package to itself. */
static int cpu_of(int side)
{
	return cpu_count() == 1 ? 0 : cpu_count() - 1 - side;
}

static void take_a_turn(const struct worker *worker)
{
	fault_and_spin(worker->faults,
		       cpu_count() == 1 ? 50000 : 2 * MILLISECOND);
}

/* Two processes of each kind work in bursts, at random, for a second. */
static void come_and_go(const struct worker workers[2])
{
	static const char *const names[] = { "first", "second", "third",
					     "fourth" };
	pid_t pids[4];

	for (int i = 0; i < 4; i++) {
		pids[i] = fork_child();
		if (pids[i])
			continue;
		take_on(&(struct job){ .name = names[i],
				       .cpu = cpu_of(i / 2),
				       .cpu_mw = workers[i % 2].cpu_mw });
		for (srandom(i + 1);; sleep_ms(10 + below(40)))
			for (uint64_t end = now_ns() + 8 * MILLISECOND;
			     now_ns() < end;)
				take_a_turn(&workers[i % 2]);
	}
	sleep_ms(1000);
	end_jobs(pids, 4);
}

static void run_pair(const struct worker workers[2], enum pace pace,
		     pid_t pids[2])
{
	int turns[2] = { MUST(eventfd(1, 0)), MUST(eventfd(0, 0)) };
	bool shared = cpu_count() == 1;
	bool in_turns = shared && pace == NEVER_APART;
	uint64_t start = now_ns() + SECOND / 4;
	uint64_t end = start + (shared ? SECOND / 2 : SECOND);
	eventfd_t token;

	sim("task 0 %u 0", workers[0].cpu_mw);
	for (int i = 0; i < 2; i++) {
		pids[i] = fork_child();
		if (pids[i])
			continue;
		move_to_cpu(cpu_of(i));
		fault_and_spin(1, 0);
		sim("task 0 %u 0", workers[i].cpu_mw);
		if (now_ns() < start)
			sleep_ms((start - now_ns()) / MILLISECOND);
		while (now_ns() < start)
			;

		for (bool more = true; more;) {
			if (in_turns)
				MUST(eventfd_read(turns[i], &token));
			more = now_ns() < end;
			take_a_turn(&workers[i]);
			if (in_turns)
				MUST(eventfd_write(turns[!i], 1));
		}
		_exit(0);
	}
	for (int i = 0; i < 2; i++) {
		reap(pids[i]);
		close(turns[i]);
	}
}

static double pair_error(const struct worker workers[2], enum pace pace,
			 enum etop_class class)
{
	double error = 0, sum = 0;
	pid_t pids[2];

	run_pair(workers, pace, pids);
	for (int i = 0; i < 2; i++) {
		struct true_process truth = true_process(pids[i]);
		double charged =
			(double)process(pids[i]).energy.class_uj[class];
		double drawn = (double)(class == ETOP_CLASS_CPU ?
						truth.cpu_uj :
						truth.dram_uj);

		printf("# %.3f s: charged %.3f J of %.3f J\n",
		       (double)truth.runtime_ns / SECOND, charged / JOULE,
		       drawn / JOULE);
		error += fabs(charged - drawn);
		sum += drawn;
	}
	fflush(stdout);
	return 100 * error / sum;
}

double dram_error(enum pace pace)
{
	static const struct worker workers[2] = { { 8, 10000 }, { 2, 10000 } };

	return pair_error(workers, pace, ETOP_CLASS_DRAM);
}

double cpu_error(void)
{
	/* The scale factors for the highest IPC that counts, and for none. */
	static const struct worker workers[2] = { { 8, 23000 }, { 0, 7000 } };

	come_and_go(workers);
	return pair_error(workers, NEVER_APART, ETOP_CLASS_CPU);
}
