/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that processes run. The symbols and unwind tables of each are read as
 * soon as it is mapped, since by the time that they are needed it may be out of reach
 * or gone. No file stays open: that would keep its space in use and its mount busy.
 */
#ifndef ETOP_RECORD_BINARIES_H
#define ETOP_RECORD_BINARIES_H

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "lines.h"
#include "python.h"
#include "symbols.h"
#include "unwind.h"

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
	struct unwind_tables tables;
	struct python python;
	bool lines_sought;
	struct lines lines;
	void *sites; /* for the caller: an index whose items are freed with free() */
	struct binary *older; /* what had this path and inode before */
};

struct mapping {
	uint64_t start, end, offset;
	struct binary *binary;
};

static inline bool binary_is_vdso(const struct binary *binary)
{
	return !strcmp(binary->path, "[vdso]");
}

/* The file that this process has mapped. The index starts as NULL. */
struct binary *binaries_get(void **index, pid_t pid,
			    const struct region *region);

/*
 * Debug information is large, so it is copied only once some of the file's code has
 * been sampled. By then the file may be gone.
 */
void binary_seek_lines(const struct mapping *mapping, pid_t pid);

void binaries_free(void *index);

#endif
