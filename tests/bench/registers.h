/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a method can read from the silicon. */
#ifndef BENCH_REGISTERS_H
#define BENCH_REGISTERS_H

#include "base.h"

/* A core counter's count is 2^-CORE_SHIFT J. */
#define CORE_SHIFT 16

struct silicon;

/* APERF and MPERF, in cycles of a base clock of 1 GHz. */
struct cycles {
	double actual, reference;
};

/* A group of events on a CPU's PMU, and for how long it was there. */
struct events {
	double time, cycles, instructions, misses;
};

/* Since the loading, as the module's totals are. No other count starts at 0. */
uint64_t read_uj(const struct silicon *silicon, int package,
		 enum domain domain);
uint32_t read_core_counter(const struct silicon *silicon, int cpu);
struct cycles read_cycles(const struct silicon *silicon, int cpu, int64_t now);
struct events read_events(const struct silicon *silicon, int cpu, int64_t now);
bool read_filtered(const struct silicon *s);
bool read_throttled(const struct silicon *silicon, int package);

/* A package's idle energy in that time, for a method that is told it. */
double read_idle_joules(const struct silicon *silicon, enum domain domain,
			int64_t from, int64_t until);

/* A timer of etop's fires. That wakes an idle package, at no task's expense. */
void take_timer(struct silicon *silicon, int cpu, int64_t now);

#endif /* BENCH_REGISTERS_H */
