// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter updates on a clock of its own, with no timestamp, so a reading shows
 * the energy up to some moment before it. On a large package, one update more or
 * less dwarfs what a task draws. So follow that clock, by timing alone.
 *
 * The tick's gaps sweep from just under a period to just over. Once in each sweep
 * a short gap holds no update, and that pins down when the last one came. While the
 * pins agree and are recent, the phase is locked and updates are counted in whole
 * periods. Otherwise an update is put in the middle of the time that it can have
 * come in.
 */
#include "updates.h"

/* Five CPUs have been timed at 1000 to 1001 us, and the manuals say 2^-10 s. */
#define USUAL_PERIOD (1000500LL)
#define MANUALS_PERIOD (ETOP_SECOND >> 10)
#define MIN_PERIOD (950 * ETOP_US)
#define MAX_PERIOD (2 * ETOP_SECOND)

/* Either counts as so many updates, another guess as fewer, and nothing as more. */
#define KNOWN_UPDATES 512
#define GUESSED_UPDATES 4
#define MAX_UPDATES 16384

/* An update's time is known if this part of a period holds it. */
#define PIN_PARTS 4

/* Pins scatter by a sixteenth of a period on Broadwell, and a quarter on Ice Lake. */
#define PUNCTUAL_PARTS 9
#define FIRST_SCATTER (80 * ETOP_US)

/* Prompt readings are judged after so many updates, or this long if far off. */
#define TESTED_UPDATES 48
#define TEST_NS (20 * ETOP_MS)

static void guess_period(struct etop_cadence *cadence, s64 period)
{
	cadence->period = etop_min(period, MAX_PERIOD);
	cadence->updates = GUESSED_UPDATES;
	if (!etop_cadence_is_slow(cadence)) {
		/* A late counter refutes every guess, so most are the usual one. */
		cadence->period = cadence->guesses++ % 16 == 1 ?
					  MANUALS_PERIOD :
					  USUAL_PERIOD;
		cadence->updates = KNOWN_UPDATES;
	}
	cadence->watched = cadence->updates * cadence->period;
}

void etop_cadence_init(struct etop_cadence *cadence)
{
	guess_period(cadence, USUAL_PERIOD);
	cadence->scatter = FIRST_SCATTER;
}

/* The last update came at any time in the @gap before @now, or in a period. */
static void place(struct etop_cadence *cadence, s64 now, s64 gap)
{
	cadence->oldest = etop_min(gap, cadence->period);
	cadence->grid = now - cadence->oldest / 2;
	cadence->guessed = true;
}

/* The reading at @now is a baseline, of unknown phase. */
void etop_cadence_restart(struct etop_cadence *cadence, s64 now)
{
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = cadence->period;
	cadence->pin = 0;
	place(cadence, now, cadence->period);
}

/* How far the error of the period may have added up since the last pin. */
static s64 drift(const struct etop_cadence *cadence, s64 now)
{
	/* The tick pins a slow counter's update to a millisecond. */
	s64 parts = PIN_PARTS + cadence->period / (8 * ETOP_MS);

	if (!cadence->pin)
		return cadence->period;
	return (now - cadence->pin) /
	       (parts * (cadence->updates + 2 * GUESSED_UPDATES));
}

/* How far an update may be from the grid. With a lock, it is a pin's width at most. */
static s64 blur(const struct etop_cadence *cadence, s64 now)
{
	return cadence->scatter * 3 / 2 + cadence->period / 12 +
	       drift(cadence, now);
}

static bool is_locked(const struct etop_cadence *cadence, s64 now)
{
	return blur(cadence, now) <= cadence->period / PIN_PARTS;
}

bool etop_cadence_is_punctual(const struct etop_cadence *cadence)
{
	return cadence->scatter < cadence->period / PUNCTUAL_PARTS;
}

static s64 periods_in(const struct etop_cadence *cadence, s64 time)
{
	return (time + (time < 0 ? -1 : 1) * cadence->period / 2) /
	       cadence->period;
}

