/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of each address in a file. Each is looked up only once. */
#ifndef ETOP_RECORD_SITES_H
#define ETOP_RECORD_SITES_H

#include "binaries.h"

#define RECENT_SITES 4096

struct site {
	uint64_t offset;
	struct binary *binary;
	const struct rule *rule; /* or NULL */
	struct place *place;
	struct site *next_with_lines;
};

/* Zero it before the first use. The sites belong to their binaries. */
struct sites {
	const struct site *recent[RECENT_SITES];
	struct site *with_lines;
};

const struct site *sites_find(struct sites *sites, struct profile *profile,
			      const struct mapping *mapping, pid_t pid,
			      uint64_t address);

/* Gives their places the source lines and inlined calls that they stand for. */
void sites_finish(struct sites *sites, struct profile *profile);

#endif
