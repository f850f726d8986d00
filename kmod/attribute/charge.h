/* SPDX-License-Identifier: GPL-2.0-only */
/* What attribution hands to the accounts. */
#ifndef _ETOP_CHARGE_H
#define _ETOP_CHARGE_H

#include "lane.h"

/* One class. What is in @total_uj and not in the next two was charged. */
struct etop_class_account {
	u64 total_uj;
	u64 idle_uj;
	u64 unattributed_uj;
	u64 read_uj; /* the last sample, which the open interval has yet to account for */
	s64 carry; /* nanojoules above idle power that nobody has paid, or a debt */
	s64 still; /* how long it has not moved, while the CPU's counter has */
	bool stalled; /* for too long, so that it is out of step with the interval */
};

/* The signed errors of the trials, and then a sum of standard deviations. */
#define ETOP_ERRORS (ETOP_TRIALS + 1)

/* What one payer owes for one interval. */
struct etop_interval_charge {
	u64 cgroup;
	u64 start, end; /* of the interval */
	u64 time, clocked, at_base; /* as in struct etop_share */
	u64 uj[ETOP_ATTRIB_CLASSES];
	s64 error[ETOP_ERRORS]; /* to be summed, for etop_uncertainty_uj() */
};

/* Provided by attribution's user. */
void etop_charge_payer(struct etop_payer *payer,
		       const struct etop_interval_charge *charge);

struct etop_silicon;

void etop_add_losses(const struct etop_silicon *silicon,
		     struct etop_payer *payer, s64 error[ETOP_ERRORS]);
u64 etop_uncertainty_uj(const s64 error[ETOP_ERRORS], u64 uj);

#endif /* _ETOP_CHARGE_H */
