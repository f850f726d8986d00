/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SPLIT_MODEL_H
#define _ETOP_SPLIT_MODEL_H

#include "split_window.h"

enum etop_floor_source {
	ETOP_FLOOR_UNKNOWN,
	ETOP_FLOOR_GUESSED, /* learned under load, like a task that always runs */
	ETOP_FLOOR_SEEN,
	ETOP_FLOOR_FIXED, /* by the user */
};

/*
 * What one class of a package draws:
 * the floor + the cost of being awake + the sum of each task's weight * work.
 */
struct etop_model {
	enum etop_floor_source floor_source;
	struct etop_estimate floor;
	struct etop_estimate awake[ETOP_AWAKE_STAGES];
	s64 typical; /* the mean weight, or 0 before anything has run */
	s64 noise; /* the mean square surprise, relative to @typical */
	struct etop_mean calm;
	struct etop_mean busy;
};

void etop_model_init(struct etop_model *model, u64 floor_uw);
void etop_model_fix_floor(struct etop_model *model, u64 floor_uw);
void etop_model_forget_means(struct etop_model *model);
bool etop_model_knows_awake(const struct etop_model *model);
s64 etop_model_weight(struct etop_split *split, struct etop_payer *payer,
		      unsigned int class);
s64 etop_model_awake(const struct etop_split *split, unsigned int class);
void etop_model_calm(struct etop_split *split, unsigned int class, s64 energy,
		     s64 span);
bool etop_model_busy(struct etop_split *split, unsigned int class, s64 energy,
		     s64 span, bool telling);
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span);
void etop_model_trust_verdicts(struct etop_split *split);
void etop_model_share(struct etop_split *split);

#endif /* _ETOP_SPLIT_MODEL_H */
