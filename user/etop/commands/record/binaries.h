/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that processes run. The symbols of each are read as soon as it is
 * mapped, since by the time that they are needed it may be out of reach or gone.
 * No file stays open: that would keep its space in use and its mount busy.
 */
#ifndef ETOP_RECORD_BINARIES_H
#define ETOP_RECORD_BINARIES_H

#include <stdbool.h>
#include <sys/stat.h>

#include "symbols.h"

/* Executable memory, as the kernel describes it. */
struct region {
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode; /* 0 unless it is a file */
	uint32_t generation; /* the inode's; 0 if not known */
	const char *path;
};

struct binary {
	dev_t device;
	uint64_t inode;
	char *path;
	const char *name; /* the end of the path */
	uint32_t generation; /* as in a region */
	bool read;
	struct stat status; /* when it was read */
	struct symbols symbols;
	struct binary *older; /* what had this path and inode before */
};

/* The file that this process has mapped. The index starts as NULL. */
struct binary *binaries_get(void **index, pid_t pid,
			    const struct region *region);

void binaries_free(void *index);

#endif
