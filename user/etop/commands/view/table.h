/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot as the rows of one view: grouped, chosen and in order. */
#ifndef ETOP_VIEW_TABLE_H
#define ETOP_VIEW_TABLE_H

#include "base/text.h"
#include "snapshot/model.h"
#include "options.h"

enum row_kind {
	ROW_TASK,
	ROW_ENDED, /* processes of one name */
	ROW_ENDED_THREADS, /* of one process */
	ROW_GROUP,
	ROW_CGROUP,
	ROW_CORE,
	ROW_STEP,
	ROW_OTHER, /* what the rows leave of the header's value */
};

/* The content of a cell. What does not apply is absent, NaN or NULL. */
struct value {
	uint64_t integer;
	double number; /* set for integers too */
	const char *text;
};

/* What a cgroup's path says. */
struct service {
	struct etop_workload workload;
	char *label; /* or NULL */
};

struct row {
	enum row_kind kind;
	uint64_t key; /* the same in every frame */
	const struct account *account; /* of a group, its first; or NULL */
	const struct step *step;
	const char *name; /* any bytes */
	uid_t uid;
	uint64_t processes, ended;
	bool removed;
	struct use use; /* in a tree, with all that is below it */
	uint64_t own_uj; /* its gain without that */
	struct service *service;
	char *text; /* its command line once read, or a name made for it */

	/* Children and siblings are those that are shown, in order. */
	struct row *parent, *child, *sibling;
	int depth;
	bool chosen, shown, folded;
	struct value rank;
};

/* Zero it before the first use. It points into the snapshot and the options. */
struct table {
	const struct snapshot *snapshot;
	const struct options *options;
	enum view_id view;
	bool hide_zeros; /* the caller may set it */
	struct row *rows; /* a parent before its children */
	size_t row_count, row_capacity;
	struct row **shown;
	size_t count, capacity;
	uint64_t *folds; /* the keys of rows whose children are hidden */
	size_t fold_count, fold_capacity;
};

/* rows.c: makes the rows, which are not yet shown. */
void table_group(struct table *table);
void table_empty(struct table *table);

/* Whether a live process is the row's own, or one of its program or application. */
bool row_holds(const struct table *table, const struct row *row,
	       const struct account *process);

/* Reads /proc the first time. NULL if the row is not of a live process. */
const char *row_command(struct row *row);

/* columns.c: the one table of columns, for the screen, text, CSV and JSON. */

/* Which part of a value counts, and how it is written. */
enum value_type {
	TYPE_ID,
	TYPE_COUNT,
	TYPE_FLAG,
	TYPE_JOULES, /* an integer of microjoules */
	TYPE_WATTS,
	TYPE_DECIMAL,
	TYPE_SECONDS,
	TYPE_GRADE, /* text, sorted by its number */
	TYPE_HISTORY,
	TYPE_TEXT,
};

struct column {
	const char *name; /* in flags, CSV and JSON */
	const char *title; /* on the screen */
	enum value_type type;
	int width; /* on the screen; of text, the least that is worth it */
	int rank; /* the lowest are the last to go from a narrow screen */
	const char *help;
};

extern const struct column columns[COLUMNS];

struct value cell(const struct table *table, struct row *row,
		  enum column_id column);

static inline bool column_is_text(enum column_id id)
{
	return columns[id].type >= TYPE_GRADE;
}

/* table.c */
void table_fill(struct table *table, const struct snapshot *snapshot,
		const struct options *options, enum view_id view);
void table_free(struct table *table);

/* Takes effect with the next table_fill(). */
void table_fold(struct table *table, uint64_t key, bool folded);

/* The chosen sort column, or else watts if the view lacks it. */
enum column_id table_sort_column(const struct table *table);
bool table_rises(const struct table *table);

/* Whether its name, path, command line or PID holds the text, in any case. */
bool row_matches(struct row *row, const char *text);

#endif
