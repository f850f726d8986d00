// SPDX-License-Identifier: GPL-2.0-only
/* The scenes. docs/accuracy.md says where their values come from. */
#include <string.h>

#include "schedule.h"

#define CPUS(n) .topology = { .packages = 1, .cpus = (n) }
#define PLAIN(n) CPUS(n), .idle_power = { 10 }
#define I5_POWER .idle_power = { 3.5 }, .base_active = 4.3
#define I5(n) CPUS(n), I5_POWER
#define EPYC_POWER \
	.idle_power = { 38.5 }, .base_active = 17, .lateness = PUNCTUAL
#define LAPTOP CPUS(4), .idle_power = { 1.5 }, .base_active = 2.5
#define SMT(n) .topology = { .packages = 1, .cpus = (n), .smt = true }
#define CORE_COUNTERS(n)                                                   \
	.topology = { .packages = 1, .cpus = (n), .core_counters = true }, \
	.idle_power = { 10 }
#define HYBRID                                                         \
	.topology = { .packages = 1, .cpus = 8, .efficient_cpus = 4 }, \
	.idle_power = { 10 }
#define DRAM_MACHINE CPUS(4), .idle_power = { 10, 4 }, .pmu = TELLING_PMU

#define STEADY(n, low, high) .tasks = (n), .watts = { low, high }
#define BURSTY(n, low, high, on, off) \
	STEADY(n, low, high), .burst = (on), .sleep = (off)
#define EIGHT BURSTY(8, 4, 12, 5 * MS, 5 * MS)
#define MANY(n) BURSTY(n, 4, 12, 20 * MS, 20 * MS)
#define I5_TASKS BURSTY(6, 1.7, 3.2, 5 * MS, 5 * MS)
#define I5_EQUALS BURSTY(3, 2.5, 2.5, 5 * MS, 15 * MS)
#define STEADY_IN_TURN                            \
	{ STEADY(1, 12, 12) },                    \
	{                                         \
		STEADY(1, 4, 4), .late = 200 * MS \
	}
#define LAPTOP_TASKS BURSTY(2, 3, 6, 10 * MS, 240 * MS)
#define REPLAYED(path) .recording = (path), .replay_watts = { 1.7, 3.2 }
#define RECORDED(name) REPLAYED("tests/bench/recordings/" name ".gz")
#define WAKER_5MS                                                     \
	{                                                             \
		BURSTY(1, 3, 3, 50 * US, 4950 * US), .periodic = true \
	}
#define HIGH_IDLE CPUS(8), .idle_power = { 100 }, .base_active = 4
#define HIGH_IDLE_TASKS                            \
	{ BURSTY(3, 4, 12, 100 * US, 30 * MS) },   \
	{                                          \
		BURSTY(2, 4, 12, 5 * MS, 200 * MS) \
	}
#define XEON                                                    \
	.topology = { .packages = 2, .cpus = 48, .smt = true }, \
	.idle_power = { 29.5, 23.5 }, .base_active = 15.5
#define XEON_TASKS \
	BURSTY(96, 8.1, 11.1, 20 * MS, 20 * MS), .dram_watts = { 0.5, 1.7 }
#define SERVER(idle, base)                                       \
	CPUS(32), .idle_power = { idle }, .base_active = (base), \
		  .lateness = UP_TO_100_US
#define LOCKSTEP                                                \
	{ BURSTY(1, 4, 12, 5 * MS, 5 * MS), .lockstep = true }, \
	{                                                       \
		BURSTY(2, 8, 8, 5 * MS, 5 * MS)                 \
	}
#define DRAM_TASKS STEADY(4, 8, 8), .dram_watts = { 0.2, 3 }

/* The counters tell these scenes' tasks apart, and etop should know that. */
#define CLEAR(error) .share = (error), .confident = true
#define EASY CLEAR(2.5), .tenth_of_formulas = true
#define ADDITIVE EASY, .joules = 5
#define HARD CLEAR(5)
#define METERED                                                     \
	.groups = { { BURSTY(8, 4, 12, 3 * SECOND, 3 * SECOND) } }, \
	.seconds = 600
