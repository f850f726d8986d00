// SPDX-License-Identifier: GPL-2.0-only
/* A report for a terminal: sentences, a chart, and a table. */
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "base/scale.h"
#include "base/util.h"

#define TICK_COLUMNS 9
#define MOST_TICKS 32
#define COLUMN_GAP 2

struct writer {
	const struct report *report;
	const struct page *page;
	FILE *line; /* the one being put together */
	char *text;
	size_t size;
};

static void end_line(struct writer *writer, enum text_role role)
{
	fputc('\0', writer->line);
	if (fflush(writer->line))
		allocated(NULL);
	for (size_t end = strlen(writer->text);
	     end && writer->text[end - 1] == ' ';)
		writer->text[--end] = '\0';
	writer->page->put_line(writer->page->context, role, writer->text);
	rewind(writer->line);
}

static void write_remarks(struct writer *writer, const struct remarks *remarks,
			  enum text_role role)
{
	for (int i = 0; i < remarks->count; i++) {
		fputs(remarks->sentences[i].chars, writer->line);
		end_line(writer, role);
	}
}

/* The chart */

/* What shows of a bar in one line. Any value shows at least a little. */
static const char *bar_glyph(double part, int height, int line)
{
	double eighths = fmax(round(part * height * EIGHTHS), part > 0);

	return glyphs()->eighths[(int)fmin(fmax(eighths - line * EIGHTHS, 0),
					   EIGHTHS)];
}

static void write_power(struct writer *writer)
{
	const struct report *report = writer->report;
	double scale = report_full_scale(report);
	int height = writer->page->chart_height;

	for (int line = height; line--;) {
		bool marked = line + 1 == height || 2 * (line + 1) == height;

		fprintf(writer->line, "%*s%s", CHART_MARGIN - 1,
			marked ?
				text_format("%g W", scale * (line + 1) / height)
					.chars :
				"",
			marked ? glyphs()->tick : glyphs()->axis);
		for (int i = 0; i < report->bin_count; i++) {
			double watts = bin_watts(&report->bins[i]);

			fputs(isnan(watts) && !line ?
				      glyphs()->empty :
				      bar_glyph(watts / scale, height, line),
			      writer->line);
		}
		end_line(writer, ROLE_CHART);
	}
}

static void write_times(struct writer *writer)
{
	const struct report *report = writer->report;
	struct tick ticks[MOST_TICKS];
	int count = when_ticks(
		report->span.start_time, report->span.end_time, ticks,
		(int)fmin((double)report->bin_count / TICK_COLUMNS,
			  MOST_TICKS));
	int column = 0;

	for (int i = 0; i < count; i++) {
		int start = (int)(report->bin_count *
				  report_place(report, ticks[i].time));
		int length = (int)strlen(ticks[i].label.chars);

		if (start + length <= report->bin_count &&
		    CHART_MARGIN + start > column)
			column +=
				fprintf(writer->line, "%*s",
					CHART_MARGIN + start + length - column,
					ticks[i].label.chars);
	}
	if (column)
		end_line(writer, ROLE_AXIS);
}

static void write_level(struct writer *writer)
{
	const struct report *report = writer->report;

	if (isnan(report->span.end_percent))
		return;
	fprintf(writer->line, "%*s ", CHART_MARGIN - 1, "battery");
	for (int i = 0; i < report->bin_count; i++)
		fputs(bar_glyph(report->bins[i].percent / 100, 1, 0),
		      writer->line);
	end_line(writer, ROLE_AXIS);
}

/* The table. Each function here gives text that the caller frees. */

static char *heading_of(const struct report *report, enum report_column id)
{
	const char *currency = report->query.tariff.currency;

	if (id == REPORT_COST && *currency)
		return text_escaped(currency, "");
	return allocated(strdup(report_columns[id].title));
}

/* The line NULL is the headings. */
static char *cell_of(const struct report *report, const struct line *line,
		     enum report_column id)
{
	if (!line)
		return heading_of(report, id);
	if (id >= REPORT_KIND)
		return text_escaped(report_word(report, line, id), "");
	return allocated(strdup(report_rounded(report, line->uj, id).chars));
}

static void write_row(struct writer *writer, const struct report_layout *layout,
		      const int *widths, const struct line *line)
{
	for (int i = 0; i < layout->count; i++) {
		char *cell = cell_of(writer->report, line, layout->ids[i]);
		int room = widths[i] - text_width(cell);
		int before = layout->ids[i] < REPORT_KIND ? room : 0;

		fprintf(writer->line, "%*s%s%*s", COLUMN_GAP + before, "", cell,
			room - before, "");
		free(cell);
	}
	end_line(writer, !line			  ? ROLE_HEADING :
			 line->kind == LINE_KINDS ? ROLE_TOTAL :
						    ROLE_ROW);
}

static void write_table(struct writer *writer,
			const struct report_layout *layout)
{
	int widths[REPORT_COLUMNS] = { 0 };
	struct text more;
	size_t count;
	struct line *lines = report_abridged(
		writer->report, writer->page->most_named, &more, &count);

	for (size_t row = 0; row <= count; row++)
		for (int i = 0; i < layout->count; i++) {
			char *cell = cell_of(writer->report,
					     row ? &lines[row - 1] : NULL,
					     layout->ids[i]);

			widths[i] = (int)fmax(widths[i], text_width(cell));
			free(cell);
		}
	for (size_t row = 0; row <= count; row++)
		write_row(writer, layout, widths, row ? &lines[row - 1] : NULL);
	free(lines);
}

void report_write_text(const struct report *report,
		       const struct report_layout *layout,
		       const struct page *page)
{
	struct writer writer = { .report = report, .page = page };

	writer.line = allocated(open_memstream(&writer.text, &writer.size));
	if (!report_is_empty(report)) {
		fprintf(writer.line, "Energy by %s: %s%s",
			grouping_names[report->query.by], report->title.chars,
			report->sum.simulated > 0 ? " [simulated]" : "");
		end_line(&writer, ROLE_TITLE);
	}
	write_remarks(&writer, &report->facts, ROLE_PLAIN);
	write_remarks(&writer, &report->notices, ROLE_NOTICE);
	if (report->total_uj != ETOP_ABSENT) {
		end_line(&writer, ROLE_PLAIN);
		write_power(&writer);
		write_times(&writer);
		write_level(&writer);
		end_line(&writer, ROLE_PLAIN);
		write_table(&writer, layout);
	}
	fclose(writer.line);
	free(writer.text);
}
