/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a command in the manner of GNU time: it has our streams and terminal,
 * we outlive the signals that end it, and its status becomes ours. Under sudo
 * it runs as the invoker.
 */
#ifndef ETOP_SPAWN_H
#define ETOP_SPAWN_H

#include <stdbool.h>
#include <sys/types.h>

/* Statuses that commands leave to whoever runs them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child {
	const char *name;
	pid_t pid;
	int channel; /* to the child, until it starts */
	bool ended;
	int status; /* then: its exit status, or 128 plus the signal */
	int interrupted; /* the signal that asked us to stop, or 0 */
};

/*
 * From now on, the signals that would end us are read from the descriptor that
 * this returns. So is the end of a child. It comes before the first spawn.
 */
int spawn_catch_signals(void);

/*
 * Forks a child, which waits for spawn_start(), so that it can be watched from
 * its first instruction. If that never comes, it leaves when we do. Returns 0,
 * or EXIT_OWN_FAILURE after saying why.
 */
int spawn_prepare(struct child *child, char **argv);

/* Returns 0 once the command runs, or else a status after saying why. */
int spawn_start(struct child *child);

/* Waits for one signal. Passes it on, or notes that the child has ended. */
void spawn_take_signal(struct child *child, int signals);

#endif
