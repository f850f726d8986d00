/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The policy's reasoning: when to read the counters, and what they say of a
 * thread. It calls nothing, so the accuracy benchmark runs the same code.
 */
#ifndef ETOP_POLICY_SCALE_H
#define ETOP_POLICY_SCALE_H

#include <stdbool.h>

#include <linux/types.h>

/* What an event stands for. */
enum policy_role {
	POLICY_CYCLES,
	POLICY_INSTRUCTIONS,
	POLICY_MISSES,
	POLICY_ROLES
};

/* An event's count is multiplied by its factor, which is 0 for no event. */
#define POLICY_FACTOR_ONE 1000

/* A scale factor is weighted run time divided by run time. */
#define POLICY_SHIFT 16
#define POLICY_ONE (1U << POLICY_SHIFT)

/*
 * Much of a core's power goes to its clock, whatever it retires. The policy uses
 * instructions per cycle, because attribution allows for frequency itself.
 */
#define POLICY_CLOCK_WEIGHT (POLICY_ONE * 7 / 10)
#define POLICY_IPC_PER_WEIGHT 5
#define POLICY_MAX_IPC (8 * POLICY_ONE)

/* With a weight of 0, nobody would pay for traffic that no miss shows. */
#define POLICY_QUIET_WEIGHT (POLICY_ONE / 16)
#define POLICY_MISS_NS 100
#define POLICY_MAX_MISSES_PER_NS (POLICY_ONE * 3 / 10)

/*
 * Scale factors come from rates, so it is enough to read some of a thread's runs.
 * That bounds the cost on a CPU that switches without end.
 */
#define POLICY_SLOT_NS 32000000
#define POLICY_READINGS_PER_SLOT 8

/* How often a thread that keeps its CPU is read. */
#define POLICY_STEADY_NS 8000000

/* The runs of one round of accounting end within this of its first offer. */
#define POLICY_ROUND_END_NS 1000000

/* The mean scale factors cover at most this much of the latest counted time. */
#define POLICY_MEAN_NS 1000000000

struct policy_counts {
	__u64 time; /* for which the events were really on the PMU */
	__u64 events[POLICY_ROLES];
};

struct policy_scale {
	__u32 cpu;
	__u32 dram;
};

struct policy_thread {
	struct policy_counts counted; /* written by the CPU that runs it */
	bool runs_guest; /* likewise; its counts then leave out the guest */

	/* Written while a run is on offer. */
	struct policy_counts judged;
	__u64 judged_at; /* 0 until it has scale factors */
	struct policy_scale scale;
};

/* Sums of counted time, and of its scale factors weighted by time. */
struct policy_mean {
	__u64 time, cpu, dram;
};

/* One CPU's readings. */
struct policy_reader {
	struct policy_counts last;
	__u64 read_at;
	__u64 slot_start;
	__u32 slot_readings;
	bool unbroken; /* only the current task has run since @last */
};

/* Takes one of the slot's readings, if any is left. */
static inline bool policy_may_read(struct policy_reader *reader, __u64 now)
{
	if (now - reader->slot_start >= POLICY_SLOT_NS) {
		reader->slot_start = now;
		reader->slot_readings = 0;
	}
	if (reader->slot_readings == POLICY_READINGS_PER_SLOT)
		return false;
	reader->slot_readings++;
	return true;
}

/* Whether to read at a switch. If not, the next run has no baseline. */
static inline bool policy_reads_switch(struct policy_reader *reader, __u64 now)
{
	if (policy_may_read(reader, now))
		return true;
	reader->unbroken = false;
	return false;
}

/* Whether to read when a timer interrupts a task. */
static inline bool policy_reads_timer(struct policy_reader *reader, __u64 now)
{
	if (reader->unbroken && now - reader->read_at < POLICY_STEADY_NS)
		return false;
	return policy_may_read(reader, now);
}

/* @thread, if any, is the one that has been running. */
static inline void policy_count(struct policy_reader *reader,
				struct policy_thread *thread,
				const struct policy_counts *counts, __u64 now)
{
	if (thread && reader->unbroken) {
		for (int role = 0; role < POLICY_ROLES; role++)
			thread->counted.events[role] +=
				counts->events[role] -
				reader->last.events[role];
		thread->counted.time += counts->time - reader->last.time;
	}
	reader->last = *counts;
	reader->read_at = now;
	reader->unbroken = true;
}

/* Saturates, which takes hours of counts or an absurd factor. */
static inline __u64 policy_scaled(__u64 count, __u32 factor)
{
	__u64 most = ~0ULL / POLICY_ONE / factor;

	if (count > most * POLICY_FACTOR_ONE)
		return ~0ULL / POLICY_ONE;
	return count * factor / POLICY_FACTOR_ONE;
}

