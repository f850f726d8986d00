/* SPDX-License-Identifier: GPL-2.0-only */
/* Who pays for a GPU's sample. */
#ifndef ETOP_PROVIDE_SHARES_H
#define ETOP_PROVIDE_SHARES_H

#include "source.h"

/* Of the samples so far. Both are 0 until the GPU has drawn something. */
struct power_range {
	double lowest_watts, highest_watts;
};

/* Adds to a process's part. When the list is full, the least busy gives way. */
void users_add(struct users *users, pid_t pid, double busy);

/* Returns the number of shares. The last, with PID 0, is what is unattributed. */
size_t share_out(struct power_range *range, const struct users *users,
		 double joules, double seconds,
		 struct etop_share shares[ETOP_SHARES_MAX]);

#endif
