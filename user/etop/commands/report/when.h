/* SPDX-License-Identifier: GPL-2.0-only */
/* Times as people type and read them, in the local time zone. */
#ifndef ETOP_REPORT_WHEN_H
#define ETOP_REPORT_WHEN_H

#include <stdbool.h>

#include "base/text.h"

#define DAY_S 86400

enum when_kind {
	WHEN_UNSET,
	WHEN_TIME,
	/* These two are places in the history, and hold even if the clock is set. */
	WHEN_BOOT,
	WHEN_UNPLUGGED,
};

struct when {
	enum when_kind kind;
	double time; /* Unix time */
	bool daily; /* it was given as a time of day alone */
};

static inline struct when when_at(double time)
{
	return (struct when){ .kind = WHEN_TIME, .time = time };
}

/* Returns false if the text is no time, or could mean several. */
bool when_parse(struct when *when, const char *text, double now);

/* At noon, "9am" is today's and "5pm" yesterday's. But "9am to 5pm" is today. */
void when_follow(struct when *when, double earlier);

/* As strftime() writes it. */
struct text when_format(double time, const char *format);

/* Such as "Mon 28 Dec 2026, 09:14 to 17:30". */
struct text when_range(double start, double end);

struct tick {
	double time;
	struct text label; /* of up to 8 columns */
};

/* Finds at most @most round times for an axis, and returns how many. */
int when_ticks(double start, double end, struct tick *ticks, int most);

#endif
