/* SPDX-License-Identifier: GPL-2.0-only */
/* The same energy under Kepler's names, for the dashboards that expect them. */
#ifndef ETOP_EXPORT_KEPLER_H
#define ETOP_EXPORT_KEPLER_H

#include "charges.h"

enum kepler_kind {
	KEPLER_PROCESS,
	KEPLER_CONTAINER,
	KEPLER_POD,
	KEPLER_VM,
	KEPLER_KINDS
};

struct kepler {
	const char *node_name;
	struct family families[KEPLER_KINDS];
	double usage; /* of all CPUs in the last round, from 0 to 1; or NaN */
};

/* These are as for struct charges. */
void kepler_init(struct kepler *kepler, size_t most, const char *node_name);
void kepler_free(struct kepler *kepler);
void kepler_add(struct kepler *kepler, struct pods *pods,
		const struct snapshot *now, const struct snapshot *before);
void kepler_retire(struct kepler *kepler);
void kepler_write(FILE *file, const struct kepler *kepler,
		  const struct charges *charges, const struct snapshot *now);

#endif
