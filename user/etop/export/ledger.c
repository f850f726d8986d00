// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "ledger.h"
#include "util.h"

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

/* NULL if it has none, and needs none yet. */
static struct series *row_for(struct ledger *ledger, const char *labels,
			      bool has_energy)
{
	size_t place = place_of(ledger, labels);

	if (place < ledger->count &&
	    !strcmp(ledger->rows[place]->labels, labels))
		return ledger->rows[place];
	if (!has_energy)
		return NULL;
	return ledger->count < ledger->most ? insert(ledger, place, labels) :
					      ledger->other;
}

void ledger_bill(struct ledger *ledger, const char *labels,
		 const uint64_t gain[MEASURES], unsigned int facts)
{
	bool has_energy = or_zero(gain[MEASURE_UJ]);
	struct series *series = row_for(ledger, labels, has_energy);

	for (int m = 0; m < MEASURES; m++)
		ledger->measured[m] |= gain[m] != ETOP_ABSENT;
	if (!series)
		return;
	for (int m = 0; m < MEASURES; m++)
		series->owed[m] += or_zero(gain[m]);
	if (!(facts & SUBJECT_ENDED))
		series->alive_in = ledger->round;
	series->unseen |= !(facts & SUBJECT_ENDED) || has_energy;
	series->unique = facts & SUBJECT_UNIQUE;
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
	bool crowded = ledger->count > ledger->most / 4 * 3;
	size_t kept = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		struct series *series = ledger->rows[i];

		if (series->unseen)
			series->seen_in = ledger->round;
		series->unseen = false;
		if (ledger->round - series->seen_in < LINGER_ROUNDS ||
		    !(series->unique || crowded)) {
			ledger->rows[kept++] = series;
			continue;
		}
		for (int m = 0; m < MEASURES; m++) {
			ledger->retired[m] += series->sum[m];
			ledger->other->owed[m] += series->owed[m];
		}
		free_series(series);
	}
	ledger->count = kept;
}

bool ledger_has_ended(const struct ledger *ledger, const struct series *series)
{
	return series->alive_in + 1 < ledger->round;
}
