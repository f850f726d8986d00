// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "base/util.h"

#define BLANKS " \t"

/* Compiled at its first use. Only the meter's thread comes here. */
struct pattern {
	const char *text;
	regex_t regex;
	bool compiled;
};

static bool matches(struct pattern *pattern, const char *text,
		    regmatch_t *groups, size_t count)
{
	if (!pattern->compiled &&
	    regcomp(&pattern->regex, pattern->text, REG_EXTENDED | REG_ICASE))
		allocated(NULL);
	pattern->compiled = true;
	return !regexec(&pattern->regex, text, count, groups, 0);
}

bool cell_is_date(const char *cell)
{
	static struct pattern date = {
		.text = "^[0-9]{1,4}([-/.])([0-9]{1,2}|[a-z]{3})\\1[0-9]{1,4}$"
	};

	return matches(&date, cell, NULL, 0);
}

double cell_time_of_day(const char *cell)
{
	enum {
		HOURS = 2,
		MINUTES,
		SECONDS = 5,
		FRACTION = 7,
		HALF,
		GROUPS
	};
	static struct pattern time = {
		.text = "(^|[ T_[])([0-9]{1,2}):([0-5][0-9])(:([0-6][0-9])([.,]([0-9]+))?)? *([ap]m)?"
	};
	regmatch_t at[GROUPS];
	double hours, seconds = 0;

	if (!strchr(cell, ':') || !matches(&time, cell, at, GROUPS))
		return NAN;
	hours = (double)strtol(cell + at[HOURS].rm_so, NULL, 10);
	if (at[HALF].rm_so >= 0)
		hours = fmod(hours, 12) +
			(tolower(cell[at[HALF].rm_so]) == 'p' ? 12 : 0);
	if (at[SECONDS].rm_so >= 0)
		seconds = (double)strtol(cell + at[SECONDS].rm_so, NULL, 10);
	for (int i = at[FRACTION].rm_so; i < at[FRACTION].rm_eo; i++)
		seconds +=
			(cell[i] - '0') * pow(10, at[FRACTION].rm_so - i - 1);
	return 3600 * hours +
	       60 * (double)strtol(cell + at[MINUTES].rm_so, NULL, 10) +
	       seconds;
}

/* Reads it with this decimal mark, where the other may only group thousands. */
static struct number number_with(const char *cell, char mark)
{
	static struct pattern patterns[] = {
		{ .text = "^[-+]?([0-9]*|[1-9][0-9]{0,2}(([, ']|\u00a0|\u202f)[0-9]{3})+)(\\.[0-9]*)?(e[-+]?[0-9]+)?" },
		{ .text = "^[-+]?([0-9]*|[1-9][0-9]{0,2}(([. ']|\u00a0|\u202f)[0-9]{3})+)(,[0-9]*)?(e[-+]?[0-9]+)?" },
	};
	struct number number = { NAN, NO_UNIT, 0, false };
	char digits[LONGEST_LINE + 1], *end = digits;
	const char *rest;
	regmatch_t whole;

	if (!matches(&patterns[mark == ','], cell, &whole, 1))
		return number;
	rest = cell + whole.rm_eo + strspn(cell + whole.rm_eo, BLANKS);
	number.unit = unit_named(rest);
	if (*rest && !number.unit.quantity)
		return number;

	for (const char *at = cell; at < cell + whole.rm_eo; at++) {
		if (*at == mark) {
			number.mark = mark;
			*end++ = '.';
		} else if (strchr("0123456789eE+-", *at)) {
			*end++ = *at;
		}
	}
	*end = '\0';
	number.value = strtod(digits, &end);
	if (end == digits || *end || !isfinite(number.value))
		number.value = NAN;
	return number;
}

struct number cell_number(const char *cell, char mark)
{
	struct number point = number_with(cell, '.');
	struct number comma = number_with(cell, ',');

	if (isnan(point.value) || isnan(comma.value))
		return isnan(point.value) ? comma : point;
	if (mark)
		return mark == ',' ? comma : point;
	point.ambiguous = comma.ambiguous = point.mark || comma.mark;
	return comma.mark ? comma : point;
}

/* The end of the cell at @at. */
static const char *cell_end(const char *at, const char *separators)
{
	bool quoted = false;

	for (; *at && (quoted || !strchr(separators, *at)); at++)
		quoted ^= *at == '"';
	return at;
}

bool has_separator(const char *line, char separator)
{
	return *cell_end(line, (char[]){ separator, '\0' });
}

/* Whether this word belongs to the one before it. */
static bool continues(const char *before, const char *word)
{
	return strchr("([", *word) || !strcasecmp(word, "AM") ||
	       !strcasecmp(word, "PM") ||
	       (isdigit(*before) && unit_named(word).quantity) ||
	       (cell_is_date(before) && !isnan(cell_time_of_day(word)));
}

void cells_split(struct cells *cells, const char *line, char separator)
{
	const char separators[] = { separator, '\0' };
	const char *blanks = separator == '\t' ? " " : BLANKS;
	char *to = cells->text;

	for (cells->count = 0; cells->count < MOST_CELLS; line++) {
		const char *from = line + strspn(line, blanks);
		char *cell = to;

		line = cell_end(from, separators);
		for (; from < line; from++)
			if (*from != '"')
				*to++ = *from;
		while (to > cell && strchr(BLANKS, to[-1]))
			to--;
		*to++ = '\0';

		if (separator == ' ' && cells->count && *cell &&
		    continues(cells->cell[cells->count - 1], cell))
			cell[-1] = ' ';
		else
			cells->cell[cells->count++] = cell;
		if (!*line)
			break;
	}
	while (cells->count && !*cells->cell[cells->count - 1])
		cells->count--;
}
