// SPDX-License-Identifier: GPL-2.0-only
/* A package's last second, step by step. */
#include <math.h>
#include <stdlib.h>

#include <curses.h>

#include "screen.h"
#include "base/util.h"

#define MARK_EVERY 20 /* columns, about */

/* The last has a column or more for each millisecond, on any usual screen. */
static const double spans_s[] = { 1, 0.5, 0.25, 0.1, 0.05, 0.02 };

/* What falls in one column, or in the whole span. */
struct slice {
	double joules, seconds, peak_watts;
};

static double span_of(const struct screen *screen)
{
	return spans_s[screen->scope.zoom];
}

bool scope_press(struct screen *screen, int code)
{
	typeof(screen->scope) *scope = &screen->scope;

	if (code == '+' || code == '=')
		scope->zoom = least(scope->zoom + 1, ARRAY_SIZE(spans_s) - 1);
	else if (code == '-')
		scope->zoom = most(scope->zoom - 1, 0);
	else if (code == KEY_LEFT || code == KEY_RIGHT)
		scope->age_s += span_of(screen) / (code == KEY_LEFT ? 2 : -2);
	else if (code == KEY_UP || code == KEY_DOWN)
		scope->package += code == KEY_DOWN ? 1 : -1;
	else
		return false;
	scope->age_s = fmax(fmin(scope->age_s, 1 - span_of(screen)), 0);
	scope->package = most(least(scope->package,
				    (int)screen->snapshot->package_count - 1),
			      0);
	return true;
}

static void add_to(struct slice *slice, double watts, double seconds)
{
	slice->joules += watts * seconds;
	slice->seconds += seconds;
	slice->peak_watts = fmax(slice->peak_watts, watts);
}

/* Fills a slice for each column, then one for all. Returns how many steps. */
static int cut_slices(const struct screen *screen, struct slice *slices,
		      int count)
{
	const struct snapshot *snapshot = screen->snapshot;
	double left_s = screen->scope.age_s + span_of(screen);
	double column_s = span_of(screen) / count;
	uint64_t now_ns = snapshot->totals.now_ns;
	double watts = 0;
	int steps = 0;

	for (size_t i = 0; i < snapshot->step_count; i++) {
		const struct step *step = &snapshot->steps[i];
		double start =
			(left_s - (double)(now_ns - step->start_ns) / 1e9) /
			column_s;
		double end = (left_s - (double)(now_ns - step->end_ns) / 1e9) /
			     column_s;

		if (step->package != screen->scope.package || end <= 0 ||
		    start >= count)
			continue;
		watts = step_watts(step->uj, step->end_ns - step->start_ns,
				   snapshot->packages[step->package].update_ns,
				   watts);
		steps++;
		for (int x = (int)fmax(start, 0); x < end && x < count; x++) {
			double seconds =
				(fmin(end, x + 1) - fmax(start, x)) * column_s;

			add_to(&slices[x], watts, seconds);
			add_to(&slices[count], watts, seconds);
		}
	}
	return steps;
}

static const char *package_name(const struct screen *screen)
{
	const struct snapshot *snapshot = screen->snapshot;

	for (size_t i = 0; i < snapshot->domain_count; i++) {
		const struct etop_domain *domain = &snapshot->domains[i].domain;

		if (domain->kind == ETOP_DOMAIN_PACKAGE &&
		    domain->package == screen->scope.package)
			return domain->name;
	}
	return "no package";
}

static void draw_caption(const struct screen *screen, struct pen pen,
			 const struct slice *all, int steps, int columns)
{
	put_format(&pen, STYLE_HEADING, " %s: ", package_name(screen));
	if (steps)
		put_format(&pen, STYLE_HEADING,
			   "%d steps, mean %s, %.3g ms a column", steps,
			   scaled_watts(all->joules / all->seconds).chars,
			   1e3 * span_of(screen) / columns);
	else
		put(&pen, STYLE_HEADING, "no step of its counter is in sight");
	put_until(&pen, STYLE_HEADING, pen.right);
}

static void draw_times(const struct screen *screen, struct box chart)
{
	int marks = chart.width >= 5 * MARK_EVERY / 2 ? 5 : 1;
	struct box line = { chart.y + chart.height, chart.x, 1, chart.width };

	for (int mark = 0; mark <= marks; mark++) {
		double age_s = screen->scope.age_s +
			       span_of(screen) * (marks - mark) / marks;
		struct text label = text_format("%.0f ms", 0 - 1e3 * age_s);
		struct pen pen = pen_in(line, 0);

		pen.x += (chart.width - text_width(label.chars)) * mark / marks;
		put(&pen, STYLE_FAINT, label.chars);
	}
}

static void draw_legend(const struct screen *screen, struct pen pen)
{
	put_format(&pen, STYLE_TASKS, " %s", glyphs()->full);
	put(&pen, STYLE_PLAIN, " mean");
	put_format(&pen, STYLE_IDLE, "  %s", glyphs()->full);
	put(&pen, STYLE_PLAIN, " peak");
	put_format(&pen, STYLE_FAINT,
		   "    + - zoom   Left Right move   Z hold%s",
		   screen->snapshot->package_count > 1 ? "   Up Down package" :
							 "");
}

/* A column shows its highest step too, so that none is lost to the average. */
void draw_scope(struct screen *screen, struct box box)
{
	struct box chart = { box.y + 1, box.x, box.height - 3, box.width - 1 };
	int count = most(chart.width - AXIS_WIDTH, 1);
	struct slice *slices = allocated(calloc(count + 1, sizeof(*slices)));
	int steps = cut_slices(screen, slices, count);
	double scale = round_scale(steps ? slices[count].peak_watts : 1);

	draw_caption(screen, pen_in(box, 0), &slices[count], steps, count);
	if (chart.height > 0) {
		chart = paint_axis(chart, scale);
		draw_times(screen, chart);
		draw_legend(screen, pen_in(box, box.height - 1));
	}
	for (int x = 0; x < count; x++) {
		double mean = slices[x].joules / slices[x].seconds;
		struct layer layers[] = {
			{ STYLE_TASKS, mean / scale },
			{ STYLE_IDLE, (slices[x].peak_watts - mean) / scale },
		};

		paint_stack(chart, x, layers, ARRAY_SIZE(layers));
	}
	free(slices);
}
