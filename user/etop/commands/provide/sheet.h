/* SPDX-License-Identifier: GPL-2.0-only */
/* A meter's lines, whose layout is settled by the first that holds a reading. */
#ifndef ETOP_PROVIDE_SHEET_H
#define ETOP_PROVIDE_SHEET_H

#include "cells.h"

#define LONGEST_LABEL 127

/* Set the first three, and zero the rest. */
struct sheet {
	enum quantity quantity;
	const char *column; /* a heading, a label, a number from 1, or NULL */
	char mark; /* the decimal mark, or 0 until it is known */

	char header[LONGEST_LINE + 1];
	int text_lines;
	char separator; /* 0 until the layout is settled */
	int width, value_column, time_column; /* the last may be -1 */
	double value_factor, time_factor;
	bool time_of_day;
	double last_time_s;

	/* For lines such as "Power: 200 W". The label is settled when it recurs. */
	char label[LONGEST_LABEL + 1], rival[LONGEST_LABEL + 1];
	bool labelled;

	char problem[512];
};

struct entry {
	double value; /* in watts or joules */
	double time_s; /* NaN if lines have none */
};

enum line_kind {
	LINE_READING,
	LINE_PERHAPS, /* a reading if the sheet turns out labelled, or else a title */
	LINE_OTHER, /* a header, a comment or nothing */
	LINE_BAD, /* see the sheet's problem */
};

enum line_kind sheet_read(struct sheet *sheet, const char *line,
			  struct entry *entry);

#endif
