/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a source's readings into a probe's samples, and leaves out glitches. */
#ifndef ETOP_PROVIDE_GLITCH_FILTER_H
#define ETOP_PROVIDE_GLITCH_FILTER_H

#include "source.h"

/* The most time that one reading of watts may stand for. */
double longest_gap_s(const struct source *source);

/* Start with @source set and all else zero. */
struct glitch_filter {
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
	/* What was left out, if anything. It may come with any result. */
	struct text problem;
};

enum filter_result {
	FILTER_SAMPLE,
	FILTER_START, /* what came before this reading is unknown */
	FILTER_NOTHING, /* a later sample may cover its time */
};

enum filter_result filter_take(struct glitch_filter *filter,
			       const struct reading *reading,
			       struct sample *sample);

/* Settles a leap that no further reading will follow. */
enum filter_result filter_end(struct glitch_filter *filter,
			      struct sample *sample);

#endif
