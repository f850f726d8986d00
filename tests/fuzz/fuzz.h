/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzz targets share. docs/testing.md describes their inputs. */
#ifndef FUZZ_H
#define FUZZ_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <json.h>

#include "base/text.h"
#include "base/util.h"

#define CHECK(condition) \
	((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* A NUL follows the input, which the target may change. */
typedef void target_fn(char *input, size_t size);
target_fn fuzz_arguments, fuzz_baseline, fuzz_frames, fuzz_keys, fuzz_machine,
	fuzz_meter, fuzz_names, fuzz_record, fuzz_replies;

/* fuzzer.c */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
_Noreturn void check_failed(const char *file, int line, const char *condition);

/* Each is a whole text, which this frees. */
void check_json(char *text);
void check_printable(char *text);

/*
 * world.c: while a target runs, its files are in an empty directory, its clock is
 * made up, and no source gets a thread.
 */
void world_enter(void);
void world_leave(void);
void give_file(const char *path, const char *bytes, size_t size);
void give_link(const char *path, const char *target);

/* Writes lines of "/PATH:TEXT", as grep -r prints them, up to any other line. */
void give_files(char **lines);

/* Those that were started, until world_leave(). */
extern struct source *started_sources;

/* If it is set, exit() and etop_open() jump to it. Otherwise exit() is a fault. */
extern jmp_buf *way_out;

/* module.c: answers the library from these bytes. */
void module_load(const char *replies, size_t size);

#endif
