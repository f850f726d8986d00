// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: stress [SECONDS [SEED]]
 *
 * Runs all stressors at once and checks the accounts: see docs/testing.md.
 *
 * Machines: server
 * Kernels: any
 */
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../selftests/lib/fuzz.h"
#include "stage.h"

#define DEFAULT_SECONDS 60
#define SHORTEST_PHASE_S 10
#define USUAL_PHASE_S 45

/* On the debug kernel, it takes minutes to fill the module's histories. */
#define LONGEST_PHASE_S 300

/* A slow guest gets so many more phases for what has yet to happen. */
#define SPARE_PHASES 3

#define LONGEST_ROUND_NS (300 * SECOND)

static const struct stressor {
	const char *name;
	void (*round)(void);
	int nice; /* those that mostly wait must not wait for the storms too */
} stressors[] = {
	{ "forks", storm_forks, 0 },
	{ "execs", storm_execs, 0 },
	{ "threads", storm_threads, 0 },
	{ "pids", reuse_pids, 0 },
	{ "cgroups", churn_cgroups, 0 },
	{ "reader", read_everything, 0 },
	{ "starved reader", read_starved, 0 },
	{ "fuzzer", fuzz_requests, 0 },
	{ "providers", kill_provider, 0 },
	{ "policies", attach_policy, -10 },
	{ "hotplug", unplug_cpus, -10 },
	{ "counters", upset_counters, -10 },
	{ "calibration", calibrate, -10 },
	{ "memory", fail_allocations, -10 },
};

static const char *const event_names[EVENTS] = {
	[FORKS] = "forks",
	[ORPHANS] = "orphans",
	[EXECS] = "execs",
	[THREADS] = "threads",
	[REUSED_PIDS] = "PIDs reused",
	[CGROUPS] = "cgroups made and removed",
	[CGROUP_MOVES] = "moves between cgroups",
	[CPU_UNPLUGS] = "single CPUs unplugged",
	[SOCKET_UNPLUGS] = "whole packages unplugged",
	[RELOADS] = "unloads and loads",
	[FIRST_PAUSES] = "loads that paused CPUs",
	[CALIBRATIONS] = "calibrations",
	[READERS_CUT_OFF] = "readers cut off by an unload",
	[BPF_ATTACHMENTS] = "BPF policies attached and detached",
	[PROVIDERS_KILLED] = "providers killed",
	[FAILED_ALLOCATIONS] = "allocations failed",
	[FAILED_LOADS] = "loads that ran out of memory",
	[LATE_TASKS] = "tasks born with no account ready",
	[SHORT_STALLS] = "short stalls of the counters",
	[LONG_STALLS] = "packages given up as stalled",
	[RESETS] = "counters reset",
	[JUMPS] = "counter jumps",
	[FAULTS] = "counter reads that faulted",
	[FUZZED_REQUESTS] = "fuzzed requests answered",
	[CHECKED_REPLIES] = "totals checked in the thick of it",
	[AUDITS] = "audits",
};

static pid_t pids[COUNT_OF(stressors)];

static void run_stressor(const struct stressor *stressor)
{
	MUST(prctl(PR_SET_NAME, stressor->name));
	MUST(setpriority(PRIO_PROCESS, 0, stressor->nice));
	for (;;) {
		stage->waiting++;
		while (stage->hushed)
			sleep_ms(50);
		stage->waiting--;

		while (!stage->hushed) {
			stressor->round();
			/* Let CPUs and packages fall idle, too. */
			wait_ms(below(one_in(20) ? 1000 : 50));
		}
	}
}

static void start_stressors(void)
{
	for (size_t i = 0; i < COUNT_OF(stressors); i++) {
		unsigned int seed = random();

		pids[i] = fork_child();
		if (pids[i])
			continue;
		srandom(seed);
		run_stressor(&stressors[i]);
	}
}

/* A stressor ends only when it has found a fault. */
static void watch_ms(unsigned int ms)
{
	uint64_t end = now_ns() + ms * MILLISECOND;
	int status;
	pid_t pid;

	do {
		sleep_ms(50);
		pid = MUST(waitpid(-1, &status, WNOHANG));
		for (size_t i = 0; i < COUNT_OF(stressors); i++)
			if (pid == pids[i])
				fail("'%s' ended with status %#x",
				     stressors[i].name, status);
	} while (now_ns() < end);
}

static void hush(bool hushed)
{
	uint64_t deadline = now_ns() + LONGEST_ROUND_NS;

	stage->hushed = hushed;
	while (stage->waiting != (hushed ? COUNT_OF(stressors) : 0)) {
		if (now_ns() > deadline)
			fail("a stressor is stuck");
		watch_ms(0);
	}
}

