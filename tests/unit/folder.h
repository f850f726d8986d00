/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests that make a folder of their own. */
#ifndef ETOP_TESTS_FOLDER_H
#define ETOP_TESTS_FOLDER_H

#include <ftw.h>
#include <stdio.h>

static inline int remove_entry(const char *path,
			       const struct stat *status
			       __attribute__((unused)),
			       int type __attribute__((unused)),
			       struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static inline int remove_folder(const char *path)
{
	return nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

#endif
