/* SPDX-License-Identifier: GPL-2.0-only */
/* Styles, text and charts on the terminal. Nothing here ever wraps. */
#ifndef ETOP_VIEW_PAINT_H
#define ETOP_VIEW_PAINT_H

#include "cells.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_LABEL,
	STYLE_TITLE,
	STYLE_BADGE,
	STYLE_NOTICE,
	STYLE_ALARM,
	STYLE_HEADING,
	STYLE_SORTED,
	STYLE_SELECTED,
	STYLE_SELECTED_CHART,
	STYLE_TASKS,
	STYLE_IDLE,
	STYLE_UNATTRIBUTED,
	STYLE_DOMAIN,
	STYLES
};

/* Once curses has started. */
void paint_start(void);

struct box {
	int y, x, height, width;
};

struct pen {
	int y, x; /* where the next text goes */
	int left, right; /* nothing is drawn outside these */
	bool selected; /* all takes that style, or its own for charts */
};

/* At the start of one of the box's lines. Past the last, it draws nothing. */
struct pen pen_in(struct box box, int line);

void put(struct pen *pen, enum style style, const char *printable);
void put_format(struct pen *pen, enum style style, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Any bytes. If they pass the pen's right, their end is marked as cut. */
void put_name(struct pen *pen, enum style style, const char *bytes);

/* Spaces, up to that column. */
void put_until(struct pen *pen, enum style style, int x);

/* A scaled value, with its digits and unit in the same columns each time. */
#define SCALED_WIDTH 8
void put_scaled(struct pen *pen, enum style style, struct text value);

/* One of a stack of values. */
struct layer {
	enum style style;
	double part; /* of the full scale; NaN counts as nothing */
};

void put_bar(struct pen *pen, int width, const struct layer *layers, int count);

/* Draws a scale of watts at the box's left, and returns the rest of the box. */
#define AXIS_WIDTH 8
struct box paint_axis(struct box box, double full_scale_watts);

/* One column of a chart, from the bottom up. */
void paint_stack(struct box chart, int column, const struct layer *layers,
		 int count);

static inline int least(int a, int b)
{
	return a < b ? a : b;
}

static inline int most(int a, int b)
{
	return a > b ? a : b;
}

#endif
