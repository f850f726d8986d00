/* SPDX-License-Identifier: GPL-2.0-only */
/* Forced pauses, as tasks and the kernel's log show them. */
#ifndef SELFTESTS_PAUSES_H
#define SELFTESTS_PAUSES_H

#include "lib/selftest.h"

#include <fcntl.h>
#include <sched.h>

#include "lib/disturbances.h"

/* Interrupts, accounting and another CPU's turn are all shorter. */
#define SHORTEST_PAUSE (3 * MILLISECOND)

/* The times for which a task that never sleeps was kept from its CPU. */
struct stops {
	pid_t pid;
	unsigned int count;
	uint64_t longest_ns, total_ns;
};

static inline bool kernel_pauses(void)
{
	return strcmp(getenv("ETOP_KERNEL") ?: "", "rt");
}

static inline void spin_and_note(volatile struct stops *stops, uint64_t until)
{
	for (uint64_t last = now_ns(), now; last < until; last = now) {
		/* As in spin_ms(), but in steps of 20 µs. */
		for (int i = 0; i < 50; i++)
			__asm__ volatile(".rept 400; nop; .endr");
		__builtin_ia32_pause();
		now = now_ns();
		if (now - last < SHORTEST_PAUSE)
			continue;
		stops->count++;
		stops->total_ns += now - last;
		if (now - last > stops->longest_ns)
			stops->longest_ns = now - last;
	}
}

static inline struct stops *start_spinner(int cpu, unsigned int cpu_mw)
{
	struct stops *stops = shared_memory(sizeof(*stops));
	pid_t pid = fork_child();

	if (!pid) {
		take_on(&(struct job){ .cpu = cpu, .cpu_mw = cpu_mw });
		spin_and_note(stops, UINT64_MAX);
	}
	stops->pid = pid;
	return stops;
}

/* Forgets the stops that the test has just caused by running itself. */
static inline void forget_stops(struct stops *stops)
{
	*stops = (struct stops){ .pid = stops->pid };
}

/* Starts counting how often a thread that plays idle gets @cpu. */
static inline int count_pausers(int cpu)
{
	return count_events("sched/sched_switch", "next_comm ~ \"ketop_idle*\"",
			    cpu);
}

static inline int open_log(void)
{
	int log = MUST(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	MUST(lseek(log, 0, SEEK_END));
	return log;
}

/* How often the module has spoken of pauses since open_log(). */
static inline int pause_lines(int log)
{
	char line[1024];
	ssize_t length;
	int count = 0;

	while ((length = read(log, line, sizeof(line) - 1)) > 0) {
		line[length] = '\0';
		count += strstr(line, ";etop: ") && strstr(line, "paus");
	}
	close(log);
	return count;
}

#endif /* SELFTESTS_PAUSES_H */
