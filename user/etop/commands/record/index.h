/* SPDX-License-Identifier: GPL-2.0-only */
/* libc's search trees, with items in place of pointers to them. */
#ifndef ETOP_RECORD_INDEX_H
#define ETOP_RECORD_INDEX_H

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

static inline void *index_find(void *const *index, const void *key,
			       comparison_fn_t compare)
{
	void **found = tfind(key, index, compare);

	return found ? *found : NULL;
}

/* Adds a copy of an item that is not there yet, and returns the copy. */
static inline void *index_add(void **index, const void *item, size_t size,
			      comparison_fn_t compare)
{
	void *copy = memcpy(allocated(malloc(size)), item, size);

	allocated(tsearch(copy, index, compare));
	return copy;
}

#endif
