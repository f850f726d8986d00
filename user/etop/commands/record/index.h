/* SPDX-License-Identifier: GPL-2.0-only */
/* libc's search trees, with items in place of pointers to them. */
#ifndef ETOP_RECORD_INDEX_H
#define ETOP_RECORD_INDEX_H

#include <search.h>
#include <stdint.h>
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

/* Takes some item out of the index, and returns it. NULL if it is empty. */
static inline void *index_take(void **index, comparison_fn_t compare)
{
	void *item = *index ? **(void ***)index : NULL;

	if (item)
		tdelete(item, index, compare);
	return item;
}

/* For items that start with a number, which is their key. */
static inline int index_by_number(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline void index_leave_item(void *item __attribute__((unused)))
{
}

/* Frees the index, and none of its items. */
static inline void index_drop(void *index)
{
	tdestroy(index, index_leave_item);
}

#endif
