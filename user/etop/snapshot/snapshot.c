// SPDX-License-Identifier: GPL-2.0-only
/* Filling a snapshot. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "base/util.h"

#define SECOND_NS 1000000000
#define KTHREADD_PID 2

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
	snapshot->battery = (struct battery){ 0 };
	snapshot->restored = false;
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

/*
 * The power of a counter that rose by @uj between two readings @ns apart. They hold
 * a whole number of updates, and where that can be one more or less, the last power
 * decides. Going by @ns alone would show a peak whenever they hold one more.
 */
double step_watts(uint64_t uj, uint64_t ns, uint64_t update_ns,
		  double last_watts)
{
	double watts = etop_joules(uj) / ((double)ns / 1e9), updates, count;

	if (update_ns == ETOP_ABSENT || !update_ns)
		return watts;
	updates = (double)ns / (double)update_ns;
	count = round(last_watts > 0 ? updates * watts / last_watts : updates);
	return watts * updates /
	       fmax(fmin(count, ceil(updates)), fmax(floor(updates), 1));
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
	*account->script = *account->app = '\0';
}

void snapshot_add_program(struct snapshot *snapshot,
			  const struct etop_program *program)
{
	snapshot->programs =
		make_room(snapshot->programs, &snapshot->program_capacity,
			  snapshot->program_count, sizeof(*program));
	snapshot->programs[snapshot->program_count++] = *program;
}

const struct account *snapshot_kthreadd(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->processes.count; i++) {
		const struct account *account = &snapshot->processes.rows[i];

		if (account->task.pid == KTHREADD_PID &&
		    !strcmp(account->task.comm, "kthreadd"))
			return account;
	}
	return NULL;
}

bool is_kernel_thread(const struct etop_task *task,
		      const struct account *kthreadd)
{
	if (!kthreadd)
		return false;
	if (task->phase == ETOP_ENDED)
		return task->heir_id == kthreadd->id;
	return task->pid == KTHREADD_PID || task->ppid == KTHREADD_PID;
}

size_t snapshot_stale_packages(const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->package_count; i++)
		count += snapshot->packages[i].stale;
	return count;
}

size_t snapshot_unknown_idle_packages(const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->package_count; i++)
		count += !snapshot->packages[i].stale &&
			 lacks_idle_power(&snapshot->packages[i]);
	return count;
}
