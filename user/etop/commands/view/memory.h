/* SPDX-License-Identifier: GPL-2.0-only */
/* The view, order and columns that the screen remembers from one run to the next. */
#ifndef ETOP_VIEW_MEMORY_H
#define ETOP_VIEW_MEMORY_H

#include "base/jsonl.h"
#include "base/text.h"
#include "options.h"

struct memory {
	char *path; /* NULL if nothing is to be saved */
	json_object *saved; /* what is in that file */
	struct options seen; /* as they were at the last call */
};

/* Both return a sentence on what went wrong, or else "". */

/* Sets the options that no flag has set. */
struct text memory_recall(struct memory *memory, struct options *options);

/* Saves what has changed since the last call, so that flags are never saved. */
struct text memory_update(struct memory *memory, const struct options *options);

void memory_free(struct memory *memory);

#endif
