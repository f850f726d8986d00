// SPDX-License-Identifier: GPL-2.0-only
/* What a report says in sentences. */
#include "report.h"
#include "base/scale.h"
#include "base/util.h"

#define OVERDUE_S 180 /* the logger writes every minute */
#define COARSE_S 120 /* a period is off by less in any case */

const char *const gap_titles[SLOT_KINDS] = {
	[SLOT_SLEEP] = "Asleep",
	[SLOT_OFF] = "Switched off",
	[SLOT_UNLOADED] = "Without the module",
};

static void __attribute__((format(printf, 2, 3)))
remark(struct remarks *remarks, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (remarks->count < MOST_REMARKS)
		remarks->sentences[remarks->count++] =
			text_vformat(format, arguments);
	va_end(arguments);
}

struct text text_watt_hours(double uj)
{
	double wh = uj / WH_UJ;

	if (wh >= 999.5)
		return text_format("%.2f kWh", wh / 1e3);
	return text_format("%.*f Wh", (wh < 99.95) + (wh < 9.995) + (wh < 0.1),
			   wh);
}

static struct text charge_text(const struct report *report, double uj)
{
	double percent = 100 * uj / report->span.full_uj;

	if (!isfinite(percent))
		return text_watt_hours(uj);
	return text_format("%s (%.1f%%)", text_watt_hours(uj).chars, percent);
}

static void tell_of_gaps(struct report *report, enum slot_kind kind)
{
	double seconds = 0, lost_uj = 0;
	bool partly = false;

	for (size_t i = 0; i < report->gap_count; i++) {
		const struct slot *gap = &report->gaps[i];

		if (gap->kind != kind)
			continue;
		seconds += gap->end_time - gap->start_time;
		lost_uj += fmax(gap->drained_uj, 0);
		partly |= isnan(gap->drained_uj);
	}
	if (lost_uj > 0)
		remark(&report->facts, "%s for %s, which took %s%s.",
		       gap_titles[kind], scaled_time(seconds).chars,
		       partly ? "at least " : "",
		       charge_text(report, lost_uj).chars);
	else if (seconds > 0)
		remark(&report->facts, "%s for %s.", gap_titles[kind],
		       scaled_time(seconds).chars);
}

static void find_facts(struct report *report)
{
	const struct slot *span = &report->span, *sum = &report->sum;

	if (!isnan(span->start_percent + span->end_percent))
		remark(&report->facts,
		       "The battery went from %.0f%% to %.0f%%.",
		       span->start_percent, span->end_percent);
	if (sum->battery_seconds > 0 && sum->drained_uj > 0)
		remark(&report->facts, "On battery for %s, which took %s.",
		       scaled_time(sum->battery_seconds).chars,
		       charge_text(report, sum->drained_uj).chars);
	for (int kind = SLOT_SLEEP; kind < SLOT_KINDS; kind++)
		tell_of_gaps(report, kind);
}

/* By how much slots reach across an end of the period, inwards or outwards. */
static double misfit_s(const struct report *report)
{
	const struct slot *sum = &report->sum, *out = &report->left_out;
	struct when since = report->query.since, until = report->query.until;
	double worst = 0;

	if (since.kind == WHEN_TIME &&
	    fmin(sum->start_time, out->start_time) < since.time)
		worst = fabs(report->span.start_time - since.time);
	if (until.kind == WHEN_TIME &&
	    fmax(sum->end_time, out->end_time) > until.time)
		worst = fmax(worst, fabs(report->span.end_time - until.time));
	return worst;
}

static void explain_emptiness(struct report *report)
{
	const struct slot *out = &report->left_out;

	if (out->end_time - out->start_time > COARSE_S)
		remark(&report->notices,
		       "There are only sums over longer times: ask for %s.",
		       when_range(out->start_time, out->end_time).chars);
	else if (report->since_unplugged && !report->bookmark.unplugged_slot)
		remark(&report->notices,
		       "In all its history, this machine has not run on battery.");
	else
		remark(&report->notices,
		       "Nothing was measured in this period.");
}

static void find_notices(struct report *report)
{
	const struct bookmark *bookmark = &report->bookmark;
	struct remarks *notices = &report->notices;
	const struct slot *sum = &report->sum;
	struct when until = report->query.until;
	double end = fmin(until.kind ? until.time : INFINITY,
			  clock_s(CLOCK_REALTIME));

	if (report->total_uj == ETOP_ABSENT)
		explain_emptiness(report);
	else if (misfit_s(report) > COARSE_S ||
		 (report->query.since.kind > WHEN_TIME &&
		  report->starts_coarse))
		remark(notices,
		       "There are only sums over longer times, so this is not quite the period asked for.");
	if (bookmark->started && until.kind <= WHEN_TIME &&
	    end - bookmark->last.time > OVERDUE_S)
		remark(notices,
		       "The history ends on %s. Is 'etop log' running?",
		       when_format(bookmark->last.time, "%a %-d %b %Y at %H:%M")
			       .chars);
	if ((sum->rest_uj > 0 || sum->unmetered_uj > 0) &&
	    sum->seconds - sum->battery_seconds > COARSE_S)
		remark(notices,
		       "The screen and the rest are known only for the time on battery.");
	if (sum->modelled > 0)
		remark(notices,
		       "Some of this energy is modelled, not measured.");
	if (sum->floor_estimated > 0)
		remark(notices,
		       "For some of the time idle power was an estimate, so programs' energy errs low.");
	if (tariff_is_set(&report->query.tariff))
		remark(notices, TARIFF_COVERS);
}

void report_find_remarks(struct report *report)
{
	const struct slot *span = &report->span;

	if (!report_is_empty(report))
		report->title = text_format(
			"%s%s",
			when_range(span->start_time, span->end_time).chars,
			report->since_unplugged ? ", since unplugged" : "");
	find_facts(report);
	find_notices(report);
}
