/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Attribution turns one package's samples and runs into charges.
 *
 * It is plain integer C with no kernel calls and no locks, so the same files
 * run in the module and on the host. Each round, its user offers the lanes,
 * gives the new samples in order, and finishes. The lanes must cover the time
 * up to the last sample.
 *
 *   attribution.c	when an interval closes
 *   updates.c		where in time the counter's updates fell
 *   interval.c		what ran in the interval, and how hard
 *   filter.c		what is new in it, and what is noise
 *   model.c		each task's power, and the base active power
 *   levels.c		what the level of power adds to its changes
 *   silicon.c		what packages share: programs, and how run time is weighted
 *   cores.c		what per-core counters add
 *   idle_power.c	what the package draws doing nothing
 *   divide.c		who pays what, and how sure that is
 *   coalesce.h		when runs may be merged, to save work
 */
#ifndef _ETOP_ATTRIBUTION_H
#define _ETOP_ATTRIBUTION_H

#include "charge.h"
#include "interval.h"
#include "updates.h"

struct etop_attrib_setup {
	struct etop_silicon *silicon; /* one for all packages */
	bool learn; /* or else all tasks weigh the same */
	bool has_dram;
	bool exact; /* a sample holds all that was drawn until its time */
	bool filtered; /* the CPU adds noise to its counters */
	u64 idle_uw[ETOP_ATTRIB_CLASSES]; /* 0 to learn it */
	u32 core_shift; /* cores count in 2^-@core_shift J; 0 if they do not */
};

enum etop_idle_source {
	ETOP_IDLE_ESTIMATED,
	ETOP_IDLE_MEASURED,
	ETOP_IDLE_FIXED
};

struct etop_idle_power {
	enum etop_idle_source source;
	s64 power;
	s64 deviation;

	/* The mean of recent idleness, how much there was, and how long ago. */
	s64 mean, seen, age;
	s64 mean_error; /* from what the model had to take off it */
	s64 edge_variance; /* of its energy, in microjoules */
	bool bare; /* the last interval held next to nothing else */
	bool measuring; /* and is in that mean */

	/* The mean of what the model leaves over, and how far off that may be. */
	s64 leftover, leftover_error, leftover_time;

	/* Total power lately, and the least of that, which idle power is not above. */
	s64 recent, recent_time, least;
};

/* How the package's power goes with that of its cores. */
struct etop_core_meter {
	s64 idle; /* what an idle core draws */
	s64 idle_seen; /* for how long that has been seen */

	/* Over the time @watched: the means of the two, and their moments. */
	s64 watched;
	s64 cores, package;
	s64 variance, covariance;
};

struct etop_attribution {
	struct etop_attrib_setup setup;
	struct etop_class_account accounts[ETOP_ATTRIB_CLASSES];
	struct etop_idle_power idle_power[ETOP_ATTRIB_CLASSES];
	struct etop_model models[ETOP_ATTRIB_CLASSES];
	struct etop_core_meter cores;
	struct etop_updates updates;
	struct etop_edge began, edge; /* of the interval that is closing */
	s64 due; /* the first update after this closes it; 0 if not yet known */
	s64 capped; /* the part of the last samples that were at the power cap */
	bool moved; /* the counter has, in the open interval */
	bool first; /* it began at a restart, when a task may have been at work */
	bool throttled; /* the power cap has been in force in it */
	bool every_update; /* set by a user who wants no longer intervals */
	bool stale; /* the counter has stood still for too long */
	u64 stalls;
	struct etop_interval interval;
};

void etop_attrib_init(struct etop_attribution *attrib,
		      const struct etop_attrib_setup *setup);
void etop_attrib_set_learning(struct etop_attribution *attrib, bool learn);
void etop_attrib_forget_idle_power(struct etop_attribution *attrib,
				   unsigned int class);
void etop_attrib_offer(struct etop_attribution *attrib, struct etop_lane *lane);
void etop_attrib_restart(struct etop_attribution *attrib, s64 now);
void etop_attrib_sample(struct etop_attribution *attrib, s64 now,
			const u64 uj[ETOP_ATTRIB_CLASSES], bool throttled);
u64 etop_attrib_finish(struct etop_attribution *attrib, s64 now);

u64 etop_attrib_hold_off(const struct etop_attribution *attrib);
void etop_idle_power_fix(struct etop_idle_power *idle, u64 uw);
unsigned int etop_attrib_idle_uw(const struct etop_attribution *attrib,
				 u64 uw[ETOP_ATTRIB_CLASSES]);
unsigned int etop_attrib_active_uw(const struct etop_attribution *attrib,
				   u64 uw[ETOP_ATTRIB_CLASSES]);

static inline bool
etop_attrib_knows_idle_power(const struct etop_attribution *attrib)
{
	return attrib->idle_power[ETOP_CLASS_CPU].source != ETOP_IDLE_ESTIMATED;
}

/* Idle power is energy over time, so a slow counter needs readings even while idle. */
static inline bool
etop_attrib_wants_readings(const struct etop_attribution *attrib)
{
	return attrib->updates.moves < ETOP_FIRST_MOVES && !attrib->stale &&
	       !attrib->setup.exact;
}

/* Between attribution's own files. */
static inline struct etop_laws *
etop_laws_of(const struct etop_attribution *attrib, unsigned int class)
{
	return &attrib->setup.silicon->laws[class];
}

static inline s64 etop_pending_nj(const struct etop_class_account *account)
{
	return (s64)(account->read_uj - account->total_uj) * ETOP_NJ_PER_UJ;
}

static inline bool etop_attrib_is_capped(const struct etop_attribution *attrib)
{
	return attrib->capped > ETOP_PERCENT(90);
}

/* Sets the weight of @share's payer to @power, and tells the filter. */
static etop_inline void etop_reweigh(struct etop_attribution *attrib,
				     unsigned int class,
				     struct etop_share *share, s64 power)
{
	struct etop_part *part = &share->parts[class];
	s64 before = part->weight;

	part->weight = etop_set_weight(etop_laws_of(attrib, class),
				       &share->payer->weights[class], power);
	etop_revise(&attrib->models[class].filter, &part->time,
		    etop_times(part->weight - before, part->scale));
}

s64 etop_attrib_energy(const struct etop_attribution *attrib,
		       unsigned int class);
void etop_core_read(struct etop_attribution *attrib, struct etop_core *core,
		    const struct etop_reading *reading);
void etop_cores_learn(struct etop_attribution *attrib, s64 span);
void etop_idle_power_stretch(struct etop_idle_power *idle, s64 period);
void etop_idle_power_learn(struct etop_attribution *attrib, unsigned int class,
			   s64 energy, s64 expected, s64 error, s64 span);
void etop_attrib_divide(struct etop_attribution *attrib, unsigned int classes,
			s64 span);

#endif /* _ETOP_ATTRIBUTION_H */
