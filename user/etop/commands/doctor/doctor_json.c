// SPDX-License-Identifier: GPL-2.0-only
/* etop doctor --json: the verdict, health and cost, for a monitor to poll. */
#include "doctor_json.h"
#include "snapshot/health.h"
#include "commands/describe.h"
#include "snapshot/overhead.h"
#include "snapshot/use.h"

static json_object *counts_of(const struct etop_info *info, bool costs)
{
	json_object *counts = jsonl_object();

	if (costs)
		jsonl_add(counts, "cpu_percent",
			  jsonl_number(overhead_of(info).all));
	for (int i = 0; i < HEALTH_COUNTS; i++) {
		const struct health_count *count = &health_counts[i];
		uint64_t value = health_read(count, info);

		if (count->is_cost == costs)
			jsonl_add(counts, count->name,
				  count->is_time ?
					  jsonl_number(billions(value)) :
					  jsonl_count(value));
	}
	return counts;
}

void doctor_write_json(const struct machine *machine,
		       const struct etop_info *info, struct diagnosis verdict)
{
	bool can_run = verdict.obstacle == OBSTACLE_NONE;
	bool estimated = info && info->floor_estimated == 1;
	json_object *root = jsonl_root();

	jsonl_add(root, "kernel", jsonl_string(machine->release.chars));
	jsonl_add(root, "cpu", jsonl_string(machine->cpu.name.chars));
	jsonl_add(root, "can_run", jsonl_flag(can_run));
	jsonl_add(root, "cause", can_run ? NULL : jsonl_string(verdict.cause));
	jsonl_add(root, "remedy",
		  can_run ? NULL : jsonl_string(verdict.remedy));
	jsonl_add(root, "floor_estimated", info ? jsonl_flag(estimated) : NULL);
	jsonl_add(root, "floor_note",
		  estimated ? jsonl_string(IDLE_ESTIMATE_NOTE) : NULL);
	jsonl_add(root, "health", info ? counts_of(info, false) : NULL);
	jsonl_add(root, "cost", info ? counts_of(info, true) : NULL);
	jsonl_write(stdout, root);
}
