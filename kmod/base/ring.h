/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_RING_H
#define _ETOP_RING_H

#include <linux/minmax.h>
#include <linux/types.h>

/*
 * A history keeps the last @kept of the @count rows that it was given. Moves
 * the cursor *@seq onto the nearest of them, or to @count if it is past them
 * all. Returns whether there is a row at the cursor.
 */
static inline bool etop_ring_seek(u64 *seq, u64 count, u64 kept)
{
	*seq = clamp(*seq, count - min(count, kept), count);
	return *seq < count;
}

#endif /* _ETOP_RING_H */
