/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Snapshots of the module's accounts, and the rates between two of them. This
 * neither asks the module nor prints. A rate that is not known is NaN.
 */
#ifndef ETOP_MODEL_H
#define ETOP_MODEL_H

#include "system/battery.h"
#include "tree.h"
#include "use.h"

#define MOST_ENDED_GROUPS 4096
#define ENDED_GROUPS_KEPT 3072 /* the most expensive, when there are too many */
#define MOST_REMOVED_CGROUPS 1024
#define SCRIPT_SIZE 48
#define APP_SIZE 64

/* Anything that is charged, followed from one snapshot to the next. */
struct account {
	uint64_t id;
	uint64_t born_ns;
	uint64_t read[MEASURES]; /* as the module gave them */
	struct use use;
	uint64_t ended; /* for how many ended processes it stands */
	union {
		struct {
			struct etop_task task;
			/* Empty, unless name_programs() has found them. */
			char script[SCRIPT_SIZE], app[APP_SIZE];
		};
		struct etop_core core;
		struct {
			uint64_t parent_id, end_ns;
			bool removed;
			/* The first measures, without the cgroups below it. */
			uint64_t own_read[ENERGY_MEASURES];
			uint64_t own_gain[ENERGY_MEASURES];
			char *path;
		} cgroup;
	};
};

/* Whether it has been removed, and has had its last charge. */
static inline bool cgroup_is_final(const struct account *cgroup)
{
	return cgroup->cgroup.removed && cgroup->cgroup.end_ns != ETOP_ABSENT;
}

struct account_list {
	struct account *rows;
	size_t count, capacity;
	bool taken;
};

/*
 * The accounts of the whole machine. TOTAL = TASKS + IDLE + UNATTRIBUTED, and
 * TASKS is the sum of the last three.
 */
enum machine_account {
	ACCOUNT_TOTAL,
	ACCOUNT_TASKS,
	ACCOUNT_IDLE,
	ACCOUNT_UNATTRIBUTED,
	ACCOUNT_PROCESSES,
	ACCOUNT_EXITED,
	ACCOUNT_OTHER, /* live processes without a row, as in another container */
	MACHINE_ACCOUNTS
};

extern const char *const account_names[MACHINE_ACCOUNTS];

/* The energy so far, and the power in the last interval. */
struct consumption {
	uint64_t uj;
	double watts;
};

struct domain_row {
	struct etop_domain domain;
	struct consumption drawn;
};

/* From one move of a package's counter to the next. */
struct step {
	int package;
	uint64_t start_ns, end_ns;
	uint64_t uj;
};

struct snapshot {
	struct etop_info info;
	struct etop_totals totals;
	struct etop_package *packages;
	size_t package_count, package_capacity;
	struct domain_row *domains;
	size_t domain_count, domain_capacity;
	struct device_tree tree;
	struct step *steps; /* of the last second, by package and then time */
	size_t step_count, step_capacity;
	struct account_list processes, threads, cores;
	struct account_list cgroups; /* the last to be removed too */
	struct account_list exits; /* since the snapshot before */
	uint64_t lost_exits, lost_removals;
	/* These hold exactly the exits up to the last that was read or lost. */
	struct etop_program *programs;
	size_t program_count, program_capacity;
	struct etop_cursor program_cursor;
	struct battery battery;
	bool restored; /* from marks, which know nothing of those programs */

	/* The rest is worked out by snapshot_finish(). */
	struct account_list ended; /* exits, by ancestor, user and names */
	struct account_list missed; /* the lost exits, by user and name */
	struct account_list early; /* exits that the totals do not hold yet */
	struct account machine[MACHINE_ACCOUNTS];
	double seconds; /* since the one before */
	double task_seconds; /* the same, unless no counter moved */
	double machine_seconds; /* the same, unless some counter stood still */
	uint64_t new_samples, new_missed_ticks, new_lost_runs;
	uint64_t reset_ns; /* 0 if never */
};

/* Empties it, and keeps its memory for the next use. */
void snapshot_clear(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

void snapshot_add_package(struct snapshot *snapshot,
			  const struct etop_package *package);
void snapshot_add_domain(struct snapshot *snapshot,
			 const struct etop_domain *domain);
void snapshot_add_core(struct snapshot *snapshot, const struct etop_core *core);
void snapshot_add_cgroup(struct snapshot *snapshot,
			 const struct etop_cgroup *cgroup);
void snapshot_add_task(struct account_list *list, const struct etop_task *task);

/* Of several with one id, the latest counts. */
void snapshot_add_program(struct snapshot *snapshot,
			  const struct etop_program *program);

double step_watts(uint64_t uj, uint64_t ns, uint64_t update_ns,
		  double last_watts);

/*
 * Adds the step between two samples, if it ends in the snapshot's last second.
 * Returns false if the counter has not moved.
 */
bool snapshot_add_step(struct snapshot *snapshot, int package,
		       const struct etop_sample *from,
		       const struct etop_sample *to);

/*
 * Works out the sums and rates of a filled snapshot, and sorts its lists by
 * id. The one before has been through this too, or is empty; it gives up its
 * memory of what has ended.
 */
void snapshot_finish(struct snapshot *snapshot, struct snapshot *before);

/* Starts all sums again from zero, in this snapshot and those that follow. */
void snapshot_reset(struct snapshot *snapshot);

/* With @idle_shared, idle energy moves from ACCOUNT_IDLE to those of tasks. */
struct consumption snapshot_consumption(const struct snapshot *snapshot,
					enum machine_account id,
					bool idle_shared);

/* In a list that is sorted by id. NULL if there is none. */
const struct account *account_find(const struct account_list *list,
				   uint64_t id);

/* The parent of all kernel threads, or NULL if it is not in sight. */
const struct account *snapshot_kthreadd(const struct snapshot *snapshot);
bool is_kernel_thread(const struct etop_task *task,
		      const struct account *kthreadd);

size_t snapshot_stale_packages(const struct snapshot *snapshot);

/* Counts the packages that are metered, but whose idle power is unknown. */
size_t snapshot_unknown_idle_packages(const struct snapshot *snapshot);

/* For the model's own files. */
struct account *account_append(struct account_list *list);
void account_sort(struct account_list *list,
		  int (*compare)(const void *, const void *));
int account_by_id(const void *left, const void *right);

/* The name of a user's ended programs that were too cheap to keep apart. */
extern const char other_names[16];

/* Sorts them by id. */
void keep_latest_programs(struct snapshot *snapshot);

/*
 * Fills @now->missed. What @before showed of those processes, while they were
 * alive, goes in @shown under the same ids.
 */
void find_missed(struct snapshot *now, struct snapshot *before,
		 struct account_list *shown);

#endif