static const char *any_parameters(void)
{
	static const unsigned int rates[] = { 1000, 1000, 1000, 100, 10 };
	unsigned int hz = ONE_OF(rates);
	static char parameters[64];

	snprintf(parameters, sizeof(parameters), "gid=%d hz=%u learn=%d",
		 READERS_GROUP, hz, !one_in(5));
	return parameters;
}

static void reload(void)
{
	stage->unloading = true;
	unload_etop();
	if (can_starve())
		load_starved(any_parameters());
	stage->unloading = false;
	MUST(load_etop(any_parameters()));
	happened(RELOADS, 1);
	watch_ms(below(500));
}

/* The next unload comes in the midst of its pauses, or soon after. */
static void reload_under_load(void)
{
	char parameters[32];

	snprintf(parameters, sizeof(parameters), "gid=%d", READERS_GROUP);
	keep_cpus_busy();
	stage->unloading = true;
	unload_etop();
	stage->unloading = false;
	MUST(load_etop(parameters));
	happened(RELOADS, 1);
	watch_ms(1100 + below(500));
	let_cpus_idle();
}

/* Begins and ends in a hush. */
static void run_phase(unsigned int seconds)
{
	hush(false);
	watch_ms(500);
	reload_under_load();
	for (unsigned int i = 1 + below(2); i--;)
		reload();
	hush(true);

	begin_audit();
	stage->settled_in = true;
	hush(false);
	watch_ms(seconds * 1000);
	hush(true);
	stage->settled_in = false;
	finish_audit();
}

/* What the kernel lacks for an event to happen, or NULL. */
static const char *lack_for(enum event event)
{
	if (event >= FAILED_ALLOCATIONS && event <= LATE_TASKS && !can_starve())
		return "fault injection";
	if ((event == FIRST_PAUSES || event == CALIBRATIONS) && !can_pause())
		return "forced pauses";
	return NULL;
}

static bool all_have_happened(void)
{
	for (int event = 0; event < EVENTS; event++)
		if (!stage->events[event] && !lack_for(event))
			return false;
	return true;
}

static void run_phases(unsigned int seconds)
{
	uint64_t start = now_ns();
	unsigned int spare = SPARE_PHASES, passed = 0;

	/* Reloads and the audit take about as long as the shortest phase. */
	while (passed + 2 * SHORTEST_PHASE_S <= seconds ||
	       (!all_have_happened() && spare--)) {
		unsigned int half = passed < seconds ? (seconds - passed) / 2 :
						       0;
		unsigned int most = stage->events[AUDITS] % 8 == 3 ?
					    LONGEST_PHASE_S :
					    USUAL_PHASE_S;

		run_phase(MIN(MAX(half, SHORTEST_PHASE_S), most));
		passed = (now_ns() - start) / SECOND;
		printf("# %u s: the accounts add up\n", passed);
	}
}

static void report(void)
{
	int skipped = 0;

	print_energy();
	printf("1..%d\n", EVENTS);
	for (int event = 0; event < EVENTS; event++) {
		unsigned long count = stage->events[event];

		skipped += !!lack_for(event);
		if (lack_for(event))
			printf("ok %d %s # SKIP this kernel lacks %s\n",
			       event + 1, event_names[event], lack_for(event));
		else
			printf("%s %d %s: %lu\n", count ? "ok" : "not ok",
			       event + 1, event_names[event], count);
	}
	printf("# %d skipped\n", skipped);
}

static void set_up_silicon(void)
{
	start_sim(on_machine("amd") ? "aperf=1 core_counters=1" : "aperf=1");
	sim("name hot 18000 1000");
	sim("name cool 5000 3000");
	MUST(load_etop(any_parameters()));
	if (package_count() != 2)
		fail("unplugging a package takes a machine with two: choose "
		     "server, amd, dies or isolated");
}

int main(int argc, char **argv)
{
	unsigned int seconds = argc > 1 ? whole_number("the time", argv[1]) :
					  DEFAULT_SECONDS;
	unsigned int seed = argc > 2 ? whole_number("the seed", argv[2]) : 1;

	setlinebuf(stdout);
	printf("TAP version 13\n# %u s, seed %u\n", seconds, seed);
	srandom(seed);
	set_up_stage();
	set_up_silicon();
	start_stressors();
	MUST(setpriority(PRIO_PROCESS, 0, -10));

	hush(true);
	run_phases(seconds);

	for (size_t i = 0; i < COUNT_OF(stressors); i++)
		kill_and_reap(pids[i]);
	unload_etop();
	check_nothing_is_held();
	report();
	return !all_have_happened();
}
