// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "slot.h"
#include "base/util.h"

/* This bounds the file's size. It is room for about 400 names. */
#define SLOT_BYTES 11000
#define PART_BYTES 16 /* besides its name */

const char *const slot_kinds[SLOT_KINDS] = {
	[SLOT_MINUTE] = "minute", [SLOT_HOUR] = "hour",
	[SLOT_DAY] = "day",	  [SLOT_SLEEP] = "sleep",
	[SLOT_OFF] = "off",	  [SLOT_UNLOADED] = "unloaded",
};

const char *const grouping_names[GROUPINGS] = {
	[BY_PROGRAM] = "program", [BY_APP] = "app",	  [BY_USER] = "user",
	[BY_SERVICE] = "service", [BY_DEVICE] = "device",
};

#define UNKNOWN(name, type, rule) .name = NAN,

struct slot slot_new(enum slot_kind kind)
{
	return (struct slot){ .kind = kind, SLOT_VALUES(UNKNOWN) };
}

void slot_free(struct slot *slot)
{
	tdestroy(slot->index, free);
	free(slot->parts);
	*slot = slot_new(slot->kind);
}

void slot_date(struct slot *slot, double start_time, double end_time)
{
	time_t middle = (time_t)floor((start_time + end_time) / 2);
	struct tm local;

	/* A laptop's time zone changes while this runs. */
	tzset();
	localtime_r(&middle, &local);
	slot->start_time = start_time;
	slot->end_time = end_time;
	slot->hour = (double)middle - 60 * local.tm_min - local.tm_sec;
	slot->day = 10000 * (local.tm_year + 1900.0) +
		    100 * (local.tm_mon + 1) + local.tm_mday;
}

static int by_grouping_and_name(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	int order = COMPARE(a->grouping, b->grouping);

	return order ? order : strcmp(a->name, b->name);
}

static struct part *find_part(const struct slot *slot, enum grouping grouping,
			      const char *name)
{
	struct part **found = tfind(&(struct part){ grouping, 0, name },
				    &slot->index, by_grouping_and_name);

	return found ? *found : NULL;
}

void slot_charge(struct slot *slot, enum grouping grouping, const char *name,
		 double uj)
{
	struct part *part;
	size_t size;

	if (!(uj > 0))
		return;
	part = find_part(slot, grouping, name);
	if (part) {
		part->uj += uj;
		return;
	}
	size = strlen(name) + 1;
	part = allocated(malloc(sizeof(*part) + size));
	*part = (struct part){ grouping, uj, memcpy(part + 1, name, size) };
	allocated(tsearch(part, &slot->index, by_grouping_and_name));
	slot->parts = make_room(slot->parts, &slot->part_capacity,
				slot->part_count, sizeof(struct part *));
	slot->parts[slot->part_count++] = part;
}

double slot_part_uj(const struct slot *slot, enum grouping grouping,
		    const char *name)
{
	const struct part *part = find_part(slot, grouping, name);

	return part ? part->uj : NAN;
}

enum rule {
	LEAST,
	MOST,
	SUM,
	FIRST,
	LAST,
};

static double merged(enum rule rule, double own, double other)
{
	if (isnan(own) || isnan(other))
		return isnan(own) ? other : own;
	switch (rule) {
	case LEAST:
		return fmin(own, other);
	case MOST:
		return fmax(own, other);
	case SUM:
		return own + other;
	default:
		return rule == FIRST ? own : other;
	}
}

#define MERGE(name, type, rule) \
	slot->name = merged(rule, slot->name, other->name);

void slot_merge(struct slot *slot, const struct slot *other)
{
	SLOT_VALUES(MERGE)
	for (size_t i = 0; i < other->part_count; i++)
		slot_charge(slot, other->parts[i]->grouping,
			    other->parts[i]->name, other->parts[i]->uj);
}

double slot_whole_uj(const struct slot *slot, enum grouping grouping)
{
	if (grouping != BY_DEVICE)
		return slot->tasks_uj;
	return slot->tasks_uj + slot->idle_uj + slot->unattributed_uj;
}

static int by_most_energy(const void *left, const void *right)
{
	const struct part *a = *(struct part *const *)left;
	const struct part *b = *(struct part *const *)right;
	int order = COMPARE(b->uj, a->uj);

	return order ? order : by_grouping_and_name(a, b);
}

void slot_rank(struct slot *slot)
{
	if (slot->part_count)
		qsort(slot->parts, slot->part_count, sizeof(struct part *),
		      by_most_energy);
}

/*
 * A snapshot's rows are read just after its totals, and can be a few milliseconds
 * ahead. The most expensive part gives that back, since it probably drew it.
 */
static void fit_parts_to_wholes(struct slot *slot)
{
	double surplus[GROUPINGS];

	for (int grouping = 0; grouping < GROUPINGS; grouping++)
		surplus[grouping] = -fmax(slot_whole_uj(slot, grouping), 0);
	for (size_t i = 0; i < slot->part_count; i++)
		surplus[slot->parts[i]->grouping] += slot->parts[i]->uj;
	for (size_t i = 0; i < slot->part_count; i++) {
		struct part *part = slot->parts[i];
		double back = fmin(fmax(surplus[part->grouping], 0), part->uj);

		part->uj -= back;
		surplus[part->grouping] -= back;
	}
}

void slot_trim(struct slot *slot)
{
	size_t bytes = 0, kept = 0;

	slot_rank(slot);
	fit_parts_to_wholes(slot);
	for (size_t i = 0; i < slot->part_count; i++) {
		struct part *part = slot->parts[i];

		bytes += PART_BYTES + strlen(part->name);
		if (part->uj > 0 && bytes <= SLOT_BYTES) {
			slot->parts[kept++] = part;
			continue;
		}
		tdelete(part, &slot->index, by_grouping_and_name);
		free(part);
	}
	slot->part_count = kept;
}
