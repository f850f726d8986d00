/* SPDX-License-Identifier: GPL-2.0-only */
/* Acting for the user who ran sudo. Without sudo, that is whoever we are. */
#ifndef ETOP_INVOKER_H
#define ETOP_INVOKER_H

#include <stdio.h>

/* Comes before the other calls. Returns 0, or EXIT_FAILURE after saying why. */
int invoker_identify(void);

/* For good, with their groups and home. Returns 0, or -1 with errno set. */
int invoker_become(void);

/* A file to be written later, with the invoker's rights and as theirs. */
struct outfile {
	const char *path;
	FILE *stream;
	char *target; /* the path with links followed; NULL for a pipe or device */
	char *draft; /* takes the target's place once it is whole */
};

/*
 * Makes sure that the path can be written, and changes nothing. These three
 * return 0, or EXIT_FAILURE after saying why.
 */
int outfile_check(struct outfile *file, const char *path);

/* Opens the stream. */
int outfile_begin(struct outfile *file);

/* Closes it. An old file is replaced only if every write has succeeded. */
int outfile_commit(struct outfile *file);

#endif
