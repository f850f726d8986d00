// SPDX-License-Identifier: GPL-2.0-only
/* Which rows are shown, and in what order. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"
#include "base/util.h"

bool row_matches(struct row *row, const char *text)
{
	const struct etop_task *task;

	if (strcasestr(row->name, text) ||
	    (row->kind <= ROW_ENDED &&
	     strcasestr(row->account->task.comm, text)))
		return true;
	if (row->kind == ROW_CGROUP)
		return strcasestr(row->account->cgroup.path, text);
	if (!row_command(row))
		return false;
	task = &row->account->task;
	return strcasestr(row_command(row), text) ||
	       !strncmp(text_format("%d", task->tid > 0 ? task->tid : task->pid)
				.chars,
			text, strlen(text));
}

/* Whether it shows no power and no energy, to three decimals. */
static bool is_zero(const struct table *table, struct row *row)
{
	return !(cell(table, row, COLUMN_WATTS).number >= 0.0005) &&
	       or_zero(cell(table, row, COLUMN_JOULES).integer) < 1000;
}

/* In a tree, a choice brings along all below it, and the way to it. */
static void choose_rows(struct table *table)
{
	const struct options *options = table->options;

	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];
		const struct row *parent = row->parent;

		if (options->pid_count && parent && parent->chosen)
			row->chosen = true;
		row->shown = row->chosen &&
			     (!*options->filter || row->kind == ROW_STEP ||
			      (parent && parent->shown) ||
			      row_matches(row, options->filter));
		if (table->hide_zeros && is_zero(table, row))
			row->shown = false;
	}
	for (size_t i = table->row_count; i--;)
		if (table->rows[i].shown && table->rows[i].parent)
			table->rows[i].parent->shown = true;
}

enum column_id table_sort_column(const struct table *table)
{
	enum column_id sort = table->options->sort;

	if (sort == COLUMN_PID && table->view == VIEW_THREADS &&
	    !table->options->batch)
		return COLUMN_TID;
	return column_among(sort, view_columns(table->view)) ? sort :
							       COLUMN_WATTS;
}

bool table_rises(const struct table *table)
{
	return column_among(table->options->sort, view_columns(table->view)) &&
	       table->options->rising;
}

static bool is_known(const struct value *value)
{
	return value->text || !isnan(value->number);
}

/* What is not known goes last, whichever the direction. */
static int by_rank(const void *left, const void *right, void *rising)
{
	const struct row *a = *(struct row *const *)left;
	const struct row *b = *(struct row *const *)right;
	int order = is_known(&b->rank) - is_known(&a->rank);

	if (order)
		return order;
	if (isnan(a->rank.number) && a->rank.text)
		order = strcasecmp(b->rank.text, a->rank.text);
	else
		order = COMPARE(b->rank.number, a->rank.number);
	if (order)
		return *(bool *)rising ? -order : order;

	/* Absent wraps to zero. */
	order = COMPARE(b->use.gain[MEASURE_UJ] + 1,
			a->use.gain[MEASURE_UJ] + 1);
	if (!order)
		order = COMPARE(b->use.sum[MEASURE_UJ] + 1,
				a->use.sum[MEASURE_UJ] + 1);
	return order ? order : COMPARE(a, b);
}

static void sort_rows(struct table *table)
{
	enum column_id column = table_sort_column(table);
	bool rising = table_rises(table);

	table->shown = make_room(table->shown, &table->capacity,
				 table->row_count, sizeof(struct row *));
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		if (!row->shown)
			continue;
		row->rank = cell(table, row, column);
		table->shown[table->count++] = row;
	}
	if (table->view != VIEW_SCOPE)
		qsort_r(table->shown, table->count, sizeof(struct row *),
			by_rank, &rising);
}

static uint64_t *find_fold(const struct table *table, uint64_t key)
{
	for (size_t i = 0; i < table->fold_count; i++)
		if (table->folds[i] == key)
			return &table->folds[i];
	return NULL;
}

void table_fold(struct table *table, uint64_t key, bool folded)
{
	uint64_t *fold = find_fold(table, key);

	if (fold && !folded)
		*fold = table->folds[--table->fold_count];
	if (!fold && folded) {
		table->folds = make_room(table->folds, &table->fold_capacity,
					 table->fold_count, sizeof(key));
		table->folds[table->fold_count++] = key;
	}
}

/* Puts each row below its parent, and keeps the order among siblings. */
static void nest_rows(struct table *table)
{
	struct row *row = NULL;

	for (size_t i = table->count; i--;) {
		struct row *child = table->shown[i];
		struct row **first = child->parent ? &child->parent->child :
						     &row;

		child->sibling = *first;
		*first = child;
	}
	for (table->count = 0; row;) {
		table->shown[table->count++] = row;
		row->depth = row->parent ? row->parent->depth + 1 : 0;
		row->folded = row->child && find_fold(table, row->key);
		if (row->child && !row->folded) {
			row = row->child;
			continue;
		}
		while (!row->sibling && row->parent)
			row = row->parent;
		row = row->sibling;
	}
}

void table_fill(struct table *table, const struct snapshot *snapshot,
		const struct options *options, enum view_id view)
{
	table->snapshot = snapshot;
	table->options = options;
	table->view = view;
	table_group(table);
	choose_rows(table);
	sort_rows(table);
	nest_rows(table);
}

void table_free(struct table *table)
{
	table_empty(table);
	free(table->rows);
	free(table->shown);
	free(table->folds);
}
