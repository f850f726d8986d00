// SPDX-License-Identifier: GPL-2.0-only
/* A report for programs: CSV and JSON, with every line. */
#include "report.h"
#include "base/csv.h"
#include "base/jsonl.h"

static bool may_be_tiny(enum report_column id)
{
	return id == REPORT_WATT_HOURS || id == REPORT_CARBON ||
	       id == REPORT_COST;
}

static void write_field(struct csv *csv, const struct report *report,
			const struct line *line, enum report_column id)
{
	if (id >= REPORT_KIND)
		csv_text(csv, report_word(report, line, id));
	else if (id == REPORT_JOULES)
		csv_joules(csv, line->uj);
	else if (may_be_tiny(id))
		csv_significant(csv, report_number(report, line->uj, id));
	else
		csv_number(csv, report_number(report, line->uj, id));
}

void report_write_csv(FILE *file, const struct report *report,
		      const struct report_layout *layout)
{
	const struct slot *sum = &report->sum;
	struct csv csv = { .file = file };

	fputs("since,until,seconds,simulated,modelled,floor_estimated", file);
	for (int i = 0; i < layout->count; i++)
		fprintf(file, ",%s", report_columns[layout->ids[i]].name);
	csv_end_row(&csv);
	for (size_t row = 0; row < report->line_count; row++) {
		csv_number(&csv, report->span.start_time);
		csv_number(&csv, report->span.end_time);
		csv_number(&csv, sum->seconds);
		csv_count(&csv, sum->simulated > 0);
		csv_count(&csv, sum->modelled > 0);
		csv_count(&csv, sum->floor_estimated > 0);
		for (int i = 0; i < layout->count; i++)
			write_field(&csv, report, &report->lines[row],
				    layout->ids[i]);
		csv_end_row(&csv);
	}
}

static void add_value(json_object *object, const struct report *report,
		      const struct line *line, enum report_column id)
{
	double number = report_number(report, line->uj, id);
	json_object *value;

	if (id >= REPORT_KIND)
		value = jsonl_string(report_word(report, line, id));
	else if (id == REPORT_JOULES)
		value = jsonl_joules(line->uj);
	else
		value = may_be_tiny(id) ? jsonl_significant(number) :
					  jsonl_number(number);
	jsonl_add(object, report_columns[id].name, value);
}

static void add_levels(json_object *object, const struct slot *slot)
{
	jsonl_add(object, "start_percent", jsonl_number(slot->start_percent));
	jsonl_add(object, "end_percent", jsonl_number(slot->end_percent));
}

static json_object *json_of_battery(const struct report *report)
{
	json_object *object;

	if (!report->bookmark.last.battery.count && isnan(report->span.full_uj))
		return NULL;
	object = jsonl_object();
	add_levels(object, &report->span);
	jsonl_add(object, "full_joules",
		  jsonl_number(report->span.full_uj / 1e6));
	jsonl_add(object, "seconds", jsonl_number(report->sum.battery_seconds));
	jsonl_add(object, "drained_joules",
		  jsonl_number(report->sum.drained_uj / 1e6));
	return object;
}

static json_object *json_of_gap(const struct slot *gap)
{
	json_object *object = jsonl_object();

	jsonl_add(object, "kind", jsonl_string(slot_kinds[gap->kind]));
	jsonl_add(object, "since", jsonl_number(gap->start_time));
	jsonl_add(object, "until", jsonl_number(gap->end_time));
	add_levels(object, gap);
	jsonl_add(object, "drained_joules",
		  jsonl_number(gap->drained_uj / 1e6));
	return object;
}

void report_write_json(FILE *file, const struct report *report,
		       const struct report_layout *layout)
{
	const struct tariff *tariff = &report->query.tariff;
	const struct slot *sum = &report->sum;
	json_object *root = jsonl_root(), *part;

	jsonl_add(root, "by", jsonl_string(grouping_names[report->query.by]));
	jsonl_add(root, "since", jsonl_number(report->span.start_time));
	jsonl_add(root, "until", jsonl_number(report->span.end_time));
	jsonl_add(root, "seconds", jsonl_number(sum->seconds));
	jsonl_add(root, "simulated", jsonl_flag(sum->simulated > 0));
	jsonl_add(root, "modelled", jsonl_flag(sum->modelled > 0));
	jsonl_add(root, "floor_estimated",
		  jsonl_flag(sum->floor_estimated > 0));
	jsonl_add(root, "currency",
		  jsonl_string(*tariff->currency ? tariff->currency : NULL));
	part = jsonl_add(root, "notices", jsonl_array());
	for (int i = 0; i < report->notices.count; i++)
		jsonl_append(part,
			     jsonl_string(report->notices.sentences[i].chars));

	part = jsonl_add(root, "total", jsonl_object());
	for (int id = 0; id < REPORT_KIND; id++)
		add_value(part, report,
			  &(struct line){ .uj = report->total_uj }, id);
	part = jsonl_add(root, "rows", jsonl_array());
	for (size_t row = 0; row < report->line_count; row++) {
		json_object *object = jsonl_append(part, jsonl_object());

		for (int i = 0; i < layout->count; i++)
			add_value(object, report, &report->lines[row],
				  layout->ids[i]);
	}
	jsonl_add(root, "battery", json_of_battery(report));
	part = jsonl_add(root, "gaps", jsonl_array());
	for (size_t i = 0; i < report->gap_count; i++)
		jsonl_append(part, json_of_gap(&report->gaps[i]));
	jsonl_write(file, root);
}
