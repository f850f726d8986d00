/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_STOPWATCH_H
#define _ETOP_STOPWATCH_H

#include <linux/compiler.h>
#include <linux/types.h>

/* One call in so many is timed. A prime, so as not to beat with a load. */
#define ETOP_TIMED_EVERY 61

/* Estimates the time spent in something that is too quick to time always. */
struct etop_stopwatch {
	s32 untimed; /* calls still to go */
	u64 calls;
	u64 ns;
};

/* Counts a call. If it is to be timed, etop_stopwatch_add() must follow. */
static __always_inline bool etop_stopwatch_due(struct etop_stopwatch *watch)
{
	return unlikely(--watch->untimed < 0);
}

static inline void etop_stopwatch_add(struct etop_stopwatch *watch, s64 ns)
{
	watch->untimed = ETOP_TIMED_EVERY - 1;
	WRITE_ONCE(watch->calls, watch->calls + ETOP_TIMED_EVERY);
	/* The clock may step back by a little while it is being adjusted. */
	if (ns > 0)
		WRITE_ONCE(watch->ns, watch->ns + ns * ETOP_TIMED_EVERY);
}

#endif /* _ETOP_STOPWATCH_H */
