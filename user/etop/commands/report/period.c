// SPDX-License-Identifier: GPL-2.0-only
/* Sums the slots of a period into lines, and spreads them over a chart's bins. */
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "base/scale.h"
#include "base/util.h"

#define MOST_UJ 0x1p62

/* Choosing slots */

static double time_or(struct when when, double otherwise)
{
	return when.kind == WHEN_TIME ? when.time : otherwise;
}

static double id_or(const struct report *report, struct when when,
		    double otherwise)
{
	const struct bookmark *bookmark = &report->bookmark;

	if (when.kind == WHEN_BOOT)
		return (double)bookmark->boot_slot;
	if (when.kind != WHEN_UNPLUGGED)
		return otherwise;
	return bookmark->unplugged_slot ? (double)bookmark->unplugged_slot :
					  INFINITY;
}

static void settle_period(struct report *report)
{
	const struct bookmark *bookmark = &report->bookmark;
	struct query *query = &report->query;

	if (!query->since.kind && !query->until.kind &&
	    bookmark->last.battery.in_use &&
	    bookmark->unplugged_slot <= bookmark->last_id)
		query->since.kind = WHEN_UNPLUGGED;
	if (!query->since.kind && query->until.kind <= WHEN_TIME)
		query->since = when_at(
			time_or(query->until, clock_s(CLOCK_REALTIME)) - DAY_S);
	/* What a wrong clock dated in the future is not of "the last hour". */
	report->end_time =
		time_or(query->until, query->since.kind == WHEN_TIME ?
					      clock_s(CLOCK_REALTIME) :
					      INFINITY);
	report->since_unplugged = query->since.kind == WHEN_UNPLUGGED;
}

static void each_slot(struct report *report, bool with_parts,
		      void (*visit)(struct slot *slot, void *report))
{
	const struct query *query = &report->query;
	struct choice choice = {
		"end_time >= ? AND start_time < ? AND id >= ? AND id < ?",
		{ time_or(query->since, -INFINITY), report->end_time,
		  id_or(report, query->since, 0),
		  id_or(report, query->until, INFINITY) },
		(int)query->by,
		with_parts ? (int)query->by : -1,
	};

	database_each_slot(&report->database, &choice, visit, report);
}

static double between(double from, double to, double part)
{
	return part <= 0 ? from : part >= 1 ? to : from + part * (to - from);
}

/*
 * Nothing tells when in a slot its energy was drawn, so it belongs whole to the
 * period that its middle is in. A gap drains evenly, and is cut to the period.
 */
static bool admit(const struct report *report, struct slot *slot)
{
	double since = time_or(report->query.since, -INFINITY);
	double until = report->end_time;
	double start = slot->start_time, length = slot->end_time - start;
	double first = slot->start_percent, last = slot->end_percent, from, to;

	if (!slot_is_gap(slot))
		return start + length / 2 >= since &&
		       start + length / 2 < until;
	slot->start_time = fmax(start, since);
	slot->end_time = fmin(slot->end_time, until);
	from = (slot->start_time - start) / length;
	to = (slot->end_time - start) / length;
	slot->start_percent = between(first, last, from);
	slot->end_percent = between(first, last, to);
	slot->drained_uj = round(slot->drained_uj * (to - from));
	return to > from;
}

static void sum_slot(struct slot *slot, void *context)
{
	struct report *report = context;
	bool admitted = admit(report, slot);
	struct slot bare = *slot;

	bare.parts = NULL;
	bare.index = NULL;
	bare.part_count = 0;
	if (admitted && report_is_empty(report))
		report->starts_coarse = slot->kind == SLOT_HOUR ||
					slot->kind == SLOT_DAY;
	if (admitted)
		slot_merge(&report->span, &bare);
	if (!slot_is_gap(slot)) {
		slot_merge(admitted ? &report->sum : &report->left_out,
			   admitted ? slot : &bare);
	} else if (admitted) {
		report->gaps = make_room(report->gaps, &report->gap_capacity,
					 report->gap_count, sizeof(bare));
		report->gaps[report->gap_count++] = bare;
	}
}

/* Lines */

static double positive(double uj)
{
	return fmin(fmax(uj, 0), MOST_UJ);
}

static void add_line(struct report *report, enum line_kind kind,
		     const char *name, double uj)
{
	struct line line = { kind, name, (uint64_t)positive(uj) };

	if (!line.uj)
		return;
	report->lines[report->line_count++] = line;
	report->named_count += kind == LINE_NAMED;
	report->total_uj += line.uj;
}

static void find_lines(struct report *report)
{
	struct slot *sum = &report->sum;
	enum grouping by = report->query.by;

	report->lines = allocated(
		calloc(sum->part_count + LINE_KINDS, sizeof(*report->lines)));
	slot_rank(sum);
	for (size_t i = 0; i < sum->part_count; i++)
		add_line(report, LINE_NAMED, sum->parts[i]->name,
			 sum->parts[i]->uj);
	add_line(report, LINE_OTHER, "(other)",
		 slot_whole_uj(sum, by) - (double)report->total_uj);
	if (by != BY_DEVICE) {
		add_line(report, LINE_IDLE, "(idle)", sum->idle_uj);
		add_line(report, LINE_UNATTRIBUTED, "(unattributed)",
			 sum->unattributed_uj);
	}
	add_line(report, LINE_REST,
		 report->bookmark.last.battery.count ? REST_NAME :
						       "(rest of the system)",
		 positive(sum->rest_uj) + positive(sum->unmetered_uj));
	if (isnan(sum->seconds))
		report->total_uj = ETOP_ABSENT;
}

