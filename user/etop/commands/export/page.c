// SPDX-License-Identifier: GPL-2.0-only
/* The names of etop's own metrics, which docs/export.md lists. */
#include "charges.h"
#include "metrics.h"

static const char *const class_labels[ETOP_CLASSES] = {
	"class=\"cpu\"",
	"class=\"dram\"",
	"class=\"gpu\"",
	"class=\"other\"",
};

/* A run of measures that are in the order of the classes. */
struct classes {
	enum measure first;
	int count;
};

static const struct classes drawn = { MEASURE_CPU_UJ, ETOP_CLASSES };
static const struct classes floor_shares = { MEASURE_CPU_FLOOR_UJ, 2 };

static void write_books(FILE *file, const struct bills *bills)
{
	static const struct {
		const char *name, *help;
	} books[NODE_BOOKS] = {
		[BOOK_TOTAL] = { "etop_node_joules_total",
				 "All that was measured: tasks, idle and unattributed" },
		[BOOK_TASKS] = { "etop_tasks_joules_total",
				 "What processes drew above the idle floor" },
		[BOOK_IDLE] = { "etop_idle_joules_total",
				"The floor, which the node draws doing nothing" },
		[BOOK_UNATTRIBUTED] = { "etop_unattributed_joules_total",
					"What no task can be billed for" },
	};

	for (int book = 0; book < NODE_BOOKS; book++) {
		struct metric metric =
			metric_begin(file, books[book].name, books[book].help);

		for (int i = 0; i < ETOP_CLASSES; i++)
			metric_add(
				&metric, class_labels[i], "",
				text_joules(bills->books[book][drawn.first + i],
					    6));
	}
}

static void write_devices(FILE *file, const struct ledger *ledger)
{
	struct metric metric = metric_begin(
		file, "etop_device_joules_total",
		"The node's energy, by devices that never overlap");

	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->rows[i]->sum[MEASURE_UJ])
			metric_add(&metric, ledger->rows[i]->labels, "",
				   text_joules(ledger->rows[i]->sum[MEASURE_UJ],
					       6));
}

static void add_classes(const struct metric *metric, const char *labels,
			const struct ledger *ledger, struct classes classes,
			const uint64_t uj[MEASURES])
{
	for (int i = 0; i < classes.count; i++)
		if (ledger->measured[classes.first + i])
			metric_add(metric, labels, class_labels[i],
				   text_joules(uj[classes.first + i], 6));
}

static void write_ledger(FILE *file, const char *stem, const char *help,
			 const struct ledger *ledger, struct classes classes)
{
	struct metric metric = metric_begin(
		file, text_format("etop_%s_joules_total", stem).chars, help);

	for (size_t i = 0; i < ledger->count; i++)
		add_classes(&metric, ledger->rows[i]->labels, ledger, classes,
			    ledger->rows[i]->sum);

	/* In "other", a query over time would count these joules again. */
	metric = metric_begin(
		file, text_format("etop_%s_retired_joules_total", stem).chars,
		"The last values of those series above that have gone");
	add_classes(&metric, "", ledger, classes, ledger->retired);
}

static void write_uncertainty(FILE *file, const struct ledger *ledger)
{
	struct metric metric = metric_begin(
		file, "etop_cgroup_uncertainty_joules_total",
		"By how much a cgroup's joules, over all classes, may be off either way");

	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->rows[i]->uncertainty_uj)
			metric_add(&metric, ledger->rows[i]->labels, "",
				   text_joules(ledger->rows[i]->uncertainty_uj,
					       6));
}

static void write_health(FILE *file, const struct bills *bills,
			 const struct snapshot *now)
{
	for (int i = 0; i < HEALTH_COUNTS; i++) {
		const struct health_count *count = &health_counts[i];

		metric_write(
			file, text_format("etop_%s_total", count->name).chars,
			count->help, "",
			count->is_time ?
				text_number(billions(bills->health[i]), 6) :
				metric_count(bills->health[i]));
	}
	metric_write(file, "etop_lost_exits_total",
		     "Processes that ended unseen, and count as other", "",
		     metric_count(bills->lost_exits));
	metric_write(file, "etop_lost_removals_total",
		     "Cgroups that were removed unseen, and count as other", "",
		     metric_count(bills->lost_removals));
	metric_write(file, "etop_stale_packages",
		     "Packages whose counter stands still", "",
		     metric_count(snapshot_stale_packages(now)));
	metric_write(file, "etop_floorless_packages",
		     "Packages whose idle floor has not been measured", "",
		     metric_count(snapshot_floorless_packages(now)));
	metric_write(
		file, "etop_floorless_seconds_total",
		"Time for which some package's idle floor was not measured", "",
		text_number(billions(bills->floorless_ns), 6));
	metric_write(
		file, "etop_floor_estimated",
		"Whether the idle floor is an estimate that errs high, so that tasks' joules err low",
		"", metric_count(now->info.floor_estimated == 1));
	metric_write(file, "etop_modelled",
		     "Whether a model, not a meter, is behind some figures", "",
		     metric_count(now->info.modelled == 1));
}

void bills_write(FILE *file, const struct bills *bills,
		 const struct snapshot *now)
{
	write_health(file, bills, now);
	write_books(file, bills);
	write_devices(file, &bills->devices);
	write_ledger(file, "cgroup",
		     "The tasks' energy by cgroup, each without those below it",
		     &bills->cgroups, drawn);
	write_ledger(file, "cgroup_idle",
		     "The idle floor, shared out by what cgroups drew above it",
		     &bills->cgroups, floor_shares);
	write_uncertainty(file, &bills->cgroups);
	write_ledger(file, "program", "The tasks' energy by name",
		     &bills->programs, drawn);
	if (bills->per_pid)
		write_ledger(file, "process", "The tasks' energy by process",
			     &bills->processes, drawn);
}
