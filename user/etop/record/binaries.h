/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that processes run. Each is opened as soon as it is mapped, and
 * held, since by the time that it is needed it may be out of reach or gone.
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
	int fd; /* -1 if it was not found */
	int root; /* of a process that mapped it, for its debug file; or -1 */
	struct stat opened;
	bool read;
	struct symbols symbols;
	struct binary *older; /* what the file held before it was rewritten */
};

struct binaries {
	void *index;
};

/* The file that this process has mapped. */
struct binary *binaries_get(struct binaries *binaries, pid_t pid,
			    const struct region *region);

/* The function at an offset in the file, or NULL. */
struct symbol *binary_symbol(struct binary *binary, uint64_t offset);

void binaries_free(struct binaries *binaries);

#endif
