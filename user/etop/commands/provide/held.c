// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "held.h"

#define LONGEST_PERIOD_S 1.0
#define SOONEST_REPORT_S 0.5 /* the module takes a sooner one for delayed */
#define MARGIN_S 0.15 /* for the time between two readings */

/* An update may repeat the value, so a long gap says nothing. */
static void follow_period(struct held *held, double gap_s)
{
	if (gap_s < held->period_s / 1.5)
		held->period_s = gap_s;
	else if (gap_s < held->period_s * 1.5)
		held->period_s += (gap_s - held->period_s) / 8;
	else /* It may have been taken too short, after one early change. */
		held->period_s *= 1.05;
	held->period_s = fmin(held->period_s, LONGEST_PERIOD_S);
}

/* The start of a new value's period may have been counted at the old one. */
static double joules_since(const struct held *held, double watts, double now_s)
{
	double seconds = now_s - held->counted_s;

	return fmax(watts * seconds + (watts - held->value) *
					      fmax(held->period_s - seconds, 0),
		    0);
}

bool held_take(struct held *held, double value, bool is_total, double now_s)
{
	if (!held->period_s) {
		*held = (struct held){ .total_joules = is_total ? value : 0,
				       .value = value,
				       .period_s = LONGEST_PERIOD_S,
				       .due_s = now_s + LONGEST_PERIOD_S,
				       .counted_s = now_s,
				       .reported_s = now_s };
		return true;
	}
	if (value != held->value) {
		if (held->changed_s)
			follow_period(held, now_s - held->changed_s);
		held->changed_s = held->due_s = now_s;
	} else if (now_s < held->due_s + MARGIN_S) {
		return false;
	}
	held->due_s = fmax(held->due_s + held->period_s, now_s);
	held->total_joules =
		is_total ?
			value :
			held->total_joules + joules_since(held, value, now_s);
	held->value = value;
	held->counted_s = now_s;
	if (now_s < held->reported_s + SOONEST_REPORT_S)
		return false;
	held->reported_s = now_s;
	return true;
}
