// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sheet.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_TEXT_LINES 50
#define DAY_S 86400
#define FIRST_SHEET_DAY 43831 /* 2020, as spreadsheets count */
#define LAST_SHEET_DAY 54789
#define MINUTE_IN_DAYS (1.01 / 1440)
#define FIRST_UNIX_TIME 1e9 /* in 2001 */
#define MOST_NUMBER \
	1e24 /* above any true one, and safe to scale and subtract */

__attribute__((format(printf, 2, 3))) static bool
refuse(struct sheet *sheet, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sheet->problem, sizeof(sheet->problem), format, arguments);
	va_end(arguments);
	return false;
}

static bool is_number(const char *cell)
{
	return !isnan(cell_number(cell, 0).value);
}

static int count_numbers(const struct cells *cells)
{
	int count = 0;

	for (int i = 0; i < cells->count; i++)
		count += is_number(cells->cell[i]);
	return count;
}

/* Returns 0 for a line such as "12,5", which may be one number or two. */
static char find_separator(const struct sheet *sheet, const char *line)
{
	struct cells words;

	for (const char *each = "\t;|"; *each; each++)
		if (has_separator(line, *each))
			return *each;
	if (!has_separator(line, ','))
		return ' ';
	if (has_separator(sheet->header, ',') || strstr(line, ", "))
		return ',';

	cells_split(&words, line, ' ');
	if (!words.count || !is_number(words.cell[words.count - 1]))
		return ',';
	if (words.count > 1 || sheet->header[0] || sheet->mark == ',')
		return ' ';
	return sheet->mark ? ',' : 0;
}

/* It starts as a number or a date does, or has numbers below a header's words. */
static bool holds_reading(const struct sheet *sheet, const char *line)
{
	char separator = find_separator(sheet, line);
	struct cells cells, headings;

	if (isdigit((unsigned char)line[strspn(line, " \t\"[+-.,;")]))
		return true;
	if (separator == ' ')
		return false;
	cells_split(&cells, line, separator);
	cells_split(&headings, sheet->header, separator);
	return cells.count == headings.count && count_numbers(&cells) &&
	       !count_numbers(&headings);
}

static bool find_headings(struct sheet *sheet, char separator, int width,
			  struct cells *headings)
{
	/* The heading of a lone column may have blanks. */
	if (width == 1 && separator == ' ')
		separator = '\t';
	cells_split(headings, sheet->header, separator);
	/* One cell above several is a title. */
	if (headings->count == 1 && width > 1)
		headings->count = 0;
	if (headings->count && headings->count != width &&
	    (separator == ' ' || headings->count < width))
		return refuse(
			sheet,
			"it has %d columns, and the header above it %d: separate both with semicolons",
			width, headings->count);
	for (int i = headings->count; i < width; i++)
		headings->cell[i] = "";
	return true;
}

static void find_time(struct sheet *sheet, const struct cells *cells,
		      const struct cells *headings)
{
	sheet->time_column = -1;
	for (int i = 0; i < cells->count; i++) {
		struct unit unit = heading_unit(headings->cell[i]);
		struct number number = cell_number(cells->cell[i], sheet->mark);
		bool first_of_two = !i && cells->count == 2 &&
				    !number.unit.quantity && !unit.quantity &&
				    (number.value >= FIRST_UNIX_TIME ||
				     (!headings->count && !sheet->column));

		sheet->time_of_day = !isnan(cell_time_of_day(cells->cell[i]));
		if (sheet->time_of_day) {
			sheet->time_column = i;
			return;
		}
		if (sheet->time_column >= 0 || isnan(number.value) ||
		    !(unit.quantity == QUANTITY_TIME ||
		      number.unit.quantity == QUANTITY_TIME || first_of_two))
			continue;
		sheet->time_column = i;
		sheet->time_factor = unit.factor;
		/* Unix time comes in seconds, or in milli-, micro- or nanoseconds. */
		while (number.value * sheet->time_factor >=
		       100 * FIRST_UNIX_TIME)
			sheet->time_factor /= 1000;
	}
}

