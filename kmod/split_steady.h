/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_STEADY_H
#define _ETOP_SPLIT_STEADY_H

#include "split_cadence.h"
#include "split_estimate.h"

/* A window that is being held open. Energies are in nanojoules. */
struct etop_steady {
	s64 until; /* no run starts or ends before then */
	s64 first_span;
	struct etop_tally later;
	u32 samples; /* in which the counter moved; 0 unless it is held */
	bool throttled;
	bool learning;
	s64 per_update; /* expected */
	s64 surprise; /* what there was so far, less what was expected */
	s64 leeway; /* for that */
	s64 dram_moved;
};

struct etop_split;

bool etop_steady_begin(struct etop_split *split, s64 now, s64 span);
bool etop_steady_add(struct etop_split *split, s64 now,
		     const u64 uj[ETOP_BILLED_CLASSES], bool throttled);

#endif /* _ETOP_SPLIT_STEADY_H */
