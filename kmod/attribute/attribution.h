/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The split turns one package's samples and runs into bills.
 *
 * It is plain integer C with no kernel calls and no locks, so the same files
 * run in the module and on the host. Each round, its user offers the lanes,
 * gives the new samples in order, and finishes. The lanes must cover the time
 * up to the last sample.
 *
 *   split.c		when a window closes
 *   split_cadence.c	where in time the counter's updates fell
 *   split_window.c	what ran in the window, and how hard
 *   split_filter.c	what is news in it, and what is noise
 *   split_model.c	each task's power, and the cost of being awake
 *   split_levels.c	what the level of power adds to its changes
 *   split_silicon.c	what packages share: programs, and the laws of work
 *   split_cores.c	what per-core counters add
 *   split_floor.c	what the package draws doing nothing
 *   split_divide.c	who pays what, and how sure that is
 *   split_thrift.h	when runs may be merged, to save work
 */
#ifndef _ETOP_ATTRIBUTION_H
#define _ETOP_ATTRIBUTION_H

#include "charge.h"
#include "interval.h"
#include "updates.h"

struct etop_split_setup {
	struct etop_silicon *silicon; /* one for all packages */
	bool learn; /* or else all tasks weigh the same */
	bool has_dram;
	bool exact; /* a sample holds all that was drawn until its time */
	bool filtered; /* the CPU adds noise to its counters */
	u64 floor_uw[ETOP_BILLED_CLASSES]; /* 0 to learn it */
	u32 core_shift; /* cores count in 2^-@core_shift J; 0 if they do not */
};

enum etop_floor_source {
	ETOP_FLOOR_ESTIMATED,
	ETOP_FLOOR_MEASURED,
	ETOP_FLOOR_FIXED
};

struct etop_floor {
	enum etop_floor_source source;
	s64 power;
	s64 deviation;

	/* The mean of recent idleness, how much there was, and how long ago. */
	s64 idle_power, idle_time, age;
	s64 idle_error; /* from what the model had to take off it */
	s64 edge_variance; /* of its energy, in microjoules */
	bool bare; /* the last window held next to nothing else */
	bool measuring; /* and is in that mean */

	/* The mean of what the model leaves over, and how far off that may be. */
	s64 leftover, leftover_error, leftover_time;

	/* Total power lately, and the least of that, which the floor is not above. */
	s64 recent, recent_time, least;
};

/* How the package's power goes with that of its cores. */
struct etop_core_meter {
	s64 floor,
		rested; /* what an idle core draws, and for how long that was seen */

	/* Over the time @watched: the means of the two, and their moments. */
	s64 watched;
	s64 cores, package;
	s64 variance, covariance;
};

struct etop_split {
	struct etop_split_setup setup;
	struct etop_ledger ledgers[ETOP_BILLED_CLASSES];
	struct etop_floor floors[ETOP_BILLED_CLASSES];
	struct etop_model models[ETOP_BILLED_CLASSES];
	struct etop_core_meter cores;
	struct etop_cadence cadence;
	struct etop_edge began, edge; /* of the window that is closing */
	s64 due; /* the first update after this closes it; 0 if not yet known */
	s64 capped; /* the part of the last samples that were at the power cap */
	bool moved; /* the counter has, in the open window */
	bool first; /* it began at a restart, when a task may have been at work */
	bool throttled; /* the power cap has been in force in it */
	bool every_update; /* set by a user who wants no longer windows */
	bool stale; /* the counter has stood still for too long */
	u64 stalls;
	struct etop_window window;
};

void etop_split_init(struct etop_split *split,
		     const struct etop_split_setup *setup);
void etop_split_offer(struct etop_split *split, struct etop_lane *lane);
void etop_split_restart(struct etop_split *split, s64 now);
void etop_split_sample(struct etop_split *split, s64 now,
		       const u64 uj[ETOP_BILLED_CLASSES], bool throttled);
u64 etop_split_finish(struct etop_split *split, s64 now);

u64 etop_split_linger(const struct etop_split *split);
void etop_floor_fix(struct etop_floor *floor, u64 uw);
unsigned int etop_split_floor_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES]);
unsigned int etop_split_awake_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES]);

static inline bool etop_split_knows_floor(const struct etop_split *split)
{
	return split->floors[ETOP_CLASS_CPU].source != ETOP_FLOOR_ESTIMATED;
}

/* A floor is energy over time, so a slow counter needs readings even at rest. */
static inline bool etop_split_wants_readings(const struct etop_split *split)
{
	return split->cadence.moves < ETOP_FIRST_MOVES && !split->stale &&
	       !split->setup.exact;
}

/* Between the split's own files. */
static inline struct etop_laws *etop_laws_of(const struct etop_split *split,
					     unsigned int class)
{
	return &split->setup.silicon->laws[class];
}

static inline s64 etop_unbooked_nj(const struct etop_ledger *ledger)
{
	return (s64)(ledger->read_uj - ledger->total_uj) * ETOP_NJ_PER_UJ;
}

static inline bool etop_split_is_capped(const struct etop_split *split)
{
	return split->capped > ETOP_PERCENT(90);
}

/* Sets the weight of @share's payer to @power, and tells the filter. */
static etop_inline void etop_reweigh(struct etop_split *split,
				     unsigned int class,
				     struct etop_share *share, s64 power)
{
	struct etop_part *part = &share->parts[class];
	s64 before = part->weight;

	part->weight = etop_set_weight(etop_laws_of(split, class),
				       &share->payer->weights[class], power);
	etop_revise(&split->models[class].filter, &part->time,
		    etop_times(part->weight - before, part->scale));
}

s64 etop_split_energy(const struct etop_split *split, unsigned int class);
void etop_core_read(struct etop_split *split, struct etop_core *core,
		    const struct etop_reading *reading);
void etop_cores_learn(struct etop_split *split, s64 span);
void etop_floor_stretch(struct etop_floor *floor, s64 period);
void etop_floor_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 expected, s64 error, s64 span);
void etop_split_divide(struct etop_split *split, unsigned int classes,
		       s64 span);

#endif /* _ETOP_ATTRIBUTION_H */
