// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "marks.h"

void snapshot_each_mark(const struct snapshot *snapshot,
			void (*visit)(const struct mark *mark, void *context),
			void *context)
{
	const struct account_list *cgroups = &snapshot->cgroups;
	const struct device_tree *tree = &snapshot->tree;

	if (!snapshot->processes.taken)
		return;
	for (int id = 0; id <= ACCOUNT_UNATTRIBUTED; id++)
		visit(&(struct mark){ MARK_MACHINE, id, "",
				      snapshot->machine[id].read[MEASURE_UJ] },
		      context);
	for (size_t i = 0; i < snapshot->processes.count; i++) {
		const struct account *row = &snapshot->processes.rows[i];

		visit(&(struct mark){ MARK_PROCESS, row->id, row->script,
				      row->read[MEASURE_UJ] },
		      context);
	}
	for (size_t i = 0; i < cgroups->count; i++) {
		const struct account *row = &cgroups->rows[i];

		/* The highest id tells later cgroups from those that are gone. */
		if (!cgroup_is_final(row) || i + 1 == cgroups->count)
			visit(
				&(struct mark){
					MARK_CGROUP, row->id, "",
					row->cgroup.own_read[MEASURE_UJ] },
				context);
	}
	for (size_t i = 0; i < tree->count; i++) {
		const struct etop_device *device = &tree->rows[i].device;

		if (!device->partial && tree_is_leaf(tree, &tree->rows[i]))
			visit(&(struct mark){ MARK_DEVICE, i, device->name,
					      device->uj },
			      context);
	}
}

void snapshot_restore(struct snapshot *snapshot, uint64_t now_ns)
{
	snapshot->restored = true;
	snapshot->processes.taken = snapshot->cgroups.taken = true;
	snapshot->totals.now_ns = now_ns;
}

void snapshot_restore_mark(struct snapshot *snapshot, const struct mark *mark)
{
	struct account account = { .id = mark->id };
	struct etop_device device = { .uj = mark->uj };

	account.read[MEASURE_UJ] = mark->uj;
	switch (mark->kind) {
	case MARK_MACHINE:
		if (mark->id < MACHINE_ACCOUNTS)
			snapshot->machine[mark->id] = account;
		break;
	case MARK_PROCESS:
		account.task.runtime_ns = ETOP_ABSENT;
		snprintf(account.script, sizeof(account.script), "%s",
			 mark->name);
		*account_append(&snapshot->processes) = account;
		break;
	case MARK_CGROUP:
		account.cgroup.own_read[MEASURE_UJ] = mark->uj;
		*account_append(&snapshot->cgroups) = account;
		break;
	case MARK_DEVICE:
		snprintf(device.name, sizeof(device.name), "%s", mark->name);
		tree_add(&snapshot->tree, &device, snapshot->totals.now_ns);
	}
}
