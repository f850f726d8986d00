// SPDX-License-Identifier: GPL-2.0-only
/* A frame as plain text. */
#include "output.h"

#define FIGURE_FORMAT "%-16s %8s %13s\n"

static void write_figure(FILE *file, const char *name, double watts,
			 uint64_t uj)
{
	fprintf(file, FIGURE_FORMAT, name, text_number(watts, 3).chars,
		text_joules(uj, 3).chars);
}

static void write_summary(FILE *file, const struct frame *frame)
{
	const struct snapshot *snapshot = frame->snapshot;
	struct text notices[MOST_NOTICES];
	size_t notice_count = snapshot_notices(snapshot, notices);

	fprintf(file, "etop: the last %s s on %s%s\n",
		text_number(snapshot->seconds, 2).chars, frame->cpu->name.chars,
		frame->cpu->simulated ? " [simulated]" : "");
	for (size_t i = 0; i < notice_count; i++)
		fprintf(file, "%s\n", notices[i].chars);

	fprintf(file, "\n" FIGURE_FORMAT, "", "WATTS", "JOULES");
	for (int book = 0; book < BOOKS; book++)
		write_figure(file, book_names[book],
			     snapshot->books[book].watts,
			     snapshot->books[book].uj);
	fputc('\n', file);
	for (size_t i = 0; i < snapshot->domain_count; i++) {
		const struct domain_row *row = &snapshot->domains[i];

		write_figure(file, row->domain.name, row->watts,
			     row->domain.uj);
	}
}

static void write_cell(FILE *file, enum column_id id, struct text text)
{
	fputs(text.chars, file);
	fputc(id == COLUMNS - 1 ? '\n' : ' ', file);
}

void write_plain(FILE *file, const struct frame *frame)
{
	const struct table *table = frame_tasks(frame);

	write_summary(file, frame);
	fputc('\n', file);
	for (int id = 0; id < COLUMNS; id++)
		write_cell(file, id,
			   column_title(id, table == &frame->threads));
	for (size_t i = 0; i < table->count; i++)
		for (int id = 0; id < COLUMNS; id++)
			write_cell(file, id, column_cell(id, table->rows[i]));
	fputc('\n', file);
}
