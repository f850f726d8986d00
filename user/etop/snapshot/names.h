/* SPDX-License-Identifier: GPL-2.0-only */
/* What people call users, commands and cgroups. A name may hold any bytes. */
#ifndef ETOP_NAMES_H
#define ETOP_NAMES_H

#include <stdbool.h>

#include <etop.h>

#include "base/text.h"

#define LONGEST_COMMAND_LINE 4096

/* Its name, or else its number, for as long as the program runs. NULL for -1. */
const char *user_name(uid_t uid);

/* A process's command line, with a NUL after each word. Returns its size. */
size_t command_words(pid_t pid, char words[LONGEST_COMMAND_LINE]);

/* The same with blanks between the words, or "". The caller frees it. */
char *command_line(pid_t pid);

/* How much of a task's name is left without the "/3" of "ksoftirqd/3". */
int comm_stem(const char *comm);

/* Whether its container has a runtime's 64 digits for an ID, and not a name. */
bool workload_has_full_id(const struct etop_workload *workload);

/* As the runtimes' own tools abbreviate it. Names stay whole. */
struct text workload_short_id(const struct etop_workload *workload);

/*
 * The container, pod, virtual machine, job or unit, whichever says most, or
 * NULL. The caller frees it.
 */
char *workload_label(const struct etop_workload *workload);

#endif
