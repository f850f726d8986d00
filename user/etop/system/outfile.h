/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An output that the user has named, written with the invoker's rights. Every
 * subcommand writes its files through this.
 */
#ifndef ETOP_OUTFILE_H
#define ETOP_OUTFILE_H

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>

struct outfile {
	const char *path; /* "-" is standard output */
	bool on_stdout; /* by whatever name */
	int fd; /* of a stream, device or descriptor; -1 for a file */

	/* Between outfile_begin() and outfile_commit(). */
	FILE *memory;
	char *bytes;
	size_t size;
	locale_t usual_locale;
};

/*
 * Makes sure that the path can be written, and changes nothing. Returns 0, or
 * EXIT_FAILURE after saying why.
 */
int outfile_check(struct outfile *file, const char *path);

/* Returns a stream for the contents. The locale is UTF-8 until the commit. */
FILE *outfile_begin(struct outfile *file);

/*
 * Writes the contents out. An ordinary file is replaced only once they are whole.
 * Anything that a new file could not stand in for is written to instead. Returns
 * as outfile_check() does.
 */
int outfile_commit(struct outfile *file);

#endif
