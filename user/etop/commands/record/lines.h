/* SPDX-License-Identifier: GPL-2.0-only */
/* A file's debug information: the source lines and inlined calls at an address. */
#ifndef ETOP_RECORD_LINES_H
#define ETOP_RECORD_LINES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <elfutils/libdw.h>

#define MOST_INLINED 32

/* Addresses as linked, and the entry that covers them. */
struct spans {
	struct span *list;
	size_t count, capacity;
};

/* It is all in our memory. All zeroes is none. */
struct lines {
	Elf *copy; /* of the file that has the information */
	pid_t pid; /* of a process that mapped it */
	bool parsed;
	Elf *shared_copy; /* of what dwz has moved out of it */
	Dwarf *dwarf, *shared;
	struct spans units;
};

/*
 * From the file itself, or else from its separate debug file. This only copies it:
 * unpacking and parsing take far longer, and wait for the first lines_find().
 */
void lines_read(struct lines *lines, int fd, const char *path, pid_t pid);

struct source_line {
	const char *function; /* perhaps mangled; NULL if it is not known */
	const char *file; /* or NULL */
	int line;
};

/*
 * Gives the function that holds the address, and then each that was inlined into
 * the one before. Returns how many, which is at least 1.
 */
int lines_find(struct lines *lines, uint64_t address,
	       struct source_line found[MOST_INLINED]);

void lines_free(struct lines *lines);

#endif
