/* SPDX-License-Identifier: GPL-2.0-only */
/* The program and the application that a process belongs to. */
#ifndef ETOP_PROGRAMS_H
#define ETOP_PROGRAMS_H

#include "model.h"

/*
 * The script that an interpreter runs, without its directory. @words is a command
 * line as in /proc, of which every word ends in a NUL. Gives "" for any other
 * program, and for code that is in the command line itself.
 */
void script_in(const char *words, size_t size, char script[SCRIPT_SIZE]);

/* The desktop application that a cgroup is for, or "". */
void app_in(const char *path, char app[APP_SIZE]);

/* Names the processes and exits of a snapshot that is filled, but not finished. */
void name_programs(struct snapshot *now, const struct snapshot *before);

static inline const char *program_of(const struct account *process)
{
	return *process->script ? process->script : process->task.comm;
}

/* A program that is part of no application stands for itself. */
static inline const char *app_of(const struct account *process)
{
	return *process->app ? process->app : program_of(process);
}

#endif
