/* SPDX-License-Identifier: GPL-2.0-only */
/* The simulator's controls and its truth: see tests/sim/README.md. */
#ifndef SELFTESTS_SIM_H
#define SELFTESTS_SIM_H

#include <stdint.h>
#include <sys/types.h>

#include <etop.h>

#include "machine.h"

#define SIM_DIR "/sys/kernel/debug/etop_sim/"
#define SIM_MAX_DOMAINS 40

/* Gives one command, formatted as by printf(). */
#define sim(...) write_file(SIM_DIR "control", __VA_ARGS__)

/* After start_gadgets(): "hard|soft CPU WORK_US PERIOD_US", or "off". */
#define storm(...) \
	write_file("/sys/module/etop_gadgets/parameters/storm", __VA_ARGS__)

struct true_domain {
	int package;
	enum etop_domain_kind kind;
	char name[16];
	uint64_t uj;
	uint64_t tasks_uj;
	uint64_t raw;
	uint64_t reads;
	uint64_t seen_uj;
};

struct true_process {
	uint64_t uj; /* the sum of the next two */
	uint64_t cpu_uj;
	uint64_t dram_uj; /* 0 on a machine that does not measure it */
	uint64_t runtime_ns;
};

struct true_cpu {
	uint64_t tasks_uj;
	uint64_t core_uj;
	uint64_t reads;
};

/* Those that came while the CPU was idle. */
struct true_interrupts {
	uint64_t work_uj;
	uint64_t work_ns;
	uint64_t wakeups;
	uint64_t wakeups_uj;
};

struct true_cpu true_cpu(int cpu);
struct true_interrupts true_interrupts(int cpu);

/* Returns how many there are. */
int true_domains(struct true_domain domains[SIM_MAX_DOMAINS]);
struct true_domain true_domain(int package, enum etop_domain_kind kind);

/* The last process to have this PID, alive or not. */
struct true_process true_process(pid_t pid);

/* The sum of all processes whose PID is in this range. */
struct true_process true_processes(pid_t first, pid_t last);

#endif /* SELFTESTS_SIM_H */
