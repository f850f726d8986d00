// SPDX-License-Identifier: GPL-2.0-only
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "dice.h"
#include "fail.h"
#include "sim.h"
#include "work.h"

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	MUST(clock_gettime(clock, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void sleep_ns(uint64_t ns)
{
	struct timespec time = { (time_t)(ns / SECOND), (long)(ns % SECOND) };

	while (nanosleep(&time, &time) && errno == EINTR)
		;
}

void sleep_ms(unsigned int ms)
{
	sleep_ns(ms * MILLISECOND);
}

static void spin_ns(uint64_t ns)
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		/* -icount counts a NOP as 1 ns, but QEMU need not run it. */
		for (int i = 0; i < 128; i++)
			__asm__ volatile(".rept 400; nop; .endr");
		/* QEMU's CPUs take turns, and this ends the present one's. */
		__builtin_ia32_pause();
	}
}

void spin_ms(unsigned int ms)
{
	spin_ns(ms * MILLISECOND);
}

static int try_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

void move_to_cpu(int cpu)
{
	MUST(try_cpu(cpu));
}

pid_t fork_child(void)
{
	pid_t pid = MUST(fork());

	if (!pid)
		MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		fail("mmap: %m");
	return memory;
}

void reap(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0));
	if (status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
		fail("child %d ended with status %#x", pid, status);
}

void kill_and_reap(pid_t pid)
{
	MUST(kill(pid, SIGKILL));
	reap(pid);
}

void await_stop(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, WUNTRACED));
	if (!WIFSTOPPED(status))
		fail("child %d ended early, with status %#x", pid, status);
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	if (errno)
		fail("pthread_create: %m");
	return thread;
}

void take_on(const struct job *job)
{
	move_to_cpu(job->cpu);
	if (job->name)
		MUST(prctl(PR_SET_NAME, job->name));
	if (job->cpu_mw)
		sim("task 0 %u %u", job->cpu_mw, job->dram_mw);
	if (job->speed_percent)
		sim("speed task 0 %u", job->speed_percent);
}

pid_t start_job(struct job job)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	take_on(&job);
	if (job.random_ms)
		srandom(job.cpu_mw + job.cpu);
	if (job.delay_ms)
		sleep_ms(job.delay_ms);
	for (unsigned int i = 0; i < (job.bursts ?: 1); i++) {
		uint64_t ns = job.sleep_ms * MILLISECOND;

		spin_ns(job.busy_ms * MILLISECOND + job.busy_us * 1000UL);
		if (job.random_ms)
			ns += below(job.random_ms * MILLISECOND);
		if (ns)
			sleep_ns(ns);
	}
	if (job.stop)
		raise(SIGSTOP);
	_exit(0);
}

pid_t run_job(struct job job)
{
	pid_t pid = start_job(job);

	if (job.stop)
		await_stop(pid);
	else
		reap(pid);
	return pid;
}

void end_jobs(const pid_t *pids, int count)
{
	for (int i = 0; i < count; i++)
		MUST(kill(pids[i], SIGKILL));
	for (int i = 0; i < count; i++)
		reap(pids[i]);
}

void run_together(const struct job *jobs, int count, unsigned int ms,
		  pid_t *pids)
{
	for (int i = 0; i < count; i++)
		pids[i] = start_job(jobs[i]);
	sleep_ms(ms);
	end_jobs(pids, count);
}

void run_witnesses(unsigned int plain_mw, unsigned int avx_mw)
{
	static const char *const names[] = { "avx 1", "plain 1", "avx 2",
					     "plain 2" };
	struct job jobs[4];
	pid_t pids[4];

	for (int i = 0; i < 4; i++)
		jobs[i] = (struct job){ .name = names[i],
					.cpu_mw = i % 2 ? plain_mw : avx_mw,
					.busy_ms = 5,
					.sleep_ms = 10,
					.random_ms = 30 + i,
					.bursts = FOREVER };
	run_together(jobs, 4, 1000, pids);
}

void take_turns(int mine, int theirs)
{
	eventfd_t token;

	for (int turn = 0; turn < 1000; turn++) {
		MUST(eventfd_read(mine, &token));
		spin_ns(MILLISECOND / 25);
		MUST(eventfd_write(theirs, 1));
	}
}

void run_in_lockstep(const struct job jobs[2], pid_t pids[2])
{
	int turns[2] = { MUST(eventfd(1, 0)), MUST(eventfd(0, 0)) };

	for (int i = 0; i < 2; i++) {
		pids[i] = fork_child();
		if (pids[i])
			continue;
		take_on(&jobs[i]);
		take_turns(turns[i], turns[!i]);
		_exit(0);
	}
	for (int i = 0; i < 2; i++) {
		reap(pids[i]);
		close(turns[i]);
	}
}

void spin_everywhere_ms(unsigned int ms)
{
	pid_t pids[CPU_SETSIZE];
	int count = cpu_count();

	for (int cpu = 0; cpu < count; cpu++) {
		pids[cpu] = fork_child();
		if (pids[cpu])
			continue;
		if (!try_cpu(cpu))
			spin_ms(ms);
		_exit(0);
	}
	for (int cpu = 0; cpu < count; cpu++)
		reap(pids[cpu]);
}

static int spin_and_exit(void *ms)
{
	spin_ms(*(unsigned int *)ms);
	return 0;
}

pid_t run_short_processes(unsigned int count, unsigned int busy_ms)
{
	static char stack[1 << 16] __attribute__((aligned(16)));
	pid_t pid = 0;

	/* Copying an address space is most of what an emulated fork costs. */
	while (count--) {
		pid = MUST(clone(spin_and_exit, stack + sizeof(stack),
				 CLONE_VM | CLONE_VFORK | SIGCHLD, &busy_ms));
		reap(pid);
	}
	return pid;
}
