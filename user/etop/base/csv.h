/* SPDX-License-Identifier: GPL-2.0-only */
/* CSV, as every subcommand writes it. What is not known is an empty field. */
#ifndef ETOP_CSV_H
#define ETOP_CSV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
	FILE *file;
	bool in_row;
};

void csv_joules(struct csv *csv, uint64_t uj);
void csv_number(struct csv *csv, double number);

/* For a number so small that fixed decimals would turn it into 0. */
void csv_significant(struct csv *csv, double number);

void csv_count(struct csv *csv, uint64_t count);

/* As seconds, to the microsecond. */
void csv_time(struct csv *csv, uint64_t ns);

/*
 * Any bytes, or NULL. What a terminal would not simply show, or a spreadsheet
 * would take for the start of a formula, becomes \xNN.
 */
void csv_text(struct csv *csv, const char *bytes);

void csv_end_row(struct csv *csv);

#endif
