/* SPDX-License-Identifier: GPL-2.0-only */
/* A scene is a machine, what runs on it, and what etop should achieve there. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "base.h"

#define MAX_GROUPS 3

/* The silicon is simulated from a little before the methods are loaded. */
#define POWER_ON (1000 * SECOND)
#define LOADED (POWER_ON + 600 * MS)

/* For how long a busy machine has worked by then. */
#define LEAD_IN (500 * MS)

/* From the opening of a scene to its calibration, if it has one. */
#define CALIBRATION_DELAY (2 * SECOND)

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
	int64_t late; /* starts this long after the opening */
	int64_t until; /* starts no burst this long after the opening, if set */
	bool memory_bound;
	bool periodic; /* bursts and sleeps are within a tenth of their means */
	bool lockstep; /* each task is two that take turns: one low, one high */
};

/* Work on the last few CPUs while they are idle. It belongs to no task. */
struct interrupts {
	int cpus;
	double watts;
	int64_t length, gap; /* means */
};

enum lateness {
	UP_TO_20_US,
	PUNCTUAL,
	UP_TO_100_US,
	BROADWELL,
	ICE_LAKE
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
	double idle_power[DOMAINS]; /* if 0, DRAM has no counter */
	double idle_step; /* the package's rises by this, */
	int64_t step_after; /* this long after the opening */
	double base_active; /* while any CPU is busy, and for a tail after */
	double outside; /* drawn outside the cores for each watt in them */
	double leakage; /* for each watt of the last ten seconds */
	double droop; /* the part of a core's power that turbo loses at most */
	double cap; /* on the cores together */
	enum dvfs dvfs;
	double noise; /* the part of an update that may come early or late */
	bool filtered; /* adds noise that no later update puts right */
	int update_ms; /* roughly; 0 is 1 */
	int64_t provided; /* if set, only a provider reads it, at such gaps */
	int64_t period; /* exactly, in place of that */
	bool locked; /* updates straddle each millisecond from the loading on */
	enum lateness lateness;
	bool skips; /* some updates, while it is idle */
	int64_t lag; /* from measuring an update to showing it */
	enum pmu pmu;
	bool multiplexed;
};

/* Errors are in percent. Zero sets none but the targets of every scene. */
struct goal {
	double share;
	double joules;
	double part_of_no_bpf; /* of the share error without the policy */
	bool tenth_of_formulas;
	bool confident; /* over all such scenes, most processes should be */
	bool halves_cpu_time; /* its share error, over all such scenes */
	bool waker_first; /* the first task draws most, and is seen to */
};

struct scene {
	const char *name;
	const char *title;
	struct hardware hardware;

	struct group groups[MAX_GROUPS];
	const char *recording; /* a path; it runs instead of any groups */
	struct range replay_watts;
	struct interrupts interrupts;
	int64_t phase; /* the mean time for which a task keeps its power */
	int seconds; /* of work that is scored; 0 is 20 */
	int64_t calibration; /* its length; only what follows it is scored */
	bool migrate; /* a task wakes on any idle CPU, not on its last one */
	bool equal; /* all programs follow the same laws */
	bool busy; /* the methods are loaded in mid-work, not a second before it */

	enum domain scored;
	struct goal goal;
};

extern const struct scene scenes[];
extern const int nr_scenes;

const struct scene *find_scene(const char *name);

/* Ends the program if the recording is bad. The scene refers to @path. */
struct scene scene_of_recording(const char *path);

static inline const char *start_name(bool busy)
{
	return busy ? "busy" : "idle";
}

/* The first moment at which the methods see work. */
static inline int64_t opening(const struct scene *scene)
{
	return scene->busy ? LOADED : LOADED + SECOND;
}

static inline int64_t work_begins(const struct scene *scene)
{
	return scene->busy ? LOADED - LEAD_IN : opening(scene);
}

static inline int64_t scored_from(const struct scene *scene)
{
	if (!scene->calibration)
		return opening(scene);
	return opening(scene) + CALIBRATION_DELAY + scene->calibration;
}

/* Of one package. */
static inline double idle_joules(const struct scene *scene, enum domain domain,
				 int64_t from, int64_t until)
{
	const struct hardware *hardware = &scene->hardware;
	int64_t step = later(from, opening(scene) + hardware->step_after);
	double joules = hardware->idle_power[domain] * seconds(until - from);

	if (domain == PACKAGE && until > step)
		joules += hardware->idle_step * seconds(until - step);
	return joules;
}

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
	return topology->efficient_cpus &&
	       cpu % topology->cpus >=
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