static bool find_chosen_column(struct sheet *sheet,
			       const struct cells *headings, int width)
{
	char *end;
	long number = strtol(sheet->column, &end, 10);

	for (int i = 0; i < width; i++) {
		sheet->value_column = i;
		if (*end ? !strcasecmp(headings->cell[i], sheet->column) :
			   number == i + 1)
			return true;
	}
	return refuse(sheet,
		      "it has no column '%s': give a heading, or 1 to %d",
		      text_printable(sheet->column).chars, width);
}

/* The one that is said to hold the quantity, or else the one that is left. */
static bool find_column(struct sheet *sheet, const struct cells *cells,
			const struct cells *headings)
{
	int named = 0, others = 0, other = 0;

	for (int i = 0; i < cells->count; i++) {
		struct number number = cell_number(cells->cell[i], 0);

		if (i == sheet->time_column || cell_is_date(cells->cell[i]))
			continue;
		if (heading_unit(headings->cell[i]).quantity ==
			    sheet->quantity ||
		    number.unit.quantity == sheet->quantity) {
			sheet->value_column = i;
			named++;
		} else if (*cells->cell[i]) {
			other = i;
			others++;
		}
	}
	if (!named)
		sheet->value_column = other;
	if (named == 1 || (!named && others == 1))
		return true;
	return refuse(
		sheet,
		named || others ?
			"several columns could hold the reading: choose one with --column" :
			"it holds a time, but no reading");
}

static bool check_unit(struct sheet *sheet, struct unit unit, const char *cell)
{
	bool power = sheet->quantity == QUANTITY_POWER;

	if (!unit.quantity || unit.quantity == sheet->quantity)
		return true;
	if (unit.quantity == QUANTITY_UNCLEAR)
		return refuse(
			sheet,
			"the unit in '%s' is unknown or unclear: write one such as %s",
			text_printable(cell).chars,
			power ? "W, mW or kilowatts" : "J, kWh or megajoules");
	return refuse(sheet, "'%s' is not %s: check --meter and --column",
		      text_printable(cell).chars, power ? "power" : "energy");
}

static bool settle_layout(struct sheet *sheet, const char *line)
{
	char separator = find_separator(sheet, line);
	struct cells cells, headings;
	struct unit unit;

	if (!separator)
		return refuse(
			sheet,
			"'%s' may be one number or two: give --decimal=comma for one, or --decimal=point",
			text_printable(line).chars);
	cells_split(&cells, line, separator);
	if (!find_headings(sheet, separator, cells.count, &headings))
		return false;
	while (cells.count < headings.count)
		cells.cell[cells.count++] = "";
	find_time(sheet, &cells, &headings);
	if (sheet->column ? !find_chosen_column(sheet, &headings, cells.count) :
			    !find_column(sheet, &cells, &headings))
		return false;

	unit = heading_unit(headings.cell[sheet->value_column]);
	if (!check_unit(sheet, unit, headings.cell[sheet->value_column]))
		return false;
	sheet->value_factor = unit.factor;
	sheet->width = cells.count;
	sheet->separator = separator;
	return true;
}

static bool read_number(struct sheet *sheet, const char *cell,
			struct number *number)
{
	char customary = sheet->separator == ';' ? ',' : '.';

	*number = cell_number(cell, sheet->mark);
	if (isnan(number->value))
		return refuse(sheet, "'%s' is not a number",
			      text_printable(cell).chars);
	if (fabs(number->value) > MOST_NUMBER)
		return refuse(sheet, "'%s' is too large",
			      text_printable(cell).chars);
	if (number->ambiguous && number->mark != customary)
		return refuse(
			sheet,
			"'%s' may have decimals or thousands: give --decimal=point or --decimal=comma",
			text_printable(cell).chars);
	if (!sheet->mark && !number->ambiguous)
		sheet->mark = number->mark;
	return true;
}

static bool counts_days(double last, double now)
{
	return last > FIRST_SHEET_DAY && last < LAST_SHEET_DAY && now > last &&
	       now - last < MINUTE_IN_DAYS;
}

