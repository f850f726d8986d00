/* SPDX-License-Identifier: GPL-2.0-only */
/* Real-time work that fills a CPU's log faster than the kernel's throttle helps. */
#ifndef SELFTESTS_REALTIME_H
#define SELFTESTS_REALTIME_H

#include "lib/selftest.h"

#include <sched.h>
#include <sys/eventfd.h>

/* No task's turns are close enough to share an entry, so 3,000 overfill a log. */
#define RING 20
#define LAPS 150

static inline void set_priority(int priority)
{
	MUST(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
				&(struct sched_param){ priority }));
}

static inline void work_briefly(void)
{
	for (int i = 0; i < 100; i++)
		__asm__ volatile(".rept 400; nop; .endr");
	__builtin_ia32_pause();
}

/* Passes a token round processes on @cpu. Nobody asks the module meanwhile. */
static inline void run_ring(int cpu, pid_t pids[RING])
{
	int turns[RING];
	eventfd_t token;

	for (int i = 0; i < RING; i++)
		turns[i] = MUST(eventfd(!i, 0));
	for (int i = 0; i < RING; i++) {
		pids[i] = fork_child();
		if (pids[i])
			continue;
		move_to_cpu(cpu);
		for (int lap = 0; lap < LAPS; lap++) {
			MUST(eventfd_read(turns[i], &token));
			work_briefly();
			MUST(eventfd_write(turns[(i + 1) % RING], 1));
		}
		_exit(0);
	}
	for (int i = 0; i < RING; i++) {
		reap(pids[i]);
		close(turns[i]);
	}
}

/* From here on, this test's priority has every CPU. Returns a spinner, or 0. */
static inline pid_t take_every_cpu(int priority)
{
	pid_t spinner = 0;

	move_to_cpu(cpu_count() - 1);
	set_priority(priority);
	if (cpu_count() > 1) {
		spinner = start_job((struct job){ .busy_ms = FOREVER });
		sleep_ms(5);
	}
	return spinner;
}

static inline void expect_a_charged_ring(struct __test_metadata *_metadata,
					 int priority)
{
	uint64_t drawn_uj = 0, charged_uj = 0;
	pid_t pids[RING], spinner;

	spinner = take_every_cpu(priority);
	run_ring(cpu_count() - 1, pids);
	if (spinner)
		kill_and_reap(spinner);
	set_priority(0);

	/* Neither the ring nor the spinner ever sleeps, so only their sum is known. */
	for (int i = 0; i < RING + !!spinner; i++) {
		pid_t pid = i < RING ? pids[i] : spinner;

		drawn_uj += true_process(pid).uj;
		charged_uj += process(pid).energy.uj;
	}
	EXPECT_AT_MOST(0, info().lost_runs);
	EXPECT_NEAR(drawn_uj, charged_uj, tolerance());
}

#endif /* SELFTESTS_REALTIME_H */
