/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot as text, CSV or JSON. */
#ifndef ETOP_VIEW_BATCH_H
#define ETOP_VIEW_BATCH_H

#include <stdio.h>

#include "summary.h"
#include "system/cpu.h"
#include "table.h"

/* Set the first three, and zero the rest. */
struct batch {
	FILE *file;
	const struct options *options;
	const struct cpu *cpu;
	struct table table;
	bool headed; /* CSV has its heading */
	bool warned[NOTICES];
};

/* In the format of the options. */
void batch_write(struct batch *batch, const struct snapshot *snapshot);

/* The columns that were chosen for the view, or else these. */
struct column_list batch_columns(const struct batch *batch, enum view_id view,
				 uint64_t otherwise);

void batch_write_text(struct batch *batch, const struct snapshot *snapshot);
void batch_write_json(struct batch *batch, const struct snapshot *snapshot);

#endif
