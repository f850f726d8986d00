/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opens files for reading by paths that a profiled program chose. Only ordinary
 * files are opened: a pipe could block, and a device could act on it. Each call
 * returns a descriptor, or -1.
 */
#ifndef ETOP_RECORD_REACH_H
#define ETOP_RECORD_REACH_H

#include <sys/types.h>

/* A process's root directory first, and then ours. */
#define ROOTS 2

/* These two give a mere handle (O_PATH), which opens nothing. */
int reach_root(pid_t pid, int which);

/* No link and no ".." leads out of the root. */
int reach_handle(int root, const char *path);

/* Opens what a handle stands for, with our present rights, and closes the handle. */
int reach_open(int handle);

#endif
