/* SPDX-License-Identifier: GPL-2.0-only */
/* Files in an open folder, which stays that of one device whatever is replugged. */
#ifndef ETOP_SYSFS_H
#define ETOP_SYSFS_H

#include <stdbool.h>

#include "text.h"

/* Calls visit() for each entry, whose folder is open for that long. */
void sysfs_each(const char *path, void (*visit)(int folder, void *context),
		void *context);
void sysfs_each_in(int folder, const char *name,
		   void (*visit)(int folder, void *context), void *context);

/* The last part of a link's target, such as a device's address. Or empty. */
struct text sysfs_link(int folder, const char *name);

/* The first line; empty with errno set if it cannot be read. */
struct text sysfs_text(int folder, const char *name);
bool sysfs_is(int folder, const char *name, const char *value);
bool sysfs_has(int folder, const char *name);

/* A figure in millionths, as a whole one. NaN with errno set if there is none. */
double sysfs_micro(int folder, const char *name);

#endif
