/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_CADENCE_H
#define _ETOP_SPLIT_CADENCE_H

#include "split_math.h"

#define ETOP_ADRIFT_CHANGES 12

/* What is known about when a counter updates itself. */
struct etop_cadence {
	s64 period;
	bool observed; /* or else the period is only that of RAPL */
	s64 read; /* the last reading */
	s64 moved; /* the last reading that showed a change */
	s64 moved_gap; /* and the time to it from the one before */
	s64 edge; /* when the update behind that change seems to have been */
	s64 slack; /* the spans handed out, less the time between their edges */
	s64 suspect; /* a period that the last change spoke for instead, or 0 */
	bool changed; /* it did speak for it twice: the spans so far were off */
	s64 doubt; /* the variance of an update's energy, relative to the guess */

	/* For finding the phase from the energy. */
	s64 edge_power; /* expected just after the last edge, or 0 */
	s64 usual_power;
	u32 adrift; /* for so many more changes, a long rest leaves it unsure */
	s64 nudge; /* to add to the next edge */

	/* The period is the ratio of these. */
	s64 watched;
	s64 updates;
	s64 memory; /* how many updates they are kept to */
};

/* The updates counted since the cadence had this @edge and had last @moved. */
struct etop_tally {
	s64 edge;
	s64 moved;
	s64 updates;
};

/* What the energy in a reading says of its updates. */
struct etop_hint {
	s64 implied; /* the time that it would take at the expected power */
	s64 vague; /* by how much that may be off, if the reading spans many */
	s64 trend; /* the ratio by which that power changes after the first guess */
};

void etop_cadence_init(struct etop_cadence *cadence);
void etop_cadence_restart(struct etop_cadence *cadence, s64 now);
s64 etop_cadence_first_guess(const struct etop_cadence *cadence, s64 now);
s64 etop_cadence_moved(struct etop_cadence *cadence, s64 now,
		       const struct etop_hint *hint);
void etop_cadence_steer(struct etop_cadence *cadence, s64 surprise, s64 power);
s64 etop_cadence_sum_up(struct etop_cadence *cadence,
			const struct etop_tally *tally);

/* No update first seen at @now or later can have come before this. */
static inline s64 etop_cadence_earliest(const struct etop_cadence *cadence,
					s64 now)
{
	return etop_max(cadence->read, now - cadence->period);
}

/* Whether a reading at @now follows the last with no tick missed between. */
static inline bool etop_cadence_is_prompt(const struct etop_cadence *cadence,
					  s64 now)
{
	return now - cadence->read < cadence->period * 5 / 4;
}

static inline s64 etop_cadence_edge_after(const struct etop_cadence *cadence,
					  s64 now, s64 updates)
{
	return etop_clamp(cadence->edge + cadence->nudge +
				  updates * cadence->period,
			  etop_cadence_earliest(cadence, now), now);
}

static inline struct etop_tally
etop_cadence_tally(const struct etop_cadence *cadence)
{
	return (struct etop_tally){ cadence->edge, cadence->moved, 0 };
}

/* The counter has moved at @now, by so many @updates. */
static inline void etop_cadence_count(struct etop_cadence *cadence,
				      struct etop_tally *tally, s64 now,
				      s64 updates)
{
	tally->updates += updates;
	cadence->edge = etop_cadence_edge_after(cadence, now, updates);
	cadence->nudge = 0;
	cadence->moved_gap = now - cadence->read;
	cadence->moved = now;
	cadence->read = now;
}

#endif /* _ETOP_SPLIT_CADENCE_H */
