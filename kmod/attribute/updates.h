/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_UPDATES_H
#define _ETOP_UPDATES_H

#include "fixed.h"

/* So many readings that differ show a slow counter's period, if they are prompt. */
#define ETOP_FIRST_MOVES 3

/* When a counter updates. */
struct etop_updates {
	s64 period;
	bool observed; /* or else @period is a guess */
	u32 guesses;
	u32 moves; /* up to ETOP_FIRST_MOVES */
	s64 read; /* when it was last read */
	s64 moved; /* the last reading that differed */
	s64 gap; /* before that one */

	s64 grid; /* when its last update was due */
	s64 oldest; /* without a lock: how long before @moved that may have been */
	s64 shifted; /* how far @grid has been moved by other than whole periods */
	s64 slack; /* the part of that which is still to be made up for */
	bool guessed; /* an update since the last edge was placed, not counted */

	/* The last update whose time the readings showed, and how such scatter. */
	s64 pin;
	s64 scatter;
	s64 watched, counted; /* between pins; the period is their ratio */

	/* Prompt readings: the time that they cover, and how many differed. */
	s64 tested, passed;
	bool waited; /* the last of them came after far too long */
};

/* Where in time the energy of a reading ends. */
struct etop_edge {
	s64 read;
	s64 time;
	s64 metered; /* the same, but for taking differences */
	s64 deviation; /* of @metered */
	s64 blur; /* that of @time, which whole periods do not lessen */
	s64 ahead; /* how much later than @time it has turned out to be */
	bool guessed; /* counting on from it does not put that right */
};

static inline bool etop_updates_is_slow(const struct etop_updates *updates)
{
	return updates->period > 3 * ETOP_MS / 2;
}

void etop_updates_init(struct etop_updates *updates);
void etop_updates_restart(struct etop_updates *updates, s64 now);
void etop_updates_still(struct etop_updates *updates, s64 now);
void etop_updates_moved(struct etop_updates *updates, s64 now);
struct etop_edge etop_updates_edge(const struct etop_updates *updates);
void etop_updates_correct(struct etop_updates *updates, struct etop_edge *edge,
			  s64 later);
bool etop_updates_is_punctual(const struct etop_updates *updates);

#endif /* _ETOP_UPDATES_H */
