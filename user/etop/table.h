/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of tasks, as the screen and the batch writers share it. */
#ifndef ETOP_TABLE_H
#define ETOP_TABLE_H

#include "model.h"
#include "options.h"

/* The rows of a list that the options select, most watts first. */
struct table {
	const struct task_row **rows;
	size_t count, capacity;
};

void table_fill(struct table *table, const struct task_list *list,
		const struct options *options);
void table_free(struct table *table);

enum column_id {
	COLUMN_PID,
	COLUMN_USER,
	COLUMN_WATTS,
	COLUMN_JOULES,
	COLUMN_CONFIDENCE,
	COLUMN_CPU_JOULES,
	COLUMN_DRAM_JOULES,
	COLUMN_CPU_PERCENT,
	COLUMN_COMMAND,
	COLUMNS
};

/* These are padded to the column's width. */
struct text column_title(enum column_id id, bool threads);
struct text column_cell(enum column_id id, const struct task_row *row);

/* Whether it is worth its room on a screen this wide. */
bool column_fits(enum column_id id, int screen_width);

#endif
