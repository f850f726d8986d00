// SPDX-License-Identifier: GPL-2.0-only
/* Opening and reading the file, and saying what is wrong with it. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "database.h"
#include "base/flags.h"
#include "base/text.h"
#include "snapshot/marks.h"
#include "system/invoker.h"

#define HISTORY_DIRECTORY "/var/lib/etop"
#define READERS "etop"
#define APPLICATION_ID 1702129520 /* "etop" in ASCII */
#define PATIENCE_MS 5000
#define LAST_TIME 1e11 /* in the year 5138 */

#define SLOT_DEFINITION(name, type, rule) ", " #name " " #type

/* clang-format off */
static const char schema[] =
	"PRAGMA application_id = " SPELL(APPLICATION_ID) ";"
	"PRAGMA user_version = " SPELL(HISTORY_VERSION) ";"
	"CREATE TABLE slots (id INTEGER PRIMARY KEY, kind TEXT NOT NULL"
		SLOT_VALUES(SLOT_DEFINITION) ");"
	"CREATE TABLE parts (slot INTEGER, grouping INTEGER, name TEXT,"
		" uj INTEGER NOT NULL, PRIMARY KEY (slot, grouping, name))"
		" WITHOUT ROWID;"
	"CREATE TABLE marks (kind INTEGER, id INTEGER, name TEXT, uj INTEGER,"
		" PRIMARY KEY (kind, id)) WITHOUT ROWID;"
	"CREATE TABLE bookmark (" BOOKMARK_COLUMNS ");";
/* clang-format on */

/* Errors */

static void __attribute__((format(printf, 2, 3)))
refuse(struct database *database, const char *format, ...)
{
	char *path = text_escaped(database->path, ""), *cause = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&cause, format, arguments) < 0 ||
	    (!database->error &&
	     asprintf(&database->error, "%s %s", path, cause) < 0))
		allocated(NULL);
	va_end(arguments);
	free(cause);
	free(path);
}

static void refuse_damaged(struct database *database)
{
	refuse(database,
	       "is damaged, or is not etop's history. It was left as it is: "
	       "restore a copy, or move it away to start a new one");
}

/* The user's own file is opened with their rights, and the system's with ours. */
static bool is_system_file(const struct database *database)
{
	return !strcmp(database->path, HISTORY_FILE);
}

static void refuse_opening(struct database *database, int error, bool writing)
{
	const char *remedy = "Check the path after --database";

	if (is_system_file(database) && error == ENOENT && !writing)
		remedy =
			"To start keeping a history, run 'sudo systemctl enable --now etop-log'";
	else if (error == EACCES && !writing)
		remedy = "Only root and the group " READERS
			 " may read a history";
	else if (is_system_file(database))
		remedy = "Run as root, or choose another file with --database";
	refuse(database, "cannot be opened%s: %s. %s",
	       is_system_file(database) ? "" : invoker_mention(),
	       strerror(error), remedy);
}

static bool check(struct database *database, int result)
{
	int code = result & 0xff;

	if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE ||
	    database->error)
		return !database->error;
	database->passing = code == SQLITE_FULL || code == SQLITE_IOERR ||
			    code == SQLITE_BUSY || code == SQLITE_CANTOPEN ||
			    code == SQLITE_NOMEM;
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB ||
	    code == SQLITE_ERROR || code == SQLITE_CONSTRAINT)
		refuse_damaged(database);
	else if (result == SQLITE_READONLY_ROLLBACK)
		refuse(database,
		       "was being written when its logger died. To mend it, "
		       "start the logger again, or run this as root");
	else if (result == SQLITE_READONLY_DBMOVED)
		refuse(database, "was moved or deleted while in use");
	else if (code == SQLITE_BUSY)
		refuse(database, "is locked by another program: close that");
	else if (code == SQLITE_FULL)
		refuse(database, "is on a full disk: make some room");
	else
		refuse(database,
		       "cannot be used: %s. Check its disk, and the "
		       "permissions of its directory",
		       sqlite3_errstr(result));
	return false;
}

/* Statements */

sqlite3_stmt *database_prepare(struct database *database, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	if (!database->error)
		check(database, sqlite3_prepare_v2(database->handle, sql, -1,
						   &statement, NULL));
	return statement;
}

sqlite3_stmt *database_reuse(struct database *database, enum statement which,
			     const char *sql)
{
	sqlite3_stmt **kept = &database->statements[which];

	if (!*kept)
		*kept = database_prepare(database, sql);
	return *kept;
}

bool database_step(struct database *database, sqlite3_stmt *statement)
{
	int result = database->error ? SQLITE_DONE : sqlite3_step(statement);

	if (check(database, result) && result == SQLITE_ROW)
		return true;
	sqlite3_reset(statement);
	return false;
}