/* Only the time of day counts, so the order of day and month does not matter. */
static bool read_time(struct sheet *sheet, const char *cell, double *time_s)
{
	struct number number;

	if (!sheet->time_of_day) {
		if (!read_number(sheet, cell, &number))
			return false;
		*time_s = number.value * (number.unit.quantity ?
						  number.unit.factor :
						  sheet->time_factor);
		if (counts_days(sheet->last_time_s, *time_s))
			return refuse(
				sheet,
				"'%s' seems to count days: format it as a time of day",
				text_printable(cell).chars);
		sheet->last_time_s = *time_s;
		return true;
	}
	*time_s = cell_time_of_day(cell);
	if (isnan(*time_s))
		return refuse(sheet, "'%s' is not a time of day",
			      text_printable(cell).chars);
	*time_s = sheet->last_time_s +
		  remainder(*time_s - sheet->last_time_s, DAY_S);
	sheet->last_time_s = *time_s;
	return true;
}

/* A unit after the number overrides that of its heading, which is @factor. */
static bool read_value(struct sheet *sheet, const char *cell, double factor,
		       struct entry *entry)
{
	struct number number;

	if (!read_number(sheet, cell, &number) ||
	    !check_unit(sheet, number.unit, cell))
		return false;
	if (number.value < 0)
		return refuse(sheet, "'%s' is negative",
			      text_printable(cell).chars);
	entry->value = fabs(number.value) *
		       (number.unit.quantity ? number.unit.factor : factor);
	return true;
}

static bool read_entry(struct sheet *sheet, const char *line,
		       struct entry *entry)
{
	struct cells cells;

	cells_split(&cells, line, sheet->separator);
	if (cells.count > sheet->width || cells.count <= sheet->value_column ||
	    cells.count <= sheet->time_column)
		return refuse(sheet, "it has %d columns, not %d", cells.count,
			      sheet->width);

	entry->time_s = NAN;
	if (sheet->time_column >= 0 &&
	    !read_time(sheet, cells.cell[sheet->time_column], &entry->time_s))
		return false;
	return read_value(sheet, cells.cell[sheet->value_column],
			  sheet->value_factor, entry);
}

/* A row of units adds to the header, and no stray word displaces a lone heading. */
static bool extend_header(struct sheet *sheet, const char *line)
{
	char separator = find_separator(sheet, sheet->header);
	char joined[sizeof(sheet->header)] = "";
	struct cells headings, units;
	size_t length = 0;

	if (separator == ' ' || !separator)
		separator = '\t';
	cells_split(&headings, sheet->header, separator);
	cells_split(&units, line, separator);
	if (!headings.count || units.count > headings.count)
		return false;
	if (headings.count == 1 && !heading_unit(line).quantity &&
	    !strpbrk(line, " ,;|"))
		return heading_unit(sheet->header).quantity == sheet->quantity;

	for (int i = 0; i < headings.count; i++) {
		const char *unit = i < units.count ? units.cell[i] : "";

		length += snprintf(joined + length, sizeof(joined) - length,
				   "\"%s %s\"%c", headings.cell[i], unit,
				   separator);
		if (!cell_is_unit(unit) || length >= sizeof(joined))
			return false;
	}
	memcpy(sheet->header, joined, sizeof(joined));
	return true;
}

/* A comment that names a quantity is taken for the header, as gnuplot has it. */
static enum line_kind keep_header(struct sheet *sheet, const char *line)
{
	if (++sheet->text_lines > MOST_TEXT_LINES) {
		refuse(sheet,
		       "no line so far starts with a number or a time, fits a header, or repeats a label");
		return LINE_BAD;
	}
	if (*line == '#' ? !sheet->header[0] && heading_unit(line).quantity :
			   !extend_header(sheet, line))
		snprintf(sheet->header, sizeof(sheet->header), "%s",
			 line + strspn(line, "# "));
	return LINE_OTHER;
}

struct labelled {
	char label[LONGEST_LABEL + 1], value[LONGEST_LINE + 1];
};

static void copy_trimmed(char *to, size_t size, const char *from, size_t length)
{
	for (; length && isblank((unsigned char)*from); length--)
		from++;
	while (length && isblank((unsigned char)from[length - 1]))
		length--;
	snprintf(to, size, "%.*s", (int)length, from);
}

/* ipmitool puts a colon or a bar after the label, and sensors adds remarks. */
static bool split_label(const char *line, struct labelled *parts)
{
	const char *value = strchr(line, '|') ?: strchr(line, ':');

	if (!value)
		return false;
	copy_trimmed(parts->label, sizeof(parts->label), line, value - line);
	value++;
	copy_trimmed(parts->value, sizeof(parts->value), value,
		     strcspn(value, "|("));
	return *parts->label;
}

