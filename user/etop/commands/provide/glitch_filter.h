/* SPDX-License-Identifier: GPL-2.0-only */
/* From a source's readings to a probe's samples, leaving out the glitches. */
#ifndef ETOP_PROVIDE_GLITCH_FILTER_H
#define ETOP_PROVIDE_GLITCH_FILTER_H

#include "shares.h"

/* The most time that one reading of watts may stand for. */
double longest_gap_s(const struct source *source);

/* Set the first, and zero the rest. */
struct tally {
	const struct source *source;
	bool started; /* clear it if what is drawn until the next reading is unknown */
	bool skipped; /* set it if readings were left out on purpose */
	double read_s, sampled_s; /* the times of the last reading and sample */
	double watts; /* the last, if the source gives them */
	double highest_watts;
	struct power_range range;

	/* A leap in power, which waits for the next reading to bear it out. */
	struct {
		double joules, watts, until_s;
	} held;

	/* The running total, and the one before it. Either may be NaN. */
	double total, previous;

	/* Where the total was before it fell or leapt, in case it comes back. */
	struct {
		double total; /* NaN if it has not */
		double sampled_s;
		double joules; /* in the samples since then */
		int rises;
	} left;
};

struct sample {
	double joules, seconds;
	size_t share_count;
	struct etop_share shares[ETOP_SHARES_MAX];
	struct text
		problem; /* what was left out, if anything; with any result */
};

enum tally_result {
	TALLY_SAMPLE,
	TALLY_START, /* what came before this reading is unknown */
	TALLY_NOTHING, /* a later sample may cover its time */
};

enum tally_result tally_take(struct tally *tally, const struct reading *reading,
			     struct sample *sample);

/* Settles a leap that no further reading will follow. */
enum tally_result tally_end(struct tally *tally, struct sample *sample);

#endif
