/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_FLOOR_H
#define _ETOP_SPLIT_FLOOR_H

#include "split_math.h"

/* The mean power over a limited memory. */
struct etop_mean {
	s64 energy;
	s64 time;
};

/* What one class of a package draws when idle, and for each busy CPU. */
struct etop_floor {
	s64 power;
	s64 task_power;
	bool seen; /* @power comes from real idleness */
	struct etop_mean calm;
	struct etop_mean busy;
};

void etop_floor_forget(struct etop_floor *floor);
void etop_floor_learn_calm(struct etop_floor *floor, s64 energy, s64 span);
void etop_floor_learn_busy(struct etop_floor *floor, s64 energy, s64 span,
			   s64 runtime);

#endif /* _ETOP_SPLIT_FLOOR_H */
