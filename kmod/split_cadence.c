// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter updates itself on a clock of its own, with no timestamp, so a
 * reading shows the energy up to some moment before it. At 976 us against a
 * 1 ms tick, that moment slides back until a reading holds two updates. On a
 * large idle floor, the second dwarfs what tasks drew in the window.
 *
 * So count the updates in each reading. The time since the last one leaves two
 * candidates; the phase so far and the energy choose between them. Whatever is
 * chosen, the edge of a window stays within one period of its reading.
 */
#include "split_cadence.h"

#define RAPL_PERIOD (ETOP_SECOND / 1024)
#define MIN_PERIOD (950 * ETOP_US)
#define MAX_PERIOD (2 * ETOP_SECOND)

/* For how many updates a first guess of the period stands, and its memory. */
#define PRIOR_NS (64 * ETOP_MS)
#define MAX_UPDATES 16384
#define MEMORY_PER_UPDATE 64

/* Beyond this many updates, one more shows only if the package mostly slept. */
#define COUNTABLE_UPDATES 4

/*
 * The log odds against one more update rise by one for each 1/64 of a period
 * that it would come early. They are bounded, since the phase may be wrong.
 */
#define PHASE_STEPS 64
#define MIN_LOG_ODDS (-2)
#define MAX_LOG_ODDS 8

/* After so many updates unseen, the phase is lost for a while. */
#define ADRIFT_UPDATES 64

#define CLEAR_VARIANCES 16

/* A slope is a ratio to the usual power. A gentle one says little of the phase. */
#define MAX_SLOPE (4 * ETOP_ONE)
#define SLOPE_PRIOR (ETOP_ONE / 2)
#define PHASE_PARTS 2

#define UNIT_SHIFT 16
#define UNIT (1LL << UNIT_SHIFT)

static void assume_period(struct etop_cadence *cadence, s64 period)
{
	cadence->period = etop_clamp(period, MIN_PERIOD, MAX_PERIOD);
	cadence->updates = PRIOR_NS / cadence->period + 1;
	cadence->watched = cadence->updates * cadence->period;
	cadence->memory = 2 * cadence->updates + 4;
}

void etop_cadence_init(struct etop_cadence *cadence)
{
	assume_period(cadence, RAPL_PERIOD);
	cadence->doubt = UNIT / 64;
}

/* The reading at @now is a baseline, of unknown phase. */
void etop_cadence_restart(struct etop_cadence *cadence, s64 now)
{
	cadence->read = now;
	cadence->moved = now;
	cadence->moved_gap = cadence->period;
	cadence->edge = now - cadence->period / 2;
	cadence->slack = 0;
	cadence->suspect = 0;
	cadence->nudge = 0;
}

static s64 fewest_updates(const struct etop_cadence *cadence, s64 now)
{
	return etop_max((now - cadence->read) / cadence->period, 1);
}

/* The counter has moved at @now. The earlier of the two edges it may have. */
s64 etop_cadence_first_guess(const struct etop_cadence *cadence, s64 now)
{
	return etop_cadence_edge_after(cadence, now,
				       fewest_updates(cadence, now));
}

/*
 * @excess is the energy beyond the fewest updates, and @next that expected of
 * one more, both in updates. Halfway would decide, but the less the energy can
 * be trusted, the more the phase weighs.
 */
static bool holds_one_more(const struct etop_cadence *cadence, s64 now,
			   s64 fewest, s64 excess, s64 next, s64 vague)
{
	s64 early = cadence->edge + (fewest + 1) * cadence->period - now;
	s64 log_odds = etop_clamp(early * PHASE_STEPS / cadence->period,
				  MIN_LOG_ODDS, MAX_LOG_ODDS);

	/* Two updates do not fit, even if the period is somewhat off. */
	if (now - cadence->read < cadence->period * 7 / 8)
		return false;
	if (fewest > COUNTABLE_UPDATES && vague >= UNIT)
		return early <= 0;
	if (fewest > COUNTABLE_UPDATES)
		return excess >
		       next / 2 + (vague * vague / UNIT +
				   cadence->doubt * fewest) *
					  etop_min(log_odds, -MIN_LOG_ODDS);
	/* A smaller step counts only if the energy is precise enough to show it. */
	if (next * next / UNIT <
	    CLEAR_VARIANCES * cadence->doubt * fewest * fewest)
		next = UNIT;
	return excess > next / 2 + cadence->doubt * fewest * fewest * log_odds;
}

static s64 count_updates(struct etop_cadence *cadence, s64 now,
			 const struct etop_hint *hint)
{
	s64 vague = etop_div(hint->vague, cadence->period, UNIT_SHIFT);
	s64 next = etop_clamp(hint->trend >> (ETOP_RATIO_SHIFT - UNIT_SHIFT),
			      UNIT / 8, 16 * UNIT);
	s64 updates = fewest_updates(cadence, now);
	s64 excess = etop_div(hint->implied, cadence->period, UNIT_SHIFT) -
		     updates * UNIT;

	if (holds_one_more(cadence, now, updates, excess, next, vague)) {
		updates++;
		excess -= next;
	}
	if (updates <= COUNTABLE_UPDATES) {
		excess = etop_clamp(excess / updates, -UNIT, UNIT);
		cadence->doubt +=
			(excess * excess / UNIT - cadence->doubt) / 64;
	}
	return updates;
}

