// SPDX-License-Identifier: GPL-2.0-only
/* Writing the history, and making it coarser as it ages. */
#include <stdlib.h>

#include "database.h"
#include "base/text.h"
#include "base/util.h"
#include "snapshot/marks.h"

#define GAPS "'sleep', 'off', 'unloaded'"

/*
 * Age is counted in the hours and days that were logged since, and never by the
 * clock: one that is wrong by years for a moment must not erase anything.
 */
static const struct tier {
	const char *kinds; /* in SQL */
	const char *group; /* the column by which its slots age together */
	int groups; /* kept, with the one that is not over yet */
	int slots; /* at most, however often a minute is cut short */
	enum slot_kind
		next; /* what an old group becomes; SLOT_KINDS is nothing */
} tiers[] = {
	{ "'minute'", "hour", 48 + 1, 3600, SLOT_HOUR },
	{ "'hour'", "day", 90 + 1, 2400, SLOT_DAY },
	{ "'day'", "day", 2 * 366 + 1, 800, SLOT_KINDS },
	{ GAPS, "day", 2 * 366 + 1, 20000, SLOT_KINDS },
};

static void drop_slot(struct database *database, int64_t id)
{
	sqlite3_stmt *steps[] = {
		database_reuse(database, DROP_PARTS,
			       "DELETE FROM parts WHERE slot = ?"),
		database_reuse(database, DROP_SLOT,
			       "DELETE FROM slots WHERE id = ?"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		sqlite3_bind_int64(steps[i], 1, id);
		database_step(database, steps[i]);
	}
}

#define PLACEHOLDER(name, type, rule) ", ?"
/* SQLite stores NaN as NULL. */
#define SAVE_VALUE(name, type, rule) \
	sqlite3_bind_double(insert, ++place, slot->name);

/* Replaces what was saved of it before. */
static void save_slot(struct database *database, struct slot *slot)
{
	sqlite3_stmt *insert =
		database_reuse(database, SAVE_SLOT,
			       "INSERT INTO slots (" SLOT_COLUMNS
			       ") VALUES (?, ?" SLOT_VALUES(PLACEHOLDER) ")");
	int place = 0;

	drop_slot(database, slot->id);
	slot_trim(slot);
	sqlite3_bind_int64(insert, ++place, slot->id);
	sqlite3_bind_text(insert, ++place, slot_kinds[slot->kind], -1,
			  SQLITE_STATIC);
	SLOT_VALUES(SAVE_VALUE)
	database_step(database, insert);

	insert = database_reuse(database, SAVE_PART,
				"INSERT INTO parts VALUES (?, ?, ?, ?)");
	for (size_t i = 0; i < slot->part_count; i++) {
		const struct part *part = slot->parts[i];

		sqlite3_bind_int64(insert, 1, slot->id);
		sqlite3_bind_int(insert, 2, part->grouping);
		sqlite3_bind_text(insert, 3, part->name, -1, SQLITE_STATIC);
		sqlite3_bind_double(insert, 4, part->uj);
		database_step(database, insert);
	}
}

struct fold {
	struct database *database;
	struct slot sum;
};

static void fold_slot(struct slot *slot, void *context)
{
	struct fold *fold = context;

	slot_merge(&fold->sum, slot);
	/* So that "from this id on" takes in the whole of it. */
	fold->sum.id = slot->id;
	drop_slot(fold->database, slot->id);
}

static void fold_group(struct database *database, const struct tier *tier,
		       double group)
{
	struct text condition = text_format("kind IN (%s) AND %s = ?",
					    tier->kinds, tier->group);
	struct fold fold = { database, slot_new(tier->next) };

	database_each_slot(
		database,
		&(struct choice){
			condition.chars, { group }, 0, GROUPINGS - 1 },
		fold_slot, &fold);
	if (fold.sum.id && tier->next != SLOT_KINDS)
		save_slot(database, &fold.sum);
	slot_free(&fold.sum);
}

/* The newest group always stays, since the logger may still be adding to it. */
static void age(struct database *database, const struct tier *tier)
{
	char *sql = allocated(sqlite3_mprintf(
		"SELECT %s, count(*) FROM slots WHERE kind IN (%s) "
		"GROUP BY 1 ORDER BY max(id) DESC",
		tier->group, tier->kinds));
	sqlite3_stmt *row = database_prepare(database, sql);
	int64_t groups = 0, slots = 0;
	size_t count = 0, capacity = 0;
	double *old = NULL;

	sqlite3_free(sql);
	while (database_step(database, row)) {
		slots += sqlite3_column_int64(row, 1);
		if (++groups == 1 ||
		    (groups <= tier->groups && slots <= tier->slots))
			continue;
		old = make_room(old, &capacity, count, sizeof(*old));
		old[count++] = sqlite3_column_double(row, 0);
	}
	sqlite3_finalize(row);
	while (count--)
		fold_group(database, tier, old[count]);
	free(old);
}

static void save_mark(const struct mark *mark, void *database)
{
	sqlite3_stmt *insert = database_reuse(
		database, SAVE_MARK, "REPLACE INTO marks VALUES (?, ?, ?, ?)");

	sqlite3_bind_int(insert, 1, mark->kind);
	sqlite3_bind_int64(insert, 2, (int64_t)mark->id);
	sqlite3_bind_text(insert, 3, mark->name, -1, SQLITE_STATIC);
	sqlite3_bind_int64(insert, 4, (int64_t)mark->uj);
	database_step(database, insert);
}

static void save_bookmark(struct database *database,
			  const struct bookmark *bookmark)
{
	sqlite3_stmt *insert = database_prepare(
		database, "INSERT INTO bookmark (" BOOKMARK_COLUMNS
			  ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
	const struct moment *last = &bookmark->last;
	int place = 0;

	sqlite3_bind_text(insert, ++place, last->boot_id, -1, SQLITE_STATIC);
	sqlite3_bind_int64(insert, ++place, (int64_t)last->instance);
	sqlite3_bind_int64(insert, ++place, (int64_t)last->now_ns);
	sqlite3_bind_double(insert, ++place, last->time);
	sqlite3_bind_double(insert, ++place, last->asleep_s);
	sqlite3_bind_int(insert, ++place, last->battery.count);
	sqlite3_bind_int(insert, ++place, last->battery.in_use);
	sqlite3_bind_double(insert, ++place, last->battery.joules);
	sqlite3_bind_double(insert, ++place, last->battery.percent);
	sqlite3_bind_int64(insert, ++place, bookmark->last_id);
	sqlite3_bind_int64(insert, ++place, bookmark->boot_slot);
	sqlite3_bind_int64(insert, ++place, bookmark->unplugged_slot);
	database_step(database, insert);
	sqlite3_finalize(insert);
}

/*
 * A machine that wakes with its clock far ahead seems to have slept until then.
 * Once the clock is put right, that gap ends where the measured time begins.
 */
static void cut_gaps_before(struct database *database, const struct slot *slot)
{
	sqlite3_stmt *update = database_prepare(
		database,
		"UPDATE slots SET end_time = ?1 WHERE kind IN (" GAPS
		") AND id < ?2 AND start_time < ?1 AND end_time > ?1 + 1");

	sqlite3_bind_double(update, 1, slot->start_time);
	sqlite3_bind_int64(update, 2, slot->id);
	database_step(database, update);
	sqlite3_finalize(update);
}

void database_write(struct database *database, struct diary *diary,
		    const struct snapshot *snapshot)
{
	bool new_hour = false;

	database_run(database, "DELETE FROM marks; DELETE FROM bookmark");
	snapshot_each_mark(snapshot, save_mark, database);
	save_bookmark(database, &diary->bookmark);
	for (size_t i = 0; i < diary->count; i++) {
		save_slot(database, &diary->slots[i]);
		if (diary->set_back)
			cut_gaps_before(database, &diary->slots[i]);
		new_hour |= diary->slots[i].hour != database->aged_hour;
	}
	if (!new_hour)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tiers); i++)
		age(database, &tiers[i]);
	database->aged_hour = diary->slots[diary->count - 1].hour;
}