void database_run(struct database *database, const char *sql)
{
	if (!database->error)
		check(database,
		      sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

static int64_t ask(struct database *database, const char *sql)
{
	sqlite3_stmt *statement = database_prepare(database, sql);
	int64_t answer = database_step(database, statement) ?
				 sqlite3_column_int64(statement, 0) :
				 0;

	sqlite3_finalize(statement);
	return answer;
}

void database_begin(struct database *database)
{
	free(database->error);
	database->error = NULL;
	database->passing = false;
	if (!is_system_file(database))
		invoker_assume();
	database_run(database, "BEGIN");
}

bool database_end(struct database *database)
{
	database_run(database, "COMMIT");
	if (!sqlite3_get_autocommit(database->handle))
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	invoker_leave();
	if (database->error)
		database->aged_hour = 0;
	return !database->error;
}

/* Opening */

/* It starts out private, and is shared only with the group of readers. */
static void share(int fd, mode_t mode)
{
	const struct group *readers = getgrnam(READERS);

	/* The service is of that group, and may not call fchown(). */
	if (readers &&
	    (readers->gr_gid == getegid() || !fchown(fd, -1, readers->gr_gid)))
		fchmod(fd, mode);
}

static int create_file(const struct database *database)
{
	int fd;

	if (is_system_file(database) && !mkdir(HISTORY_DIRECTORY, 0700)) {
		fd = open(HISTORY_DIRECTORY, O_RDONLY | O_CLOEXEC);
		share(fd, 0750);
		close(fd);
	}
	return open(database->path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC,
		    0600);
}

/* Returns a descriptor, or -1. */
static int open_file(struct database *database, bool writing)
{
	int fd = writing ? create_file(database) :
			   open(database->path,
				O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		refuse_opening(database, errno, writing);
	else if (!S_ISREG(status.st_mode))
		refuse(database, "is not a regular file. Give --database the "
				 "file that 'etop log' writes");
	else if (writing && flock(fd, LOCK_EX | LOCK_NB))
		refuse(database,
		       "is being written by another 'etop log'. "
		       "Stop that, or choose another file with --database");
	else if (writing && !status.st_size && !fchmod(fd, 0600))
		share(fd, 0640);
	return fd;
}

static void connect_to_file(struct database *database)
{
	/* SQLite gives some relative names, such as ":memory:", a meaning. */
	char *path = realpath(database->path, NULL);

	/* A reader that may write can undo what a killed logger left half done. */
	check(database,
	      sqlite3_open_v2(path ?: database->path, &database->handle,
			      SQLITE_OPEN_READWRITE, NULL));
	free(path);
	sqlite3_extended_result_codes(database->handle, true);
	sqlite3_busy_timeout(database->handle, PATIENCE_MS);
	database_run(database, "PRAGMA trusted_schema = OFF;"
			       "PRAGMA synchronous = EXTRA;"
			       "PRAGMA temp_store = MEMORY");
}

static void check_format(struct database *database, bool writing)
{
	int64_t version = ask(database, "PRAGMA user_version");
	int64_t owner = ask(database, "PRAGMA application_id");

	if (!owner && !version &&
	    !ask(database, "SELECT count(*) FROM sqlite_master")) {
		if (writing)
			database_run(database, schema);
		else
			refuse(database,
			       "is empty: 'etop log' has not written it");
	} else if (owner == APPLICATION_ID && version > HISTORY_VERSION) {
		refuse(database,
		       "is from a newer etop: it has format %lld, and this "
		       "release knows up to %d. It was left as it is: upgrade "
		       "etop, or choose another file with --database",
		       (long long)version, HISTORY_VERSION);
	} else if (owner != APPLICATION_ID || version < 1 ||
		   (writing && !ask(database, "SELECT quick_check = 'ok' "
					      "FROM pragma_quick_check"))) {
		refuse_damaged(database);
	}
}

static bool open_database(struct database *database, const char *path,
			  bool writing)
{
	*database = (struct database){ .path = path ?: HISTORY_FILE };
	if (!is_system_file(database))
		invoker_assume();
	/* Closing it sooner would also release the locks that SQLite holds. */
	database->lock = open_file(database, writing);
	if (!database->error)
		connect_to_file(database);
	invoker_leave();
	if (database->error)
		return false;
	database_begin(database);
	check_format(database, writing);
	return database_end(database);
}

bool database_open(struct database *database, const char *path)
{
	return open_database(database, path, false);
}

bool database_open_or_create(struct database *database, const char *path)
{
	return open_database(database, path, true);
}

void database_close(struct database *database)
{
	for (int i = 0; i < STATEMENTS; i++)
		sqlite3_finalize(database->statements[i]);
	sqlite3_close(database->handle);
	if (database->lock >= 0)
		close(database->lock);
	free(database->error);
}

/* Reading */

static double number_at(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ?
		       NAN :
		       sqlite3_column_double(row, column);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column) ?: "";
}

struct bookmark database_read_bookmark(struct database *database)
{
	sqlite3_stmt *row = database_prepare(
		database, "SELECT " BOOKMARK_COLUMNS " FROM bookmark");
	struct bookmark bookmark = { .started = database_step(database, row) };
	struct moment *last = &bookmark.last;
	int column = 0;

	if (bookmark.started) {
		snprintf(last->boot_id, sizeof(last->boot_id), "%s",
			 text_at(row, column++));
		last->instance = sqlite3_column_int64(row, column++);
		last->now_ns = sqlite3_column_int64(row, column++);
		last->time = sqlite3_column_double(row, column++);
		last->asleep_s = sqlite3_column_double(row, column++);
		last->battery.count = sqlite3_column_int(row, column++);
		last->battery.in_use = sqlite3_column_int(row, column++);
		last->battery.joules = number_at(row, column++);
		last->battery.percent = number_at(row, column++);
		bookmark.last_id = sqlite3_column_int64(row, column++);
		bookmark.boot_slot = sqlite3_column_int64(row, column++);
		bookmark.unplugged_slot = sqlite3_column_int64(row, column++);
	}
	sqlite3_finalize(row);
	if (!(fabs(last->time) < LAST_TIME))
		refuse_damaged(database);
	return bookmark;
}

static void restore(struct database *database, struct snapshot *snapshot,
		    uint64_t now_ns)
{
	sqlite3_stmt *row = database_prepare(
		database,
		"SELECT kind, id, name, uj FROM marks ORDER BY kind, id");

	snapshot_restore(snapshot, now_ns);
	while (database_step(database, row))
		snapshot_restore_mark(
			snapshot,
			&(struct mark){ sqlite3_column_int(row, 0),
					sqlite3_column_int64(row, 1),
					text_at(row, 2),
					sqlite3_column_int64(row, 3) });
	sqlite3_finalize(row);
}

bool database_resume(struct database *database, uint64_t instance,
		     struct bookmark *bookmark, struct snapshot *snapshot)
{
	database_begin(database);
	*bookmark = database_read_bookmark(database);
	if (bookmark->started && bookmark->last.instance == instance)
		restore(database, snapshot, bookmark->last.now_ns);
	return database_end(database);
}

static void load_parts(struct database *database, struct slot *slot,
		       const struct choice *choice)
{
	sqlite3_stmt *row =
		database_reuse(database, LOAD_PARTS,
			       "SELECT grouping, name, uj FROM parts "
			       "WHERE slot = ? AND grouping BETWEEN ? AND ?");

	sqlite3_bind_int64(row, 1, slot->id);
	sqlite3_bind_int(row, 2, choice->first);
	sqlite3_bind_int(row, 3, choice->last);
	while (database_step(database, row))
		slot_charge(slot, sqlite3_column_int(row, 0), text_at(row, 1),
			    sqlite3_column_double(row, 2));
}

#define LOAD_VALUE(name, type, rule) slot.name = number_at(row, column++);

void database_each_slot(struct database *database, const struct choice *choice,
			void (*visit)(struct slot *slot, void *context),
			void *context)
{
	static const struct choices kinds = CHOICES(slot_kinds, slot_kinds[0]);
	char *sql = allocated(sqlite3_mprintf(
		"SELECT " SLOT_COLUMNS " FROM slots WHERE %s ORDER BY id",
		choice->condition));
	sqlite3_stmt *row = database_prepare(database, sql);

	sqlite3_free(sql);
	for (int i = 0; i < sqlite3_bind_parameter_count(row); i++)
		sqlite3_bind_double(row, i + 1, choice->values[i]);
	while (database_step(database, row)) {
		int kind = choices_find(&kinds, text_at(row, 1)), column = 2;
		struct slot slot = { .id = sqlite3_column_int64(row, 0),
				     .kind = kind };

		SLOT_VALUES(LOAD_VALUE)
		if (kind < 0 || !(-LAST_TIME < slot.start_time &&
				  slot.start_time <= slot.end_time &&
				  slot.end_time < LAST_TIME))
			refuse_damaged(database);
		if (choice->first <= choice->last)
			load_parts(database, &slot, choice);
		if (!database->error)
			visit(&slot, context);
		slot_free(&slot);
	}
	sqlite3_finalize(row);
}
