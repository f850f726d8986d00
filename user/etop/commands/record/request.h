/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of `etop record`. */
#ifndef ETOP_RECORD_REQUEST_H
#define ETOP_RECORD_REQUEST_H

#include <sys/types.h>

#include "calls.h"

#define MOST_OUTPUTS 8

struct output {
	const char *path;
	void (*write)(FILE *stream, const struct profile *profile);
};

struct request {
	/* With neither of the first two, the command is what is profiled. */
	bool all;
	pid_t pid;
	char **command; /* NULL if there is none */
	double seconds; /* infinite if there is no limit */
	int hz;
	size_t rows;
	struct output outputs[MOST_OUTPUTS];
	size_t output_count;
};

/* Returns 0, or EXIT_USAGE after saying why. */
int request_parse(struct request *request, int argc, char **argv);

/* What it asks to profile, in words. The caller frees it. */
char *request_subject(const struct request *request);

#endif
