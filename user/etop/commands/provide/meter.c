// SPDX-License-Identifier: GPL-2.0-only
/* An external meter, on standard input. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sheet.h"
#include "glitch_filter.h"
#include "base/util.h"

struct meter {
	struct source source;
	struct meter_request request;
	struct sheet sheet;
	bool is_file, after_return, ended;
	unsigned long line, readings, bad_lines;
	unsigned long unread_lines; /* the bad ones that gave no reading */
	struct entry last;
	struct entry waiting; /* read, but not passed on; or NaN */
	double due_s; /* of a file's last line */
};

static void reject(struct source *source, const char *problem)
{
	struct meter *meter = (struct meter *)source;

	fail("line %lu: %s", meter->line, problem);
	/* Before any reading, the layout itself is uncertain. */
	if (!meter->readings)
		exit(EXIT_FAILURE);
	meter->bad_lines++;
}

static void finish(struct source *source)
{
	const struct meter *meter = (struct meter *)source;

	if (ferror(stdin))
		exit(fail("cannot read the meter: %s", strerror(errno)));
	if (!meter->readings)
		exit(fail(
			"the meter's input ended after %lu lines, and none held a reading",
			meter->line));
	if (meter->bad_lines)
		exit(fail("left out %lu of the meter's lines",
			  meter->bad_lines));
	exit(EXIT_SUCCESS);
}

/* A line ends at LF, CRLF or CR, and is taken at once. Returns any problem. */
static const char *read_line(struct meter *meter, char line[LONGEST_LINE + 1])
{
	const char *problem = NULL;
	size_t length = 0;
	int byte = getchar();

	if (byte == '\n' && meter->after_return)
		byte = getchar();
	meter->ended = byte == EOF;
	meter->line += !meter->ended;
	for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getchar()) {
		if (!byte)
			problem =
				"it is not plain text: if it is UTF-16, pass it through 'iconv -f UTF-16'";
		else if (length == LONGEST_LINE)
			problem = "it is longer than 4096 bytes";
		else
			line[length++] = (char)byte;
		if (problem && !meter->readings)
			break;
	}
	meter->after_return = byte == '\r';
	line[length] = '\0';
	return problem;
}

/* Returns false at the end of the input. */
static bool read_entry(struct meter *meter, struct entry *entry)
{
	struct entry perhaps = { NAN, NAN };
	char line[LONGEST_LINE + 1];

	*entry = meter->waiting;
	meter->waiting.value = NAN;
	while (isnan(entry->value) && !meter->ended) {
		const char *problem = read_line(meter, line);
		struct entry read = { NAN, NAN };
		enum line_kind kind =
			problem ? LINE_BAD :
				  sheet_read(&meter->sheet, line, &read);

		if (isnan(read.time_s) && !meter->is_file)
			read.time_s = clock_s(CLOCK_MONOTONIC);
		meter->unread_lines += kind == LINE_BAD;
		if (kind == LINE_BAD)
			reject(&meter->source,
			       problem ? problem : meter->sheet.problem);
		else if (kind == LINE_PERHAPS)
			perhaps = read;
		else if (kind == LINE_READING)
			*entry = read;
	}
	/* No table has followed it, so it was no title. */
	if (!isnan(perhaps.value) && !meter->sheet.separator &&
	    !*meter->sheet.rival) {
		meter->waiting = *entry;
		*entry = perhaps;
	}
	return !isnan(entry->value);
}

/* Such steps are left out, as for any source; a meter's user is told why. */
static void check_step(struct meter *meter, const struct entry *entry,
		       double seconds)
{
	enum meter_kind kind = meter->request.kind;

	if (kind == METER_TOTAL && entry->value < meter->last.value)
		reject(&meter->source,
		       "the total has fallen, by a reset or a glitch");
	if (kind == METER_WATTS && seconds < 0)
		reject(&meter->source,
		       "the time has gone back, so it counts from here");
	if (kind == METER_WATTS && seconds > longest_gap_s(&meter->source))
		reject(&meter->source,
		       text_format(
			       "it comes %.6g s after the last: if that is usual, give --interval",
			       seconds)
			       .chars);
}

static enum read_result read_meter(struct source *source,
				   struct reading *reading)
{
	struct meter *meter = (struct meter *)source;
	struct entry entry;
	double now_s, seconds;

	if (!read_entry(meter, &entry))
		return READ_GONE;
	now_s = clock_s(CLOCK_MONOTONIC);
	if (isnan(entry.time_s))
		entry.time_s = (double)(meter->readings + meter->unread_lines) *
			       meter->request.interval_s;
	seconds = meter->readings ? entry.time_s - meter->last.time_s : 0;
	if (meter->readings)
		check_step(meter, &entry, seconds);
	else
		meter->due_s = now_s;
	meter->readings++;
	meter->last = entry;

	meter->due_s += fmin(fmax(seconds, 0), longest_gap_s(source));
	if (meter->is_file && !meter->request.hurry)
		sleep_s(fmax(meter->due_s - now_s, 0));

	reading->time_s = entry.time_s;
	if (meter->request.kind == METER_WATTS)
		reading->watts = entry.value;
	else if (meter->request.kind == METER_TOTAL)
		reading->total_joules = entry.value;
	else
		reading->joules = entry.value;
	return READ_DONE;
}

void meter_start(const struct meter_request *request)
{
	struct meter *meter = allocated(calloc(1, sizeof(*meter)));
	struct stat input;

	meter->source = (struct source){
		.name = "meter",
		.interval_ms = (unsigned int)lround(request->interval_s * 1e3),
		.waits = true,
		.read = read_meter,
		.refused = reject,
		.gone = finish,
	};
	snprintf(meter->source.devices, ETOP_NAME_MAX, "%s", request->devices);
	meter->request = *request;
	meter->waiting.value = NAN;
	meter->sheet.quantity = request->kind == METER_WATTS ? QUANTITY_POWER :
							       QUANTITY_ENERGY;
	meter->sheet.column = request->column;
	meter->sheet.mark = request->decimal_mark;
	meter->is_file = !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode);
	source_start(&meter->source);
}
