/* SPDX-License-Identifier: GPL-2.0-only */
/* Things for etop to measure. */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

uint64_t now_ns(void);
void sleep_ms(unsigned int ms);

/* Returns once this thread has been on a CPU for so much longer. */
void spin_ms(unsigned int ms);
void move_to_cpu(int cpu);

/* As fork(), but the child does not outlive its parent. */
pid_t fork_child(void);

/* Zeroed memory that this process shares with its future children. */
void *shared_memory(size_t size);

/* Waits for a child, which must exit with 0 or die of SIGKILL. */
void reap(pid_t pid);
void kill_and_reap(pid_t pid);

/* Waits until a child has stopped itself with SIGSTOP. */
void await_stop(pid_t pid);

pthread_t start_thread(void *(*function)(void *), void *argument);

#define FOREVER UINT32_MAX

struct job {
	const char *name; /* with NULL, it is inherited */
	int cpu;
	unsigned int speed_percent; /* with 0, that of its CPU */
	unsigned int cpu_mw; /* with 0, both powers are inherited */
	unsigned int dram_mw;
	unsigned int delay_ms; /* before the first burst */
	unsigned int busy_ms;
	unsigned int busy_us; /* on top of that */
	unsigned int sleep_ms; /* after each burst */
	unsigned int random_ms; /* each sleep is longer by up to this */
	unsigned int bursts; /* 0 is taken as 1 */
	unsigned int stop; /* SIGSTOP afterwards, instead of exiting */
};

pid_t start_job(struct job job);

/* Also waits until the job has stopped, or else reaps it. */
pid_t run_job(struct job job);

/* Runs jobs of FOREVER side by side for so long, then ends them. */
void run_together(const struct job *jobs, int count, unsigned int ms,
		  pid_t *pids);

/* Kills and reaps them. */
void end_jobs(const pid_t *pids, int count);

/*
 * Two processes take turns, each far shorter than a counter's update, so that
 * no reading tells them apart. Only the jobs' names, speeds and powers count.
 */
void run_in_lockstep(const struct job jobs[2], pid_t pids[2]);

/*
 * Four processes come and go for a second, two of them named "avx...". They show
 * whether the example policy, which goes by that name, predicts power.
 */
void run_witnesses(unsigned int plain_mw, unsigned int avx_mw);

/* Gives the calling thread the CPU, name, speed and power of a job. */
void take_on(const struct job *job);

/* One side of the lockstep: waits on one eventfd, and signals the other. */
void take_turns(int mine, int theirs);

/* Keeps every online CPU busy at once. */
void spin_everywhere_ms(unsigned int ms);

/*
 * Runs processes one after another, cheaply enough for thousands. Returns the
 * PID of the last.
 */
pid_t run_short_processes(unsigned int count, unsigned int busy_ms);

#endif /* SELFTESTS_WORK_H */
