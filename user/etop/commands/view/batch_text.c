// SPDX-License-Identifier: GPL-2.0-only
/* A snapshot as plain text, in units that never change: scripts read it too. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "cells.h"

#define CONSUMPTION_FORMAT "%-19s %8s %13s%s%s\n"
#define JOULES_WIDTH 13
#define DECIMALS 3

static void write_consumption(FILE *file, const char *name,
			      struct consumption drawn, const char *state)
{
	fprintf(file, CONSUMPTION_FORMAT, name,
		text_number(drawn.watts, DECIMALS).chars,
		text_joules(drawn.uj, DECIMALS).chars, state ? " " : "",
		state ?: "");
}

static void write_summary(const struct batch *batch,
			  const struct snapshot *snapshot)
{
	bool shared = batch->options->share_idle;
	struct text battery = summary_battery(snapshot);
	FILE *file = batch->file;
	struct gauge gauge;

	fprintf(file, "etop: the last %s s on %s%s, from %s%s\n",
		text_number(snapshot->seconds, 2).chars, batch->cpu->name.chars,
		batch->cpu->simulated ? " [simulated]" : "",
		summary_source(snapshot).chars,
		shared ? ", with idle shared out" : "");
	for (int i = 0; i < NOTICES; i++) {
		struct text notice = summary_notice(snapshot, i);

		if (*notice.chars)
			fprintf(file, "%s\n", notice.chars);
	}

	fprintf(file, "\n" CONSUMPTION_FORMAT, "", "WATTS", "JOULES", "", "");
	for (int part = 0; part < SUMMARY_PARTS; part++) {
		gauge = summary_part(snapshot, part, shared);
		if (gauge.name)
			write_consumption(file, gauge.name, gauge.drawn, NULL);
	}
	fputc('\n', file);
	for (size_t place = 0; summary_next_gauge(snapshot, &place, &gauge);)
		write_consumption(file, gauge.name, gauge.drawn, gauge.state);
	if (*battery.chars)
		fprintf(file, "%s\n", battery.chars);
	fputc('\n', file);
}

/* Negative to align left. What outgrows it shifts the rest: nothing is cut. */
static int width_of(enum column_id id, bool last)
{
	const struct column *column = &columns[id];
	int width = column->type == TYPE_JOULES ? JOULES_WIDTH : column->width;

	if ((int)strlen(column->name) > width)
		width = (int)strlen(column->name);
	if (column_is_text(id))
		return last ? 0 : -width;
	return width;
}

static struct text number_text(const struct table *table, enum value_type type,
			       struct value value)
{
	switch (type) {
	case TYPE_JOULES:
		return text_joules(value.integer,
				   table->view == VIEW_SCOPE ? 6 : DECIMALS);
	case TYPE_WATTS:
		return text_number(value.number, DECIMALS);
	case TYPE_DECIMAL:
		return text_number(value.number, 1);
	case TYPE_SECONDS:
		return text_number(value.number, 6);
	default:
		if (value.integer == ETOP_ABSENT)
			return (struct text){ "-" };
		if (type == TYPE_FLAG)
			return text_format(value.integer ? "yes" : "no");
		return text_format("%" PRIu64, value.integer);
	}
}

/* Frees the text. Returns the columns that it took, if those matter. */
static int write_part(FILE *file, char *printable, bool measure)
{
	int width = measure ? text_width(printable) : 0;

	fputs(printable, file);
	free(printable);
	return width;
}

static void write_cell(FILE *file, const struct table *table, struct row *row,
		       enum column_id id, int width)
{
	struct value value = cell(table, row, id);
	int used = 0;

	if (!column_is_text(id)) {
		fprintf(file, "%*s", width,
			number_text(table, columns[id].type, value).chars);
		return;
	}
	if (id == COLUMN_NAME && row->parent)
		used += write_part(file, row_branches(row), width);
	used += write_part(file,
			   id == COLUMN_HISTORY ?
				   row_sparkline(table, row,
						 columns[id].width) :
				   text_escaped(value.text ?: "-", ""),
			   width);
	if (id == COLUMN_NAME)
		used += fprintf(file, "%s", row_note(row).chars);
	if (used < -width)
		fprintf(file, "%*s", -width - used, "");
}

void batch_write_text(struct batch *batch, const struct snapshot *snapshot)
{
	enum view_id view = batch->options->view;
	struct column_list list = batch_columns(batch, view, views[view].text);
	struct table *table = &batch->table;
	FILE *file = batch->file;
	int widths[COLUMNS];

	write_summary(batch, snapshot);
	for (size_t i = 0; i < list.count; i++) {
		struct text title =
			text_format("%s", columns[list.ids[i]].name);
		bool last = i + 1 == list.count;

		for (char *c = title.chars; *c; c++)
			*c = (char)toupper(*c);
		widths[i] = width_of(list.ids[i], last);
		fprintf(file, "%*s%c", widths[i], title.chars,
			last ? '\n' : ' ');
	}

	/* A row that was asked for by PID or by name is shown even if zero. */
	table->hide_zeros = view != VIEW_SCOPE && !batch->options->pid_count &&
			    !*batch->options->filter;
	table_fill(table, snapshot, batch->options, view);
	for (size_t row = 0; row < table->count; row++)
		for (size_t i = 0; i < list.count; i++) {
			write_cell(file, table, table->shown[row], list.ids[i],
				   widths[i]);
			fputc(i + 1 == list.count ? '\n' : ' ', file);
		}
	fputc('\n', file);
}
