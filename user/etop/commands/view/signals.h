/* SPDX-License-Identifier: GPL-2.0-only */
/* Sending a signal to the processes that a row stood for when it was chosen. */
#ifndef ETOP_VIEW_SIGNALS_H
#define ETOP_VIEW_SIGNALS_H

#include "table.h"

struct targets {
	struct target {
		pid_t pid;
		uint64_t
			id; /* of its account, since the PID may be used again */
	} * processes;
	size_t count, capacity;
	struct text name; /* printable */
};

/* Returns false if the row is not of live processes, a program or an application. */
bool targets_choose(struct targets *targets, const struct table *table,
		    const struct row *row);

/* Returns what happened, as a sentence. */
struct text targets_signal(const struct targets *targets, struct etop *etop,
			   int signal);

#endif
