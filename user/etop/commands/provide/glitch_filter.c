// SPDX-License-Identifier: GPL-2.0-only
/*
 * What is booked stays booked, so a reading is judged first. One that the device
 * cannot have drawn is refused. One that is merely far above all before it is held
 * back until the next shows whether it was true.
 */
#include <math.h>

#include "glitch_filter.h"

#define LONGEST_GAP_S 10
#define LONGEST_GAP_INTERVALS 3
#define LEAP 10 /* times the highest power so far */
#define LEAST_LEAP_WATTS 1000
#define OVERLOAD 4 /* times a GPU's power limit, which spikes do exceed */
#define LEAST_OVERLOAD_WATTS 400
#define TRUSTED_RISES 3

double longest_gap_s(const struct source *source)
{
	return fmax(LONGEST_GAP_S,
		    LONGEST_GAP_INTERVALS * (source->interval_ms / 1e3));
}

static bool is_possible(const struct tally *tally,
			const struct reading *reading, double watts,
			struct sample *sample)
{
	double most = tally->source->most_watts ?: ETOP_PROBE_WATTS_MAX;

	if (reading->users.full_watts > 0)
		most = fmin(most, fmax(OVERLOAD * reading->users.full_watts,
				       LEAST_OVERLOAD_WATTS));
	/* Firmware marks an unknown power with the highest number that fits. */
	if (watts <= most && reading->watts != UINT16_MAX &&
	    reading->watts != INT16_MAX)
		return true;
	sample->problem = text_format(
		"%.7g W is no possible reading, so it is left out", watts);
	return false;
}

/* Lines may come in bunches, so a step has an interval at least. */
static double step_s(const struct tally *tally, const struct reading *reading)
{
	return fmax(tally->started ? reading->time_s - tally->read_s : 0,
		    tally->source->interval_ms / 1e3);
}

static bool holds_back(struct tally *tally, double joules, double watts,
		       double until_s)
{
	if (watts <= fmax(LEAP * tally->highest_watts, LEAST_LEAP_WATTS))
		return false;
	tally->held.joules = joules;
	tally->held.watts = watts;
	tally->held.until_s = until_s;
	return true;
}

/* Returns the joules that were held back, if they have proved true. */
static double release(struct tally *tally, bool proved, struct sample *sample)
{
	double joules = tally->held.joules, watts = tally->held.watts;

	tally->held.joules = tally->held.watts = 0;
	if (proved)
		tally->highest_watts = fmax(tally->highest_watts, watts);
	else if (watts)
		sample->problem = text_format(
			"a leap to %.7g W was not borne out, so it is left out",
			watts);
	return proved ? joules : 0;
}

static enum tally_result take_watts(struct tally *tally,
				    const struct reading *reading,
				    struct sample *sample)
{
	double seconds = reading->time_s - tally->sampled_s;
	double watts = reading->watts, held = tally->held.watts;

	if (!is_possible(tally, reading, watts, sample))
		return TALLY_NOTHING;
	if (!tally->started || seconds < 0 ||
	    (seconds > longest_gap_s(tally->source) && !tally->skipped)) {
		tally->highest_watts = fmax(tally->highest_watts, watts);
		return TALLY_START;
	}

	if (held && watts * LEAP >= held && watts <= LEAP * held) {
		sample->joules =
			watts * fmax(reading->time_s - tally->held.until_s, 0) +
			release(tally, true, sample);
		return TALLY_SAMPLE;
	}
	release(tally, false, sample);
	/* Readings resume when work shows, and the time before had none. */
	if (tally->skipped)
		watts = fmin(watts, tally->watts);
	if (holds_back(tally, watts * seconds, watts, reading->time_s))
		return TALLY_NOTHING;
	tally->highest_watts = fmax(tally->highest_watts, watts);
	sample->joules = watts * seconds;
	return TALLY_SAMPLE;
}

/* The total goes on from a new value. Of several glitches, the first counts. */
static enum tally_result leave(struct tally *tally,
			       const struct reading *reading)
{
	if (isnan(tally->left.total) || tally->left.rises >= TRUSTED_RISES) {
		tally->left.total = tally->total;
		tally->left.sampled_s = tally->sampled_s;
		tally->left.joules = 0;
	}
	tally->left.rises = 0;
	tally->previous = NAN;
	tally->total = reading->total_joules;
	tally->sampled_s = reading->time_s;
	return TALLY_NOTHING;
}

