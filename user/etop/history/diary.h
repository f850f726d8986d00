/* SPDX-License-Identifier: GPL-2.0-only */
/* From snapshots to the slots that wait to be written. It reads no clock or file. */
#ifndef ETOP_HISTORY_DIARY_H
#define ETOP_HISTORY_DIARY_H

#include "slot.h"
#include "snapshot/model.h"

#define BOOT_ID_SIZE 37

/* When a snapshot was taken, by every clock, and how the battery stood. */
struct moment {
	char boot_id[BOOT_ID_SIZE];
	uint64_t instance; /* of the module */
	uint64_t now_ns; /* the snapshot's own time */
	double time; /* Unix time, which may be set to anything at any time */
	double asleep_s; /* in all, since booting */
	struct battery battery;
};

/* Where the history stands. It is saved with each write. */
struct bookmark {
	bool started; /* else the history is empty, and the rest is zero */
	struct moment last;
	int64_t last_id; /* of a slot */
	/* The first slots since booting, and since unplugging; 0 for never. */
	int64_t boot_slot, unplugged_slot;
};

/* Set the bookmark, and zero the rest. */
struct diary {
	struct bookmark bookmark;
	struct slot *slots;
	size_t count, capacity;
	bool open; /* the last slot may still grow */
	bool changed; /* since diary_written() */
	bool set_back; /* and so was the clock */
};

/*
 * Adds what @now has gained. That is since @before if the module is the one of
 * the last moment, and else since it loaded.
 */
void diary_add(struct diary *diary, const struct snapshot *now,
	       const struct snapshot *before, const struct moment *moment,
	       bool simulated);

/* Forgets all slots but one that is open. */
void diary_written(struct diary *diary);
void diary_free(struct diary *diary);

#endif
