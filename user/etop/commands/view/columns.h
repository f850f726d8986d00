/* SPDX-License-Identifier: GPL-2.0-only */
/* The one table of columns, for the screen, text, CSV and JSON. */
#ifndef ETOP_VIEW_COLUMNS_H
#define ETOP_VIEW_COLUMNS_H

#include "table.h"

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
	struct value (*get)(const struct table *table, struct row *row);
	const char *help;
};

extern const struct column columns[COLUMNS];

/* Whether it is sorted from the least up, unless asked otherwise. */
bool column_rises(enum column_id id);

static inline bool column_is_text(enum column_id id)
{
	return columns[id].type >= TYPE_GRADE;
}

#endif