#define SERVED .share = 6, .joules = 10

/* A recording of more CPUs than this is a server's. */
#define DESKTOP_CPUS 8

const struct scene scenes[] = {
	{ "i5",
	  "The i5, 6 bursty tasks",
	  { I5(6) },
	  .groups = { { I5_TASKS } },
	  .goal = { CLEAR(1), .tenth_of_formulas = true } },
	{ "bursts",
	  "8 CPUs, 5 ms bursts",
	  { PLAIN(8) },
	  .groups = { { EIGHT } },
	  .goal = { ADDITIVE } },
	{ "noise",
	  "30% counter noise",
	  { PLAIN(8), .noise = 0.3 },
	  .groups = { { EIGHT } },
	  .goal = { ADDITIVE } },
	{ "phases",
	  "Power changes each 0.5 s",
	  { PLAIN(8) },
	  .groups = { { EIGHT } },
	  .phase = 500 * MS,
	  .goal = { ADDITIVE } },
	{ "turbo",
	  "Base active power and turbo",
	  { PLAIN(8), .base_active = 8, .droop = 0.4 },
	  .groups = { { EIGHT } },
	  .goal = { EASY } },
	{ "dvfs",
	  "DVFS",
	  { PLAIN(8), .dvfs = PACKAGE_DVFS },
	  .groups = { { EIGHT } },
	  .goal = { EASY } },
	{ "smt",
	  "SMT",
	  { SMT(8), .idle_power = { 10 } },
	  .groups = { { EIGHT } },
	  .goal = { EASY } },
	{ "short-bursts",
	  "0.3 ms bursts",
	  { PLAIN(8) },
	  .groups = { { BURSTY(8, 4, 12, 300 * US, 300 * US) } },
	  .goal = { HARD } },
	{ "8ms",
	  "8 ms updates",
	  { PLAIN(8), .update_ms = 8 },
	  .groups = { { EIGHT } },
	  .goal = { HARD } },
	{ "64-cpus",
	  "64 CPUs",
	  { PLAIN(64) },
	  .groups = { { MANY(64) } },
	  .goal = { HARD } },
	{ "short-lived",
	  "50 ms processes",
	  { PLAIN(8) },
	  .groups = { { BURSTY(8, 4, 12, 10 * MS, 3 * MS), .life = 50 * MS } },
	  .goal = { HARD } },
	{ "cap-often",
	  "Often at the power cap",
	  { PLAIN(8), .cap = 30 },
	  .groups = { { EIGHT } },
	  .goal = { HARD } },
	{ "hybrid",
	  "4 P and 4 E cores, tasks migrating",
	  { HYBRID },
	  .groups = { { EIGHT } },
	  .migrate = true,
	  .goal = { CLEAR(8) } },
	{ "equal-dvfs",
	  "Equal tasks, DVFS",
	  { PLAIN(8), .dvfs = PACKAGE_DVFS },
	  .groups = { { BURSTY(1, 8, 8, 100 * MS, 100 * MS) },
		      { BURSTY(7, 8, 8, 2 * MS, 10 * MS) } },
	  .equal = true },
	{ "equal-cap",
	  "Equal tasks, at the cap",
	  { PLAIN(8), .cap = 30 },
	  .groups = { { STEADY(2, 8, 8) },
		      { BURSTY(6, 8, 8, 20 * MS, 5 * MS) } },
	  .equal = true },
	{ "equal-smt",
	  "Equal tasks, SMT",
	  { SMT(8), .idle_power = { 10 } },
	  .groups = { { STEADY(2, 8, 8) },
		      { BURSTY(6, 8, 8, 5 * MS, 15 * MS) } },
	  .equal = true },
	{ "desktop",
	  "The i5, a desktop beside a heavy task",
	  { I5(16) },
	  .groups = { { BURSTY(1, 3, 3, SECOND, SECOND) },
		      { BURSTY(15, 2, 2, 50 * US, 20 * MS) } } },
	{ "laptop",
	  "A laptop, a 1% task waking each 1 ms",
	  { LAPTOP },
	  .groups = { { BURSTY(1, 3, 3, 10 * US, 990 * US), .periodic = true },
		      { LAPTOP_TASKS } },
	  .goal = { .waker_first = true } },
	{ "laptop-5ms",
	  "A laptop, a 1% task waking each 5 ms",
	  { LAPTOP },
	  .groups = { WAKER_5MS, { LAPTOP_TASKS } } },
	{ "i5-all",
	  "The i5 with DVFS, SMT, leakage and noise",
	  { SMT(6), I5_POWER, .dvfs = PACKAGE_DVFS, .leakage = 0.1,
	    .noise = 0.1 },
	  .groups = { { I5_TASKS } } },
	{ "core-dvfs",
	  "DVFS for each core",
	  { PLAIN(8), .dvfs = CORE_DVFS },
	  .groups = { { BURSTY(4, 4, 12, 15 * MS, 5 * MS) },
		      { BURSTY(4, 4, 12, 5 * MS, 10 * MS) } } },
	{ "one-cpu",
	  "1 CPU, 4 tasks of 3 to 24 W",
	  { CPUS(1), .idle_power = { 17 } },
	  .groups = { { BURSTY(4, 3, 24, 4 * MS, 11 * MS) } } },
	{ "turns",
	  "1 CPU, 3 tasks in turns of 0.2 ms",
	  { CPUS(1), .idle_power = { 17 } },
	  .groups = { { BURSTY(3, 4, 20, 200 * US, 200 * US) } } },
	{ "wake-ups",
	  "A laptop, 300 brief wake-ups a second",
	  { LAPTOP },
	  .groups = { { BURSTY(6, 2, 6, 100 * US, 20 * MS) } } },
	{ "tall-floor",
	  "Idle power of 100 W, brief wake-ups and bursts",
	  { HIGH_IDLE },
	  .groups = { HIGH_IDLE_TASKS } },
	{ "first-bursts",
	  "20 tasks, each a burst of 5 ms after a long idle time",
	  { CPUS(4), .idle_power = { 4 } },
	  .groups = { { BURSTY(20, 8, 12, 5 * MS, 15 * SECOND),
			.periodic = true } } },
	{ "rare-bursts",
	  "A laptop, 10 bursts of 2 ms a second",
	  { LAPTOP },
	  .groups = { { BURSTY(3, 2, 6, 2 * MS, 300 * MS) } } },
	{ "lag",
	  "A counter that lags 0.5 ms more",
	  { PLAIN(8), .lag = 500 * US },
	  .groups = { { EIGHT } } },
	{ "sockets",
	  "Two sockets, tasks migrating",
	  { .topology = { .packages = 2, .cpus = 8 },
	    .idle_power = { 20 },
	    .base_active = 8 },
	  .groups = { { BURSTY(16, 4, 12, 5 * MS, 5 * MS) } },
	  .migrate = true },
	{ "xeon",
	  "The Xeon, 96 threads",
	  { XEON },
	  .groups = { { XEON_TASKS } } },
	{ "256-cpus",
	  "256 CPUs",
	  { CPUS(256), .idle_power = { 100 } },
	  .groups = { { BURSTY(256, 1, 3, 20 * MS, 20 * MS) } },
	  .seconds = 10,
	  .goal = { .share = 8 } },
	{ "dram",
	  "DRAM, unrelated to CPU power",
	  { CPUS(8), .idle_power = { 10, 4 } },
	  .groups = { { EIGHT, .dram_watts = { 0.2, 3 } } },
	  .scored = DRAM },
	{ "cores-awake",
	  "Core counters, 2 steady tasks, base active power",
	  { CORE_COUNTERS(4), .base_active = 8 },
	  .groups = { STEADY_IN_TURN } },
	{ "cores-scaled",
	  "Core counters, 2 steady tasks, uncore power that follows them",
	  { CORE_COUNTERS(4), .outside = 0.5 },
	  .groups = { STEADY_IN_TURN } },
	{ "cores-mixed",
	  "Core counters, mixed tasks, base active and uncore power",
	  { CORE_COUNTERS(8), .base_active = 10, .outside = 0.25 },
	  .groups = { { STEADY(2, 4, 12) },
		      { BURSTY(6, 4, 12, 5 * MS, 5 * MS) } } },
	{ "hog-late",
	  "A steady task after 2 s of equal bursts",
	  { I5(6), .leakage = 0.1 },
	  .groups = { { STEADY(1, 2.5, 2.5), .late = 2 * SECOND },
		      { I5_EQUALS } } },
	{ "build", "Recorded: a parallel build", { I5(4) }, RECORDED("build") },
	{ "web",
	  "Recorded: a web server under load",
	  { I5(4) },
	  RECORDED("web") },
	{ "pipeline",
	  "Recorded: a shell pipeline",
	  { I5(4) },
	  RECORDED("pipeline") },
	{ "1s",
	  "1 s updates",
	  { PLAIN(8), .update_ms = 1000 },
	  .groups = { { EIGHT } } },
	{ "meter",
	  "A meter of 1 s, read by a provider",
	  { PLAIN(8), .update_ms = 1000, .provided = 100 * MS },
	  METERED,
	  .goal = { .share = 10 } },
	{ "meter-late",
	  "The same, read up to a second late",
	  { PLAIN(8), .update_ms = 1000, .provided = SECOND },
	  METERED },
	{ "meter-hybrid",
	  "The same, on P and E cores with DVFS",
	  { HYBRID, .base_active = 4, .dvfs = PACKAGE_DVFS, .update_ms = 1000,
	    .provided = 100 * MS },
	  METERED,
	  .migrate = true,
	  .goal = { .share = 10 } },
	{ "lockstep",
	  "Client and server in lockstep",
	  { PLAIN(4) },
	  .groups = { LOCKSTEP } },
	{ "cap-always",
	  "Always at the cap",
	  { PLAIN(8), .cap = 30 },
	  .groups = { { BURSTY(8, 4, 12, 20 * MS, 2 * MS) } },
	  .goal = { .share = 5 } },
	{ "hog",
	  "A steady task from the start, beside equal bursts",
	  { I5(6), .leakage = 0.1 },
	  .groups = { { STEADY(1, 2.5, 2.5) }, { I5_EQUALS } },
	  .goal = { .share = 2.5, .joules = 8 } },
	{ "steady-awake",
	  "As cores-awake, but both tasks run from the start",
	  { CORE_COUNTERS(4), .base_active = 8 },
	  .groups = { { STEADY(2, 4, 12) } } },
	{ "steady-scaled",
	  "As cores-scaled, but both tasks run from the start",
	  { CORE_COUNTERS(4), .outside = 0.5 },
	  .groups = { { STEADY(2, 4, 12) } } },
	{ "never-idle",
	  "A steady task and bursts, idle power of 60 W",
	  { CPUS(4), .idle_power = { 60 } },
	  .groups = { { STEADY(1, 12, 12) },
		      { BURSTY(3, 4, 8, 5 * MS, 15 * MS) } } },
	{ "server",
	  "A server, 32 tasks 2 ms on and 2 ms off",
	  { SERVER(60, 15) },
	  .groups = { { BURSTY(32, 2, 5, 2 * MS, 2 * MS) } },
	  .goal = { SERVED } },
	{ "server-flat",
	  "The same with 75 W idle and no base active power",
	  { SERVER(75, 0) },
	  .groups = { { BURSTY(32, 2, 5, 2 * MS, 2 * MS) } },
	  .goal = { SERVED } },
	{ "server-brief",
	  "A server, 32 tasks 0.3 ms on and 3 ms off",
	  { SERVER(60, 15) },
	  .groups = { { BURSTY(32, 2, 5, 300 * US, 3 * MS) } },
	  .goal = { SERVED } },
	{ "server-steady",
	  "A server, 8 steady tasks and 24 bursty ones",
	  { SERVER(60, 15) },
	  .groups = { { STEADY(8, 3, 4) }, { BURSTY(24, 2, 5, MS, 4 * MS) } },
	  .goal = { SERVED } },
	{ "steady",
	  "8 steady tasks for 60 s",
	  { PLAIN(8) },
	  .groups = { { STEADY(8, 4, 12) } },
	  .seconds = 60 },
	{ "calibrated",
	  "8 steady tasks, after etop calibrate 60",
	  { PLAIN(8) },
	  .groups = { { STEADY(8, 4, 12) } },
	  .calibration = 60 * SECOND,
	  .goal = { .share = 5 } },
	{ "976us",
	  "Updates each 976 µs",
	  { PLAIN(8), .period = 976 * US },
	  .groups = { { EIGHT } } },
	{ "locked",
	  "Updates that are locked to a 1 ms tick",
	  { PLAIN(8), .locked = true, .lateness = UP_TO_100_US },
	  .groups = { { EIGHT } } },
	{ "xeon-broadwell",
	  "The Xeon with Broadwell's lateness",
	  { XEON, .lateness = BROADWELL },
	  .groups = { { XEON_TASKS } } },
	{ "xeon-icelake",
	  "The Xeon with Ice Lake's lateness",
	  { XEON, .lateness = ICE_LAKE },
	  .groups = { { XEON_TASKS } },
	  .goal = { .share = 3 } },
	{ "xeon-alike",
	  "The same, with SMT affecting all programs alike",
	  { XEON, .lateness = ICE_LAKE },
	  .groups = { { XEON_TASKS } },
	  .equal = true,
	  .goal = { .share = 3 } },
	{ "tall-icelake",
	  "Idle power of 100 W with Ice Lake's lateness",
	  { HIGH_IDLE, .lateness = ICE_LAKE },
	  .groups = { HIGH_IDLE_TASKS } },
	{ "laptop-skips",
	  "A laptop, waking each 5 ms, updates skipped at idle",
	  { LAPTOP, .skips = true },
	  .groups = { WAKER_5MS, { LAPTOP_TASKS } } },
	{ "late-bursts",
	  "0.7 ms bursts, 80 W idle, late and skipped updates",
	  { CPUS(4), .idle_power = { 80 }, .base_active = 4,
	    .lateness = ICE_LAKE, .skips = true },
	  .groups = { { BURSTY(4, 4, 12, 700 * US, 10 * MS) } },
	  .goal = { .share = 15, .joules = 15 } },
	{ "filtered",
	  "Energy filtering",
	  { PLAIN(8), .filtered = true, .noise = 0.3 },
	  .groups = { { EIGHT } } },
	{ "sevenfold",
	  "An EPYC, 32 tasks of 0.5 to 3.5 W, SMT",
	  { SMT(32), EPYC_POWER },
	  .groups = { { BURSTY(32, 0.5, 3.5, 5 * MS, 5 * MS) } } },
	{ "memory-bound",
	  "An EPYC, 16 memory-bound tasks and 8 others, DVFS",
	  { CPUS(24), EPYC_POWER, .dvfs = CORE_DVFS },
	  .groups = { { BURSTY(16, 4, 6, 20 * MS, 20 * MS),
			.memory_bound = true },
		      { BURSTY(8, 0.5, 3.5, 20 * MS, 20 * MS) } } },
	{ "interrupts",
	  "Interrupts on 4 idle CPUs, beside 4 bystanders",
	  { PLAIN(8), .base_active = 4 },
	  .groups = { { BURSTY(4, 4, 12, 5 * MS, 5 * MS) } },
	  .interrupts = { .cpus = 4,
			  .watts = 8,
			  .length = 200 * US,
			  .gap = 1800 * US } },
	{ "floor-step",
	  "Idle power steps from 12 to 48 W, 2 s before a job",
	  { CPUS(4), .idle_power = { 12 }, .idle_step = 36,
	    .step_after = 6 * SECOND },
	  .groups = { { BURSTY(3, 4, 12, 5 * MS, 5 * MS), .until = 5 * SECOND },
		      { STEADY(1, 12, 12), .late = 8 * SECOND } } },
	{ "pmu-hogs",
	  "4 steady tasks from the start",
	  { PLAIN(4), .pmu = TELLING_PMU },
	  .groups = { { STEADY(4, 4, 12) } } },
	{ "pmu-proven",
	  "4 steady tasks that start together, after 8 bursty tasks",
	  { PLAIN(12), .pmu = TELLING_PMU },
	  .groups = { { EIGHT, .until = 2 * SECOND },
		      { STEADY(4, 4, 12), .late = 2 * SECOND } },
	  .goal = { .part_of_no_bpf = 0.85 } },
	{ "pmu-lockstep",
	  "Client and server in lockstep",
	  { PLAIN(4), .pmu = TELLING_PMU },
	  .groups = { LOCKSTEP } },
	{ "pmu-dram",
	  "DRAM, 4 steady tasks from the start",
	  { DRAM_MACHINE },
	  .groups = { { DRAM_TASKS } },
	  .scored = DRAM,
	  .goal = { .part_of_no_bpf = 0.5 } },
	{ "pmu-shared",
	  "The same, counting a third of the time",
	  { DRAM_MACHINE, .multiplexed = true },
	  .groups = { { DRAM_TASKS } },
	  .scored = DRAM,
	  .goal = { .part_of_no_bpf = 0.5 } },
	{ "pmu-traffic",
	  "DRAM, 5 ms bursts",
	  { CPUS(8), .idle_power = { 10, 4 }, .pmu = TELLING_PMU },
	  .groups = { { EIGHT, .dram_watts = { 0.2, 3 } } },
	  .scored = DRAM },
	{ "pmu-bursts",
	  "5 ms bursts, DVFS and SMT",
	  { SMT(8), .idle_power = { 10 }, .dvfs = PACKAGE_DVFS,
	    .pmu = TELLING_PMU },
	  .groups = { { EIGHT } },
	  .goal = { EASY } },
	{ "pmu-hybrid",
	  "4 P and 4 E cores, tasks migrating",
	  { HYBRID, .pmu = TELLING_PMU },
	  .groups = { { EIGHT } },
	  .migrate = true,
	  .goal = { CLEAR(8) } },
	{ "pmu-web",
	  "Recorded: a web server under load",
	  { I5(4), .pmu = TELLING_PMU },
	  RECORDED("web") },
	{ "pmu-lies",
	  "Misleading counts, 5 ms bursts",
	  { PLAIN(8), .pmu = MISLEADING_PMU },
	  .groups = { { EIGHT } },
	  .goal = { EASY } },
	{ "pmu-lies-hogs",
	  "Misleading counts, 4 steady tasks from the start",
	  { PLAIN(4), .pmu = MISLEADING_PMU },
	  .groups = { { STEADY(4, 4, 12) } } },
};

const int nr_scenes = COUNT_OF(scenes);

const struct scene *find_scene(const char *name)
{
	for (int i = 0; i < nr_scenes; i++)
		if (!strcmp(scenes[i].name, name))
			return &scenes[i];
	errx(2, "there is no scene \"%s\": --list shows them", name);
}

struct scene scene_of_recording(const char *path)
{
	const char *slash = strrchr(path, '/');
	int cpus = count_recorded_cpus(path);
	struct scene scene = {
		.name = slash ? slash + 1 : path,
		.title = "Recorded",
		.hardware = { I5(cpus), .lateness = UP_TO_100_US },
		REPLAYED(path),
		.goal = { .joules = 12, .halves_cpu_time = true },
	};

	/* The Xeon's two sockets as one. */
	if (cpus > DESKTOP_CPUS) {
		scene.hardware.idle_power[PACKAGE] = 59;
		scene.hardware.base_active = 31;
	}
	return scene;
}
