/* SPDX-License-Identifier: GPL-2.0-only */
/* The device tree at one moment, and its watts since an earlier one. */
#ifndef ETOP_TREE_H
#define ETOP_TREE_H

#include <stdbool.h>

#include <etop.h>

/* What a meter of the whole system shows beyond all other devices. */
#define REST_DEVICE "other-rest"

struct device_row {
	struct etop_device device;
	uint64_t until_ns; /* its joules are those drawn before this time */
	double watts; /* NaN if they are not known */
	double seconds; /* of a leaf: the time that its new joules cover, or NaN */
	uint64_t zero_uj; /* where a viewer counts from; handed on by name */
};

/* All zeroes is an empty one. Parents come before their children. */
struct device_tree {
	struct device_row *rows;
	size_t count, capacity;
	struct etop_probe *probes;
	size_t probe_count, probe_capacity;
};

/* The flags are those of etop_next_device(). Returns 0 or a library error. */
int tree_read(struct device_tree *tree, struct etop *etop, unsigned int flags);
void tree_add(struct device_tree *tree, const struct etop_device *device,
	      uint64_t until_ns);
void tree_add_probe(struct device_tree *tree, const struct etop_probe *probe);
void tree_find_watts(struct device_tree *tree,
		     const struct device_tree *before);
void tree_free(struct device_tree *tree);

/* NULL if there is no such device. */
const struct device_row *tree_find(const struct device_tree *tree,
				   const char *name);

bool tree_has_active_probe(const struct device_tree *tree);

/* Whether it has no children that it is the sum of. */
bool tree_is_leaf(const struct device_tree *tree, const struct device_row *row);

/* What a leaf has drawn since @before. Absent for any other row. */
uint64_t tree_leaf_gain(const struct device_tree *tree,
			const struct device_row *row,
			const struct device_tree *before);

/* The watts of a class, if a provider reports any of it. Otherwise NaN. */
double tree_provided_watts(const struct device_tree *tree, int energy_class);

/* How long the batteries last at this rate. NaN unless they power the system. */
double tree_seconds_left(const struct device_tree *tree);

#endif
