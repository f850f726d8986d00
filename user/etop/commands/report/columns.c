// SPDX-License-Identifier: GPL-2.0-only
/* The one table of a report's columns, for text, CSV, JSON and HTML. */
#include <stdlib.h>

#include "report.h"
#include "base/util.h"

#define TOTAL_DIGITS 4 /* so that a line of a thousandth still shows */
#define MOST_DECIMALS 12

const struct report_column_names report_columns[REPORT_COLUMNS] = {
	[REPORT_WATT_HOURS] = { "watt_hours", "Wh", "Energy, in watt-hours" },
	[REPORT_JOULES] = { "joules", "Joules", "Energy, in joules" },
	[REPORT_BATTERY] = { "battery_percent", "Battery%",
			     "Energy, as a percentage of a full battery" },
	[REPORT_WATTS] = { "watts", "Watts",
			   "Mean power over the time that was measured" },
	[REPORT_SHARE] = { "share_percent", "Share%",
			   "Its percentage of the total" },
	[REPORT_CARBON] = { "carbon_grams", "gCO2e",
			    "Grams of CO2e, at the rate of --carbon" },
	[REPORT_COST] = { "cost", "Cost", "Money, at the rate of --price" },
	[REPORT_KIND] = { "kind", "Kind",
			  "The value of --by, or other, idle, unattributed or rest" },
	[REPORT_NAME] = { "name", "Name", "What the row stands for" },
};

double report_number(const struct report *report, uint64_t uj,
		     enum report_column id)
{
	double joules = etop_joules(uj);

	switch (id) {
	case REPORT_WATT_HOURS:
		return joules * 1e6 / WH_UJ;
	case REPORT_BATTERY:
		return joules * 1e8 / report->span.full_uj;
	case REPORT_WATTS:
		return joules / report->sum.seconds;
	case REPORT_SHARE:
		return 100 * joules / etop_joules(report->total_uj);
	case REPORT_CARBON:
		return tariff_grams(&report->query.tariff, joules);
	case REPORT_COST:
		return tariff_cost(&report->query.tariff, joules);
	default:
		return joules;
	}
}

const char *report_word(const struct report *report, const struct line *line,
			enum report_column id)
{
	static const char *const kinds[LINE_KINDS + 1] = {
		[LINE_OTHER] = "other",
		[LINE_IDLE] = "idle",
		[LINE_UNATTRIBUTED] = "unattributed",
		[LINE_REST] = "rest",
		[LINE_KINDS] = "",
	};

	if (id == REPORT_NAME)
		return line->name;
	return kinds[line->kind] ?: grouping_names[report->query.by];
}

struct report_layout report_usual_layout(const struct report *report)
{
	struct report_layout layout = { .count = 0 };

	for (int id = 0; id < REPORT_KIND; id++)
		if (id != REPORT_JOULES &&
		    isfinite(report_number(report, report->total_uj, id)))
			layout.ids[layout.count++] = id;
	layout.ids[layout.count++] = REPORT_NAME;
	return layout;
}

struct text report_rounded(const struct report *report, uint64_t uj,
			   enum report_column id)
{
	double total = report_number(report, report->total_uj, id);
	double decimals = TOTAL_DIGITS - 1 - floor(log10(total ?: 1));

	if (id == REPORT_SHARE)
		decimals = 1;
	decimals = fmax(decimals, id == REPORT_COST ? 2 : 0);
	return text_number(report_number(report, uj, id),
			   (int)fmin(decimals, MOST_DECIMALS));
}

struct line *report_abridged(const struct report *report, size_t most,
			     struct text *name, size_t *count)
{
	struct line *lines =
		allocated(calloc(report->line_count + 1, sizeof(*lines)));
	size_t named = report->named_count, kept = 0;

	/* A line that stood for one more would take as much room as that. */
	if (named <= most + 1)
		most = named;
	*name = text_format("(%zu more)", named - most);
	for (size_t i = 0; i < report->line_count; i++)
		if (i < most || i >= named)
			lines[kept++] = report->lines[i];
		else if (i == most)
			lines[kept++] = (struct line){ LINE_OTHER, name->chars,
						       report->lines[i].uj };
		else
			lines[most].uj += report->lines[i].uj;
	lines[kept++] = (struct line){ LINE_KINDS, "total", report->total_uj };
	*count = kept;
	return lines;
}
