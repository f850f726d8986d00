/* SPDX-License-Identifier: GPL-2.0-only */
/* What the stressors, each a process, share with the one that conducts them. */
#ifndef STRESS_STAGE_H
#define STRESS_STAGE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "../selftests/lib/accounts.h"
#include "../selftests/lib/dice.h"
#include "../selftests/lib/fail.h"
#include "../selftests/lib/machine.h"
#include "../selftests/lib/sim.h"
#include "../selftests/lib/work.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

#define CGROUP_PREFIX "/stress"

/* Each is counted once it is known to have happened, not when it is tried. */
enum event {
	FORKS,
	ORPHANS,
	EXECS,
	THREADS,
	REUSED_PIDS,
	CGROUPS,
	CGROUP_MOVES,
	CPU_UNPLUGS,
	SOCKET_UNPLUGS,
	RELOADS,
	FIRST_PAUSES,
	CALIBRATIONS,
	READERS_CUT_OFF,
	BPF_ATTACHMENTS,
	PROVIDERS_KILLED,
	FAILED_ALLOCATIONS,
	FAILED_LOADS,
	LATE_TASKS,
	SHORT_STALLS,
	LONG_STALLS,
	RESETS,
	JUMPS,
	FAULTS,
	FUZZED_REQUESTS,
	CHECKED_REPLIES,
	AUDITS,
	EVENTS
};

struct stage {
	atomic_ulong events[EVENTS];
	atomic_bool hushed; /* stressors finish their round, and wait */
	atomic_uint waiting; /* how many do */
	atomic_bool unloading;
	atomic_bool failing; /* the allocations of starved processes */
	/* Set from begin_audit() to finish_audit(). Changes only in a hush. */
	atomic_bool settled_in;
};

extern struct stage *stage;

void set_up_stage(void);

static inline void happened(enum event event, unsigned long times)
{
	stage->events[event] += times;
}

/* Sleeps for @ms, or until a hush. Returns whether it slept all of that time. */
bool wait_ms(unsigned int ms);

/*
 * Judges the result of a call to libetop: true if it succeeded, false if it met
 * a reload or an injected failure. After a reload the handle is reconnected,
 * and @reconnections grows. Any other error fails the run.
 */
#define SERVED(call) was_served(call, #call)
bool was_served(int result, const char *call);
extern unsigned int reconnections;

/* From now on, injected failures apply to this process. */
void starve_self(void);
bool can_starve(void);

/* One round of each stressor, which leaves nothing behind. */
void storm_forks(void);
void storm_execs(void);
void storm_threads(void);
void reuse_pids(void);
void churn_cgroups(void);
void unplug_cpus(void);
void upset_counters(void);
void read_everything(void);
void read_starved(void);
void fuzz_requests(void);
void attach_policy(void);
void kill_provider(void);
void fail_allocations(void);
void calibrate(void);

/* Around a load, so that the module has to pause CPUs to measure idle power. */
void keep_cpus_busy(void);
void let_cpus_idle(void);
bool can_pause(void);

/* Loads the module while memory is short, and leaves it unloaded. */
void load_starved(const char *parameters);

/* Both need a hush. The second checks all that has happened since the first. */
void begin_audit(void);
void finish_audit(void);

/* Once the module has gone. */
void check_nothing_is_held(void);
void print_energy(void);

#endif /* STRESS_STAGE_H */
