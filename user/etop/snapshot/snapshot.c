// SPDX-License-Identifier: GPL-2.0-only
/* Filling a snapshot, and what it says of itself. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "health.h"
#include "model.h"
#include "base/util.h"

/* With fewer steps of a counter in an interval, watts are visibly coarse. */
#define FEWEST_UPDATES 4
/* A process hardly sleeps if it runs for this long between wake-ups. */
#define STEADY_RUN_NS 100000000
/* A calibration is suggested for those that have run so long, and draw so much. */
#define SETTLED_NS UINT64_C(5000000000)
#define MUCH_POWER_PARTS 3
#define FIRST_AMD_MSR 0xc0000000
#define SECOND_NS 1000000000

static void empty(struct account_list *list)
{
	list->count = 0;
	list->taken = false;
}

void snapshot_clear(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->cgroups.count; i++)
		free(snapshot->cgroups.rows[i].cgroup.path);
	snapshot->package_count = snapshot->domain_count = 0;
	snapshot->tree.count = snapshot->tree.probe_count = 0;
	snapshot->step_count = snapshot->program_count = 0;
	snapshot->lost_exits = snapshot->lost_removals = 0;
	*snapshot->providers.chars = 0;
	empty(&snapshot->processes);
	empty(&snapshot->threads);
	empty(&snapshot->cores);
	empty(&snapshot->cgroups);
	empty(&snapshot->exits);
	empty(&snapshot->ended);
	empty(&snapshot->missed);
	empty(&snapshot->early);
}

void snapshot_free(struct snapshot *snapshot)
{
	snapshot_clear(snapshot);
	free(snapshot->packages);
	free(snapshot->domains);
	tree_free(&snapshot->tree);
	free(snapshot->steps);
	free(snapshot->processes.rows);
	free(snapshot->threads.rows);
	free(snapshot->cores.rows);
	free(snapshot->cgroups.rows);
	free(snapshot->exits.rows);
	free(snapshot->ended.rows);
	free(snapshot->missed.rows);
	free(snapshot->early.rows);
	free(snapshot->programs);
	*snapshot = (struct snapshot){ 0 };
}

void snapshot_add_package(struct snapshot *snapshot,
			  const struct etop_package *package)
{
	snapshot->packages =
		make_room(snapshot->packages, &snapshot->package_capacity,
			  snapshot->package_count, sizeof(*package));
	snapshot->packages[snapshot->package_count++] = *package;
}

void snapshot_add_domain(struct snapshot *snapshot,
			 const struct etop_domain *domain)
{
	snapshot->domains =
		make_room(snapshot->domains, &snapshot->domain_capacity,
			  snapshot->domain_count, sizeof(*snapshot->domains));
	snapshot->domains[snapshot->domain_count++] =
		(struct domain_row){ *domain, { domain->uj, NAN } };
}

/* The module's own counters are probes too, but have no process. */
void snapshot_add_probe(struct snapshot *snapshot,
			const struct etop_probe *probe)
{
	if (probe->state == ETOP_ACTIVE && probe->pid != -1)
		snapshot->providers =
			text_format("%s + %s", snapshot->providers.chars,
				    text_printable(probe->name).chars);
}

bool snapshot_add_step(struct snapshot *snapshot, int package,
		       const struct etop_sample *from,
		       const struct etop_sample *to)
{
	uint64_t uj = or_zero(excess(to->package_uj, from->package_uj));

	if (!uj || to->time_ns <= from->time_ns)
		return false;
	if (to->time_ns + SECOND_NS <= snapshot->totals.now_ns ||
	    to->time_ns > snapshot->totals.now_ns)
		return true;
	snapshot->steps = make_room(snapshot->steps, &snapshot->step_capacity,
				    snapshot->step_count,
				    sizeof(*snapshot->steps));
	snapshot->steps[snapshot->step_count++] =
		(struct step){ package, from->time_ns, to->time_ns, uj };
	return true;
}

struct account *account_append(struct account_list *list)
{
	list->rows = make_room(list->rows, &list->capacity, list->count,
			       sizeof(*list->rows));
	return &list->rows[list->count++];
}

static void read_energy(uint64_t read[ENERGY_MEASURES],
			const struct etop_energy *energy)
{
	read[MEASURE_UJ] = energy->uj;
	for (int i = 0; i < ETOP_CLASSES; i++)
		read[MEASURE_CPU_UJ + i] = energy->class_uj[i];
}

static struct account *open_account(struct account_list *list, uint64_t id,
				    const struct etop_energy *energy)
{
	struct account *account = account_append(list);

	account->id = id;
	account->born_ns = account->ended = 0;
	for (int i = 0; i < MEASURES; i++)
		account->read[i] = ETOP_ABSENT;
	read_energy(account->read, energy);
	account->use.uncertainty_uj = ETOP_ABSENT;
	return account;
}

