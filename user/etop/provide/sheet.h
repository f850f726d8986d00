/* SPDX-License-Identifier: GPL-2.0-only */
/* A meter's lines, whose layout is settled by the first that holds a reading. */
#ifndef ETOP_PROVIDE_SHEET_H
#define ETOP_PROVIDE_SHEET_H

#include "cells.h"

/* Set the first three, and zero the rest. */
struct sheet {
	enum quantity quantity;
	const char *column; /* a heading, a number from 1, or NULL */
	char mark; /* the decimal mark, or 0 until it is known */

	char header[LONGEST_LINE + 1];
	int text_lines;
	char separator; /* 0 until the layout is settled */
	int width, value_column, time_column; /* the last may be -1 */
	double value_factor, time_factor;
	bool time_of_day;
	double last_time_s;
	char problem[512];
};

struct entry {
	double value; /* in watts or joules */
	double time_s; /* NaN if lines have none */
};

enum line_kind {
	LINE_READING,
	LINE_OTHER, /* a header, a comment or nothing */
	LINE_BAD, /* see the sheet's problem */
};

enum line_kind sheet_read(struct sheet *sheet, const char *line,
			  struct entry *entry);

#endif
