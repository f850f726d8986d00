// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "base/util.h"

#define DEEPEST_INDENT 16
#define LONGEST_GLYPH 8 /* in bytes */

/* A sparkline fills its height only if it has this part of the tasks' peak. */
#define SPARKLINE_LEAST_SCALE 0.1

/* Of a very deep row, only the last levels. */
char *row_branches(const struct row *row)
{
	const struct glyphs *glyph = glyphs();
	const char *parts[DEEPEST_INDENT];
	char *text, *end;
	int count = 0;

	for (; row->parent && count < DEEPEST_INDENT;
	     row = row->parent, count++)
		if (count)
			parts[count] = row->sibling ? glyph->trunk : "   ";
		else
			parts[count] = row->sibling ? glyph->fork :
						      glyph->last_fork;
	end = text = allocated(calloc(count + 1, LONGEST_GLYPH));
	while (count--)
		end = stpcpy(end, parts[count]);
	return text;
}

struct text row_note(const struct row *row)
{
	const char *fold = row->folded ? " [+]" : "";

	if (row->kind == ROW_ENDED && row->ended)
		return text_format(" (%" PRIu64 " ended)", row->ended);
	if (row->kind == ROW_ENDED)
		return text_format(" (ended)");
	if (row->kind == ROW_ENDED_THREADS)
		return text_format(" (ended threads)");
	return text_format("%s%s", row->removed ? " (removed)" : "", fold);
}

static double peak_of(const float *history, int count)
{
	double peak = 0;

	for (int i = 0; i < count; i++)
		peak = fmax(peak, history[i]);
	return peak;
}

char *row_sparkline(const struct table *table, const struct row *row, int width)
{
	const float *tasks =
		table->snapshot->machine[ACCOUNT_TASKS].use.history;
	const float *history = row->use.history;
	double scale = fmax(peak_of(history, width),
			    SPARKLINE_LEAST_SCALE * peak_of(tasks, width));
	char *text = allocated(calloc(width + 1, LONGEST_GLYPH)), *end = text;
	const struct glyphs *glyph = glyphs();

	/* One eighth short, so that the lines of two rows never touch. */
	for (int i = width; i--;) {
		int height =
			history[i] > 1e-4 ?
				(int)ceil(history[i] / scale * (EIGHTHS - 1)) :
				0;

		end = stpcpy(end, glyph->eighths[height]);
	}
	return text;
}
