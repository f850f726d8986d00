// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter updates on a clock of its own, with no timestamp, so a reading shows
 * the energy up to some moment before it. On a large package, one update more or
 * less dwarfs what a task draws. So follow that clock, by timing alone.
 *
 * The tick's gaps sweep from just under a period to just over. Once in each sweep
 * a short gap holds no update, and that pins down when the last one came. From pin
 * to pin, updates are counted in whole periods. Where pins are few or scatter, an
 * update is put in the middle of the time that it can have come in.
 */
#include "split_cadence.h"

/* Measured periods are 1000 to 1001 us, and the manuals say 976. */
#define USUAL_PERIOD (992 * ETOP_US)
#define MIN_PERIOD (950 * ETOP_US)
#define MAX_PERIOD (2 * ETOP_SECOND)

/* A guess of the period counts as so many updates, and nothing as more than this. */
#define GUESSED_UPDATES 4
#define MAX_UPDATES 16384

/* An update's time is known if this part of a period holds it. */
#define PIN_PARTS 4

/* Prompt readings are judged after three sweeps. */
#define TEST_NS (60 * ETOP_MS)

static void guess_period(struct etop_cadence *cadence, s64 period)
{
	cadence->period = period < USUAL_PERIOD * 3 / 2 ?
				  USUAL_PERIOD :
				  etop_min(period, MAX_PERIOD);
	cadence->updates = GUESSED_UPDATES;
	cadence->watched = GUESSED_UPDATES * cadence->period;
}

void etop_cadence_init(struct etop_cadence *cadence)
{
	guess_period(cadence, USUAL_PERIOD);
}

/* The reading at @now is a baseline, of unknown phase. */
void etop_cadence_restart(struct etop_cadence *cadence, s64 now)
{
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = cadence->period;
	cadence->pin = 0;
}

/* How far the grid may have drifted from the updates since the last pin. */
static s64 drift(const struct etop_cadence *cadence)
{
	if (!cadence->pin)
		return cadence->period;
	return (cadence->grid - cadence->pin) /
	       (PIN_PARTS * (cadence->updates + 2 * GUESSED_UPDATES));
}

static s64 periods_in(const struct etop_cadence *cadence, s64 time)
{
	return (time + (time < 0 ? -1 : 1) * cadence->period / 2) /
	       cadence->period;
}

static void learn_period(struct etop_cadence *cadence, s64 time)
{
	cadence->watched += time;
	cadence->updates += periods_in(cadence, time);
	cadence->period = etop_clamp(cadence->watched / cadence->updates,
				     MIN_PERIOD, MAX_PERIOD);
	if (cadence->updates > MAX_UPDATES) {
		cadence->updates = MAX_UPDATES / 2;
		cadence->watched = cadence->updates * cadence->period;
	}
	/* Pins that scatter so widely would confirm any period. */
	if (cadence->scatter > cadence->period / 6)
		guess_period(cadence, cadence->period);
}

/* The last update came at about @time. */
static etop_noinline void pin(struct etop_cadence *cadence, s64 time)
{
	s64 unsure = drift(cadence), miss = time - cadence->grid;
	s64 miscount = periods_in(cadence, miss) * cadence->period;

	if (unsure >= cadence->period / 2) {
		/* A pin that stands alone is not relied on yet. */
		cadence->scatter = etop_max(cadence->scatter,
					    cadence->period / (2 * PIN_PARTS));
		cadence->grid = time;
		cadence->pin = time;
		return;
	}
	miss -= miscount;
	cadence->scatter += (etop_abs(miss) - cadence->scatter) / 8;
	learn_period(cadence, time - cadence->pin);
	cadence->pin = time;

	/* The later the counter, the less one pin says. */
	miss = etop_scale(miss,
			  etop_ratio(unsure + cadence->scatter / 3 + 1,
				     unsure + cadence->scatter + 1, ETOP_ONE));
	cadence->grid += miscount + miss;

	/* Whole periods were right while the phase was wrong. Repay it gently. */
	cadence->slack = etop_clamp(cadence->slack + miss - cadence->slack / 10,
				    -USUAL_PERIOD, USUAL_PERIOD);
}

/* Notices a counter of another kind, such as one that updates every 8 ms. */
static etop_noinline void test_period(struct etop_cadence *cadence,
				      s64 interval)
{
	s64 period = cadence->passed > GUESSED_UPDATES ?
			     cadence->tested / cadence->passed :
			     interval;

	/* Skipped and late updates make it seem up to a quarter longer. */
	if (period > cadence->period * 7 / 4 ||
	    period < cadence->period * 3 / 4) {
		guess_period(cadence, period);
		cadence->scatter = 0;
		cadence->pin = 0;
	}
	cadence->observed = true;
	cadence->tested = 0;
	cadence->passed = 0;
}

void etop_cadence_still(struct etop_cadence *cadence, s64 now)
{
	s64 gap = now - cadence->read;

	if (cadence->read == cadence->moved &&
	    etop_abs(cadence->period - gap) < cadence->period / PIN_PARTS)
		pin(cadence, cadence->read - (cadence->period - gap) / 2);
	cadence->tested += etop_min(gap, MAX_PERIOD);
	cadence->read = now;
}

void etop_cadence_moved(struct etop_cadence *cadence, s64 now)
{
	s64 period = cadence->period, gap = now - cadence->read;
	s64 age = now - cadence->grid, interval = now - cadence->moved;
	bool waited = cadence->read - cadence->moved > 3 * period;

	/* A short gap holds one update, unless the long one before was miscounted. */
	if (gap < period && cadence->gap < period && age < period * 5 / 2)
		cadence->grid += age > period / 4 ? period : 0;
	else if (age >= 2 * period)
		cadence->grid += age - age % period;
	else if (age > period / 2)
		cadence->grid += period;
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = gap;

	/* A long gap holds an update whatever the period, unless that is long too. */
	if (gap > period + period / PIN_PARTS && !waited)
		return;
	cadence->tested += gap;
	if (++cadence->passed > 1 && cadence->tested > TEST_NS)
		test_period(cadence, interval);
	if (gap < cadence->period / PIN_PARTS)
		pin(cadence, now - gap / 2);
}

/* Of the last reading that differed. */
struct etop_edge etop_cadence_edge(struct etop_cadence *cadence)
{
	s64 period = cadence->period, age = cadence->moved - cadence->grid;
	s64 blur = 2 * cadence->scatter + period / 32 + drift(cadence);
	struct etop_edge edge = { .read = cadence->moved,
				  .time = cadence->grid };
	s64 margin, odds;

	if (blur > period / PIN_PARTS) {
		margin = etop_min(cadence->gap, period);
		edge.time = edge.read - margin / 2;
		edge.doubt = margin * 2 / 7; /* that of an even spread */
		cadence->slack = 0;
	} else if (cadence->gap + 2 * cadence->scatter >=
		   period + period / 16) {
		/* Near an update that may be early or late, take the mean of both counts. */
		margin = etop_min(age, period - age);
		odds = etop_ratio(etop_max(blur - margin, 0), 2 * blur,
				  ETOP_ONE);
		edge.time +=
			etop_scale(age < period / 2 ? -period : period, odds);
		edge.doubt = etop_scale(
			period, etop_sqrt(etop_scale(odds, ETOP_ONE - odds)));
	}
	edge.metered = edge.time - cadence->slack;
	edge.time = etop_clamp(edge.time, edge.read - period, edge.read);
	return edge;
}
