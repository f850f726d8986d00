// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <demangle.h>
#include <elfutils/libdwfl.h>

#include "base/text.h"
#include "reach.h"
#include "system/invoker.h"
#include "symbols.h"
#include "base/util.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MOST_ID_BYTES 64
#define MOST_SEGMENTS 16

/* For a separate debug file, by its build ID or its debug link. */
struct search {
	Dwfl_Module *module;
	GElf_Word checksum;
	char **found_path;
	int root;
	int fd; /* -1 until it is found */
};

__attribute__((format(printf, 2, 3))) static void
try_path(struct search *search, const char *format, ...)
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

/*
 * This replaces libdw's own search, which opens whatever a program names. It opens
 * only ordinary files, with the invoker's rights. The module's data points to the
 * PID of a process that mapped it.
 */
static int find_debug_file(Dwfl_Module *module, void **data,
			   const char *name __attribute__((unused)),
			   Dwarf_Addr base __attribute__((unused)),
			   const char *path, const char *link,
			   GElf_Word checksum, char **found_path)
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

/* The parts of the file that hold code, at the addresses that libdw gives. */
struct segments {
	GElf_Phdr list[MOST_SEGMENTS];
	size_t count;
};

static void read_segments(struct segments *segments, Dwfl_Module *module)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Phdr header;

	segments->count = 0;
	for (int i = 0;
	     segments->count < MOST_SEGMENTS && gelf_getphdr(elf, i, &header);
	     i++) {
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X))
			continue;
		header.p_vaddr += bias;
		segments->list[segments->count++] = header;
	}
}

static bool find_offset(const struct segments *segments, GElf_Addr address,
			uint64_t *offset)
{
	for (size_t i = 0; i < segments->count; i++) {
		const GElf_Phdr *segment = &segments->list[i];

		*offset = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

/*
 * A symbol without a size is left out. In a stripped file it would lend its
 * name to whatever follows.
 */
static void read_module(struct symbols *symbols, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);
	struct segments segments;

	read_segments(&segments, module);
	for (int i = 0; i < count; i++) {
		GElf_Addr address;
		uint64_t offset;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(
			module, i, &entry, &address, NULL, NULL, NULL);

		if (!name || !*name || !entry.st_size ||
		    (GELF_ST_TYPE(entry.st_info) != STT_FUNC &&
		     GELF_ST_TYPE(entry.st_info) != STT_GNU_IFUNC) ||
		    !find_offset(&segments, address, &offset))
			continue;
		symbols->list = make_room(symbols->list, &symbols->capacity,
					  symbols->count,
					  sizeof(struct symbol));
		symbols->list[symbols->count++] = (struct symbol){
			.start = offset,
			.end = offset + entry.st_size,
			/* Without its version, as in memcpy@@GLIBC_2.14. */
			.name = allocated(
				strndup(name, 1 + strcspn(name + 1, "@"))),
		};
	}
}

/* Of several names for one function, the plainest comes last, and is found. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	int order = COMPARE(a->start, b->start);

	if (!order)
		order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	if (!order)
		order = COMPARE(strlen(b->name), strlen(a->name));
	return order ? order : strcmp(b->name, a->name);
}

void symbols_read(struct symbols *symbols, int fd, const char *path, pid_t pid)
{
	char *search_path = "";
	const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
		.debuginfo_path = &search_path,
	};
	Dwfl *dwfl = allocated(dwfl_begin(&callbacks));
	Dwfl_Module *module;
	void **data;

	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	module = fd < 0 ? NULL : dwfl_report_elf(dwfl, path, path, fd, 0, true);
	dwfl_report_end(dwfl, NULL, NULL);
	if (module) {
		dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL,
				 NULL);
		*data = &pid;
		read_module(symbols, module);
	} else if (fd >= 0) {
		close(fd);
	}
	dwfl_end(dwfl);
	if (symbols->count)
		qsort(symbols->list, symbols->count, sizeof(struct symbol),
		      compare_symbols);
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t offset)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->list[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || offset >= symbols->list[low - 1].end)
		return NULL;
	return &symbols->list[low - 1];
}

char *symbol_demangled(const struct symbol *symbol)
{
	char *name = cplus_demangle(symbol->name, DMGL_AUTO);

	return name ? name : allocated(strdup(symbol->name));
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++)
		free(symbols->list[i].name);
	free(symbols->list);
}