/* A total that is nearer to where it left than to its last value is back. */
static void come_back(struct tally *tally, double total, struct sample *sample)
{
	double expected = tally->left.total + tally->left.joules;

	if (!(total >= tally->left.total) ||
	    fabs(total - expected) >= fabs(total - tally->total))
		return;
	release(tally, false, sample);
	if (!tally->left.joules)
		tally->sampled_s = tally->left.sampled_s;
	tally->total = fmin(expected, total);
	tally->left.total = tally->previous = NAN;
}

static enum tally_result take_total(struct tally *tally,
				    const struct reading *reading,
				    struct sample *sample)
{
	double total = reading->total_joules, joules, watts;

	come_back(tally, total, sample);
	joules = total - tally->total;
	watts = joules / step_s(tally, reading);
	tally->read_s = reading->time_s;

	/* The last value was a little high: the total has to pass it again. */
	if (joules < 0 && total >= tally->previous && tally->previous > 0)
		return TALLY_NOTHING;
	if (joules < 0 || !is_possible(tally, reading, watts, sample)) {
		release(tally, false, sample);
		return leave(tally, reading);
	}
	/* A glitch may last, and only a total that moves on is a true one. */
	if (!joules && !isnan(tally->left.total) && !tally->left.rises)
		return TALLY_NOTHING;

	sample->joules = joules;
	if (tally->held.watts) {
		/* A meter that is starting says 0 before it knows its total. */
		bool proved = tally->left.total ||
			      watts * LEAP >= tally->held.watts;

		if (proved)
			tally->sampled_s = tally->left.sampled_s;
		sample->joules += release(tally, proved, sample);
		tally->left.total = NAN;
	} else if (holds_back(tally, joules, watts, reading->time_s)) {
		return leave(tally, reading);
	}
	tally->highest_watts = fmax(tally->highest_watts, watts);
	tally->left.joules += joules;
	tally->left.rises += joules && tally->left.rises < TRUSTED_RISES;
	tally->previous = tally->total;
	return TALLY_SAMPLE;
}

/* Such a meter may count in rare, large pulses, so nothing is held back. */
static enum tally_result take_joules(struct tally *tally,
				     const struct reading *reading,
				     struct sample *sample)
{
	double watts = reading->joules / step_s(tally, reading);

	sample->joules = reading->joules;
	tally->read_s = reading->time_s;
	return is_possible(tally, reading, watts, sample) ? TALLY_SAMPLE :
							    TALLY_NOTHING;
}

enum tally_result tally_take(struct tally *tally, const struct reading *reading,
			     struct sample *sample)
{
	enum tally_result result = TALLY_START;

	sample->share_count = 0;
	sample->problem.chars[0] = '\0';
	if (!tally->started)
		tally->sampled_s = tally->total = NAN;
	if (isnan(tally->total))
		tally->left.total = tally->previous = NAN;

	if (!isnan(reading->joules))
		result = take_joules(tally, reading, sample);
	else if (!isnan(reading->total_joules) && !isnan(tally->total))
		result = take_total(tally, reading, sample);
	else if (!isnan(reading->watts))
		result = take_watts(tally, reading, sample);
	if (result == TALLY_NOTHING)
		return result;

	sample->seconds = reading->time_s - tally->sampled_s;
	if (result == TALLY_START)
		release(tally, false, sample);
	else if (reading->users.known)
		sample->share_count = share_out(&tally->range, &reading->users,
						sample->joules, sample->seconds,
						sample->shares);
	tally->started = true;
	tally->skipped = false;
	tally->read_s = tally->sampled_s = reading->time_s;
	tally->watts = reading->watts;
	tally->total = reading->total_joules;
	return result;
}

enum tally_result tally_end(struct tally *tally, struct sample *sample)
{
	sample->share_count = 0;
	sample->problem.chars[0] = '\0';
	sample->seconds = tally->held.until_s - (isnan(tally->total) ?
							 tally->sampled_s :
							 tally->left.sampled_s);
	/* With nothing to compare it with, nothing speaks against it. */
	sample->joules = release(tally, !tally->highest_watts, sample);
	return sample->joules ? TALLY_SAMPLE : TALLY_NOTHING;
}
