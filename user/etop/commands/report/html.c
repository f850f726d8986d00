// SPDX-License-Identifier: GPL-2.0-only
/* A report as one page. It has no script, and loads nothing. */
#include "report.h"
#include "base/embed.h"
#include "base/scale.h"
#include "base/xml.h"

/* In the pictures' own units. */
#define LEFT 52
#define PLOT_WIDTH 864
#define WIDTH (LEFT + PLOT_WIDTH + 24)
#define TOP 12
#define POWER_HEIGHT 260
#define LEVEL_HEIGHT 110
#define BOTTOM 28
#define LABELLED_GAP 110

#define MOST_TICKS 12
#define MOST_NAMED 40
#define MOST_GAPS 30

EMBED(report_style, "user/etop/commands/report/report.css");

/* From the bottom up: the steady ones come first, so that the others show. */
static int layer_at(int height)
{
	return LAYERS - 1 - height;
}

static int layer_of(const struct report *report, const struct line *line,
		    size_t place)
{
	if (line->kind != LINE_NAMED)
		return layer_of_kind(line->kind);
	return place < NAMED_LAYERS && place < report->named_count ?
		       (int)place :
		       layer_of_kind(LINE_OTHER);
}

/* NULL if no line is in it. */
static const char *name_of_layer(const struct report *report, int layer)
{
	for (size_t i = 0; i < report->line_count; i++)
		if (layer_of(report, &report->lines[i], i) == layer)
			return layer == layer_of_kind(LINE_OTHER) ?
				       "(all others)" :
				       report->lines[i].name;
	return NULL;
}

/* The top of the page */

static void write_card(FILE *file, const char *label, struct text value)
{
	fprintf(file, "<div><dt>%s</dt><dd>", label);
	xml_put(file, value.chars, strlen(value.chars));
	fputs("</dd></div>\n", file);
}

static void write_cards(FILE *file, const struct report *report)
{
	const struct tariff *tariff = &report->query.tariff;
	const struct slot *span = &report->span;
	double joules = etop_joules(report->total_uj);

	fputs("<dl class=\"cards\">\n", file);
	write_card(file, "Energy", text_watt_hours(1e6 * joules));
	write_card(file, "Mean power",
		   scaled_watts(joules / report->sum.seconds));
	write_card(file, "Measured for", scaled_time(report->sum.seconds));
	if (!isnan(span->start_percent + span->end_percent))
		write_card(file, "Battery",
			   text_format("%.0f%% → %.0f%%", span->start_percent,
				       span->end_percent));
	if (!isnan(tariff->carbon))
		write_card(file, "Carbon (CO₂e)",
			   scaled_grams(tariff_grams(tariff, joules)));
	if (!isnan(tariff->price))
		write_card(file, "Cost", tariff_money(tariff, joules));
	fputs("</dl>\n", file);
}

static void write_remarks(FILE *file, const struct remarks *remarks,
			  const char *class)
{
	for (int i = 0; i < remarks->count; i++) {
		fprintf(file, "<p class=\"%s\">", class);
		xml_put_name(file, remarks->sentences[i].chars);
		fputs("</p>\n", file);
	}
}

/* The pictures */

static double x_of(const struct report *report, double time)
{
	return LEFT + PLOT_WIDTH * report_place(report, time);
}

static double bin_x(const struct report *report, int bin)
{
	return LEFT + (double)PLOT_WIDTH * bin / report->bin_count;
}

static void write_gaps(FILE *file, const struct report *report, int height)
{
	for (size_t i = 0; i < report->gap_count; i++) {
		const struct slot *gap = &report->gaps[i];
		double x = x_of(report, gap->start_time);
		double width = x_of(report, gap->end_time) - x;

		if (width < 0.5)
			continue;
		fprintf(file,
			"<rect class=\"gap\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"><title>%s: %s</title></rect>\n",
			x, TOP, width, height, gap_titles[gap->kind],
			when_range(gap->start_time, gap->end_time).chars);
		if (width > LABELLED_GAP && height == POWER_HEIGHT)
			fprintf(file,
				"<text class=\"middle\" x=\"%.1f\" y=\"%d\">%s</text>\n",
				x + width / 2, TOP + height / 2 - 8,
				gap_titles[gap->kind]);
	}
}

static void begin_picture(FILE *file, const struct report *report,
			  const char *id, int height, double scale,
			  const char *unit)
{
	struct tick ticks[MOST_TICKS];
	int count = when_ticks(report->span.start_time, report->span.end_time,
			       ticks, MOST_TICKS);
	int lines = height == POWER_HEIGHT ? 4 : 2;

	fprintf(file,
		"<div class=\"scroll\"><svg id=\"%s\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s over time\">\n",
		id, WIDTH, TOP + height + BOTTOM, id);
	write_gaps(file, report, height);
	for (int i = 0; i <= lines; i++) {
		double y = TOP + height - (double)height * i / lines;

		fprintf(file,
			"<path class=\"grid\" d=\"M%d %.1fh%d\"/><text class=\"end\" x=\"%d\" y=\"%.1f\">%g%s</text>\n",
			LEFT, y, PLOT_WIDTH, LEFT - 8, y + 4, scale * i / lines,
			unit);
	}
	for (int i = 0; i < count; i++) {
		double x = x_of(report, ticks[i].time);

		fprintf(file,
			"<path class=\"grid\" d=\"M%.1f %dv5\"/><text class=\"middle\" x=\"%.1f\" y=\"%d\">%s</text>\n",
			x, TOP + height, x, TOP + height + 20,
			ticks[i].label.chars);
	}
}

