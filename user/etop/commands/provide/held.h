/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sensor that holds each value until its firmware's next update, at a rate that it
 * does not tell. Tasks are charged for what ran between two samples, so a sample must
 * come when the value changes, and a new power must count for the time before that.
 */
#ifndef ETOP_PROVIDE_HELD_H
#define ETOP_PROVIDE_HELD_H

#include <stdbool.h>

/* Zero it to start afresh. */
struct held {
	double total_joules;
	double value;
	double period_s; /* of its updates; 0 before the first reading */
	double changed_s; /* 0 until it has been seen to change */
	double due_s; /* when its next update should have shown */
	double counted_s, reported_s;
};

/* Takes a reading, in watts or else joules. Returns whether to report the total. */
bool held_take(struct held *held, double value, bool is_total, double now_s);

#endif
