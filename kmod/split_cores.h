/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_CORES_H
#define _ETOP_SPLIT_CORES_H

#include "split_lane.h"

/* What was drawn above the floors in @span, of which @busy was awake. */
struct etop_block {
	s64 span, busy, package, cores;
};

/* package = @gain * cores + @awake * busy */
struct etop_outside {
	struct etop_estimate gain, awake;
	s64 gain_variance, awake_variance, covariance;
};

/* What a package's per-core counters say together. */
struct etop_core_meter {
	s64 floor; /* of one core */
	struct etop_mean idle;

	/* The cores measure @coverage of what the weights expect. */
	s64 coverage;
	s64 recent_expected;
	s64 recent_measured;

	s64 learned_until; /* the end of the last window that was not calm */
	struct etop_block block; /* still being summed */
	struct etop_block level; /* the latest blocks that were much alike */
	struct etop_outside before_level, with_level;
};

struct etop_split;

/* The core's counter may have been reset since it was last read. */
static inline void etop_core_restart(struct etop_core *core)
{
	core->read_at = 0;
}

void etop_cores_init(struct etop_split *split);
void etop_core_read(struct etop_split *split, struct etop_core *core,
		    const struct etop_reading *reading);
void etop_core_read_late(struct etop_split *split, struct etop_core *core,
			 const struct etop_reading *reading);
s64 etop_core_correct(struct etop_split *split, struct etop_core *core,
		      struct etop_payer *payer, s64 time, s64 scale,
		      s64 weight);
void etop_cores_learn(struct etop_split *split, s64 energy, s64 span);

#endif /* _ETOP_SPLIT_CORES_H */
