/* SPDX-License-Identifier: GPL-2.0-only */
/* The views, and the columns that they can have. */
#ifndef ETOP_VIEW_VIEWS_H
#define ETOP_VIEW_VIEWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum view_id {
	VIEW_PROCESSES,
	VIEW_THREADS,
	VIEW_TREE,
	VIEW_PROGRAMS,
	VIEW_APPS,
	VIEW_USERS,
	VIEW_SERVICES,
	VIEW_CGROUPS,
	VIEW_CORES,
	VIEW_SCOPE,
	VIEW_HISTORY, /* only on the screen */
	VIEWS
};

/* In the order that they take on the screen. */
enum column_id {
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_PPID,
	COLUMN_UID,
	COLUMN_USER,
	COLUMN_PACKAGE,
	COLUMN_CPU,
	COLUMN_CORE_TYPE,
	COLUMN_MEASURED,
	COLUMN_AGE,
	COLUMN_LENGTH,
	COLUMN_PROCESSES,
	COLUMN_ENDED,
	COLUMN_DEPTH,
	COLUMN_WATTS,
	COLUMN_OWN_WATTS,
	COLUMN_JOULES,
	COLUMN_SHARE,
	COLUMN_CPU_WATTS, /* these four are in the order of the classes */
	COLUMN_DRAM_WATTS,
	COLUMN_GPU_WATTS,
	COLUMN_OTHER_WATTS,
	COLUMN_CPU_JOULES, /* and so are these */
	COLUMN_DRAM_JOULES,
	COLUMN_GPU_JOULES,
	COLUMN_OTHER_JOULES,
	COLUMN_CHILDREN_JOULES,
	COLUMN_CPU_PERCENT,
	COLUMN_RUNNING_WATTS,
	COLUMN_WAKEUP_RATE,
	COLUMN_CONFIDENCE,
	COLUMN_UNCERTAINTY_JOULES,
	COLUMN_HISTORY,
	COLUMN_NAME,
	COLUMN_COMM,
	COLUMN_UNIT,
	COLUMN_RUNTIME,
	COLUMN_CONTAINER_ID,
	COLUMN_POD_UID,
	COLUMN_VM,
	COLUMN_SLURM_JOB,
	COLUMN_PATH,
	COLUMN_COMMAND,
	COLUMNS
};

/* A set of columns. */
#define WITH(name) (UINT64_C(1) << COLUMN_##name)

static inline bool column_among(enum column_id id, uint64_t set)
{
	return set >> id & 1;
}

struct column_list {
	enum column_id ids[COLUMNS];
	size_t count;
};

struct column_list column_list_of(uint64_t set);

struct view {
	const char *name; /* for --view, and of its list in JSON */
	const char *title;
	unsigned int needs; /* a mask of SAMPLE_* */
	uint64_t screen; /* the default columns, room permitting */
	uint64_t text;
	uint64_t data; /* those of CSV and JSON */
};

extern const struct view views[VIEWS];

/* All the columns that a view can have. */
uint64_t view_columns(enum view_id view);

#endif
