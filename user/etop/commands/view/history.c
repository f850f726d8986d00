// SPDX-License-Identifier: GPL-2.0-only
/* The History tab: the text of 'etop report', for a period that keys choose. */
#include <stdlib.h>
#include <string.h>

#include <curses.h>

#include "screen.h"
#include "base/util.h"
#include "commands/report/report.h"

#define FRESH_S 60 /* the logger writes no more often */
#define MOST_NAMED 200
#define WIDEST_CHART 400

/* The tab starts at the report's own default, which has no fixed length. */
static const double lengths_s[] = { 3600,      6 * 3600,   0,	       DAY_S,
				    7 * DAY_S, 30 * DAY_S, 365 * DAY_S };
#define DEFAULT_LENGTH 2

static double length_of(const struct history *history)
{
	return lengths_s[DEFAULT_LENGTH + history->period];
}

static const enum style role_styles[] = {
	[ROLE_TITLE] = STYLE_STRONG,  [ROLE_PLAIN] = STYLE_PLAIN,
	[ROLE_NOTICE] = STYLE_NOTICE, [ROLE_CHART] = STYLE_TASKS,
	[ROLE_AXIS] = STYLE_LABEL,    [ROLE_HEADING] = STYLE_HEADING,
	[ROLE_ROW] = STYLE_PLAIN,     [ROLE_TOTAL] = STYLE_STRONG,
};

static void add_line(void *context, enum text_role role, const char *text)
{
	struct history *history = context;

	history->lines = make_room(history->lines, &history->capacity,
				   history->count, sizeof(*history->lines));
	history->lines[history->count++] =
		(struct history_line){ role_styles[role],
				       allocated(strdup(text)) };
}

/* A sentence to a line, so that the remedy stays in sight. */
static void add_error(struct history *history, char *error)
{
	for (char *end; (end = strstr(error, ". ")); error = end + 2) {
		end[1] = '\0';
		add_line(history, ROLE_NOTICE, error);
	}
	add_line(history, ROLE_NOTICE, error);
}

static void read_history(struct screen *screen, struct box box)
{
	struct history *history = &screen->history;
	double length_s = length_of(history);
	double until = clock_s(CLOCK_REALTIME) - history->back * length_s;
	struct query query = {
		.tariff = screen->tariff ? *screen->tariff : NO_TARIFF,
		.by = (BY_APP + history->regrouped) % GROUPINGS
	};
	struct report report;

	if (length_s)
		query.since = when_at(until - length_s);
	if (history->back)
		query.until = when_at(until);
	history_forget(history);
	history->read_s = clock_s(CLOCK_BOOTTIME);
	history->box = box;
	if (report_make(&report, &query,
			least(most(box.width - CHART_MARGIN - 1, 1),
			      WIDEST_CHART),
			false)) {
		struct report_layout layout = report_usual_layout(&report);

		report_write_text(&report, &layout,
				  &(struct page){ add_line, history,
						  2 * most(box.height / 10, 1),
						  MOST_NAMED });
	} else {
		add_error(history, report.database.error);
	}
	report_free(&report);
}

void draw_history(struct screen *screen, struct box box)
{
	struct history *history = &screen->history;
	struct pen pen = pen_in(box, box.height - 1);

	if (!history->count || box.width != history->box.width ||
	    box.height != history->box.height ||
	    (!screen->paused &&
	     clock_s(CLOCK_BOOTTIME) > history->read_s + FRESH_S))
		read_history(screen, box);

	put_format(&pen, STYLE_FAINT,
		   " %s%s  +/-: period  Left/Right: move  g: group",
		   history->period ? scaled_time(length_of(history)).chars :
				     "Latest",
		   history->back ?
			   text_format(", %d back", history->back).chars :
			   "");
	box.height--;
	history->first = most(
		least(history->first, (int)history->count - box.height), 0);
	for (int i = 0;
	     i < box.height && history->first + i < (int)history->count; i++) {
		const struct history_line *line =
			&history->lines[history->first + i];

		pen = pen_in(box, i);
		put(&pen, line->style, " ");
		put(&pen, line->style, line->text);
		if (line->style == STYLE_HEADING)
			put_until(&pen, STYLE_HEADING, pen.right);
	}
}

bool history_press(struct screen *screen, int code)
{
	struct history *history = &screen->history;
	struct place place = { .selected = history->first,
			       .page = most(history->box.height - 1, 1) };
	const int longest = ARRAY_SIZE(lengths_s) - 1 - DEFAULT_LENGTH;

	if (place_press(&place, code)) {
		history->first =
			most(least(place.selected, (int)history->count), 0);
		return true;
	}
	if (code == '+' || code == '=' || code == '-') {
		history->period =
			most(least(history->period + (code == '-' ? -1 : 1),
				   longest),
			     -DEFAULT_LENGTH);
		history->back = 0;
	} else if (code == KEY_LEFT && !history->period) {
		history->period = 1;
	} else if (code == KEY_LEFT || code == KEY_RIGHT) {
		history->back =
			most(history->back + (code == KEY_LEFT ? 1 : -1), 0);
	} else if (code == 'g') {
		history->regrouped = (history->regrouped + 1) % GROUPINGS;
	} else {
		return false;
	}
	history_forget(history);
	return true;
}
