// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter updates on a clock of its own, with no timestamp, so a reading shows
 * the energy up to some moment before it. On a large package, one update more or
 * less dwarfs what a task draws. So follow that clock, by timing alone.
 *
 * The tick's gaps sweep from just under a period to just over. Once in each sweep
 * a short gap holds no update, and that pins down when the last one came. From pin
 * to pin, updates are counted in whole periods.
 */
#include "split_cadence.h"

/* Measured periods are 1000 to 1001 us, and the manuals say 976. */
#define USUAL_PERIOD (992 * ETOP_US)
#define MIN_PERIOD (950 * ETOP_US)
#define MAX_PERIOD (2 * ETOP_SECOND)

/* A guess of the period counts as so many updates, and nothing as more than this. */
#define GUESSED_UPDATES 4
#define MAX_UPDATES 16384

/* The readings round a pin leave less than this part of a period for it. */
#define PIN_PARTS 4

/* Prompt readings are judged after this long, which is over a sweep. */
#define TEST_NS (32 * ETOP_MS)

static void guess_period(struct etop_cadence *cadence, s64 period)
{
	cadence->period = period < USUAL_PERIOD * 3 / 2 ?
				  USUAL_PERIOD :
				  etop_min(period, MAX_PERIOD);
	cadence->updates = GUESSED_UPDATES;
	cadence->watched = GUESSED_UPDATES * cadence->period;
}

static void assume_period(struct etop_cadence *cadence, s64 period)
{
	guess_period(cadence, period);
	cadence->scatter = cadence->period / 16;
	cadence->pin = 0;
}

void etop_cadence_init(struct etop_cadence *cadence)
{
	assume_period(cadence, USUAL_PERIOD);
}

/* The reading at @now is a baseline, of unknown phase. */
void etop_cadence_restart(struct etop_cadence *cadence, s64 now)
{
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = cadence->period;
	cadence->grid = now - cadence->period / 2;
	cadence->slack = 0;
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

/* The last update came at about @time. */
static etop_noinline void pin(struct etop_cadence *cadence, s64 time)
{
	s64 unsure = drift(cadence), miss = time - cadence->grid;

	if (unsure < cadence->period / 2) {
		s64 miscount = periods_in(cadence, miss) * cadence->period;

		cadence->grid += miscount;
		miss -= miscount;
		cadence->scatter += (etop_abs(miss) - cadence->scatter) / 8;
		cadence->watched += time - cadence->pin;
		cadence->updates += periods_in(cadence, time - cadence->pin);
		cadence->period =
			etop_clamp(cadence->watched / cadence->updates,
				   MIN_PERIOD, MAX_PERIOD);
		if (cadence->updates > MAX_UPDATES) {
			cadence->updates = MAX_UPDATES / 2;
			cadence->watched = cadence->updates * cadence->period;
		}
		/* Pins that scatter so widely would confirm any period. */
		if (cadence->scatter > cadence->period / 6)
			guess_period(cadence, cadence->period);
		/* The later the counter, the less one pin says. */
		miss = etop_scale(miss,
				  etop_ratio(unsure + cadence->scatter / 3 + 1,
					     unsure + cadence->scatter + 1,
					     ETOP_ONE));
	}
	cadence->grid += miss;
	cadence->pin = time;

	/* Whole periods were right while the phase was wrong. Repay it gently. */
	cadence->slack = etop_clamp(cadence->slack + miss - cadence->slack / 10,
				    -USUAL_PERIOD, USUAL_PERIOD);
}

/* Notices a counter of another kind, such as one that updates every 8 ms. */
static etop_noinline void test_period(struct etop_cadence *cadence,
				      s64 interval)
{
	s64 period = cadence->tested / cadence->passed;

	/* Skipped and late updates make it seem up to a quarter longer. */
	if (period > cadence->period * 3 / 2 ||
	    period < cadence->period * 3 / 4)
		assume_period(cadence, interval);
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

	/* A short gap holds one update, unless the long one before was miscounted. */
	if (gap < period && cadence->gap < period && age < period * 5 / 2)
		cadence->grid += age > period / 4 ? period : 0;
	else if (gap >= period && drift(cadence) >= period / 2)
		etop_cadence_restart(cadence, now);
	else if (age >= 2 * period)
		cadence->grid += age - age % period;
	else if (age > period / 2)
		cadence->grid += period;
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = gap;

	/* After an empty reading, a gap of any length has tested the counter. */
	if (gap >= period && gap == interval)
		return;
	cadence->tested += gap;
	if (++cadence->passed > 1 && cadence->tested > TEST_NS)
		test_period(cadence, interval);
	if (gap < cadence->period / PIN_PARTS)
		pin(cadence, now - gap / 2);
}

/* Of the last reading that differed. */
struct etop_edge etop_cadence_edge(const struct etop_cadence *cadence)
{
	s64 period = cadence->period, age = cadence->moved - cadence->grid;
	s64 blur = 2 * cadence->scatter, margin, odds;
	struct etop_edge edge = { .time = cadence->grid };

	/* Near an update that may be early or late, take the mean of both counts. */
	if (cadence->gap + blur >= period + period / 16) {
		blur = etop_min(blur + period / 32 + drift(cadence),
				period / 2);
		margin = etop_min(age, period - age);
		odds = etop_ratio(etop_max(blur - margin, 0), 2 * blur,
				  ETOP_ONE);
		edge.time +=
			etop_scale(age < period / 2 ? -period : period, odds);
		edge.doubt = etop_scale(
			period, etop_sqrt(etop_scale(odds, ETOP_ONE - odds)));
	}
	if (cadence->gap >= period && !cadence->pin)
		edge.doubt = period / 3;
	edge.metered = edge.time - cadence->slack;
	edge.time =
		etop_clamp(edge.time, cadence->moved - period, cadence->moved);
	return edge;
}
