/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the small files of sysfs and procfs. */
#ifndef ETOP_SYSFS_H
#define ETOP_SYSFS_H

#include <glob.h>
#include <stdbool.h>

#include "text.h"

/* The first line of a file; empty with errno set if it cannot be read. */
struct text sysfs_read(const char *path_format, ...)
	__attribute__((format(printf, 1, 2)));

/* The paths that match a pattern. The caller frees them with globfree(). */
glob_t sysfs_glob(const char *pattern_format, ...)
	__attribute__((format(printf, 1, 2)));

/*
 * The calls below take an open directory, which keeps referring to the same
 * device even if another is plugged in under its name.
 */

/* Calls visit() for each subdirectory, which is open during that call. */
void sysfs_each(const char *path, void (*visit)(int dir, void *context),
		void *context);
void sysfs_each_in(int dir, const char *name,
		   void (*visit)(int dir, void *context), void *context);

/* The last part of a link's target, such as a device's address, or empty. */
struct text sysfs_link(int dir, const char *name);

/* The first line, as sysfs_read() gives it. */
struct text sysfs_text(int dir, const char *name);
bool sysfs_is(int dir, const char *name, const char *value);
bool sysfs_has(int dir, const char *name);

/* Converts millionths to whole units. NaN with errno set if there is no value. */
double sysfs_micro(int dir, const char *name);

#endif
