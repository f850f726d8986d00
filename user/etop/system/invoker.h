/* SPDX-License-Identifier: GPL-2.0-only */
/* Acting for the user who ran sudo. Without sudo, that is whoever we are. */
#ifndef ETOP_INVOKER_H
#define ETOP_INVOKER_H

/* Comes before the other calls. Returns 0, or EXIT_FAILURE after saying why. */
int invoker_identify(void);

/* For good, with their groups and home. Returns 0, or -1 with errno set. */
int invoker_become(void);

/*
 * Between these two we have only their rights, which is how to open any path
 * that they or a measured program chose. Neither changes errno.
 */
void invoker_assume(void);
void invoker_leave(void);

/*
 * A file in one of their XDG directories: @variable names it, or else it is
 * @fallback in their home. NULL if they have none. The caller frees it.
 */
char *invoker_file(const char *variable, const char *fallback,
		   const char *name);

/* For a message: " as the user who ran sudo", or "" without sudo. */
const char *invoker_mention(void);

#endif
