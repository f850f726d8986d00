// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample cannot be taken back, so each reading is checked first. One that the
 * device cannot have drawn is refused. One that is merely far above all earlier
 * ones is held back until the next reading shows whether it was true.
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

static bool is_possible(const struct glitch_filter *filter,
			const struct reading *reading, double watts,
			struct sample *sample)
{
	double most = filter->source->most_watts ?: ETOP_PROBE_WATTS_MAX;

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
static double step_s(const struct glitch_filter *filter,
		     const struct reading *reading)
{
	return fmax(filter->started ? reading->time_s - filter->read_s : 0,
		    filter->source->interval_ms / 1e3);
}

static bool holds_back(struct glitch_filter *filter, double joules,
		       double watts, double until_s)
{
	if (watts <= fmax(LEAP * filter->highest_watts, LEAST_LEAP_WATTS))
		return false;
	filter->held.joules = joules;
	filter->held.watts = watts;
	filter->held.until_s = until_s;
	return true;
}

/* Returns the joules that were held back, if they have proved true. */
static double release(struct glitch_filter *filter, bool proved,
		      struct sample *sample)
{
	double joules = filter->held.joules, watts = filter->held.watts;

	filter->held.joules = filter->held.watts = 0;
	if (proved)
		filter->highest_watts = fmax(filter->highest_watts, watts);
	else if (watts)
		sample->problem = text_format(
			"a leap to %.7g W was not borne out, so it is left out",
			watts);
	return proved ? joules : 0;
}

static enum filter_result take_watts(struct glitch_filter *filter,
				     const struct reading *reading,
				     struct sample *sample)
{
	double seconds = reading->time_s - filter->sampled_s;
	double watts = reading->watts, held = filter->held.watts;

	if (!is_possible(filter, reading, watts, sample))
		return FILTER_NOTHING;
	if (!filter->started || seconds < 0 ||
	    (seconds > longest_gap_s(filter->source) && !filter->skipped)) {
		filter->highest_watts = fmax(filter->highest_watts, watts);
		return FILTER_START;
	}

	if (held && watts * LEAP >= held && watts <= LEAP * held) {
		sample->joules =
			watts * fmax(reading->time_s - filter->held.until_s,
				     0) +
			release(filter, true, sample);
		return FILTER_SAMPLE;
	}
	release(filter, false, sample);
	/* Readings resume when work shows, and the time before had none. */
	if (filter->skipped)
		watts = fmin(watts, filter->watts);
	if (holds_back(filter, watts * seconds, watts, reading->time_s))
		return FILTER_NOTHING;
	filter->highest_watts = fmax(filter->highest_watts, watts);
	sample->joules = watts * seconds;
	return FILTER_SAMPLE;
}

/* The total goes on from a new value. Of several glitches, the first counts. */
static enum filter_result leave(struct glitch_filter *filter,
				const struct reading *reading)
{
	if (isnan(filter->left.total) || filter->left.rises >= TRUSTED_RISES) {
		filter->left.total = filter->total;
		filter->left.sampled_s = filter->sampled_s;
		filter->left.joules = 0;
	}
	filter->left.rises = 0;
	filter->previous = NAN;
	filter->total = reading->total_joules;
	filter->sampled_s = reading->time_s;
	return FILTER_NOTHING;
}

/* A total that is nearer to where it left than to its last value is back. */
static void come_back(struct glitch_filter *filter, double total,
		      struct sample *sample)
{
	double expected = filter->left.total + filter->left.joules;

	if (!(total >= filter->left.total) ||
	    fabs(total - expected) >= fabs(total - filter->total))
		return;
	release(filter, false, sample);
	if (!filter->left.joules)
		filter->sampled_s = filter->left.sampled_s;
	filter->total = fmin(expected, total);
	filter->left.total = filter->previous = NAN;
}

static enum filter_result take_total(struct glitch_filter *filter,
				     const struct reading *reading,
				     struct sample *sample)
{
	double total = reading->total_joules, joules, watts;

	come_back(filter, total, sample);
	joules = total - filter->total;
	watts = joules / step_s(filter, reading);
	filter->read_s = reading->time_s;

	/* The last value was a little high: the total has to pass it again. */
	if (joules < 0 && total >= filter->previous && filter->previous > 0)
		return FILTER_NOTHING;
	if (joules < 0 || !is_possible(filter, reading, watts, sample)) {
		release(filter, false, sample);
		return leave(filter, reading);
	}
	/* A glitch may last, and only a total that moves on is a true one. */
	if (!joules && !isnan(filter->left.total) && !filter->left.rises)
		return FILTER_NOTHING;

	sample->joules = joules;
	if (filter->held.watts) {
		/* A meter that is starting says 0 before it knows its total. */
		bool proved = filter->left.total ||
			      watts * LEAP >= filter->held.watts;

		if (proved)
			filter->sampled_s = filter->left.sampled_s;
		sample->joules += release(filter, proved, sample);
		filter->left.total = NAN;
	} else if (holds_back(filter, joules, watts, reading->time_s)) {
		return leave(filter, reading);
	}
	filter->highest_watts = fmax(filter->highest_watts, watts);
	filter->left.joules += joules;
	filter->left.rises += joules && filter->left.rises < TRUSTED_RISES;
	filter->previous = filter->total;
	return FILTER_SAMPLE;
}

/* Such a meter may count in rare, large pulses, so nothing is held back. */
static enum filter_result take_joules(struct glitch_filter *filter,
				      const struct reading *reading,
				      struct sample *sample)
{
	double watts = reading->joules / step_s(filter, reading);

	sample->joules = reading->joules;
	filter->read_s = reading->time_s;
	return is_possible(filter, reading, watts, sample) ? FILTER_SAMPLE :
							     FILTER_NOTHING;
}

enum filter_result filter_take(struct glitch_filter *filter,
			       const struct reading *reading,
			       struct sample *sample)
{
	enum filter_result result = FILTER_START;

	sample->share_count = 0;
	sample->problem.chars[0] = '\0';
	if (!filter->started)
		filter->sampled_s = filter->total = NAN;
	if (isnan(filter->total))
		filter->left.total = filter->previous = NAN;

	if (!isnan(reading->joules))
		result = take_joules(filter, reading, sample);
	else if (!isnan(reading->total_joules) && !isnan(filter->total))
		result = take_total(filter, reading, sample);
	else if (!isnan(reading->watts))
		result = take_watts(filter, reading, sample);
	if (result == FILTER_NOTHING)
		return result;

	sample->seconds = reading->time_s - filter->sampled_s;
	if (result == FILTER_START)
		release(filter, false, sample);
	else if (reading->users.known)
		sample->share_count = share_out(&filter->range, &reading->users,
						sample->joules, sample->seconds,
						sample->shares);
	filter->started = true;
	filter->skipped = false;
	filter->read_s = filter->sampled_s = reading->time_s;
	filter->watts = reading->watts;
	filter->total = reading->total_joules;
	return result;
}

enum filter_result filter_end(struct glitch_filter *filter,
			      struct sample *sample)
{
	sample->share_count = 0;
	sample->problem.chars[0] = '\0';
	sample->seconds = filter->held.until_s -
			  (isnan(filter->total) ? filter->sampled_s :
						  filter->left.sampled_s);
	/* With nothing to compare it with, nothing speaks against it. */
	sample->joules = release(filter, !filter->highest_watts, sample);
	return sample->joules ? FILTER_SAMPLE : FILTER_NOTHING;
}