void snapshot_add_core(struct snapshot *snapshot, const struct etop_core *core)
{
	struct etop_energy energy = {
		core->uj, { core->uj, ETOP_ABSENT, ETOP_ABSENT, ETOP_ABSENT }
	};

	open_account(&snapshot->cores, core->cpu, &energy)->core = *core;
}

void snapshot_add_cgroup(struct snapshot *snapshot,
			 const struct etop_cgroup *cgroup)
{
	struct account *account =
		open_account(&snapshot->cgroups, cgroup->id, &cgroup->energy);

	account->read[MEASURE_RUNTIME_NS] = cgroup->runtime_ns;
	account->read[MEASURE_WAKEUPS] = cgroup->wakeups;
	account->use.uncertainty_uj = cgroup->uncertainty_uj;
	read_energy(account->cgroup.own_read, &cgroup->own);
	account->cgroup.parent_id = cgroup->parent_id;
	account->cgroup.end_ns = cgroup->end_ns;
	account->cgroup.removed = cgroup->phase != ETOP_ALIVE;
	account->cgroup.path = allocated(strdup(cgroup->path));
}

void snapshot_add_task(struct account_list *list, const struct etop_task *task)
{
	struct account *account = open_account(list, task->id, &task->energy);

	account->born_ns = task->start_ns;
	account->read[MEASURE_CHILDREN_UJ] = task->children.uj;
	account->read[MEASURE_RUNTIME_NS] = task->runtime_ns;
	account->read[MEASURE_WAKEUPS] = task->wakeups;
	account->use.uncertainty_uj = task->uncertainty_uj;
	account->task = *task;
}

void snapshot_add_program(struct snapshot *snapshot,
			  const struct etop_program *program)
{
	snapshot->programs =
		make_room(snapshot->programs, &snapshot->program_capacity,
			  snapshot->program_count, sizeof(*program));
	snapshot->programs[snapshot->program_count++] = *program;
}

size_t snapshot_stale_packages(const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->package_count; i++)
		count += snapshot->packages[i].stale;
	return count;
}

size_t snapshot_floorless_packages(const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->package_count; i++) {
		const struct etop_package *package = &snapshot->packages[i];

		count += !package->stale && package->cpus &&
			 package->floor_uw[ETOP_CLASS_CPU] == ETOP_ABSENT;
	}
	return count;
}

/* The parts that providers have added, and a whole that one of them measures. */
static bool is_provided(const struct snapshot *snapshot,
			const struct device_row *row)
{
	const struct etop_device *device = &row->device;

	for (size_t i = 0; i < snapshot->domain_count; i++)
		if (!strcmp(snapshot->domains[i].domain.name, device->name))
			return false;
	if (device->partial || !strcmp(device->source, "msr"))
		return false;
	return device->source[0] ||
	       (device->depth && tree_is_leaf(&snapshot->tree, row));
}

bool snapshot_next_gauge(const struct snapshot *snapshot, size_t *place,
			 struct gauge *gauge)
{
	const struct device_tree *tree = &snapshot->tree;

	if (*place < snapshot->domain_count) {
		const struct domain_row *row = &snapshot->domains[(*place)++];

		*gauge = (struct gauge){ row->domain.name, row->figure, NULL };
		return true;
	}
	while (*place - snapshot->domain_count < tree->count) {
		const struct device_row *row =
			&tree->rows[(*place)++ - snapshot->domain_count];
		bool active = row->device.state == ETOP_ACTIVE;

		if (!is_provided(snapshot, row))
			continue;
		*gauge = (struct gauge){
			row->device.name,
			{ excess(row->device.uj, row->zero_uj),
			  active ? row->watts : NAN },
			active ? NULL : state_name(row->device.state),
		};
		return true;
	}
	return false;
}

struct text snapshot_battery(const struct snapshot *snapshot)
{
	double minutes = round(tree_seconds_left(&snapshot->tree) / 60);

	if (isnan(minutes))
		return (struct text){ "" };
	return text_format("battery: %.1f W, %.0f h %02.0f min left",
			   tree_find(&snapshot->tree, "system")->watts,
			   floor(minutes / 60), fmod(minutes, 60));
}

static bool is_unfed(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->tree.probe_count; i++)
		if (snapshot->tree.probes[i].state == ETOP_ACTIVE)
			return false;
	return snapshot->tree.count && !snapshot->domain_count;
}

/* One whose samples cover much more of this interval than its length, or less. */
static const char *device_out_of_step(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->tree.count; i++) {
		const struct device_row *row = &snapshot->tree.rows[i];

		if (is_provided(snapshot, row) &&
		    row->device.energy_class != ETOP_CLASS_OTHER &&
		    fabs(row->seconds - snapshot->seconds) * FEWEST_UPDATES >
			    snapshot->seconds)
			return row->device.name;
	}
	return NULL;
}