static double layer_watts(const struct bin *bin, int layer)
{
	return bin->seconds > 0 ? bin->uj[layer] / 1e6 / bin->seconds : 0;
}

static void write_layer(FILE *file, const struct report *report, int height,
			double per_watt)
{
	int layer = layer_at(height);

	fprintf(file, "<path class=\"layer c%d\" d=\"", layer);
	for (int i = 0; i < report->bin_count; i++) {
		const struct bin *bin = &report->bins[i];
		double y = TOP + POWER_HEIGHT;

		if (!layer_watts(bin, layer))
			continue;
		for (int below = 0; below < height; below++)
			y -= per_watt * layer_watts(bin, layer_at(below));
		fprintf(file, "M%.1f %.2fH%.1fV%.2fH%.1fz", bin_x(report, i), y,
			bin_x(report, i + 1),
			y - per_watt * layer_watts(bin, layer),
			bin_x(report, i));
	}
	fputs("\"/>\n", file);
}

/* What the browser shows when the pointer rests on a bin. */
static void write_hint(FILE *file, const struct report *report, int i,
		       const char *const names[LAYERS])
{
	const struct slot *span = &report->span;
	const struct bin *bin = &report->bins[i];
	double length = (span->end_time - span->start_time) / report->bin_count;

	fprintf(file,
		"<rect class=\"hint\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"><title>%s: %s",
		bin_x(report, i), TOP, bin_x(report, 1) - LEFT, POWER_HEIGHT,
		when_format(span->start_time + i * length, "%a %-d %b, %H:%M")
			.chars,
		scaled_watts(bin_watts(bin)).chars);
	for (int layer = 0; layer < LAYERS; layer++) {
		if (!names[layer] ||
		    layer_watts(bin, layer) < bin_watts(bin) / 100)
			continue;
		fprintf(file, "\n%s  ",
			scaled_watts(layer_watts(bin, layer)).chars);
		xml_put_name(file, names[layer]);
	}
	fputs("</title></rect>\n", file);
}

static void write_power(FILE *file, const struct report *report)
{
	double scale = report_full_scale(report);
	const char *names[LAYERS];

	for (int layer = 0; layer < LAYERS; layer++)
		names[layer] = name_of_layer(report, layer);
	fputs("<section>\n<h2>Power</h2>\n", file);
	begin_picture(file, report, "power", POWER_HEIGHT, scale, " W");
	for (int height = 0; height < LAYERS; height++)
		if (names[layer_at(height)])
			write_layer(file, report, height, POWER_HEIGHT / scale);
	for (int i = 0; i < report->bin_count; i++)
		if (report->bins[i].seconds > 0)
			write_hint(file, report, i, names);
	fputs("</svg></div>\n<ul class=\"legend\">\n", file);
	for (int layer = 0; layer < LAYERS; layer++) {
		if (!names[layer])
			continue;
		fprintf(file, "<li><i class=\"c%d\"></i><bdi>", layer);
		xml_put_name(file, names[layer]);
		fputs("</bdi></li>\n", file);
	}
	fputs("</ul>\n", file);
}

static double level_y(double percent)
{
	return TOP + LEVEL_HEIGHT * (1 - fmin(fmax(percent, 0), 100) / 100);
}

static void write_level(FILE *file, const struct report *report)
{
	double last = report->span.start_percent;

	fputs("<h2>Battery</h2>\n", file);
	begin_picture(file, report, "battery", LEVEL_HEIGHT, 100, "%");
	fputs("<path class=\"mains\" d=\"", file);
	for (int i = 0; i < report->bin_count; i++)
		if (2 * report->bins[i].mains_s > report->bins[i].seconds)
			fprintf(file, "M%.1f %dH%.1fv%dH%.1fz",
				bin_x(report, i), TOP, bin_x(report, i + 1),
				LEVEL_HEIGHT, bin_x(report, i));
	fputs("\"/>\n<path class=\"level\" d=\"", file);
	if (!isnan(last))
		fprintf(file, "M%d %.1f", LEFT, level_y(last));
	for (int i = 0; i < report->bin_count; i++) {
		double percent = report->bins[i].percent;

		if (!isnan(percent))
			fprintf(file, "%c%.1f %.1f", isnan(last) ? 'M' : 'L',
				bin_x(report, i + 1), level_y(percent));
		last = percent;
	}
	fputs("\"/>\n</svg></div>\n<ul class=\"legend\">\n"
	      "<li><i class=\"mains\"></i>On mains</li>\n"
	      "<li><i class=\"gap\"></i>Asleep, off or not measured</li>\n</ul>\n",
	      file);
}

