/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a program's separate debug file, by its build ID or its debug link. */
#ifndef ETOP_RECORD_DEBUG_FILE_H
#define ETOP_RECORD_DEBUG_FILE_H

#include <elfutils/libdwfl.h>

/*
 * libdw's find_debuginfo callback, in place of its own, which opens whatever a
 * program names. This one opens ordinary files, with the invoker's rights. The
 * module's data points to the PID of a process that mapped it, and the
 * debuginfo_path is "".
 */
int debug_file_find(Dwfl_Module *module, void **data, const char *name,
		    Dwarf_Addr base, const char *path, const char *link,
		    GElf_Word checksum, char **found_path);

#endif
