// SPDX-License-Identifier: GPL-2.0-only
/* etop doctor --json: the verdict, health and cost, for a monitor to poll. */
#include "doctor_json.h"
#include "jsonl.h"
#include "overhead.h"

static json_object *health_of(const struct etop_info *info)
{
	json_object *health = jsonl_object();

	jsonl_add(health, "samples", jsonl_count(info->samples));
	jsonl_add(health, "missed_ticks", jsonl_count(info->missed_ticks));
	jsonl_add(health, "read_errors", jsonl_count(info->read_errors));
	jsonl_add(health, "jumps", jsonl_count(info->jumps));
	jsonl_add(health, "stalls", jsonl_count(info->stalls));
	jsonl_add(health, "lost_runs", jsonl_count(info->lost_runs));
	jsonl_add(health, "late_tasks", jsonl_count(info->late_tasks));
	jsonl_add(health, "lost_cgroups", jsonl_count(info->lost_cgroups));
	return health;
}

static json_object *cost_of(const struct etop_info *info)
{
	json_object *cost = jsonl_object();

	jsonl_add(cost, "cpu_percent", jsonl_number(overhead_of(info).all));
	jsonl_add(cost, "loaded_ns", jsonl_count(info->loaded_ns));
	jsonl_add(cost, "switch_ns", jsonl_count(info->switch_ns));
	jsonl_add(cost, "tick_ns", jsonl_count(info->tick_ns));
	jsonl_add(cost, "billing_ns", jsonl_count(info->billing_ns));
	jsonl_add(cost, "read_ns", jsonl_count(info->read_ns));
	jsonl_add(cost, "switches", jsonl_count(info->switches));
	jsonl_add(cost, "reads", jsonl_count(info->reads));
	return cost;
}

void doctor_write_json(const struct machine *machine,
		       const struct etop_info *info, struct diagnosis verdict)
{
	bool can_run = verdict.obstacle == OBSTACLE_NONE;
	json_object *root = jsonl_root();

	jsonl_add(root, "kernel", jsonl_string(machine->release.chars));
	jsonl_add(root, "cpu", jsonl_string(machine->cpu.name.chars));
	jsonl_add(root, "can_run", jsonl_flag(can_run));
	jsonl_add(root, "cause", can_run ? NULL : jsonl_string(verdict.cause));
	jsonl_add(root, "remedy",
		  can_run ? NULL : jsonl_string(verdict.remedy));
	jsonl_add(root, "health", info ? health_of(info) : NULL);
	jsonl_add(root, "cost", info ? cost_of(info) : NULL);
	jsonl_write(stdout, root);
}
