/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions in an ELF file. */
#ifndef ETOP_RECORD_SYMBOLS_H
#define ETOP_RECORD_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <gelf.h>

#define MOST_SEGMENTS 16

/* The symbols by which a runtime is recognised and read. */
enum landmark {
	PYTHON_EVAL,
	PYTHON_RUNTIME,
	PYTHON_VERSION,
	NODE_REGISTER,
	JVM_FIELDS,
	JVM_TYPES,
	LANDMARKS
};

struct symbol {
	uint64_t start, end; /* offsets in the file */
	char *name; /* mangled */
};

struct symbols {
	struct symbol *list;
	size_t count, capacity;
	GElf_Phdr segments[MOST_SEGMENTS]; /* all that are loaded */
	size_t segment_count;
	uint64_t landmarks
		[LANDMARKS]; /* addresses as linked; 0 if it has none */
};

/*
 * Reads them from the file or its separate debug file, which is looked for by
 * the path, in the process's root and in ours. A broken file has none.
 */
void symbols_read(struct symbols *symbols, int fd, const char *path, pid_t pid);

/* NULL if no function covers the offset. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t offset);

/* From an offset in the file to an address as linked, and back. Else UINT64_MAX. */
uint64_t symbols_address(const struct symbols *symbols, uint64_t offset);
uint64_t symbols_offset(const struct symbols *symbols, uint64_t address);

/* Opens its separate debug file, or else returns -1. */
int symbols_open_debug_file(Elf *program, const char *path, pid_t pid);

/* As written in the source, without parameters. The caller frees it. */
char *demangled(const char *name);

void symbols_free(struct symbols *symbols);

#endif
