/* SPDX-License-Identifier: GPL-2.0-only */
/* What attribution is told about tasks and CPUs. Everything starts zeroed. */
#ifndef _ETOP_LANE_H
#define _ETOP_LANE_H

#include "fixed.h"

/* In the order of ETOP_A_ENERGY_*. */
enum etop_class {
	ETOP_CLASS_CPU,
	ETOP_CLASS_DRAM,
	ETOP_CLASS_GPU,
	ETOP_CLASS_OTHER,
	ETOP_CLASSES
};

/* The classes that tasks are charged for. */
#define ETOP_ATTRIB_CLASSES (ETOP_CLASS_DRAM + 1)
#define ETOP_ATTRIB_MASK ((1U << ETOP_ATTRIB_CLASSES) - 1)

#define for_each_class(class) \
	for ((class) = 0; (class) < ETOP_ATTRIB_CLASSES; (class)++)

#define ETOP_LANE_RUNS 2048
#define ETOP_LANE_READINGS 256

/* The speed of a CPU at its base frequency. */
#define ETOP_SPEED_ONE 1024

/* Any less, and the weighted time of short runs would round to nothing. */
#define ETOP_MIN_FACTOR (ETOP_ONE / 1024)

/*
 * A deviation flatters: two tasks that only ever run together both get a small one,
 * though only their sum is known. So an estimate also carries made-up errors, which
 * go through the same steps as the real one, and stay where that would.
 */
#define ETOP_TRIALS 2

#define for_each_trial(trial) etop_for_few(trial, ETOP_TRIALS)

/* The mean size of the trials' @errors. */
#define etop_trials_error(errors) \
	((etop_abs((errors)[0]) + etop_abs((errors)[1])) / 2)

/* Programs draw 0.5 to 3.5 W on one EPYC core: most within a third of the mean. */
#define ETOP_PRIOR_DEVIATION (ETOP_ONE / 3)

/* Something learned. Powers are in watts, with ETOP_WATT_SHIFT places. */
struct etop_estimate {
	s32 value;
	s32 deviation; /* of its relative error */
	s32 errors[ETOP_TRIALS]; /* in the unit of @value */
};

/* What the weights share. */
enum etop_anchor {
	ETOP_ANCHOR_TYPICAL,
	ETOP_ANCHOR_ACTIVE,
	ETOP_ANCHORS
};

#define for_each_anchor(anchor) etop_for_few(anchor, ETOP_ANCHORS)

/*
 * A task's power is its own part, and so much of each anchor. A new task's is the
 * typical one. For a task that has only run alone it is what the meter showed, less
 * base active power, whatever that later turns out to be.
 */
struct etop_weight {
	struct etop_estimate own;
	s32 ties[ETOP_ANCHORS];
};

#define ETOP_NEW_WEIGHT                                               \
	((struct etop_weight){ .own.deviation = ETOP_PRIOR_DEVIATION, \
			       .ties[ETOP_ANCHOR_TYPICAL] = ETOP_ONE })

/* Attribution's part of a thread's account. */
struct etop_payer {
	/* Written by whoever logs its runs. */
	u32 last_run; /* where in a lane it may have one to extend */
	u32 logged;
	u32 program; /* the same for tasks of one name, and never 0 */
	u32 sleeps;
	u64 cgroup; /* where it is now */
	u16 pace; /* the part of the time that it has been running lately */
	u8 even; /* how well it has kept to that */

	/* Under the lock of attribution's user, which sets the first. */
	u8 ended : 1; /* it will not run again */
	u8 counted : 1; /* among the tasks of its program */

	u32 lost_us; /* run time that was not charged; attribution resets it */

	u32 gathered; /* of the runs logged */
	u16 shares; /* held in intervals */
	u16 slot; /* where in an interval it may have one */
	u32 learned_as; /* the program that @weights belong to */
	u32 unshared; /* time run since the program last heard of them */

	struct etop_weight weights[ETOP_ATTRIB_CLASSES];
};