/* Bins */

double report_place(const struct report *report, double time)
{
	double length = report->span.end_time - report->span.start_time;

	return length > 0 ? (time - report->span.start_time) / length : 0;
}

static void find_layers(const struct report *report, const struct slot *slot,
			double uj[LAYERS])
{
	enum grouping by = report->query.by;
	double other = positive(slot_whole_uj(slot, by));

	for (size_t i = 0; i < report->named_count && i < NAMED_LAYERS; i++) {
		uj[i] = positive(slot_part_uj(slot, by, report->lines[i].name));
		other -= uj[i];
	}
	uj[layer_of_kind(LINE_OTHER)] = positive(other);
	uj[layer_of_kind(LINE_REST)] = positive(slot->rest_uj);
	if (by == BY_DEVICE)
		return;
	uj[layer_of_kind(LINE_IDLE)] = positive(slot->idle_uj);
	uj[layer_of_kind(LINE_UNATTRIBUTED)] = positive(slot->unattributed_uj);
}

static void add_to_bin(struct bin *bin, const struct slot *slot,
		       const double uj[LAYERS], double part)
{
	bin->seconds += part * positive(slot->seconds);
	bin->mains_s += part * positive(slot->seconds - slot->battery_seconds);
	for (int layer = 0; layer < LAYERS; layer++)
		bin->uj[layer] += part * uj[layer];
	if (isnan(slot->unmetered_uj))
		return;
	bin->unmetered_uj += part * slot->unmetered_uj;
	bin->unmetered_s += part * positive(slot->battery_seconds);
}

static void spread_slot(struct slot *slot, void *context)
{
	struct report *report = context;
	double uj[LAYERS] = { 0 }, from, to;

	if (!admit(report, slot))
		return;
	find_layers(report, slot, uj);
	from = report->bin_count * report_place(report, slot->start_time);
	to = report->bin_count * report_place(report, slot->end_time);
	for (int i = (int)from; i < report->bin_count && i < to; i++) {
		struct bin *bin = &report->bins[i];
		double end = fmin(to, i + 1);
		double percent = between(slot->start_percent, slot->end_percent,
					 (end - from) / (to - from));

		if (to > from)
			add_to_bin(bin, slot, uj,
				   (end - fmax(from, i)) / (to - from));
		if (!isnan(percent))
			bin->percent = percent;
	}
}

/*
 * A battery's gauge falls in steps, which can be minutes apart. What each step
 * shows beyond the measured energy is spread over the time since the last.
 */
static void spread_unmetered(struct report *report)
{
	struct bin *bins = report->bins, *end = bins + report->bin_count;
	double uj = 0, seconds = 0;

	for (struct bin *bin = bins; bin < end; bin++) {
		uj += bin->unmetered_uj;
		seconds += bin->unmetered_s;
		if (uj <= 0 || !seconds)
			continue;
		for (; bins <= bin; bins++)
			bins->uj[layer_of_kind(LINE_REST)] +=
				uj * bins->unmetered_s / seconds;
		uj = seconds = 0;
	}
}

static void fill_bins(struct report *report, int count, bool layered)
{
	report->bins = allocated(calloc(count + 1, sizeof(*report->bins)));
	if (!count || report_is_empty(report))
		return;
	report->bin_count = count;
	for (int i = 0; i < count; i++)
		report->bins[i].percent = NAN;
	each_slot(report, layered, spread_slot);
	if (report->sum.unmetered_uj > 0)
		spread_unmetered(report);
}

double bin_watts(const struct bin *bin)
{
	double uj = 0;

	for (int layer = 0; layer < LAYERS; layer++)
		uj += bin->uj[layer];
	return bin->seconds > 0 ? uj / 1e6 / bin->seconds : NAN;
}

double report_full_scale(const struct report *report)
{
	double watts = 0;

	for (int i = 0; i < report->bin_count; i++)
		watts = fmax(watts, bin_watts(&report->bins[i]));
	return round_scale(watts ?: 1);
}

/* A whole report */

bool report_make(struct report *report, const struct query *query,
		 int bin_count, bool layered)
{
	struct database *database = &report->database;

	*report = (struct report){ .query = *query,
				   .sum = slot_new(SLOT_DAY),
				   .span = slot_new(SLOT_DAY),
				   .left_out = slot_new(SLOT_DAY) };
	if (!database_open(database, query->database))
		return false;
	database_begin(database);
	report->bookmark = database_read_bookmark(database);
	settle_period(report);
	each_slot(report, true, sum_slot);
	find_lines(report);
	fill_bins(report, bin_count, layered);
	report_find_remarks(report);
	return database_end(database);
}

void report_free(struct report *report)
{
	database_close(&report->database);
	slot_free(&report->sum);
	free(report->gaps);
	free(report->lines);
	free(report->bins);
}
