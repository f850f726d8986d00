/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From the registers of a frame to those of its caller, in a copy of the stack.
 * libdw finds the rule for an address once, and this applies it to each sample.
 */
#ifndef ETOP_RECORD_UNWIND_H
#define ETOP_RECORD_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

#include <elfutils/libdw.h>

#include "profile.h"

struct memory {
	uint64_t address;
	size_t size;
	uint8_t *bytes;
};

/* Returns false if the word, of 4 or 8 bytes, was not copied. */
bool memory_read(const struct memory *memory, uint64_t address, size_t size,
		 uint64_t *word);

struct registers {
	uint64_t values[PROFILE_REGISTERS];
	uint64_t known; /* a mask */
};

/* A file's .eh_frame, in our memory. All zeroes is none. */
struct unwind_tables {
	Elf *elf;
	Dwarf_CFI *cfi;
	struct rule *rules; /* all that were found */
};

void unwind_tables_read(struct unwind_tables *tables, int fd);

/* Every 64-bit process has the same as we do. */
void unwind_tables_of_vdso(struct unwind_tables *tables);

/* For an address as linked. It lasts as long as the tables. NULL if there is none. */
const struct rule *unwind_tables_find(struct unwind_tables *tables,
				      uint64_t address);
void unwind_tables_free(struct unwind_tables *tables);

enum unwound {
	UNWOUND_CALL, /* the registers are now the caller's */
	UNWOUND_SIGNAL, /* they are those of code that was interrupted */
	UNWOUND_START, /* the frame is the first of its thread */
	UNWOUND_BEYOND, /* the caller is outside the copy */
	UNWOUND_LOST,
};

enum unwound unwind_by_rule(struct registers *registers,
			    const struct rule *rule,
			    const struct memory *stack);
enum unwound unwind_by_frame_pointer(struct registers *registers,
				     size_t word_size,
				     const struct memory *stack);

#endif
