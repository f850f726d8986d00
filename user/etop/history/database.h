/* SPDX-License-Identifier: GPL-2.0-only */
/* The history's file, which is an SQLite database. Nothing here prints. */
#ifndef ETOP_HISTORY_DATABASE_H
#define ETOP_HISTORY_DATABASE_H

#include <sqlite3.h>

#include "diary.h"

#define HISTORY_FILE "/var/lib/etop/history.db"
#define HISTORY_VERSION 1

/* The statements that run for every slot or part, each prepared only once. */
enum statement {
	LOAD_PARTS,
	SAVE_SLOT,
	SAVE_PART,
	DROP_SLOT,
	DROP_PARTS,
	SAVE_MARK,
	STATEMENTS
};

/*
 * After a failure every call does nothing, so a caller need only check at the end.
 * database_begin() starts afresh.
 */
struct database {
	const char *path;
	sqlite3 *handle;
	int lock; /* a descriptor that keeps other writers out, or -1 */
	sqlite3_stmt *statements[STATEMENTS];
	double aged_hour; /* in which old slots were last made coarser */
	char *error; /* the cause and the remedy of the first failure, or NULL */
	bool passing; /* that may well be over at the next try */
};

/* A NULL path is HISTORY_FILE. Close it whether or not they return true. */
bool database_open(struct database *database, const char *path);
bool database_open_or_create(struct database *database, const char *path);
void database_close(struct database *database);

/* All else happens between these two. The second returns false after a failure. */
void database_begin(struct database *database);
bool database_end(struct database *database);

struct bookmark database_read_bookmark(struct database *database);

/*
 * A transaction of its own, which reads the bookmark. If that is of this instance
 * of the module, the empty snapshot comes to stand for the one that was last written.
 */
bool database_resume(struct database *database, uint64_t instance,
		     struct bookmark *bookmark, struct snapshot *snapshot);

/*
 * Visits, by rising id, the slots that meet an SQL condition with up to four
 * parameters. Each has the parts of the groupings from @first to @last.
 */
struct choice {
	const char *condition;
	double values[4];
	int first, last;
};

void database_each_slot(struct database *database, const struct choice *choice,
			void (*visit)(struct slot *slot, void *context),
			void *context);

/* store.c: saves the slots, and the marks of the snapshot that they end at. */
void database_write(struct database *database, struct diary *diary,
		    const struct snapshot *snapshot);

/* For those two files. Binding to and stepping NULL are harmless. */
sqlite3_stmt *database_prepare(struct database *database, const char *sql);
sqlite3_stmt *database_reuse(struct database *database, enum statement which,
			     const char *sql);

/* Returns true for a row. After the last, the statement is ready to run again. */
bool database_step(struct database *database, sqlite3_stmt *statement);
void database_run(struct database *database, const char *sql);

#define SLOT_COLUMN(name, type, rule) ", " #name
#define SLOT_COLUMNS "id, kind" SLOT_VALUES(SLOT_COLUMN)

#define BOOKMARK_COLUMNS                                                      \
	"boot_id, instance, now_ns, time, asleep_seconds, batteries, "        \
	"on_battery, battery_joules, battery_percent, last_slot, boot_slot, " \
	"unplugged_slot"

#endif