/* @time that @payer ran will not be charged. A race may leave some of it out. */
static inline void etop_payer_loses(struct etop_payer *payer, s64 time)
{
	etop_write_once(
		payer->lost_us,
		etop_min(etop_read_once(payer->lost_us) + time / ETOP_US,
			 1LL << 31));
}

/* Whether a lane or interval still points to a payer that will not run again. */
static inline bool etop_payer_owes(const struct etop_payer *payer)
{
	return payer->gathered != payer->logged || payer->shares;
}

/* @time on a CPU, taken to be spread evenly from @start to @end. */
struct etop_run {
	struct etop_payer *payer; /* NULL if nobody can be charged */
	u64 cgroup; /* only handed on to the charge */
	s64 start;
	s64 end;
	s64 time;
	s32 factor
		[ETOP_ATTRIB_CLASSES]; /* log2 of weighted time over run time */

	/* For whoever logs it. */
	s64 young_until; /* then its pace is checked */
	u32 unchecked; /* for how long it will not have been by then */
	u32 checked_time; /* the low half of @time at the last check */
};

/* In place of a cgroup, with no payer: interrupts on a CPU that had no task. */
#define ETOP_INTERRUPTS (~0ULL)

static inline bool etop_run_is_interrupts(const struct etop_run *run)
{
	return !run->payer && run->cgroup == ETOP_INTERRUPTS;
}

/* A policy puts the work of @run, which is yet to be cut, at @work_ns. */
static inline void etop_run_restate(struct etop_run *run, unsigned int class,
				    u64 work_ns)
{
	s64 work = work_ns < 1ULL << 62 ? (s64)work_ns : 1LL << 62;

	run->factor[class] = etop_log2(etop_max(
		etop_ratio(work, run->time, ETOP_MAX_SCALE), ETOP_MIN_FACTOR));
}

/* What only a CPU itself can read. */
struct etop_reading {
	s64 time;
	u32 speed; /* while busy since the last reading; 0 if unknown */
	u32 counts; /* its core's energy counter, if there is one */
};

struct etop_core {
	bool efficient; /* the small kind in a hybrid CPU; set by the user */

	u64 inferred_uj; /* its part of the charges for the CPU class */
	u64 counts; /* its own counter, widened to 64 bits */

	s64 read_at; /* 0 without a baseline */
	u32 raw;

	/* Since its counter was last compared with the weights of its tasks. */
	s64 compared_at;
	s64 busy, measured, expected;
	s64 departed; /* expected of tasks that have since ended or moved */
	s64 variance, errors[ETOP_TRIALS]; /* of @expected */

	/* Its runs in the open interval. */
	s64 time, energy;
	struct etop_core *link;
};

/* The core's counter may have been reset. */
static inline void etop_core_restart(struct etop_core *core)
{
	core->read_at = 0;
}

/* The runs of one CPU, in the order of their starts, and its readings. */
struct etop_lane {
	struct etop_run *runs; /* a ring of ETOP_LANE_RUNS */
	struct etop_reading *readings; /* a ring of ETOP_LANE_READINGS */
	struct etop_core *core;
	struct etop_lane *sibling; /* another CPU of that core, or NULL */
	u32 end;
	u32 end_reading;
	s64 sealed_at; /* when those two were set, which cut the open run */

	/* Attribution moves these. */
	u32 next; /* the first run not wholly gathered */
	u32 next_reading;
	struct etop_reading reading; /* the last one taken off the ring */
	u64 busy; /* a bit for each 64th of the stretch being gathered */
	struct etop_lane *link;
};

static inline struct etop_run *etop_run_at(const struct etop_lane *lane,
					   u32 index)
{
	return &lane->runs[index % ETOP_LANE_RUNS];
}

static inline struct etop_reading *etop_reading_at(const struct etop_lane *lane,
						   u32 index)
{
	return &lane->readings[index % ETOP_LANE_READINGS];
}

#endif /* _ETOP_LANE_H */