/* @part over @whole, and no more than @most. Both have POLICY_SHIFT places. */
static inline __u32 policy_ratio(__u64 part, __u64 whole, __u32 most)
{
	__u64 ratio = (part << POLICY_SHIFT) / (whole ?: 1);

	return ratio < most ? ratio : most;
}

/* A class whose events are missing is left as it was. */
static inline struct policy_scale
policy_scale(const struct policy_counts *counts,
	     const __u32 factors[POLICY_ROLES])
{
	struct policy_scale scale = { POLICY_ONE, POLICY_ONE };
	__u64 events[POLICY_ROLES] = {};

	for (int role = 0; role < POLICY_ROLES; role++)
		if (factors[role])
			events[role] = policy_scaled(counts->events[role],
						     factors[role]);

	if (factors[POLICY_CYCLES] && factors[POLICY_INSTRUCTIONS])
		scale.cpu = POLICY_CLOCK_WEIGHT +
			    policy_ratio(events[POLICY_INSTRUCTIONS],
					 events[POLICY_CYCLES],
					 POLICY_MAX_IPC) /
				    POLICY_IPC_PER_WEIGHT;
	if (factors[POLICY_MISSES])
		scale.dram = POLICY_QUIET_WEIGHT +
			     policy_ratio(events[POLICY_MISSES], counts->time,
					  POLICY_MAX_MISSES_PER_NS) *
				     POLICY_MISS_NS;
	return scale;
}

/* Moves a sixteenth of the way. */
static inline __u32 policy_follow(__u32 usual, __u32 latest)
{
	return usual - usual / 16 + latest / 16;
}

/*
 * The scale factors of a run that ended at @end. Runs come in rounds. A thread's
 * first run in a round is judged on all that was counted since the round before,
 * and its other runs get the same factors. Without new counts, a thread keeps its
 * factors. One that never had any counts gets the machine's @usual factors.
 *
 * The thread may be running. At worst, a part of one reading counts a round late.
 */
static inline struct policy_scale
policy_judge(struct policy_thread *thread, struct policy_scale *usual,
	     const __u32 factors[POLICY_ROLES], __u64 end, __u64 now)
{
	struct policy_counts counted, fresh;

	if (!thread)
		return *usual;
	counted = thread->counted;
	fresh.time = counted.time - thread->judged.time;
	if (!fresh.time || end < thread->judged_at + POLICY_ROUND_END_NS)
		return thread->judged_at ? thread->scale : *usual;

	for (int role = 0; role < POLICY_ROLES; role++)
		fresh.events[role] =
			counted.events[role] - thread->judged.events[role];
	thread->judged = counted;
	thread->judged_at = now;
	thread->scale = policy_scale(&fresh, factors);
	usual->cpu = policy_follow(usual->cpu, thread->scale.cpu);
	usual->dram = policy_follow(usual->dram, thread->scale.dram);
	return thread->scale;
}

static inline void policy_mean_add(struct policy_mean *mean,
				   struct policy_scale scale, __u64 time)
{
	if (time > POLICY_MEAN_NS / 2)
		time = POLICY_MEAN_NS / 2;
	if (mean->time + time > POLICY_MEAN_NS) {
		mean->time /= 2;
		mean->cpu /= 2;
		mean->dram /= 2;
	}
	mean->time += time;
	mean->cpu += time * scale.cpu;
	mean->dram += time * scale.dram;
}

/*
 * As policy_judge(), where some threads may be virtual CPUs. The events leave out
 * what a guest runs, so its thread would seem to draw next to nothing. It gets the
 * @mean factors instead, and so pays by its run time. The @usual ones would not
 * do, because a thread that hardly runs moves those as much as any other.
 */
static inline struct policy_scale
policy_judge_any(struct policy_thread *thread, struct policy_scale *usual,
		 struct policy_mean *mean, const __u32 factors[POLICY_ROLES],
		 __u64 end, __u64 now)
{
	struct policy_scale scale = { POLICY_ONE, POLICY_ONE };
	__u64 judged_time;

	if (!thread)
		return *usual;
	if (!thread->runs_guest) {
		judged_time = thread->judged.time;
		scale = policy_judge(thread, usual, factors, end, now);
		policy_mean_add(mean, scale, thread->judged.time - judged_time);
	} else if (mean->time) {
		scale.cpu = mean->cpu / mean->time;
		scale.dram = mean->dram / mean->time;
	}
	return scale;
}

static inline __u64 policy_weighted(__u64 time, __u32 scale)
{
	return time * scale >> POLICY_SHIFT;
}

#endif
