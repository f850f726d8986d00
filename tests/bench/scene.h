/* SPDX-License-Identifier: GPL-2.0-only */
/* A scene is a machine, what runs on it, and what etop should achieve there. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "base.h"

#define MAX_GROUPS 3

struct range {
	double low, high;
};

/* Tasks that behave alike. Each is a process and a program of its own. */
struct group {
	int tasks;
	struct range watts; /* in even steps from the first task to the last */
	struct range dram_watts; /* at random */
	int64_t burst, sleep; /* means; without a sleep, it never stops */
	int64_t life; /* the mean, until a new process takes over */
	int64_t late; /* starts this long after the other groups */
	bool periodic; /* bursts and sleeps are within a tenth of their means */
	bool lockstep; /* each task is two that take turns: one low, one high */
};

enum dvfs {
	FIXED_SPEED,
	PACKAGE_DVFS,
	CORE_DVFS
};

/* In a misleading one, the programs that draw most have the lowest IPC. */
enum pmu {
	NO_PMU,
	TELLING_PMU,
	MISLEADING_PMU
};

struct topology {
	int packages;
	int cpus; /* of each package */
	int efficient_cpus; /* the last ones of each package */
	bool smt; /* the other CPUs are siblings, two by two */
	bool core_counters;
};

/* Power is that of one package. */
struct hardware {
	struct topology topology;
	double floor[DOMAINS]; /* without one, DRAM has no counter */
	double awake; /* while any CPU is busy, and for a tail after */
	double outside; /* drawn outside the cores for each watt in them */
	double leakage; /* for each watt of the last ten seconds */
	double droop; /* the part of a core's power that turbo loses at most */
	double cap; /* on the cores together */
	enum dvfs dvfs;
	double noise; /* the part of an update that may come early or late */
	int update_ms; /* roughly; 0 is 1 */
	int64_t lag; /* from measuring an update to showing it */
	enum pmu pmu;
	bool multiplexed;
};

/* Errors are in percent. Zero sets no target. */
struct goal {
	double share;
	double joules;
	double behind_cpu_time; /* in points of share error */
	double part_of_no_bpf; /* of the share error without the policy */
	bool tenth_of_formulas;
	bool waker_first; /* the first task draws most, and is seen to */
};

struct scene {
	const char *name;
	const char *title;
	struct hardware hardware;

	struct group groups[MAX_GROUPS];
	const char *recording; /* runs instead of any groups */
	struct range replay_watts;
	int64_t phase; /* the mean time for which a task keeps its power */
	int seconds; /* of work; 0 is 20 */
	bool migrate; /* a task wakes on any idle CPU, not on its last one */
	bool never_idle; /* there is no idle second before the work */

	enum domain scored;
	bool unsolvable; /* the counters hold too little evidence */
	struct goal goal;
};

extern const struct scene scenes[];
extern const int nr_scenes;

const struct scene *find_scene(const char *name);

static inline int nr_cpus(const struct topology *topology)
{
	return topology->packages * topology->cpus;
}

static inline int package_of(const struct topology *topology, int cpu)
{
	return cpu / topology->cpus;
}

static inline bool is_efficient(const struct topology *topology, int cpu)
{
	return cpu % topology->cpus >=
	       topology->cpus - topology->efficient_cpus;
}

/* A CPU that has its core to itself is its own sibling. */
static inline int sibling_of(const struct topology *topology, int cpu)
{
	return topology->smt && !is_efficient(topology, cpu) ? cpu ^ 1 : cpu;
}

/* A core has the number of its first CPU. */
static inline int core_of(const struct topology *topology, int cpu)
{
	return cpu & sibling_of(topology, cpu);
}

#endif /* BENCH_SCENE_H */
