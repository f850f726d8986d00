/* SPDX-License-Identifier: GPL-2.0-only */
/* The viewer's flags. */
#ifndef ETOP_OPTIONS_H
#define ETOP_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define MOST_PIDS 64
#define SHORTEST_DELAY_S 0.01
#define LONGEST_DELAY_S 86400

struct options {
	bool batch;
	bool json;
	bool threads;
	bool help;
	bool version;
	long frames; /* 0 for no end */
	double delay_s;
	size_t pid_count; /* 0 for all */
	pid_t pids[MOST_PIDS];
};

/* Returns 0, or EXIT_USAGE after saying why. */
int options_parse(struct options *options, int argc, char **argv);

bool options_select(const struct options *options, pid_t pid);

#endif
