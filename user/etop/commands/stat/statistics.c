// SPDX-License-Identifier: GPL-2.0-only
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "statistics.h"
#include "base/spread.h"
#include "base/util.h"

/* Up to so many values in both samples, p is exact. */
#define MOST_FOR_EXACT 100

/* On a quiet machine, enough runs make any trifle significant. */
#define TIE_PERCENT 1

/* Ten standard deviations, were the values normal. */
#define OUTLIER_MADS 14.826
#define OUTLIER_LEAST_PART 0.05
#define OUTLIER_LEAST_COUNT 5

void sample_add(struct sample *sample, double value)
{
	if (isnan(value))
		return;
	sample->values = make_room(sample->values, &sample->capacity,
				   sample->count, sizeof(value));
	sample->values[sample->count++] = value;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static void add_all(struct sample *to, const struct sample *from)
{
	for (size_t i = 0; i < from->count; i++)
		sample_add(to, from->values[i]);
}

/* The density of Student's distribution, with v degrees of freedom. */
static double student_density(double t, double v)
{
	return exp(lgamma((v + 1) / 2) - lgamma(v / 2) -
		   (v + 1) / 2 * log1p(t * t / v)) /
	       sqrt(M_PI * v);
}

/* The probability between -t and t, by the incomplete beta function's series. */
static double student_coverage(double t, double v)
{
	double x = t * t / (v + t * t), term = 1, sum = 0;

	for (int i = 0; term > DBL_EPSILON * sum; i++) {
		sum += term;
		term *= x * (v + 1 + 2 * i) / (3 + 2 * i);
	}
	return 2 * t * student_density(t, v) * sum;
}

/*
 * The half-width of a 95% interval, in standard errors. The coverage is concave,
 * so Newton's method rises to the answer and never overshoots it.
 */
static double student(double freedom)
{
	double t = 0, step;

	do {
		step = (1 - SIGNIFICANCE - student_coverage(t, freedom)) /
		       (2 * student_density(t, freedom));
		t += step;
	} while (step > 1e-9);
	return t;
}

struct summary summarise(const struct sample *sample)
{
	struct summary summary = { 0, NAN, NAN, NAN, NAN, NAN, NAN, NAN };
	double n = (double)sample->count, margin;
	struct spread spread = { 0 };
	struct sample sorted = { 0 };
	size_t count;

	add_all(&sorted, sample);
	count = summary.count = sorted.count;
	if (!count)
		return summary;
	qsort(sorted.values, count, sizeof(double), by_value);
	summary.min = sorted.values[0];
	summary.max = sorted.values[count - 1];
	summary.median =
		(sorted.values[(count - 1) / 2] + sorted.values[count / 2]) / 2;
	for (size_t i = 0; i < count; i++)
		spread_add(&spread, sorted.values[i] - summary.median);
	summary.mean = summary.median + spread.mean;
	free(sorted.values);
	if (count == 1)
		return summary;

	summary.deviation = spread.deviation;
	margin = student(n - 1) * summary.deviation / sqrt(n);
	summary.low = summary.mean - margin;
	summary.high = summary.mean + margin;
	/* The true mean of an amount is never negative, so this loses no coverage. */
	if (summary.min >= 0)
		summary.low = fmax(summary.low, 0);
	return summary;
}

size_t count_outliers(const struct sample *sample, bool *first_is_high)
{
	double median = summarise(sample).median, limit;
	struct sample distances = { 0 };
	size_t count = 0;

	*first_is_high = false;
	if (sample->count < OUTLIER_LEAST_COUNT)
		return 0;
	for (size_t i = 0; i < sample->count; i++)
		sample_add(&distances, fabs(sample->values[i] - median));
	limit = fmax(OUTLIER_MADS * summarise(&distances).median,
		     OUTLIER_LEAST_PART * median);
	for (size_t i = 0; i < distances.count; i++)
		count += distances.values[i] > limit;
	free(distances.values);
	*first_is_high = sample->values[0] - median > limit;
	return count;
}

/* Equal values share the mean of their ranks. Twice that is a whole number. */
static size_t doubled_rank(const struct sample *all, double value)
{
	size_t rank = 1;

	for (size_t i = 0; i < all->count; i++)
		rank += 1 + COMPARE(value, all->values[i]);
	return rank;
}

/*
 * Counts the ways to draw so many of the values by the sum of their ranks.
 * Unlike tables of U, that holds with ties too.
 */
static double exact_p(const struct sample *all, size_t drawn, size_t seen_sum)
{
	size_t sums = 2 * drawn * all->count + 1;
	double *ways = allocated(calloc((drawn + 1) * sums, sizeof(*ways)));
	double at_most = 0, at_least = 0, total = 0;

	ways[0] = 1;
	for (size_t i = 0; i < all->count; i++) {
		size_t rank = doubled_rank(all, all->values[i]);

		for (size_t k = drawn; k; k--)
			for (size_t sum = rank; sum < sums; sum++)
				ways[k * sums + sum] +=
					ways[(k - 1) * sums + sum - rank];
	}
	for (size_t sum = 0; sum < sums; sum++) {
		double count = ways[drawn * sums + sum];

		total += count;
		at_most += sum <= seen_sum ? count : 0;
		at_least += sum >= seen_sum ? count : 0;
	}
	free(ways);
	return 2 * fmin(at_most, at_least) / total;
}

/* With the corrections for ties and for continuity. */
static double normal_p(const struct sample *all, double pairs, double u)
{
	double n = (double)all->count, squares = 0, deviation;

	for (size_t i = 0; i < all->count; i++)
		squares += pow(
			((double)doubled_rank(all, all->values[i]) - n - 1) / 2,
			2);
	deviation = sqrt(pairs * squares / (n * (n - 1)));
	return erfc((fabs(u - pairs / 2) - 0.5) / deviation / M_SQRT2);
}

static void test_ranks(struct comparison *comparison, const struct sample *a,
		       const struct sample *b)
{
	double pairs = (double)a->count * (double)b->count;
	struct sample all = { 0 };
	size_t sum = 0;

	add_all(&all, a);
	add_all(&all, b);
	for (size_t i = 0; i < a->count; i++)
		sum += doubled_rank(&all, a->values[i]);
	comparison->u = (double)(sum - a->count * (a->count + 1)) / 2;
	comparison->delta = 2 * comparison->u / pairs - 1;
	comparison->p = fmin(1, all.count <= MOST_FOR_EXACT ?
					exact_p(&all, a->count, sum) :
					normal_p(&all, pairs, comparison->u));
	free(all.values);
}

static double variance_of_log_mean(const struct summary *summary)
{
	return pow(summary->deviation / summary->mean, 2) /
	       (double)summary->count;
}

/* Welch's interval on the ratio's logarithm, so that a swap inverts it. */
static void estimate_ratio(struct comparison *comparison, struct summary a,
			   struct summary b)
{
	double va = variance_of_log_mean(&a), vb = variance_of_log_mean(&b);
	double freedom = pow(va + vb, 2) / (va * va / ((double)a.count - 1) +
					    vb * vb / ((double)b.count - 1));
	double factor = va + vb == 0 ? 1 :
				       exp(student(freedom) * sqrt(va + vb));

	comparison->ratio = a.mean / b.mean;
	comparison->low = comparison->ratio / factor;
	comparison->high = comparison->ratio * factor;
}

bool are_enough(size_t count, size_t other_count)
{
	double orders = 1; /* the ways to interleave the two samples */

	for (size_t i = 1; i <= count; i++)
		orders = orders * (double)(other_count + i) / (double)i;
	return 2 / orders < SIGNIFICANCE;
}

bool exceeds(const struct comparison *comparison, double percent)
{
	return comparison->p < SIGNIFICANCE && comparison->delta > 0 &&
	       comparison->ratio > 1 + percent / 100;
}

struct comparison compare(const struct sample *sample,
			  const struct sample *reference)
{
	struct comparison result = {
		NAN, NAN, NAN, NAN, NAN, NAN, VERDICT_UNKNOWN
	};
	struct comparison swapped;

	if (!sample->count || !reference->count)
		return result;
	estimate_ratio(&result, summarise(sample), summarise(reference));
	test_ranks(&result, sample, reference);
	swapped = (struct comparison){ .ratio = 1 / result.ratio,
				       .p = result.p,
				       .delta = -result.delta };

	if (exceeds(&result, TIE_PERCENT))
		result.verdict = VERDICT_MORE;
	else if (exceeds(&swapped, TIE_PERCENT))
		result.verdict = VERDICT_LESS;
	else if (are_enough(sample->count, reference->count))
		result.verdict = VERDICT_TIE;
	else
		result.verdict = VERDICT_TOO_FEW;
	return result;
}