/* Without a lock, the same update turns out to have come at @time. */
static void replace(struct etop_cadence *cadence, s64 time)
{
	/* Whole periods since the last edge were right, wherever that lay. */
	if (!cadence->guessed)
		cadence->shifted += time - cadence->grid;
	cadence->grid = time;
}

/* With a lock, it turns out to have come at about @time. */
static void adjust(struct etop_cadence *cadence, s64 time)
{
	s64 unsure = drift(cadence, time), miss = time - cadence->grid;
	s64 miscount = periods_in(cadence, miss) * cadence->period;

	/* The later the counter, the less one pin says. */
	miss = etop_scale(miss - miscount,
			  etop_ratio(unsure + cadence->scatter / 3 + 1,
				     unsure + cadence->scatter + 1, ETOP_ONE));
	cadence->grid += miscount + miss;

	/* That may be an error of the period, so make up for it, but gently. */
	miss -= cadence->slack / 10;
	cadence->slack += miss;
	cadence->shifted += miss;
}

static void learn_period(struct etop_cadence *cadence, s64 time)
{
	s64 unsure = drift(cadence, time), since = time - cadence->pin;
	s64 updates = periods_in(cadence, since);

	if (unsure >= cadence->period / 2)
		return;
	if (unsure < cadence->period / PIN_PARTS)
		cadence->scatter +=
			(etop_abs(since - updates * cadence->period) -
			 cadence->scatter) /
			8;
	cadence->watched += since;
	cadence->updates += updates;
	cadence->period = etop_clamp(cadence->watched / cadence->updates,
				     MIN_PERIOD, MAX_PERIOD);
	if (cadence->updates > MAX_UPDATES) {
		cadence->updates = MAX_UPDATES / 2;
		cadence->watched = cadence->updates * cadence->period;
	}
	/* Pins that scatter so widely would confirm any period. */
	if (cadence->scatter > cadence->period / 6) {
		guess_period(cadence, cadence->period);
		cadence->scatter = cadence->period / 7;
	}
}

/* The last update came at about @time. */
static etop_noinline void pin(struct etop_cadence *cadence, s64 time)
{
	if (is_locked(cadence, cadence->moved))
		adjust(cadence, time);
	else if (etop_cadence_is_punctual(cadence))
		replace(cadence, time);
	learn_period(cadence, time);
	cadence->pin = time;
}

/* Whether the tick's gaps are narrow enough to pin each update. */
static bool is_sparse(s64 period)
{
	return period > PIN_PARTS * 9 * ETOP_MS / 8;
}

/* What prompt readings make of the period, or 0 while they have no objection. */
static etop_noinline s64 mean_period(struct etop_cadence *cadence)
{
	s64 period = cadence->tested / cadence->passed;

	if (cadence->passed < TESTED_UPDATES && !is_sparse(period))
		return 0;
	cadence->observed = true;
	cadence->tested = 0;
	cadence->passed = 0;
	/* Skipped and late updates make it seem up to a quarter longer. */
	if (period > cadence->period * 7 / 4 ||
	    period < cadence->period * 4 / 7)
		return period;
	return 0;
}

/*
 * Notices a counter of another kind, such as one that updates every 8 ms. It stood
 * @still since it last moved, and then moved within @gap.
 */
