/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module counts of itself, under the names that JSON and metrics share. */
#ifndef ETOP_HEALTH_H
#define ETOP_HEALTH_H

#include <stdbool.h>

#include <etop.h>

#define HEALTH_COUNTS 15

struct health_count {
	const char *name, *help;
	size_t offset; /* in struct etop_info */
	bool is_cost;
	bool is_time; /* in nanoseconds there, and in seconds under this name */
};

extern const struct health_count health_counts[HEALTH_COUNTS];

static inline uint64_t health_read(const struct health_count *count,
				   const struct etop_info *info)
{
	return *(const uint64_t *)((const char *)info + count->offset);
}

#endif
