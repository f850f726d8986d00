/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions in an ELF file. */
#ifndef ETOP_RECORD_SYMBOLS_H
#define ETOP_RECORD_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct symbol {
	uint64_t start, end; /* offsets in the file */
	char *name; /* mangled */
	struct frame *frame; /* for the caller to use */
};

struct symbols {
	struct symbol *list;
	size_t count, capacity;
};

/*
 * Reads them from the file or its separate debug file, which is looked for by
 * the path, in the process's root and in ours. A broken file has none.
 */
void symbols_read(struct symbols *symbols, int fd, const char *path, pid_t pid);

/* NULL if no function covers the offset. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t offset);

/* As written in the source, without parameters. The caller frees it. */
char *symbol_demangled(const struct symbol *symbol);

void symbols_free(struct symbols *symbols);

#endif
