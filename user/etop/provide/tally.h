/* SPDX-License-Identifier: GPL-2.0-only */
/* From a source's readings to a probe's samples. */
#ifndef ETOP_PROVIDE_TALLY_H
#define ETOP_PROVIDE_TALLY_H

#include "source.h"

/* The most time that one reading of watts may stand for. */
double longest_gap_s(const struct source *source);

/* Zero it, but for the first. */
struct tally {
	double longest_gap_s;
	bool started;
	double time_s, total_joules;
	double lowest_watts; /* 0 until it has drawn something */
};

struct sample {
	double joules, seconds;
	size_t share_count;
	struct etop_share shares[ETOP_SHARES_MAX];
};

/* Returns false if the reading only marks a start: what came before is unknown. */
bool tally_take(struct tally *tally, const struct reading *reading,
		struct sample *sample);

/* Adds to a process's part. When the list is full, the least busy gives way. */
void users_add(struct users *users, pid_t pid, double busy);

#endif
