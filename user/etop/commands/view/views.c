// SPDX-License-Identifier: GPL-2.0-only
#include "views.h"
#include "snapshot/sampler.h"

#define BASICS (WITH(WATTS) | WITH(SHARE) | WITH(JOULES))
#define ACTIVITY (WITH(CPU_PERCENT) | WITH(RUNNING_WATTS) | WITH(WAKEUP_RATE))
#define CLASS_WATTS (WITH(CPU_WATTS) | WITH(DRAM_WATTS))
#define CLASS_JOULES (WITH(CPU_JOULES) | WITH(DRAM_JOULES))
#define PROVIDED                                                  \
	(WITH(GPU_WATTS) | WITH(OTHER_WATTS) | WITH(GPU_JOULES) | \
	 WITH(OTHER_JOULES))

#define SCREEN                                                                \
	(BASICS | CLASS_WATTS | ACTIVITY | WITH(CONFIDENCE) | WITH(HISTORY) | \
	 WITH(NAME))
#define TEXT                                                             \
	(WITH(WATTS) | WITH(JOULES) | CLASS_JOULES | WITH(CPU_PERCENT) | \
	 WITH(CONFIDENCE) | WITH(NAME))
#define DATA                                                                 \
	(BASICS | CLASS_WATTS | CLASS_JOULES | ACTIVITY | WITH(CONFIDENCE) | \
	 WITH(UNCERTAINTY_JOULES) | PROVIDED)

#define OWNER (WITH(PID) | WITH(USER))
#define TASK_DATA \
	(DATA | OWNER | WITH(PPID) | WITH(UID) | WITH(ENDED) | WITH(COMM))
#define MEMBERS (WITH(PROCESSES) | WITH(ENDED))
#define WORKLOAD                                                           \
	(WITH(UNIT) | WITH(RUNTIME) | WITH(CONTAINER_ID) | WITH(POD_UID) | \
	 WITH(VM) | WITH(SLURM_JOB))
#define CORE \
	(BASICS | WITH(PACKAGE) | WITH(CORE_TYPE) | WITH(MEASURED) | WITH(NAME))
#define STEP \
	(WITH(PACKAGE) | WITH(AGE) | WITH(LENGTH) | WITH(WATTS) | WITH(JOULES))

const struct view views[VIEWS] = {
	[VIEW_PROCESSES] = {
		"processes", "Processes", SAMPLE_NAMES,
		.screen = SCREEN | OWNER | WITH(CHILDREN_JOULES) | WITH(COMMAND),
		.text = TEXT | OWNER,
		.data = TASK_DATA | WITH(CHILDREN_JOULES),
	},
	[VIEW_THREADS] = {
		"threads", "Threads", SAMPLE_THREADS,
		.screen = SCREEN | WITH(TID) | WITH(USER) | WITH(COMMAND),
		.text = TEXT | WITH(TID) | WITH(USER),
		.data = TASK_DATA | WITH(TID),
	},
	[VIEW_TREE] = {
		"tree", "Tree", SAMPLE_NAMES,
		.screen = SCREEN | OWNER | WITH(OWN_WATTS) | WITH(COMMAND),
		.text = TEXT | OWNER | WITH(OWN_WATTS),
		.data = TASK_DATA | WITH(DEPTH) | WITH(OWN_WATTS) |
			WITH(CHILDREN_JOULES),
	},
	[VIEW_PROGRAMS] = {
		"programs", "Programs", SAMPLE_NAMES,
		.screen = SCREEN | MEMBERS,
		.text = TEXT | MEMBERS,
		.data = DATA | MEMBERS | WITH(NAME),
	},
	[VIEW_APPS] = {
		"apps", "Apps", SAMPLE_NAMES | SAMPLE_CGROUPS,
		.screen = SCREEN | MEMBERS,
		.text = TEXT | MEMBERS,
		.data = DATA | MEMBERS | WITH(NAME),
	},
	[VIEW_USERS] = {
		"users", "Users", 0,
		.screen = SCREEN | MEMBERS,
		.text = TEXT | MEMBERS,
		.data = DATA | MEMBERS | WITH(UID) | WITH(NAME),
	},
	[VIEW_SERVICES] = {
		"services", "Services", SAMPLE_CGROUPS,
		.screen = SCREEN | WITH(PATH),
		.text = TEXT,
		.data = DATA | WITH(NAME) | WORKLOAD | WITH(PATH),
	},
	[VIEW_CGROUPS] = {
		"cgroups", "Cgroups", SAMPLE_CGROUPS,
		.screen = SCREEN | WITH(OWN_WATTS) | WITH(PATH),
		.text = TEXT | WITH(OWN_WATTS),
		.data = DATA | WITH(DEPTH) | WITH(OWN_WATTS) | WITH(NAME) |
			WORKLOAD | WITH(PATH),
	},
	[VIEW_CORES] = {
		"cores", "Cores", SAMPLE_CORES,
		.screen = CORE | WITH(HISTORY),
		.text = CORE,
		.data = CORE | WITH(CPU),
	},
	[VIEW_SCOPE] = {
		"scope", "Scope", SAMPLE_STEPS,
		.text = STEP,
		.data = STEP,
	},
	[VIEW_HISTORY] = { "history", "History", 0, 0, 0, 0 },
};

uint64_t view_columns(enum view_id view)
{
	return views[view].screen | views[view].text | views[view].data;
}

struct column_list column_list_of(uint64_t set)
{
	struct column_list list = { .count = 0 };

	for (int id = 0; id < COLUMNS; id++)
		if (column_among(id, set))
			list.ids[list.count++] = id;
	return list;
}