static bool read_labelled(struct sheet *sheet, const struct labelled *parts,
			  struct entry *entry)
{
	struct unit unit = cell_number(parts->value, 0).unit.quantity ?
				   NO_UNIT :
				   heading_unit(parts->label);

	entry->time_s = NAN;
	return check_unit(sheet, unit, parts->label) &&
	       read_value(sheet, parts->value, unit.factor, entry);
}

static bool could_be_reading(const struct sheet *sheet,
			     const struct labelled *parts)
{
	struct number number = cell_number(parts->value, 0);
	enum quantity quantity = number.unit.quantity ?:
					 heading_unit(parts->label).quantity;

	if (sheet->column)
		return !strcasecmp(parts->label, sheet->column);
	return !isnan(number.value) &&
	       (quantity == sheet->quantity || quantity == QUANTITY_UNCLEAR) &&
	       !strcasestr(parts->label, "minimum") &&
	       !strcasestr(parts->label, "maximum");
}

/* Returns LINE_PERHAPS or LINE_OTHER until the first label has come again. */
static enum line_kind find_label(struct sheet *sheet,
				 const struct labelled *parts,
				 struct entry *entry)
{
	char mark = sheet->mark;
	bool read;

	if (!strcmp(parts->label, sheet->rival) ||
	    (*sheet->rival && !strcmp(parts->label, sheet->label))) {
		refuse(sheet,
		       "'%s' and '%s' could both be the reading: choose one with --column",
		       text_printable(sheet->label).chars,
		       text_printable(sheet->rival).chars);
		return LINE_BAD;
	}
	sheet->labelled = !strcmp(parts->label, sheet->label);
	if (sheet->labelled || !could_be_reading(sheet, parts))
		return LINE_OTHER;
	if (*sheet->label) {
		/* ipmitool follows the present power with an average. */
		if (!strcasestr(parts->label, "average"))
			memcpy(sheet->rival, parts->label,
			       sizeof(sheet->rival));
		return LINE_OTHER;
	}

	memcpy(sheet->label, parts->label, sizeof(sheet->label));
	read = read_labelled(sheet, parts, entry);
	/* A title says nothing about the numbers below it. */
	sheet->mark = mark;
	return read ? LINE_PERHAPS : LINE_OTHER;
}

/* Before the layout is settled: a line that is no row of a table. */
static enum line_kind read_text(struct sheet *sheet, const char *line,
				struct entry *entry)
{
	enum line_kind kind = LINE_OTHER;
	struct labelled parts;

	if (*line != '#' && split_label(line, &parts))
		kind = find_label(sheet, &parts, entry);
	if (kind == LINE_BAD || sheet->labelled)
		return kind;
	return keep_header(sheet, line) == LINE_BAD ? LINE_BAD : kind;
}

/* Lines with other labels tell of other things. */
static enum line_kind follow_label(struct sheet *sheet, const char *line,
				   struct entry *entry)
{
	struct labelled parts;

	if (*line == '#')
		return LINE_OTHER;
	if (!split_label(line, &parts)) {
		if (!holds_reading(sheet, line))
			return LINE_OTHER;
		refuse(sheet, "it lacks the label '%s'",
		       text_printable(sheet->label).chars);
		return LINE_BAD;
	}
	if (strcmp(parts.label, sheet->label) != 0)
		return LINE_OTHER;
	return read_labelled(sheet, &parts, entry) ? LINE_READING : LINE_BAD;
}

enum line_kind sheet_read(struct sheet *sheet, const char *line,
			  struct entry *entry)
{
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	if (!line[strspn(line, " \t,;|\"")] || !strncmp(line, "sep=", 4))
		return LINE_OTHER;

	if (!sheet->separator && !sheet->labelled) {
		if (*line == '#' || !holds_reading(sheet, line)) {
			enum line_kind kind = read_text(sheet, line, entry);

			if (!sheet->labelled)
				return kind;
		} else if (!settle_layout(sheet, line)) {
			return LINE_BAD;
		}
	}
	if (sheet->labelled)
		return follow_label(sheet, line, entry);
	if (*line == '#' || !strcmp(line, sheet->header))
		return LINE_OTHER;
	return read_entry(sheet, line, entry) ? LINE_READING : LINE_BAD;
}