/* The tables */

static void write_row(FILE *file, const struct report *report,
		      const struct report_layout *layout,
		      const struct line *line, int layer, uint64_t longest_uj)
{
	bool is_total = line->kind == LINE_KINDS;

	fputs(is_total ? "<tfoot><tr><th>" : "<tr><th>", file);
	if (!is_total)
		fprintf(file, "<i class=\"c%d\"></i>", layer);
	fputs("<bdi>", file);
	xml_put_name(file, is_total ? "Total" : line->name);
	fputs("</bdi></th><td class=\"bar\">", file);
	if (!is_total)
		fprintf(file,
			"<span class=\"c%d\" style=\"width:%.1f%%\"></span>",
			layer, 100.0 * (double)line->uj / (double)longest_uj);
	for (int i = 0; i < layout->count; i++)
		if (layout->ids[i] < REPORT_KIND)
			fprintf(file, "</td><td>%s",
				report_rounded(report, line->uj, layout->ids[i])
					.chars);
	fputs(is_total ? "</td></tr></tfoot>\n" : "</td></tr>\n", file);
}

static void write_table(FILE *file, const struct report *report,
			const struct report_layout *layout)
{
	const char *currency = report->query.tariff.currency;
	uint64_t longest_uj = 1;
	struct text more;
	size_t count;
	struct line *lines = report_abridged(report, MOST_NAMED, &more, &count);

	fprintf(file,
		"<section>\n<h2>By %s</h2>\n<div class=\"scroll\"><table id=\"ranking\">\n<thead><tr><th>Name</th><td>",
		grouping_names[report->query.by]);
	for (int i = 0; i < layout->count; i++) {
		enum report_column id = layout->ids[i];

		if (id >= REPORT_KIND)
			continue;
		fprintf(file, "</td><td title=\"%s\">",
			report_columns[id].help);
		xml_put_name(file, id == REPORT_COST && *currency ?
					   currency :
					   report_columns[id].title);
	}
	fputs("</td></tr></thead>\n", file);
	for (size_t i = 0; i + 1 < count; i++)
		if (lines[i].uj > longest_uj)
			longest_uj = lines[i].uj;
	for (size_t i = 0; i < count; i++)
		write_row(file, report, layout, &lines[i],
			  layer_of(report, &lines[i], i), longest_uj);
	fputs("</table></div>\n</section>\n", file);
	free(lines);
}

static void write_gap_row(FILE *file, const struct slot *gap)
{
	double uj = gap->drained_uj;

	fprintf(file, "<tr><th>%s</th><th>%s</th><td>%s</td><td>",
		gap_titles[gap->kind],
		when_range(gap->start_time, gap->end_time).chars,
		scaled_time(gap->end_time - gap->start_time).chars);
	if (!isnan(gap->start_percent + gap->end_percent))
		fprintf(file, "%.0f%% → %.0f%%", gap->start_percent,
			gap->end_percent);
	fprintf(file, "</td><td>%s</td></tr>\n",
		isnan(uj) ? "–" :
		uj < 0	  ? "charged" :
			    text_watt_hours(uj).chars);
}

static void write_gap_table(FILE *file, const struct report *report)
{
	size_t count = report->gap_count;

	fprintf(file,
		"<section>\n<h2>%s</h2>\n<div class=\"scroll\"><table id=\"gaps\">\n"
		"<thead><tr><th>State</th><th>When</th><td>For</td><td>Battery</td><td>Lost</td></tr></thead>\n",
		count > MOST_GAPS ? "The latest gaps" : "Gaps");
	for (size_t i = count > MOST_GAPS ? count - MOST_GAPS : 0; i < count;
	     i++)
		write_gap_row(file, &report->gaps[i]);
	fputs("</table></div>\n</section>\n", file);
}

void report_write_html(FILE *file, const struct report *report,
		       const struct report_layout *layout)
{
	bool measured = report->total_uj != ETOP_ABSENT;

	fprintf(file,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		"<title>Energy: %s</title>\n<style>\n%s</style>\n"
		"<header>\n<h1>Where the energy went</h1>\n<p>%s%s</p>\n</header>\n",
		report->title.chars, strchr(report_style, '\n') + 1,
		report->title.chars,
		report->sum.simulated > 0 ? " <mark>simulated</mark>" : "");
	if (measured)
		write_cards(file, report);
	write_remarks(file, &report->facts, "fact");
	write_remarks(file, &report->notices, "notice");
	if (measured) {
		write_power(file, report);
		if (!isnan(report->span.end_percent))
			write_level(file, report);
		fputs("</section>\n", file);
		write_table(file, report, layout);
	}
	if (report->gap_count)
		write_gap_table(file, report);
	fprintf(file,
		"<footer>Made by etop %s. Idle is what the measured devices draw when nothing runs. "
		"Unattributed is measured energy for which no process can be charged.</footer>\n</html>\n",
		etop_version());
}
