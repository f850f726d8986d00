/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The history is a row of slots. Each holds what was drawn in one stretch of time,
 * and every joule is in exactly one. A snapshot's gains, a minute, a day and a
 * whole report are all slots, and the longer are made by merging the shorter.
 */
#ifndef ETOP_HISTORY_SLOT_H
#define ETOP_HISTORY_SLOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum slot_kind {
	SLOT_MINUTE,
	SLOT_HOUR,
	SLOT_DAY,
	/* The gaps, in which nothing was measured but the battery's level. */
	SLOT_SLEEP,
	SLOT_OFF,
	SLOT_UNLOADED,
	SLOT_KINDS
};

extern const char *const slot_kinds[SLOT_KINDS];

/* Each is a column of the file, of the same name. docs/history.md defines them. */
/* clang-format off */
#define SLOT_VALUES(each)			\
	each(start_time, REAL, LEAST)		\
	each(end_time, REAL, MOST)		\
	each(hour, INTEGER, LEAST)		\
	each(day, INTEGER, LEAST)		\
	each(seconds, REAL, SUM)		\
	each(tasks_uj, INTEGER, SUM)		\
	each(idle_uj, INTEGER, SUM)		\
	each(unattributed_uj, INTEGER, SUM)	\
	each(rest_uj, INTEGER, SUM)		\
	each(unmetered_uj, INTEGER, SUM)	\
	each(battery_seconds, REAL, SUM)	\
	each(drained_uj, INTEGER, SUM)		\
	each(start_percent, REAL, FIRST)	\
	each(end_percent, REAL, LAST)		\
	each(full_uj, INTEGER, LAST)		\
	each(simulated, INTEGER, MOST)		\
	each(modelled, INTEGER, MOST)		\
	each(floor_estimated, INTEGER, MOST)
/* clang-format on */

/* These numbers are in saved files. */
enum grouping {
	BY_PROGRAM,
	BY_APP,
	BY_USER,
	BY_SERVICE,
	BY_DEVICE,
	GROUPINGS
};

extern const char *const grouping_names[GROUPINGS];

/* What one name drew. The parts of each grouping divide the same energy. */
struct part {
	enum grouping grouping;
	double uj;
	const char *name; /* UTF-8 */
};

#define SLOT_MEMBER(name, type, rule) double name;

struct slot {
	int64_t id; /* rises in the order of logging, whatever the clock does */
	enum slot_kind kind;
	/* A double holds whole microjoules exactly, and NaN for what is unknown. */
	SLOT_VALUES(SLOT_MEMBER)
	struct part **parts;
	size_t part_count, part_capacity;
	void *index; /* of the parts, by grouping and name */
};

/* One with no parts, of which nothing is known. */
struct slot slot_new(enum slot_kind kind);
void slot_free(struct slot *slot);

static inline bool slot_is_gap(const struct slot *slot)
{
	return slot->kind >= SLOT_SLEEP;
}

/* Sets its times, and the local hour and day that its middle is in. */
void slot_date(struct slot *slot, double start_time, double end_time);

void slot_charge(struct slot *slot, enum grouping grouping, const char *name,
		 double uj);

/* NaN if it has no such part. */
double slot_part_uj(const struct slot *slot, enum grouping grouping,
		    const char *name);

/* Leaves the id and the kind of @slot as they are. */
void slot_merge(struct slot *slot, const struct slot *other);

/* The energy that a grouping divides. What its parts leave of that has no name. */
double slot_whole_uj(const struct slot *slot, enum grouping grouping);

/* Puts the most expensive parts first. */
void slot_rank(struct slot *slot);

/* Drops the cheapest parts until the rest fit, and none exceeds its whole. */
void slot_trim(struct slot *slot);

#endif