static bool is_steady_and_unsure(const struct account *account)
{
	const struct use *use = &account->use;

	return or_zero(account->read[MEASURE_RUNTIME_NS]) >= SETTLED_NS &&
	       or_zero(use->gain[MEASURE_RUNTIME_NS]) / STEADY_RUN_NS >=
		       or_zero(use->gain[MEASURE_WAKEUPS]) &&
	       use_confidence(use) != ETOP_CONFIDENCE_HIGH;
}

static bool steady_tasks_blur_much(const struct snapshot *snapshot)
{
	uint64_t uj = 0;

	for (size_t i = 0; i < snapshot->processes.count; i++) {
		const struct account *account = &snapshot->processes.rows[i];

		if (is_steady_and_unsure(account))
			uj += or_zero(account->use.gain[MEASURE_UJ]);
	}
	return uj > or_zero(snapshot->books[BOOK_TASKS].use.gain[MEASURE_UJ]) /
			    MUCH_POWER_PARTS;
}

static const char *advice(const struct snapshot *snapshot)
{
	bool pausable = false, measurable = false;

	if (or_zero(snapshot->info.calibration_ns) || is_unfed(snapshot))
		return "";
	for (size_t i = 0; i < snapshot->package_count; i++) {
		const struct etop_package *package = &snapshot->packages[i];

		if (package->pausable != 1)
			continue;
		pausable = true;
		measurable |= package->floor_uw[ETOP_CLASS_CPU] == ETOP_ABSENT;
	}
	if (measurable)
		return "Run 'sudo etop calibrate' to measure the floor.";
	if (snapshot_floorless_packages(snapshot))
		return "To settle the floor, let the machine rest, or load with floor_cpu_mw=MW.";
	if (pausable && snapshot->info.learning == 1 &&
	    steady_tasks_blur_much(snapshot))
		return "Run 'sudo etop calibrate' to tell apart the processes that hardly sleep.";
	return "";
}

struct text snapshot_notice(const struct snapshot *snapshot, enum notice notice)
{
	size_t stale = snapshot_stale_packages(snapshot);
	bool floorless = snapshot_floorless_packages(snapshot);
	bool filtered = false;
	double update_s = 0;

	for (size_t i = 0; i < snapshot->package_count; i++) {
		const struct etop_package *package = &snapshot->packages[i];

		if (package->stale || !package->cpus)
			continue;
		filtered |= package->filtered == 1;
		update_s = fmax(update_s,
				(double)or_zero(package->update_ns) / 1e9);
	}

	if (notice == NOTICE_UNFED && is_unfed(snapshot))
		return text_format(
			"No counters, and no provider is active: see 'etop provide --help'.");
	if (notice == NOTICE_STALE && stale)
		return text_format(
			"Stale: the counters of %zu of %zu packages stand still, and bill no one.",
			stale, snapshot->package_count);
	if (notice == NOTICE_MODELLED && snapshot->info.modelled == 1)
		return text_format(
			"Some of these figures are modelled: no meter is behind them.");
	if (notice == NOTICE_FLOORLESS && snapshot->info.floor_estimated == 1)
		return text_format(FLOOR_ESTIMATE_NOTE);
	if (notice == NOTICE_FLOORLESS && floorless && !is_unfed(snapshot))
		return text_format(
			"The idle floor is not known yet, so processes pay for it.");
	if (notice == NOTICE_FILTERED && filtered)
		return text_format(
			"Energy filtering is on: the CPU adds noise, which blurs short tasks.");
	if (notice == NOTICE_COARSE &&
	    update_s * FEWEST_UPDATES > snapshot->seconds)
		return text_format(
			"The counters move only every %.2g s, so these watts are coarse.",
			update_s);
	if (notice == NOTICE_COARSE && device_out_of_step(snapshot))
		return text_format(
			"Samples of %.20s are too few, so processes' watts are coarse.",
			device_out_of_step(snapshot));
	if (notice == NOTICE_MISSED && snapshot->new_missed_ticks)
		return text_format(
			"Missed %" PRIu64 " of %" PRIu64
			" samples: no energy is lost, but the split is coarser.",
			snapshot->new_missed_ticks,
			snapshot->new_missed_ticks + snapshot->new_samples);
	if (notice == NOTICE_LOST_RUNS && snapshot->new_lost_runs)
		return text_format(
			"Lost %" PRIu64
			" runs of tasks: their energy is unattributed.",
			snapshot->new_lost_runs);
	return text_format("%s",
			   notice == NOTICE_ADVICE ? advice(snapshot) : "");
}

struct text snapshot_source(const struct snapshot *snapshot)
{
	if (!snapshot->domain_count)
		return text_format("no counters%s", snapshot->providers.chars);
	return text_format("%s at %" PRIu64 " Hz%s",
			   snapshot->domains[0].domain.msr >= FIRST_AMD_MSR ?
				   "AMD RAPL" :
				   "Intel RAPL",
			   snapshot->info.hz, snapshot->providers.chars);
}
