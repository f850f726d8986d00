// SPDX-License-Identifier: GPL-2.0-only
/*
 * The level falls in steps that are seconds or minutes apart. The power is the fall
 * between two of them, and stands until there is a newer one. What it turns out to
 * have missed is made up later, so that the joules add up to the fall.
 */
#include <math.h>

#include "discharge.h"

#define FIRST_SPAN_S 15
#define SPAN_S 30 /* at least: a step is only timed to a second */
#define MAKE_UP_S 60
#define MOST_WATTS 300 /* a faster fall is the gauge correcting itself */
#define LONGEST_GAP_S 10
#define LONGEST_STEP_S 1800

static void take_step(struct discharge *own, double joules, double now_s)
{
	double seconds = now_s - own->span_s;

	if (own->step_joules)
		own->span_joules += joules;
	else
		own->span_s = now_s;
	own->step_joules = joules;
	own->step_s = now_s;
	if (!own->span_joules || seconds < (own->watts ? SPAN_S : FIRST_SPAN_S))
		return;

	if (own->watts)
		own->owed_joules += own->span_joules;
	own->watts = fmax(own->span_joules / seconds +
				  own->owed_joules / fmax(seconds, MAKE_UP_S),
			  own->span_joules / seconds / 2);
	own->span_s = now_s;
	own->span_joules = 0;
}

double discharge_watts(struct discharge *own, struct level level, double now_s)
{
	double fall = own->level.joules - level.joules +
		      (own->level.coulombs - level.coulombs) * level.volts;
	double seconds = now_s - own->read_s, waited_s = now_s - own->step_s;
	double watts = own->watts;

	if (!own->read_s || !(fall >= 0) || seconds > LONGEST_GAP_S ||
	    waited_s > LONGEST_STEP_S ||
	    (own->step_joules && fall > MOST_WATTS * waited_s)) {
		*own = (struct discharge){ .level = level,
					   .read_s = now_s,
					   .step_s = now_s };
		return NAN;
	}
	/* A step that is long overdue shows that the power has dropped. */
	if (!fall)
		watts = fmin(watts, 2 * own->step_joules / waited_s);
	own->owed_joules -= watts * seconds;
	own->level = level;
	own->read_s = now_s;
	if (fall)
		take_step(own, fall, now_s);
	return watts ?: NAN;
}
