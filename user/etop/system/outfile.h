/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An output that the user has named, written with the invoker's rights. Every
 * subcommand writes its files through this.
 */
#ifndef ETOP_OUTFILE_H
#define ETOP_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

struct outfile {
	const char *path; /* "-" is standard output */
	bool on_stdout; /* by whatever name */
	int fd; /* of a stream, device or descriptor; -1 for a file */
	char *bytes; /* the contents, while they are being written */
	size_t size;
};

/*
 * Makes sure that the path can be written, and changes nothing. Returns 0, or
 * EXIT_FAILURE after saying why.
 */
int outfile_check(struct outfile *file, const char *path);

/*
 * Writes each file that has a path, with what the callback gives for its index in
 * a UTF-8 locale. One that fails does not stop the others. An ordinary file is
 * replaced only once its contents are whole. Anything that a new file could not
 * stand in for is written to instead. Returns as outfile_check() does.
 */
int outfile_write_all(struct outfile *files, size_t count,
		      void (*fill)(FILE *stream, size_t index,
				   const void *context),
		      const void *context);

#endif