static void test_period(struct etop_cadence *cadence, s64 still, s64 gap)
{
	s64 period = cadence->period, gaps = gap + cadence->gap, guess;

	/* Bursts may keep step with sparse updates, which would bias any mean. */
	if (is_sparse(period)) {
		cadence->tested = 0;
		if (still <= period + period / 16 &&
		    still + gaps >= period - period / 16)
			return;
		guess = period;
	} else {
		/* A long gap holds an update whatever the period, unless that is long too. */
		if (gap > period + period / PIN_PARTS) {
			if (still <= 3 * period)
				return;
			gap = etop_min(gap, still);
		}
		cadence->tested += gap;
		if (++cadence->passed == 1 || cadence->tested <= TEST_NS)
			return;
		guess = mean_period(cadence);
		if (!guess)
			return;
	}
	if (is_sparse(guess))
		guess = still + etop_min(gaps / 2, still / 8 + ETOP_MS);
	guess_period(cadence, guess);
	cadence->scatter = FIRST_SCATTER;
	cadence->pin = 0;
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

/* Moves the grid on to the last update before @now. */
static void count(struct etop_cadence *cadence, s64 now, s64 gap)
{
	s64 period = cadence->period, age = now - cadence->grid;

	if (gap < period / PIN_PARTS) {
		/* So narrow a gap places the update, but whole periods measure better. */
		cadence->oldest = gap;
		cadence->grid +=
			period * etop_max(periods_in(cadence, age - gap / 2),
					  !is_locked(cadence, now));
		replace(cadence, now - gap / 2);
	} else if (!is_locked(cadence, now)) {
		/* A late counter can fit two updates into a short gap. */
		if (gap >= period || !etop_cadence_is_punctual(cadence)) {
			place(cadence, now, gap);
			return;
		}
		cadence->oldest =
			etop_min(gap, etop_max(cadence->oldest + now -
						       cadence->moved - period,
					       period / PIN_PARTS));
		cadence->grid += period;
		replace(cadence, now - cadence->oldest / 2);
	} else if (gap < period && cadence->gap < period &&
		   age < period * 5 / 2) {
		/* One update, unless the long gap before was miscounted. */
		cadence->grid += age > period / 4 ? period : 0;
	} else if (age > period / 2) {
		/* The update that is nearest to a short gap is the one that it held. */
		age += etop_max(period - gap, 0) / 2;
		cadence->grid += etop_max(age - age % period, period);
	}
}

void etop_cadence_moved(struct etop_cadence *cadence, s64 now)
{
	s64 gap = now - cadence->read;

	test_period(cadence, cadence->read - cadence->moved, gap);
	count(cadence, now, gap);
	cadence->read = now;
	cadence->moved = now;
	cadence->gap = gap;
	cadence->moves += cadence->moves < ETOP_FIRST_MOVES;
	if (gap < cadence->period / PIN_PARTS)
		pin(cadence, now - gap / 2);
}

/* Of the last reading that differed. */
struct etop_edge etop_cadence_edge(const struct etop_cadence *cadence)
{
	s64 period = cadence->period, age = cadence->moved - cadence->grid;
	struct etop_edge edge = { .read = cadence->moved,
				  .time = cadence->grid };
	s64 width = blur(cadence, edge.read), odds;

	if (width > period / PIN_PARTS) {
		edge.guessed = cadence->guessed;
		edge.blur = cadence->oldest * 2 / 7; /* of an even spread */
		if (edge.guessed)
			edge.doubt = edge.blur;
	} else if (cadence->gap + 2 * cadence->scatter >=
		   period + period / 16) {
		/* Near an update that may be early or late, take the mean of both counts. */
		odds = etop_ratio(etop_max(width - etop_min(age, period - age),
					   0),
				  2 * width, ETOP_ONE);
		edge.time +=
			etop_scale(age < period / 2 ? -period : period, odds);
		edge.doubt = etop_scale(
			period, etop_sqrt(etop_times(odds, ETOP_ONE - odds)));
	}
	edge.metered = edge.time - cadence->shifted;
	edge.time = etop_clamp(edge.time, edge.read - period, edge.read);
	return edge;
}

/* The energy read has shown that @edge, the last one, lies so much @later. */
void etop_cadence_correct(struct etop_cadence *cadence, struct etop_edge *edge,
			  s64 later)
{
	if (edge->guessed)
		cadence->shifted -= later;
	edge->metered += later;
	edge->ahead = later;
	edge->doubt = 0;
	edge->guessed = false;
}
