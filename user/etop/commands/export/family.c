// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "family.h"
#include "base/util.h"

/* Where the row with these labels is, or else belongs. */
static size_t place_of(const struct ledger *ledger, const char *labels)
{
	size_t low = 0, high = ledger->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(ledger->rows[middle]->labels, labels) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct series *insert(struct ledger *ledger, size_t place,
			     const char *labels)
{
	struct series *series = allocated(calloc(1, sizeof(*series)));

	series->labels = allocated(strdup(labels));
	series->born_in = ledger->round;
	ledger->rows = make_room(ledger->rows, &ledger->capacity, ledger->count,
				 sizeof(struct series *));
	memmove(ledger->rows + place + 1, ledger->rows + place,
		(ledger->count++ - place) * sizeof(struct series *));
	return ledger->rows[place] = series;
}

static void free_series(struct series *series)
{
	free(series->labels);
	free(series);
}

void ledger_init(struct ledger *ledger, size_t most, const char *other_labels)
{
	*ledger = (struct ledger){ .most = most, .round = 1 };
	ledger->other = insert(ledger, 0, other_labels);
}

void ledger_free(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		free_series(ledger->rows[i]);
	free(ledger->rows);
}

struct series *ledger_bill(struct ledger *ledger, const char *labels,
			   const uint64_t gain[MEASURES], unsigned int facts)
{
	bool has_energy = or_zero(gain[MEASURE_UJ]);
	size_t place = place_of(ledger, labels);
	struct series *series;

	for (int m = 0; m < MEASURES; m++)
		ledger->measured[m] |= gain[m] != ETOP_ABSENT;
	if (place < ledger->count &&
	    !strcmp(ledger->rows[place]->labels, labels))
		series = ledger->rows[place];
	else if (has_energy)
		series = insert(ledger, place, labels);
	else
		return NULL;

	for (int m = 0; m < MEASURES; m++)
		series->owed[m] += or_zero(gain[m]);
	if (!(facts & SUBJECT_ENDED))
		series->alive_in = ledger->round;
	series->unseen |= !(facts & SUBJECT_ENDED) || has_energy;
	series->unique = facts & SUBJECT_UNIQUE;
	return series;
}

static uint64_t billed_uj(const struct series *series)
{
	return series->sum[MEASURE_UJ] + series->owed[MEASURE_UJ];
}

/* What no scrape has seen becomes the other row's, so that queries find it. */
static void retire(struct ledger *ledger, struct series *series)
{
	struct series *other = ledger->other;

	other->uncertainty_uj +=
		portion(series->uncertainty_uj,
			billed_uj(series) - series->seen[MEASURE_UJ],
			billed_uj(series));
	for (int m = 0; m < MEASURES; m++) {
		ledger->retired[m] += series->seen[m];
		other->sum[m] += series->sum[m] - series->seen[m];
		other->owed[m] += series->owed[m];
	}
	free_series(series);
}

/* The rounds for which a slower scraper may still need its last value. */
static unsigned long linger_left(const struct ledger *ledger,
				 const struct series *series)
{
	return series->unseen ?
		       LINGER_ROUNDS :
		       excess(LINGER_ROUNDS, ledger->round - series->seen_in);
}

/* A row's claim to its place on the page. The lowest gives way. */
struct claim {
	enum {
		ENDED,
		NEWCOMER,
		SETTLED
	} rank;
	double stake; /* the energy that a query might miss without it */
	size_t place;
};

static int by_claim(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(a->stake, b->stake);
}

static struct claim claim_of(const struct ledger *ledger, size_t place)
{
	const struct series *series = ledger->rows[place];
	struct claim claim = { SETTLED, 0, place };

	if (series == ledger->other)
		return (struct claim){ SETTLED, INFINITY, place };
	if (series->alive_in != ledger->round)
		claim.rank = ENDED;
	else if (series->born_in == ledger->round)
		claim.rank = NEWCOMER;
	claim.stake =
		(double)billed_uj(series) * (double)linger_left(ledger, series);
	return claim;
}

static void trim(struct ledger *ledger)
{
	struct claim *claims;
	size_t kept = 0;

	if (ledger->count <= ledger->most)
		return;
	claims = allocated(calloc(ledger->count, sizeof(*claims)));
	for (size_t i = 0; i < ledger->count; i++)
		claims[i] = claim_of(ledger, i);
	qsort(claims, ledger->count, sizeof(*claims), by_claim);
	for (size_t i = 0; i < ledger->count - ledger->most; i++) {
		ledger->dropped += claims[i].stake > 0;
		retire(ledger, ledger->rows[claims[i].place]);
		ledger->rows[claims[i].place] = NULL;
	}
	free(claims);

	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->rows[i])
			ledger->rows[kept++] = ledger->rows[i];
	ledger->count = kept;
}

/* Rows are read a moment after the totals, so they are usually a little ahead. */
static void pay(struct ledger *ledger, enum measure m, uint64_t left)
{
	uint64_t owed = 0;

	for (size_t i = 0; i < ledger->count; i++)
		owed += ledger->rows[i]->owed[m];
	if (left == ETOP_ABSENT)
		left = owed;

	for (size_t i = 0; i < ledger->count; i++) {
		struct series *series = ledger->rows[i];
		uint64_t paid = portion(series->owed[m], left, owed);

		owed -= series->owed[m];
		left -= paid;
		series->owed[m] -= paid;
		series->gain[m] = paid;
		series->sum[m] += paid;
	}
	ledger->other->gain[m] += left;
	ledger->other->sum[m] += left;
}

void ledger_close(struct ledger *ledger, const uint64_t whole[MEASURES])
{
	trim(ledger);
	for (int m = 0; m < MEASURES; m++) {
		if (whole)
			ledger->measured[m] |= whole[m] != ETOP_ABSENT;
		pay(ledger, m, whole ? or_zero(whole[m]) : ETOP_ABSENT);
	}
	ledger->other->alive_in = ledger->round++;
	ledger->other->unseen = true;
}

/*
 * A subject that comes back, as a nightly job does, is better off with its old
 * row: Prometheus cannot always tell that a counter has started again.
 */
void ledger_retire(struct ledger *ledger)
{
	size_t kept = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		struct series *series = ledger->rows[i];

		memcpy(series->seen, series->sum, sizeof(series->seen));
		if (series->unseen)
			series->seen_in = ledger->round;
		series->unseen = false;
		if (series->unique && !linger_left(ledger, series))
			retire(ledger, series);
		else
			ledger->rows[kept++] = series;
	}
	ledger->count = kept;
}

bool ledger_has_ended(const struct ledger *ledger, const struct series *series)
{
	return series->alive_in + 1 < ledger->round;
}