/*
 * Counting shows the phase only when it slips, which takes long if the period is
 * close to the tick's. But if the edges are placed too early, a window at whose
 * end the power is higher than at its start holds more than expected, and so on.
 * @surprise is that energy, and @power what is expected at the new edge, or 0.
 */
void etop_cadence_steer(struct etop_cadence *cadence, s64 surprise, s64 power)
{
	s64 usual = etop_max(cadence->usual_power, 1), slope, time;

	if (power && cadence->edge_power) {
		slope = etop_ratio(power - cadence->edge_power, usual,
				   MAX_SLOPE);
		time = etop_clamp(etop_div(etop_abs(surprise), usual,
					   ETOP_WATT_SHIFT),
				  0, 2 * cadence->period);
		cadence->nudge =
			etop_scale(surprise < 0 ? -time : time,
				   etop_ratio(slope,
					      etop_scale(slope, slope) +
						      SLOPE_PRIOR,
					      ETOP_ONE)) /
			PHASE_PARTS;
	}
	if (power)
		cadence->usual_power += (power - cadence->usual_power) / 16;
	cadence->edge_power = power;
}

/* The period that this change speaks for if it rules out ours, or else 0. */
static s64 other_period(const struct etop_cadence *cadence, s64 now)
{
	s64 still = cadence->read - cadence->moved;
	s64 between = now - cadence->moved;

	if (still > cadence->period * 3 / 2)
		return etop_min(between, 2 * still);
	if (between + cadence->moved_gap < cadence->period * 3 / 4)
		return between;
	return 0;
}

static void learn_period(struct etop_cadence *cadence,
			 const struct etop_tally *tally)
{
	cadence->watched += cadence->moved - tally->moved;
	cadence->updates += tally->updates;
	cadence->observed = true;
	/* Early miscounts fade faster than the evidence grows. */
	if (cadence->updates >= cadence->memory) {
		cadence->watched -= cadence->watched * (cadence->updates / 4) /
				    cadence->updates;
		cadence->updates -= cadence->updates / 4;
		cadence->memory = etop_min(
			cadence->memory + cadence->memory / 4, MAX_UPDATES);
	}
	cadence->period = etop_clamp(cadence->watched / cadence->updates,
				     MIN_PERIOD, MAX_PERIOD);
}

/*
 * Between brief wake-ups, readings are too far apart to be on time. Their count
 * is right if the package mostly slept, and the period is close enough by now.
 */
static bool is_sure(const struct etop_cadence *cadence,
		    const struct etop_tally *tally,
		    const struct etop_hint *hint)
{
	return hint->vague < cadence->period / 4 &&
	       tally->updates <=
		       COUNTABLE_UPDATES + cadence->memory / MEMORY_PER_UPDATE;
}

/* The time that the energy of @tally was drawn in. */
static s64 span_of(struct etop_cadence *cadence, const struct etop_tally *tally)
{
	s64 span = cadence->edge - tally->edge - cadence->slack;

	/*
	 * Whole periods are right even while the phase is wrong. But should the
	 * counting be off, the spans must not drift away from the clock.
	 */
	cadence->slack = etop_clamp(tally->updates * cadence->period - span,
				    -cadence->period, cadence->period);
	return etop_clamp(span + cadence->slack, 1, ETOP_MAX_SPAN);
}

/* Learns from a @tally of updates that all came on time, and returns their span. */
s64 etop_cadence_sum_up(struct etop_cadence *cadence,
			const struct etop_tally *tally)
{
	s64 span;

	if (!tally->updates)
		return 0;
	span = span_of(cadence, tally);
	learn_period(cadence, tally);
	return span;
}

/*
 * The counter has moved at @now. Moves the edge, and returns the time that the
 * energy was drawn in.
 */
s64 etop_cadence_moved(struct etop_cadence *cadence, s64 now,
		       const struct etop_hint *hint)
{
	struct etop_tally tally = etop_cadence_tally(cadence);
	s64 other = other_period(cadence, now), span;
	bool on_time = etop_cadence_is_prompt(cadence, now) &&
		       now - cadence->moved < cadence->period * 5 / 2;

	etop_cadence_count(cadence, &tally, now,
			   count_updates(cadence, now, hint));
	span = span_of(cadence, &tally);

	/* Once may be a stall. Twice running is another kind of counter. */
	cadence->changed = other && cadence->suspect;
	if (cadence->changed) {
		assume_period(cadence, etop_min(other, cadence->suspect));
		cadence->observed = true;
		other = 0;
	} else if (on_time || (!other && is_sure(cadence, &tally, hint))) {
		learn_period(cadence, &tally);
	}
	cadence->suspect = other;
	cadence->adrift -= !!cadence->adrift;
	if (tally.updates > ADRIFT_UPDATES)
		cadence->adrift = ETOP_ADRIFT_CHANGES;
	return span;
}
