/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which CPUs a forced pause stops, and when. It calls nothing, so the accuracy
 * benchmark follows the same plans.
 *
 * Only a package that is wholly idle shows its idle power. Only a pause of some of its
 * CPUs tells a task that never sleeps from the others, and from the power that
 * the package draws for being active at all.
 */
#ifndef _ETOP_PAUSE_PLAN_H
#define _ETOP_PAUSE_PLAN_H

#include "attribution.h"

/* A package has this long after loading to show its idle power by itself. */
#define ETOP_PAUSE_GRACE_NS ETOP_SECOND

/* The second half of a joint pause is past the package's tail. */
#define ETOP_JOINT_PAUSE_NS (9500 * ETOP_US)
#define ETOP_JOINT_PAUSES 6
#define ETOP_PART_PAUSE_NS (8 * ETOP_MS)
#define ETOP_PART_PAUSES 7
#define ETOP_PAUSE_GAP_NS (16 * ETOP_MS)

/* A calibration stops a CPU for one part in so many of its time, at most. */
#define ETOP_CALIBRATION_PARTS 200
#define ETOP_SOLO_PAUSE_NS (4 * ETOP_MS)

/* What a CPU is allowed for getting into a pause and out of it. */
#define ETOP_PAUSE_SLACK_NS (250 * ETOP_US)

/* The second half of a joint pause must hold two updates, and a reading. */
#define ETOP_PAUSE_MAX_PERIOD_NS (2200 * ETOP_US)

static inline bool
etop_counter_shows_pauses(const struct etop_attribution *attrib)
{
	return !attrib->stale &&
	       attrib->updates.period <= ETOP_PAUSE_MAX_PERIOD_NS;
}

struct etop_pause {
	s64 start; /* from the start of the plan */
	s64 length;
};

static inline struct etop_pause etop_joint_pause(unsigned int step)
{
	return (struct etop_pause){
		step * (ETOP_JOINT_PAUSE_NS + ETOP_PAUSE_GAP_NS),
		ETOP_JOINT_PAUSE_NS,
	};
}

/*
 * Pause number @step of the CPU with @rank in its package, in the measurement after
 * loading. Its length is 0 once there are no more. They come to under 100 ms.
 */
static inline struct etop_pause etop_first_pause(unsigned int rank,
						 unsigned int step)
{
	unsigned int code = rank % ETOP_PART_PAUSES + 1, round;

	if (step < ETOP_JOINT_PAUSES)
		return etop_joint_pause(step);

	/* A Hadamard code: any two of seven CPUs share half of their pauses. */
	step -= ETOP_JOINT_PAUSES;
	for (round = 1; round <= ETOP_PART_PAUSES; round++)
		if (etop_count_bits((u64)code & round) % 2 && !step--)
			return (struct etop_pause){
				etop_joint_pause(ETOP_JOINT_PAUSES + round - 1)
					.start,
				ETOP_PART_PAUSE_NS,
			};
	return (struct etop_pause){};
}

/*
 * The same for a calibration of @duration, on a package of @cpus. Up to half of
 * what it may take goes to idle power, and then the CPUs take turns.
 */
static inline struct etop_pause etop_calibration_pause(unsigned int rank,
						       unsigned int cpus,
						       s64 duration,
						       unsigned int step)
{
	const s64 joint_cost = ETOP_JOINT_PAUSE_NS + ETOP_PAUSE_SLACK_NS;
	s64 budget = duration / ETOP_CALIBRATION_PARTS;
	s64 joint = etop_min((budget / joint_cost + 1) / 2, ETOP_JOINT_PAUSES);
	s64 solos = (budget - joint * joint_cost) /
		    (ETOP_SOLO_PAUSE_NS + ETOP_PAUSE_SLACK_NS);
	s64 first = etop_joint_pause(joint).start, turn;

	if (step < joint)
		return etop_joint_pause(step);
	if (step - joint >= solos)
		return (struct etop_pause){};

	/* Every other round goes backwards, so that neighbours change sides. */
	turn = (step - joint) * cpus + (step % 2 ? cpus - 1 - rank : rank);
	return (struct etop_pause){
		first + (duration - first - ETOP_SOLO_PAUSE_NS) /
				(solos * cpus) * turn,
		ETOP_SOLO_PAUSE_NS,
	};
}

#endif /* _ETOP_PAUSE_PLAN_H */
