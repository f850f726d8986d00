// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <demangle.h>
#include <elfutils/libdwfl.h>

#include "debug_file.h"
#include "index.h"
#include "symbols.h"
#include "base/util.h"

#define MOST_SEGMENTS 16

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
		.find_debuginfo = debug_file_find,
		.section_address = dwfl_offline_section_address,
		.debuginfo_path = &search_path,
	};
	Dwfl *dwfl = allocated(dwfl_begin(&callbacks));
	Dwfl_Module *module;
	void **data;

	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0) {
		module = dwfl_report_elf(dwfl, path, path, fd, 0, true);
		dwfl_report_end(dwfl, NULL, NULL);
		if (module) {
			dwfl_module_info(module, &data, NULL, NULL, NULL, NULL,
					 NULL, NULL);
			*data = &pid;
			read_module(symbols, module);
		} else {
			close(fd);
		}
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
