/* SPDX-License-Identifier: GPL-2.0-only */
/* One period of the history, for 'etop report' and the viewer's History tab. */
#ifndef ETOP_REPORT_H
#define ETOP_REPORT_H

#include "history/database.h"
#include "system/tariff.h"
#include "when.h"

#define REST_NAME "(screen and the rest)"
#define WH_UJ 3.6e9

struct query {
	struct tariff tariff;
	const char *database; /* or NULL */
	struct when since, until;
	enum grouping by;
};

/* The lines of a report add up to its total. They come in this order. */
enum line_kind {
	LINE_NAMED,
	LINE_OTHER,
	LINE_IDLE,
	LINE_UNATTRIBUTED,
	LINE_REST,
	LINE_KINDS
};

struct line {
	enum line_kind kind;
	const char *name; /* any bytes */
	uint64_t uj;
};

/* A chart stacks the first named lines, and then each other kind of line. */
#define NAMED_LAYERS 8
#define LAYERS (NAMED_LAYERS + LINE_KINDS - LINE_OTHER)

static inline int layer_of_kind(enum line_kind kind)
{
	return NAMED_LAYERS + (int)kind - LINE_OTHER;
}

/* One of the equal stretches that a chart divides the period into. */
struct bin {
	double seconds; /* measured; with 0 there is nothing to draw */
	double uj[LAYERS];
	double unmetered_uj, unmetered_s;
	double mains_s;
	double percent; /* of the battery at its end, or NaN */
};

#define MOST_REMARKS 6

struct remarks {
	struct text sentences[MOST_REMARKS];
	int count;
};

struct report {
	struct query query;
	struct database database; /* has the error, if it could not be made */
	struct bookmark bookmark;
	double end_time; /* of the period that was asked for */
	bool since_unplugged;
	bool starts_coarse; /* with a sum over an hour or a day */

	struct slot sum; /* of all that was measured */
	struct slot span; /* the same with the gaps, for its times and levels */
	struct slot left_out; /* those that are mostly outside the period */
	struct slot *gaps; /* cut to the period */
	size_t gap_count, gap_capacity;

	struct line *lines;
	size_t line_count, named_count;
	uint64_t total_uj; /* absent if nothing was measured */

	struct bin *bins;
	int bin_count;

	struct text title;
	struct remarks facts; /* of the battery and the gaps */
	struct remarks notices; /* what a reader must know to trust it */
};

/*
 * period.c: with @layered, bins tell the named lines from LINE_OTHER. Free it
 * whether or not this returns true.
 */
bool report_make(struct report *report, const struct query *query,
		 int bin_count, bool layered);
void report_free(struct report *report);

static inline bool report_is_empty(const struct report *report)
{
	return isnan(report->span.start_time);
}

/* Where a time lies in the period, from 0 to 1. */
double report_place(const struct report *report, double time);

/* The mean power of a bin while it was measured, or NaN. */
double bin_watts(const struct bin *bin);

/* The top of the chart's axis. */
double report_full_scale(const struct report *report);

/* remarks.c */
void report_find_remarks(struct report *report);
struct text text_watt_hours(double uj);

extern const char *const gap_titles[SLOT_KINDS];

/* columns.c */

enum report_column {
	REPORT_WATT_HOURS,
	REPORT_JOULES,
	REPORT_BATTERY,
	REPORT_WATTS,
	REPORT_SHARE,
	REPORT_CARBON,
	REPORT_COST,
	REPORT_KIND, /* from here on they are text */
	REPORT_NAME,
	REPORT_COLUMNS
};

struct report_column_names {
	const char *name; /* in flags, CSV and JSON */
	const char *title;
	const char *help;
};

extern const struct report_column_names report_columns[REPORT_COLUMNS];

struct report_layout {
	enum report_column ids[REPORT_COLUMNS];
	int count;
};

/* Those that have values in this report, less the ones for programs. */
struct report_layout report_usual_layout(const struct report *report);

/* NaN if it is not known. */
double report_number(const struct report *report, uint64_t uj,
		     enum report_column id);
const char *report_word(const struct report *report, const struct line *line,
			enum report_column id);

/* Rounded for people, to the same decimals in every line. */
struct text report_rounded(const struct report *report, uint64_t uj,
			   enum report_column id);

/*
 * The lines with all named ones past the first @most merged into one, whose name
 * goes in @name. The last is the total. The caller frees them.
 */
struct line *report_abridged(const struct report *report, size_t most,
			     struct text *name, size_t *count);

/* text.c */

enum text_role {
	ROLE_TITLE,
	ROLE_PLAIN,
	ROLE_NOTICE,
	ROLE_CHART,
	ROLE_AXIS,
	ROLE_HEADING,
	ROLE_ROW,
	ROLE_TOTAL,
};

#define CHART_MARGIN 8 /* columns, left of the bins */

/* Hands over each line as printable text, without its newline. */
struct page {
	void (*put_line)(void *context, enum text_role role, const char *text);
	void *context;
	int chart_height;
	size_t most_named;
};

void report_write_text(const struct report *report,
		       const struct report_layout *layout,
		       const struct page *page);

/* data.c */
void report_write_csv(FILE *file, const struct report *report,
		      const struct report_layout *layout);
void report_write_json(FILE *file, const struct report *report,
		       const struct report_layout *layout);

/* html.c */
#define HTML_BINS 288
void report_write_html(FILE *file, const struct report *report,
		       const struct report_layout *layout);

#endif
