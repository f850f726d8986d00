/* SPDX-License-Identifier: GPL-2.0-only */
/* Summaries and comparisons of samples. What cannot be told is NaN. */
#ifndef ETOP_STAT_STATISTICS_H
#define ETOP_STAT_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

#define SIGNIFICANCE 0.05

struct sample {
	double *values;
	size_t count, capacity;
};

/* NaN is left out. Free the values. */
void sample_add(struct sample *sample, double value);

struct summary {
	size_t count;
	double mean, median, min, max;
	double deviation; /* with count - 1 degrees of freedom */
	double low, high; /* Student's 95% interval of the mean, cut off at 0 */
};

struct summary summarise(const struct sample *sample);

/* How many values lie far from the rest, and whether the first is above them. */
size_t count_outliers(const struct sample *sample, bool *first_is_high);

enum verdict {
	VERDICT_UNKNOWN, /* a sample is empty */
	VERDICT_WITHHELD, /* the values cannot be trusted to give one */
	VERDICT_TOO_FEW, /* no outcome could have been significant */
	VERDICT_TIE,
	VERDICT_LESS,
	VERDICT_MORE,
};

/* Of a sample with its reference. */
struct comparison {
	double ratio; /* of the means */
	double low, high; /* its 95% interval */
	double u; /* Mann-Whitney: the pairs in which the sample's is greater */
	double p; /* two-sided */
	double delta; /* Cliff's: 1 if all its values are greater, -1 if less */
	enum verdict verdict;
};

struct comparison compare(const struct sample *sample,
			  const struct sample *reference);

/* Whether samples of these sizes can differ significantly at all. */
bool are_enough(size_t count, size_t other_count);

/* Whether the sample is significantly greater, and by more than this. */
bool exceeds(const struct comparison *comparison, double percent);

#endif
