// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debug_file.h"
#include "system/invoker.h"
#include "reach.h"
#include "base/text.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MOST_ID_BYTES 64

struct search {
	Dwfl_Module *module;
	GElf_Word checksum;
	char **found_path;
	int root;
	int fd; /* -1 until it is found */
};

static void try_path(struct search *search, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static void try_path(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	int fd;

	if (search->fd >= 0)
		return;
	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	fd = reach_open(reach_handle(search->root, path));
	if (fd < 0)
		return;

	/*
	 * libdw checks the build ID or the checksum. It looks beside the program,
	 * so it is told of one that lies beside our descriptor.
	 */
	errno = 0;
	search->fd = dwfl_standard_find_debuginfo(search->module, NULL, NULL, 0,
						  "/proc/self/fd/program",
						  text_format("%d", fd).chars,
						  search->checksum,
						  search->found_path);
	close(fd);
}

static void try_build_id(struct search *search)
{
	char hex[2 * MOST_ID_BYTES + 1];
	const unsigned char *id;
	GElf_Addr address;
	int size = dwfl_module_build_id(search->module, &id, &address);

	if (size < 2 || size > MOST_ID_BYTES)
		return;
	for (size_t i = 0; i < (size_t)size; i++)
		sprintf(hex + 2 * i, "%02x", id[i]);
	try_path(search, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex,
		 hex + 2);
}

static void try_link(struct search *search, const char *path, const char *link)
{
	const char *name = link ?: basename(path),
		   *ending = link ? "" : ".debug";
	int length = (int)(basename(path) - path);

	try_path(search, "%.*s%s%s", length, path, name, ending);
	try_path(search, "%.*s.debug/%s%s", length, path, name, ending);
	try_path(search, DEBUG_DIRECTORY "%.*s%s%s", length, path, name,
		 ending);
}

int debug_file_find(Dwfl_Module *module, void **data,
		    const char *name __attribute__((unused)),
		    Dwarf_Addr base __attribute__((unused)), const char *path,
		    const char *link, GElf_Word checksum, char **found_path)
{
	struct search search = { module, checksum, found_path, -1, -1 };
	const pid_t *pid = *data;

	/* libdw would tell those servers what runs here, and wait for them. */
	unsetenv("DEBUGINFOD_URLS");

	for (int i = 0; search.fd < 0 && i < ROOTS; i++) {
		search.root = reach_root(*pid, i);
		if (search.root < 0)
			continue;
		invoker_assume();
		try_build_id(&search);
		try_link(&search, path, link);
		invoker_leave();
		close(search.root);
	}
	return search.fd;
}
