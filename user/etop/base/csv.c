// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <etop.h>

#include "csv.h"
#include "text.h"

#define DECIMALS 6

static void start_field(struct csv *csv)
{
	if (csv->in_row)
		fputc(',', csv->file);
	csv->in_row = true;
}

void csv_joules(struct csv *csv, uint64_t uj)
{
	start_field(csv);
	if (uj != ETOP_ABSENT)
		fputs(text_joules(uj, DECIMALS).chars, csv->file);
}

void csv_time(struct csv *csv, uint64_t ns)
{
	start_field(csv);
	fprintf(csv->file, "%" PRIu64 ".%06" PRIu64, ns / 1000000000,
		ns / 1000 % 1000000);
}

void csv_number(struct csv *csv, double number)
{
	start_field(csv);
	if (isfinite(number))
		fprintf(csv->file, "%.*f", DECIMALS, number);
}

void csv_significant(struct csv *csv, double number)
{
	start_field(csv);
	if (isfinite(number))
		fprintf(csv->file, "%.15g", number);
}

void csv_count(struct csv *csv, uint64_t count)
{
	start_field(csv);
	if (count != ETOP_ABSENT)
		fprintf(csv->file, "%" PRIu64, count);
}

void csv_text(struct csv *csv, const char *bytes)
{
	char *text;
	bool quoted;

	start_field(csv);
	if (!bytes || !*bytes)
		return;
	text = text_escaped(bytes, "");
	quoted = strpbrk(text, ",\"");
	if (quoted)
		fputc('"', csv->file);
	for (const char *c = text; *c; c++)
		if (c == text && strchr("=+-@", *c))
			fprintf(csv->file, "\\x%02x", *c);
		else if (*c == '"')
			fputs("\"\"", csv->file);
		else
			fputc(*c, csv->file);
	if (quoted)
		fputc('"', csv->file);
	free(text);
}

void csv_end_row(struct csv *csv)
{
	fputc('\n', csv->file);
	csv->in_row = false;
}
