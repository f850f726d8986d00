// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tree.h"
#include "use.h"
#include "base/util.h"

#define REST "-rest"

void tree_add(struct device_tree *tree, const struct etop_device *device,
	      uint64_t until_ns)
{
	tree->rows = make_room(tree->rows, &tree->capacity, tree->count,
			       sizeof(*tree->rows));
	tree->rows[tree->count++] =
		(struct device_row){ *device, until_ns, NAN, NAN, 0 };
}

void tree_add_probe(struct device_tree *tree, const struct etop_probe *probe)
{
	tree->probes = make_room(tree->probes, &tree->probe_capacity,
				 tree->probe_count, sizeof(*probe));
	tree->probes[tree->probe_count++] = *probe;
}

/* A probe that was just activated has nothing to say of the time before. */
static uint64_t known_until(const struct device_tree *tree,
			    const struct etop_device *device)
{
	uint64_t earliest = ETOP_ABSENT;

	for (size_t i = 0; i < tree->probe_count; i++) {
		const struct etop_probe *probe = &tree->probes[i];

		if (!strcmp(probe->name, device->source) &&
		    probe->state == ETOP_ACTIVE && probe->time_ns < earliest)
			earliest = probe->time_ns;
	}
	return earliest != ETOP_ABSENT && earliest > device->time_ns ?
		       earliest :
		       device->time_ns;
}

int tree_read(struct device_tree *tree, struct etop *etop, unsigned int flags)
{
	struct etop_cursor probes = { 0 }, devices = { 0 };
	struct etop_probe probe;
	struct etop_device device;
	struct etop_info info;
	int got;

	tree->count = tree->probe_count = 0;
	while ((got = etop_next_probe(etop, &probes, &probe, sizeof(probe))) >
	       0)
		tree_add_probe(tree, &probe);
	if (!got)
		got = etop_get_info(etop, &info, sizeof(info));
	if (got)
		return got;
	while ((got = etop_next_device(etop, flags, &devices, &device,
				       sizeof(device))) > 0)
		tree_add(tree, &device,
			 device.partial || device.origin & ETOP_EXTRAPOLATED ?
				 info.now_ns :
				 known_until(tree, &device));
	return got;
}

void tree_free(struct device_tree *tree)
{
	free(tree->rows);
	free(tree->probes);
	*tree = (struct device_tree){ 0 };
}

const struct device_row *tree_find(const struct device_tree *tree,
				   const char *name)
{
	for (size_t i = 0; i < tree->count; i++)
		if (!strcmp(tree->rows[i].device.name, name))
			return &tree->rows[i];
	return NULL;
}

bool tree_has_active_probe(const struct device_tree *tree)
{
	for (size_t i = 0; i < tree->probe_count; i++)
		if (tree->probes[i].state == ETOP_ACTIVE)
			return true;
	return false;
}

/* The child that follows @at, of those that add up to @parent; or NULL. */
static const struct device_row *next_child(const struct device_tree *tree,
					   const struct device_row *parent,
					   const struct device_row *at)
{
	int32_t depth = parent->device.depth;

	while (++at < tree->rows + tree->count && at->device.depth > depth)
		if (at->device.depth == depth + 1 && !at->device.partial)
			return at;
	return NULL;
}

bool tree_is_leaf(const struct device_tree *tree, const struct device_row *row)
{
	return !next_child(tree, row, row);
}

/* A leaf that gets children hands its joules on to its "-rest". */
static uint64_t last_reading(const struct device_tree *before, const char *name)
{
	const struct device_row *row = tree_find(before, name);
	const char *rest = strrchr(name, '-');
	char parent[ETOP_NAME_MAX];

	if (!row && rest && !strcmp(rest, REST)) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(rest - name),
			 name);
		row = tree_find(before, parent);
	}
	return row && tree_is_leaf(before, row) ? or_zero(row->device.uj) : 0;
}

uint64_t tree_leaf_gain(const struct device_tree *tree,
			const struct device_row *row,
			const struct device_tree *before)
{
	if (row->device.partial || !tree_is_leaf(tree, row))
		return ETOP_ABSENT;
	return excess(row->device.uj, last_reading(before, row->device.name));
}

