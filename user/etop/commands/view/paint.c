// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include <curses.h>

#include "paint.h"

#define DEFAULT (-1)

static const struct {
	short color, background;
	attr_t attributes, without_color;
} looks[STYLES] = {
	[STYLE_PLAIN] = { DEFAULT, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_STRONG] = { DEFAULT, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_FAINT] = { DEFAULT, DEFAULT, A_DIM, A_DIM },
	[STYLE_LABEL] = { COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_TITLE] = { COLOR_GREEN, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_BADGE] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE },
	[STYLE_NOTICE] = { COLOR_YELLOW, DEFAULT, A_NORMAL, A_BOLD },
	[STYLE_ALARM] = { COLOR_RED, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_HEADING] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_REVERSE },
	[STYLE_SORTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL,
			   A_REVERSE | A_BOLD },
	[STYLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_SELECTED_CHART] = { COLOR_BLUE, COLOR_CYAN, A_NORMAL, A_NORMAL },
	[STYLE_TASKS] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_IDLE] = { COLOR_BLUE, DEFAULT, A_NORMAL, A_DIM },
	[STYLE_UNATTRIBUTED] = { COLOR_MAGENTA, DEFAULT, A_NORMAL, A_BOLD },
	[STYLE_DOMAIN] = { COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL },
};

static bool colorful;

void paint_start(void)
{
	const char *no_color = getenv("NO_COLOR");

	colorful = !(no_color && *no_color) && has_colors() &&
		   start_color() == OK && use_default_colors() == OK;
}

static void set_style(enum style style, int background)
{
	if (colorful)
		attr_set(looks[style].attributes,
			 (short)most(alloc_pair(looks[style].color, background),
				     0),
			 NULL);
	else
		attr_set(looks[style].without_color, 0, NULL);
}

struct pen pen_in(struct box box, int line)
{
	bool inside = line >= 0 && line < box.height;

	return (struct pen){ .y = box.y + line,
			     .x = box.x,
			     .left = box.x,
			     .right = inside ? box.x + box.width : box.x };
}

/* A wide character that straddles an edge is left out. */
void put(struct pen *pen, enum style style, const char *printable)
{
	int right = least(pen->right, COLS), length, start_x = 0;
	const char *start = NULL, *end = NULL;
	wchar_t c;

	for (; (length = mbtowc(&c, printable, MB_LEN_MAX)) > 0;
	     printable += length) {
		int width = wcwidth(c);

		if (!start && width && pen->x >= pen->left) {
			start = printable;
			start_x = pen->x;
		}
		pen->x += width;
		if (start && pen->x <= right)
			end = printable + length;
	}
	if (!end)
		return;
	if (pen->selected)
		style = style == STYLE_SELECTED_CHART ? style : STYLE_SELECTED;
	set_style(style, looks[style].background);
	mvaddnstr(pen->y, start_x, start, (int)(end - start));
}

void put_format(struct pen *pen, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	put(pen, style, text_vformat(format, arguments).chars);
	va_end(arguments);
}

void put_name(struct pen *pen, enum style style, const char *bytes)
{
	char *printable = text_escaped(bytes, "");
	struct pen cut = *pen;

	if (pen->x >= pen->right ||
	    pen->x + text_width(printable) <= pen->right) {
		put(pen, style, printable);
	} else {
		cut.right--;
		put(&cut, style, printable);
		pen->x = cut.right;
		put(pen, style, glyphs()->more);
	}
	free(printable);
}

void put_until(struct pen *pen, enum style style, int x)
{
	while (pen->x < x)
		put_format(pen, style, "%*s", least(x - pen->x, TEXT_SIZE - 1),
			   "");
}

void put_scaled(struct pen *pen, enum style style, struct text value)
{
	char *unit = strchrnul(value.chars, ' ');
	int end = pen->x + SCALED_WIDTH;

	put_format(pen, style, "%4.*s", (int)(unit - value.chars), value.chars);
	put(pen, style == STYLE_STRONG ? STYLE_PLAIN : style, unit);
	put_until(pen, STYLE_PLAIN, end);
}

/* Where a layer ends, of so many units; @below is moved up to there. */
static int top_of(const struct layer *layer, double *below, int units)
{
	*below += fmax(layer->part, 0);
	return (int)lround(fmin(*below, 1) * units);
}

void put_bar(struct pen *pen, int width, const struct layer *layers, int count)
{
	const struct glyphs *glyph = glyphs();
	double below = 0;
	int filled = 0;

	for (int i = 0; i < count; i++)
		for (int top = top_of(&layers[i], &below, width); filled < top;
		     filled++)
			put(pen, layers[i].style, glyph->full);
	for (; filled < width; filled++)
		put(pen, STYLE_FAINT, glyph->empty);
}

static struct text axis_label(double watts)
{
	if (watts >= 1000)
		return text_format("%g kW", watts / 1000);
	if (watts > 0 && watts < 1)
		return text_format("%g mW", watts * 1000);
	return text_format("%g W", watts);
}

struct box paint_axis(struct box box, double full_scale_watts)
{
	for (int line = 0; line < box.height; line++) {
		struct pen pen = pen_in(box, line);
		bool middle = box.height > 8 && line == (box.height - 1) / 2;
		bool marked = !line || middle || line == box.height - 1;
		double part = !line ? 1 : middle ? 0.5 : 0;

		put_format(&pen, STYLE_FAINT, "%*s%s", AXIS_WIDTH - 1,
			   marked ? axis_label(part * full_scale_watts).chars :
				    "",
			   marked ? glyphs()->tick : glyphs()->axis);
	}
	box.x += AXIS_WIDTH;
	box.width = most(box.width - AXIS_WIDTH, 0);
	return box;
}

/*
 * A cell holds two colours at most. Where the stack passes through it, those of
 * its bottom and top meet; where the stack ends, the thickest layer has it all.
 */
static void paint_cell(int y, int x, const enum style *eighths, int height)
{
	int lower = 0, thickest = 0;
	enum style style = eighths[0];

	for (int start = 0, end = 0; start < height; start = end) {
		while (end < height && eighths[end] == eighths[start])
			end++;
		if (!start)
			lower = end;
		if (end - start >= thickest) {
			thickest = end - start;
			style = eighths[start];
		}
	}
	if (height == EIGHTHS && lower < EIGHTHS && colorful &&
	    glyphs()->eighths[EIGHTHS][1]) {
		set_style(eighths[0], looks[eighths[EIGHTHS - 1]].color);
		height = lower;
	} else {
		set_style(style, DEFAULT);
	}
	mvaddstr(y, x, glyphs()->eighths[height]);
}

void paint_stack(struct box chart, int column, const struct layer *layers,
		 int count)
{
	int y = chart.y + chart.height - 1, x = chart.x + column, filled = 0;
	enum style styles[EIGHTHS];
	double below = 0;

	if (column < 0 || column >= chart.width)
		return;
	for (int i = 0; i < count; i++)
		for (int top =
			     top_of(&layers[i], &below, chart.height * EIGHTHS);
		     filled < top;) {
			styles[filled++ % EIGHTHS] = layers[i].style;
			if (filled % EIGHTHS == 0)
				paint_cell(y--, x, styles, EIGHTHS);
		}
	if (filled % EIGHTHS)
		paint_cell(y, x, styles, filled % EIGHTHS);
}
