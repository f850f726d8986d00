// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "lines.h"
#include "reach.h"
#include "symbols.h"
#include "base/util.h"
#include "system/invoker.h"

#define MOST_DEBUG_BYTES (1L << 31)
#define MOST_SCOPES 256

struct span {
	uint64_t start, end;
	Dwarf_Die entry;
	struct spans *inner; /* its functions or scopes, once they are needed */
};

/* Spans */

static int add_spans(Dwarf_Die *entry, void *context)
{
	struct spans *spans = context;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		/* The linker leaves what it has discarded at 0. */
		if (!start || start >= end)
			continue;
		spans->list = make_room(spans->list, &spans->capacity,
					spans->count, sizeof(struct span));
		spans->list[spans->count++] =
			(struct span){ start, end, *entry, NULL };
	}
	return DWARF_CB_OK;
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void sort_spans(struct spans *spans)
{
	if (spans->count)
		qsort(spans->list, spans->count, sizeof(struct span), by_start);
}

static int compare_address(const void *key, const void *item)
{
	const struct span *span = item;
	uint64_t address = *(const uint64_t *)key;

	return address < span->start ? -1 : address >= span->end;
}

static struct span *find_span(const struct spans *spans, uint64_t address)
{
	return spans->count ? bsearch(&address, spans->list, spans->count,
				      sizeof(struct span), compare_address) :
			      NULL;
}

/* Files */

static bool has_debug_info(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header))
		if (header.sh_type != SHT_NOBITS &&
		    strstr(elf_strptr(elf, names, header.sh_name) ?: "",
			   "debug_info"))
			return true;
	return false;
}

/* NULL unless it has debug information. Nothing is left mapped or open. */
static Elf *copy_file(int fd)
{
	struct stat file;
	bool wanted;
	Elf *elf;

	if (fd < 0 || fstat(fd, &file) || file.st_size > MOST_DEBUG_BYTES)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	wanted = has_debug_info(elf);
	elf_end(elf);
	elf = wanted ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (!elf_cntl(elf, ELF_C_FDREAD))
		return elf;
	elf_end(elf);
	return NULL;
}

/* libdw would open whatever the file names for it, with our rights. */
static Elf *copy_shared(const char *path, const void *id, ssize_t id_size,
			pid_t pid)
{
	for (int i = 0; i < ROOTS; i++) {
		int root = reach_root(pid, i), fd;
		const void *own_id;
		Elf *elf;

		invoker_assume();
		fd = reach_open(reach_handle(root, path));
		invoker_leave();
		if (root >= 0)
			close(root);
		if (fd < 0)
			continue;
		elf = copy_file(fd);
		close(fd);
		if (elf && dwelf_elf_gnu_build_id(elf, &own_id) == id_size &&
		    !memcmp(own_id, id, id_size))
			return elf;
		elf_end(elf);
	}
	return NULL;
}

void lines_read(struct lines *lines, int fd, const char *path, pid_t pid)
{
	Elf *program;

	lines->pid = pid;
	lines->copy = copy_file(fd);
	if (lines->copy)
		return;
	program = elf_begin(fd, ELF_C_READ, NULL);
	fd = symbols_open_debug_file(program, path, pid);
	elf_end(program);
	lines->copy = copy_file(fd);
	if (fd >= 0)
		close(fd);
}

static Dwarf *dwarf_in(Elf *elf)
{
	return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

static void parse(struct lines *lines)
{
	const char *shared_path;
	const void *id;
	ssize_t id_size;
	Dwarf_Die unit;

	lines->parsed = true;
	lines->dwarf = dwarf_in(lines->copy);
	if (!lines->dwarf)
		return;
	id_size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &shared_path, &id);
	if (id_size > 0)
		lines->shared_copy =
			copy_shared(shared_path, id, id_size, lines->pid);
	lines->shared = dwarf_in(lines->shared_copy);
	if (id_size && !lines->shared)
		return;
	if (lines->shared)
		dwarf_setalt(lines->dwarf, lines->shared);

	/* Not every compiler writes .debug_aranges, which libdw's search needs. */
	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit, NULL);)
		add_spans(&unit, &lines->units);
	sort_spans(&lines->units);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_SCOPES. */
static void free_spans(struct spans *spans)
{
	for (size_t i = 0; i < spans->count; i++) {
		if (spans->list[i].inner)
			free_spans(spans->list[i].inner);
		free(spans->list[i].inner);
	}
	free(spans->list);
}

void lines_free(struct lines *lines)
{
	free_spans(&lines->units);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	elf_end(lines->copy);
	elf_end(lines->shared_copy);
}

/* Addresses */

static const char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute name;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &name)) ?:
		       dwarf_diename(function);
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
	return number;
}

static void note_call(struct source_line *caller, Dwarf_Die *unit,
		      Dwarf_Die *call)
{
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL))
		caller->file = dwarf_filesrc(
			files, number_of(call, DW_AT_call_file), NULL, NULL);
	caller->line = (int)(number_of(call, DW_AT_call_line) & INT_MAX);
}

/* An interpreter's loop can have thousands of scopes, so they are listed once. */
static struct span *find_inner(struct span *outer, uint64_t address,
			       bool is_unit)
{
	Dwarf_Die child;

	if (outer->inner)
		return find_span(outer->inner, address);
	outer->inner = allocated(calloc(1, sizeof(struct spans)));
	if (is_unit)
		dwarf_getfuncs(&outer->entry, add_spans, outer->inner, 0);
	else
		for (int none = dwarf_child(&outer->entry, &child); !none;
		     none = dwarf_siblingof(&child, &child))
			add_spans(&child, outer->inner);
	sort_spans(outer->inner);
	return find_span(outer->inner, address);
}

int lines_find(struct lines *lines, uint64_t address,
	       struct source_line found[MOST_INLINED])
{
	struct span *unit, *scope;
	struct source_line *inner = found;
	Dwarf_Line *line;

	if (!lines->parsed)
		parse(lines);
	*inner = (struct source_line){ 0 };
	unit = find_span(&lines->units, address);
	if (!unit)
		return 1;
	scope = find_inner(unit, address, true);
	if (scope)
		inner->function = name_of(&scope->entry);
	for (int i = 0; scope && i < MOST_SCOPES &&
			(scope = find_inner(scope, address, false));
	     i++) {
		if (dwarf_tag(&scope->entry) != DW_TAG_inlined_subroutine)
			continue;
		note_call(inner, &unit->entry, &scope->entry);
		if (inner + 1 == found + MOST_INLINED)
			return MOST_INLINED;
		*++inner = (struct source_line){ .function = name_of(
							 &scope->entry) };
	}
	line = dwarf_getsrc_die(&unit->entry, address);
	if (line) {
		inner->file = dwarf_linesrc(line, NULL, NULL);
		dwarf_lineno(line, &inner->line);
	}
	return (int)(inner - found) + 1;
}
