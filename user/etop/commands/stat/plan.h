/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of etop stat. */
#ifndef ETOP_STAT_PLAN_H
#define ETOP_STAT_PLAN_H

#include <stdbool.h>
#include <stddef.h>

#include "system/tariff.h"

#define MOST_COMMANDS 16
#define MOST_RUNS 10000

enum export {
	EXPORT_JSON,
	EXPORT_CSV,
	EXPORT_SVG,
	EXPORTS
};

struct plan {
	struct tariff tariff; /* first, for TARIFF_FLAGS */
	char **words; /* the one command, or NULL if there are lines */
	char *lines[MOST_COMMANDS]; /* for the shell */
	size_t command_count;
	int runs, warmups; /* of each command */
	bool verbose; /* print every row, not only the summary */
	double pause_s;
	char *prepare; /* a line for the shell, or NULL */
	const char *exports[EXPORTS]; /* paths, or NULL */
	const char *baseline;
	double threshold_percent; /* or NaN */
};

/* Returns 0, or else has said what is wrong. */
int plan_parse(struct plan *plan, int argc, char **argv);

/* The command as one would type it. The caller frees it. */
char *plan_command_text(const struct plan *plan, size_t index);

#endif
