/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways to show a snapshot. */
#ifndef ETOP_OUTPUT_H
#define ETOP_OUTPUT_H

#include <stdio.h>

#include "cpu.h"
#include "table.h"

/* One snapshot, ready to show. */
struct frame {
	const struct cpu *cpu;
	const struct snapshot *snapshot;
	struct table processes;
	struct table threads;
};

/* Threads if they were taken, else processes. */
static inline const struct table *frame_tasks(const struct frame *frame)
{
	return frame->snapshot->threads.taken ? &frame->threads :
						&frame->processes;
}

void write_plain(FILE *file, const struct frame *frame);
void write_json(FILE *file, const struct frame *frame);

#endif
