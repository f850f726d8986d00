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
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <zlib.h>

#include "base/text.h"
#include "reach.h"
#include "system/invoker.h"
#include "symbols.h"
#include "base/util.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MOST_ID_BYTES 64
#define PAGE_BYTES 4096

/* For a separate debug file, by its build ID or its debug link. */
struct search {
	const unsigned char *id;
	ssize_t id_size; /* 0 or less if the program has none */
	const char *link; /* or NULL */
	GElf_Word checksum;
	int root;
	int fd; /* -1 until it is found */
};

static GElf_Word checksum_of(int fd)
{
	unsigned char chunk[BUFSIZ];
	uLong sum = crc32(0, NULL, 0);
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, chunk, sizeof(chunk), at)) > 0;
	     at += got)
		sum = crc32(sum, chunk, got);
	return sum;
}

static bool is_sought(const struct search *search, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool same = elf_kind(elf) == ELF_K_ELF;
	const void *id;

	if (same && search->id_size > 0)
		same = dwelf_elf_gnu_build_id(elf, &id) == search->id_size &&
		       !memcmp(id, search->id, search->id_size);
	else if (same)
		same = search->link && checksum_of(fd) == search->checksum;
	elf_end(elf);
	return same;
}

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
	if (fd >= 0 && is_sought(search, fd))
		search->fd = fd;
	else if (fd >= 0)
		close(fd);
}

static void try_build_id(struct search *search)
{
	char hex[2 * MOST_ID_BYTES + 1];

	if (search->id_size < 2 || search->id_size > MOST_ID_BYTES)
		return;
	for (ssize_t i = 0; i < search->id_size; i++)
		sprintf(hex + 2 * i, "%02x", search->id[i]);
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

/* It opens only ordinary files, with the invoker's rights. */
int symbols_open_debug_file(Elf *program, const char *path, pid_t pid)
{
	struct search search = { .fd = -1 };
	const void *id = NULL;

	if (elf_kind(program) != ELF_K_ELF)
		return -1;
	search.id_size = dwelf_elf_gnu_build_id(program, &id);
	search.id = id;
	search.link = dwelf_elf_gnu_debuglink(program, &search.checksum);
	for (int i = 0; search.fd < 0 && i < ROOTS; i++) {
		search.root = reach_root(pid, i);
		if (search.root < 0)
			continue;
		invoker_assume();
		try_build_id(&search);
		try_link(&search, path, search.link);
		invoker_leave();
		close(search.root);
	}
	return search.fd;
}

/*
 * This replaces libdw's own search, which opens whatever a program names. The
 * module's data points to the PID of a process that mapped it.
 */
static int find_debug_file(Dwfl_Module *module, void **data,
			   const char *name __attribute__((unused)),
			   Dwarf_Addr base __attribute__((unused)),
			   const char *path,
			   const char *link __attribute__((unused)),
			   GElf_Word checksum __attribute__((unused)),
			   char **found_path __attribute__((unused)))
{
	GElf_Addr bias;

	return symbols_open_debug_file(dwfl_module_getelf(module, &bias), path,
				       *(const pid_t *)*data);
}

static void read_segments(struct symbols *symbols, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; symbols->segment_count < MOST_SEGMENTS &&
			gelf_getphdr(elf, i, &header);
	     i++)
		if (header.p_type == PT_LOAD)
			symbols->segments[symbols->segment_count++] = header;
}

uint64_t symbols_address(const struct symbols *symbols, uint64_t offset)
{
	for (size_t i = 0; i < symbols->segment_count; i++) {
		const GElf_Phdr *segment = &symbols->segments[i];

		/* A mapping of code starts on the page that the code starts in. */
		if (segment->p_flags & PF_X &&
		    offset >= segment->p_offset -
				      segment->p_offset % PAGE_BYTES &&
		    offset < segment->p_offset + segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return UINT64_MAX;
}

uint64_t symbols_offset(const struct symbols *symbols, uint64_t address)
{
	for (size_t i = 0; i < symbols->segment_count; i++) {
		const GElf_Phdr *segment = &symbols->segments[i];

		if (address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	}
	return UINT64_MAX;
}

static void note_landmark(struct symbols *symbols, const char *name,
			  uint64_t address)
{
	static const char *const names[LANDMARKS] = {
		[PYTHON_EVAL] = "PyEval_EvalCode",
		[PYTHON_RUNTIME] = "_PyRuntime",
		[PYTHON_VERSION] = "Py_Version",
		[NODE_REGISTER] = "node_module_register",
		[JVM_FIELDS] = "gHotSpotVMStructs",
		[JVM_TYPES] = "gHotSpotVMTypes",
	};

	for (int i = 0; i < LANDMARKS; i++)
		if (*name == *names[i] && !strcmp(name, names[i]))
			symbols->landmarks[i] = address;
}

/*
 * A symbol without a size is left out. In a stripped file it would lend its
 * name to whatever follows.
 */
static void read_module(struct symbols *symbols, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);
	GElf_Addr bias = 0;

	read_segments(symbols, dwfl_module_getelf(module, &bias));
	for (int i = 0; i < count; i++) {
		GElf_Addr address;
		uint64_t offset;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(
			module, i, &entry, &address, NULL, NULL, NULL);

		if (!name || !*name || !entry.st_size)
			continue;
		note_landmark(symbols, name, address - bias);
		offset = symbols_offset(symbols, address - bias);
		if ((GELF_ST_TYPE(entry.st_info) != STT_FUNC &&
		     GELF_ST_TYPE(entry.st_info) != STT_GNU_IFUNC) ||
		    offset == UINT64_MAX)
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
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *dwfl = allocated(dwfl_begin(&callbacks));
	Dwfl_Module *module = NULL;
	void **data;

	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		module = dwfl_report_elf(dwfl, path, path, fd, 0, true);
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

char *demangled(const char *name)
{
	/* What compilers add to the copies and pieces that they make of a function. */
	static const char *const endings[] = { ".cold",	     ".constprop.",
					       ".isra.",     ".llvm.",
					       ".lto_priv.", ".part." };
	char *plain = allocated(strdup(name)), *written;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		char *ending = strstr(plain, endings[i]);

		if (ending && strchr(".0123456789", ending[strlen(endings[i])]))
			*ending = '\0';
	}
	/* It knows C++ and both of Rust's schemes. */
	written = cplus_demangle(plain, DMGL_AUTO);
	if (!written)
		return plain;
	free(plain);
	return written;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++)
		free(symbols->list[i].name);
	free(symbols->list);
}