/* Between its own samples, so that a slow source does not beat against ours. */
static double leaf_watts(struct device_row *now,
			 const struct device_row *before)
{
	if (!before || now->device.uj == ETOP_ABSENT ||
	    before->device.uj == ETOP_ABSENT ||
	    now->device.state > ETOP_ACTIVE ||
	    before->device.state > ETOP_ACTIVE)
		return NAN;
	now->seconds = ((double)now->until_ns - (double)before->until_ns) / 1e9;
	if (now->seconds <= 0)
		return isnan(before->watts) &&
				       now->device.power_uw != ETOP_ABSENT ?
			       (double)now->device.power_uw / 1e6 :
			       before->watts;
	return fmax((double)now->device.uj - (double)before->device.uj, 0) /
	       1e6 / now->seconds;
}

/* Whether anything in it is being measured now. */
static bool is_live(const struct device_tree *tree,
		    const struct device_row *row)
{
	const struct device_row *end = tree->rows + tree->count, *at = row;

	do {
		if (at->device.state == ETOP_ACTIVE)
			return true;
	} while (++at < end && at->device.depth > row->device.depth);
	return false;
}

static double sum_watts(const struct device_tree *tree,
			const struct device_row *parent)
{
	const struct device_row *child = parent;
	bool any = false;
	double sum = 0;

	while ((child = next_child(tree, parent, child))) {
		if (!is_live(tree, child))
			continue;
		sum += child->watts;
		any = true;
	}
	return any ? sum : NAN;
}

/* The active probe that measures just this device, or NULL. */
static const struct etop_probe *probe_of(const struct device_tree *tree,
					 const char *name)
{
	for (size_t i = 0; i < tree->probe_count; i++)
		if (tree->probes[i].state == ETOP_ACTIVE &&
		    !strcmp(tree->probes[i].devices, name))
			return &tree->probes[i];
	return NULL;
}

/* A probe's own samples are steadier than the sum of what is inside it. */
static double parent_watts(const struct device_tree *tree,
			   const struct device_row *row,
			   const struct device_tree *before)
{
	const struct etop_probe *now = probe_of(tree, row->device.name);
	const struct etop_probe *old = probe_of(before, row->device.name);
	const struct device_row *old_row = tree_find(before, row->device.name);

	if (!now)
		return sum_watts(tree, row);
	if (!old || old->number != now->number)
		return NAN;
	if (now->time_ns == old->time_ns)
		return old_row && !isnan(old_row->watts) ? old_row->watts :
							   sum_watts(tree, row);
	return 1e3 * (double)(now->uj - old->uj) /
	       (double)(now->time_ns - old->time_ns);
}

void tree_find_watts(struct device_tree *tree, const struct device_tree *before)
{
	for (size_t i = tree->count; i--;) {
		struct device_row *row = &tree->rows[i];
		const struct device_row *old =
			tree_find(before, row->device.name);

		row->zero_uj = old ? old->zero_uj : 0;
		row->watts = tree_is_leaf(tree, row) ?
				     leaf_watts(row, old) :
				     parent_watts(tree, row, before);
	}
}

double tree_provided_watts(const struct device_tree *tree, int energy_class)
{
	const struct device_row *whole = NULL;
	bool provided = false;

	for (size_t i = 0; i < tree->count; i++) {
		const struct etop_device *device = &tree->rows[i].device;

		if (device->energy_class != energy_class)
			continue;
		if (device->depth == 1)
			whole = &tree->rows[i];
		provided |= device->power_uw != ETOP_ABSENT;
	}
	return whole && provided ? whole->watts : NAN;
}

double tree_seconds_left(const struct device_tree *tree)
{
	const struct device_row *system = tree_find(tree, "system");

	if (!system || system->device.state != ETOP_ACTIVE ||
	    !(system->watts > 0))
		return NAN;
	return etop_joules(system->device.stored_uj) / system->watts;
}
