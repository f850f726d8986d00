/* SPDX-License-Identifier: GPL-2.0-only */
/* What etop knows of CPython's insides. bpf/profile_python.h lists the frames. */
#ifndef ETOP_RECORD_PYTHON_H
#define ETOP_RECORD_PYTHON_H

#include "calls.h"
#include "profile.h"
#include "symbols.h"

/* Of the file that holds an interpreter. All zeroes is any other file. */
struct python {
	char version[24];
	bool known;
	struct profile_python layout; /* with an address as linked */
	/* Offsets in strings and in bytes objects */
	uint32_t string_length, string_state, ascii_text;
	uint32_t bytes_size, bytes_data;
};

void python_recognise(struct python *python, const struct symbols *symbols,
		      int fd);

/* A function, a class's body or a module. Free it with free(). */
struct python_code {
	uint64_t id;
	struct frame *frame;
	int first_line;
	uint64_t last_position;
	struct place *last_place;
	size_t size;
	uint8_t lines[];
};

struct python_code *python_code_new(const struct python *python,
				    const struct profile_code *sent,
				    struct profile *profile);

/* The line that a position in its bytecode is on. */
struct place *python_code_place(struct python_code *code, uint64_t position,
				struct profile *profile);

#endif
