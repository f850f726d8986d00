// SPDX-License-Identifier: GPL-2.0-only
/* From two snapshots to rates, sums, and a memory of what has ended. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "base/util.h"

const char *const account_names[MACHINE_ACCOUNTS] = {
	[ACCOUNT_TOTAL] = "total",
	[ACCOUNT_TASKS] = "tasks",
	[ACCOUNT_IDLE] = "idle",
	[ACCOUNT_UNATTRIBUTED] = "unattributed",
	[ACCOUNT_PROCESSES] = "processes",
	[ACCOUNT_EXITED] = "exited",
	[ACCOUNT_OTHER] = "other",
};

const char other_names[16] = "(other names)";

static double seconds_between(uint64_t before_ns, uint64_t now_ns)
{
	uint64_t ns = excess(now_ns, before_ns);

	return ns && ns != ETOP_ABSENT ? (double)ns / 1e9 : NAN;
}

static uint64_t most(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Zero, unless the value is absent. */
static uint64_t nothing_of(uint64_t value)
{
	return value == ETOP_ABSENT ? value : 0;
}

void account_sort(struct account_list *list,
		  int (*compare)(const void *, const void *))
{
	if (list->count)
		qsort(list->rows, list->count, sizeof(*list->rows), compare);
}

int account_by_id(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

static int compare_id(const void *id, const void *account)
{
	return COMPARE(*(const uint64_t *)id,
		       ((const struct account *)account)->id);
}

const struct account *account_find(const struct account_list *list, uint64_t id)
{
	if (!list->count)
		return NULL;
	return bsearch(&id, list->rows, list->count, sizeof(*list->rows),
		       compare_id);
}

/* Rates */

static bool is_stale(const struct snapshot *snapshot, int package)
{
	return (size_t)package < snapshot->package_count &&
	       snapshot->packages[package].stale;
}

static void rate_domains(struct snapshot *now, const struct snapshot *before)
{
	if (now->domain_count != before->domain_count)
		return;

	for (size_t i = 0; i < now->domain_count; i++) {
		const struct domain_row *old = &before->domains[i];
		struct domain_row *row = &now->domains[i];
		const struct etop_domain *domain = &row->domain;
		uint64_t gain = excess(domain->uj, old->domain.uj);

		if (gain != ETOP_ABSENT)
			row->drawn.uj = old->drawn.uj + gain;
		if (is_stale(now, domain->package) ||
		    is_stale(before, domain->package))
			continue;
		/* An idle package is read less often than we ask. */
		if (domain->time_ns == old->domain.time_ns)
			row->drawn.watts = old->drawn.watts;
		else
			row->drawn.watts = etop_joules(gain) /
					   seconds_between(old->domain.time_ns,
							   domain->time_ns);
	}
}

static void record_history(struct use *use, const struct use *old,
			   double seconds)
{
	double watts = etop_joules(use->gain[MEASURE_UJ]) / seconds;
	size_t size = sizeof(use->history) - sizeof(use->history[0]);

	if (old)
		memmove(use->history + 1, old->history, size);
	else
		memset(use->history + 1, 0, size);
	use->history[0] = isnan(watts) ? 0 : (float)watts;
}

/*
 * An account that is seen for the first time, and was not born since
 * @listed_ns, has no gain: its past would pass for this interval's.
 */
static void rate(struct account *account, const struct account *old,
		 uint64_t listed_ns, const struct snapshot *now)
{
	struct use *use = &account->use;

	for (int i = 0; i < MEASURES; i++) {
		uint64_t read = account->read[i];

		if (old) {
			/* A class may have got its first source meanwhile. */
			use->gain[i] = excess(read, or_zero(old->read[i]));
			use->sum[i] =
				old->use.sum[i] == ETOP_ABSENT ?
					read :
					plus(old->use.sum[i], use->gain[i]);
		} else {
			use->gain[i] = account->born_ns >= listed_ns ?
					       read :
					       ETOP_ABSENT;
			use->sum[i] = account->born_ns >= now->reset_ns ?
					      read :
					      nothing_of(read);
		}
	}
	use->lifetime_uj = account->read[MEASURE_UJ];
	record_history(use, old ? &old->use : NULL, now->task_seconds);
}

/* Returns what the rows gained. */
static uint64_t rate_list(struct account_list *list,
			  const struct account_list *old_list,
			  const struct snapshot *now,
			  const struct snapshot *before)
{
	uint64_t listed_ns = old_list->taken ? before->totals.now_ns :
					       ETOP_ABSENT;
	uint64_t gained_uj = 0;

	account_sort(list, account_by_id);
	for (size_t i = 0; i < list->count; i++) {
		struct account *account = &list->rows[i];

		rate(account, account_find(old_list, account->id), listed_ns,
		     now);
		gained_uj += or_zero(account->use.gain[MEASURE_UJ]);
	}
	return gained_uj;
}

/*
 * Each interval's idle energy is shared by that interval's charges, so that no
 * sum ever falls. Idle energy from before the first interval is shared by the
 * charges until then. Rows are read after the totals, and may have gained more.
 */
static void share_idle(struct account_list *list, uint64_t gained_uj,
		       const struct snapshot *now)
{
	const struct use *tasks = &now->machine[ACCOUNT_TASKS].use;
	uint64_t whole = most(gained_uj, or_zero(tasks->gain[MEASURE_UJ]));

	for (size_t i = 0; i < list->count; i++) {
		struct use *use = &list->rows[i].use;

		for (int m = MEASURE_CPU_IDLE_UJ; m <= MEASURE_DRAM_IDLE_UJ;
		     m++) {
			use->gain[m] = portion(tasks->gain[m],
					       use->gain[MEASURE_UJ], whole);
			if (use->gain[m] == ETOP_ABSENT)
				use->sum[m] = portion(tasks->sum[m],
						      use->sum[MEASURE_UJ],
						      tasks->sum[MEASURE_UJ]);
			else
				use->sum[m] = plus(use->sum[m], use->gain[m]);
		}
	}
}

/* The machine's accounts */

static void read_account(struct account *account,
			 const struct etop_energy *energy)
{
	account->read[MEASURE_UJ] = plus(account->read[MEASURE_UJ], energy->uj);
	for (int i = 0; i < ETOP_CLASSES; i++)
		account->read[MEASURE_CPU_UJ + i] = plus(
			account->read[MEASURE_CPU_UJ + i], energy->class_uj[i]);
}

static void rate_machine(struct snapshot *now, const struct snapshot *before)
{
	const struct etop_totals *totals = &now->totals;
	struct account *machine = now->machine,
		       *tasks = &machine[ACCOUNT_TASKS];

	for (int id = 0; id < MACHINE_ACCOUNTS; id++) {
		use_clear(&machine[id].use);
		memcpy(machine[id].read, machine[id].use.sum,
		       sizeof(machine[id].read));
	}
	read_account(&machine[ACCOUNT_TOTAL], &totals->total);
	read_account(tasks, &totals->live);
	read_account(tasks, &totals->exited);
	read_account(&machine[ACCOUNT_IDLE], &totals->idle);
	read_account(&machine[ACCOUNT_UNATTRIBUTED], &totals->unattributed);
	tasks->read[MEASURE_CPU_IDLE_UJ] =
		totals->idle.class_uj[ETOP_CLASS_CPU];
	tasks->read[MEASURE_DRAM_IDLE_UJ] =
		totals->idle.class_uj[ETOP_CLASS_DRAM];

	for (int id = 0; id <= ACCOUNT_UNATTRIBUTED; id++)
		rate(&machine[id],
		     before->processes.taken ? &before->machine[id] : NULL,
		     ETOP_ABSENT, now);
}

/* Moves @uj from @rest to @part, and the other measures in proportion. */
static void carve(uint64_t part[MEASURES], uint64_t rest[MEASURES], uint64_t uj)
{
	uint64_t whole = rest[MEASURE_UJ];

	for (int i = 0; i < MEASURES; i++) {
		part[i] = portion(rest[i], uj, whole);
		rest[i] = excess(rest[i], part[i]);
	}
}

/*
 * A process that ends takes its whole life's joules to "exited", but only what
 * no row has shown yet was drawn in this interval.
 */
static void rate_task_totals(struct snapshot *now,
			     const struct snapshot *before)
{
	struct use *processes = &now->machine[ACCOUNT_PROCESSES].use;
	struct use *exited = &now->machine[ACCOUNT_EXITED].use;
	struct use *other = &now->machine[ACCOUNT_OTHER].use;
	uint64_t exited_uj = now->totals.exited.uj, shown_by_gone_rows;

	*other = now->machine[ACCOUNT_TASKS].use;
	for (int m = 0; m < MEASURES; m++) {
		processes->sum[m] = nothing_of(other->sum[m]);
		processes->gain[m] = nothing_of(other->gain[m]);
	}
	for (size_t i = 0; i < now->processes.count; i++)
		use_add(processes, &now->processes.rows[i].use);
	use_subtract(other, processes);

	shown_by_gone_rows = excess(
		or_zero(before->machine[ACCOUNT_PROCESSES].use.lifetime_uj),
		or_zero(processes->lifetime_uj) -
			or_zero(processes->gain[MEASURE_UJ]));
	carve(exited->gain, other->gain,
	      excess(excess(exited_uj, before->totals.exited.uj),
		     shown_by_gone_rows));
	carve(exited->sum, other->sum, exited_uj);
	exited->sum[MEASURE_UJ] = exited_uj;
}

/*
 * An interval holds too many of a slow source's samples, or too few. Returns what
 * the total's watts lack for that, by the sources' own times.
 */
static double unsampled_watts(const struct snapshot *snapshot)
{
	const uint64_t *gain = snapshot->machine[ACCOUNT_TOTAL].use.gain;
	double lack = 0;

	for (int class = ETOP_CLASS_GPU; class <= ETOP_CLASS_OTHER; class ++) {
		double watts = tree_provided_watts(&snapshot->tree, class) -
			       etop_joules(gain[MEASURE_CPU_UJ + class]) /
				       snapshot->machine_seconds;

		if (!isnan(watts))
			lack += watts;
	}
	return lack;
}

struct consumption snapshot_consumption(const struct snapshot *snapshot,
					enum machine_account id,
					bool idle_shared)
{
	const struct use *tasks = &snapshot->machine[ACCOUNT_TASKS].use;
	const struct use *use = &snapshot->machine[id].use;
	uint64_t sum = use_energy(use->sum, MEASURE_UJ, idle_shared);
	uint64_t gain = use_energy(use->gain, MEASURE_UJ, idle_shared);
	bool of_tasks = id == ACCOUNT_TASKS || id >= ACCOUNT_PROCESSES;
	double watts;

	if (id == ACCOUNT_IDLE && idle_shared) {
		sum = excess(sum, or_zero(use_idle(tasks->sum)));
		gain = excess(gain, or_zero(use_idle(tasks->gain)));
	}
	watts = etop_joules(gain) /
		(of_tasks ? snapshot->task_seconds : snapshot->machine_seconds);
	if (id == ACCOUNT_TOTAL || id == ACCOUNT_UNATTRIBUTED)
		watts += unsampled_watts(snapshot);
	return (struct consumption){ sum, watts < 0 ? 0 : watts };
}

/* Ended processes */

/* One that ended after the totals were read may have a live row too. */
static void hold_early_exits(struct snapshot *now,
			     const struct snapshot *before)
{
	struct account_list *exits = &now->exits;
	size_t kept = 0;

	for (size_t i = 0; i < before->early.count; i++)
		*account_append(exits) = before->early.rows[i];
	for (size_t i = 0; i < exits->count; i++)
		if (or_zero(exits->rows[i].task.end_ns) > now->totals.now_ns)
			*account_append(&now->early) = exits->rows[i];
		else
			exits->rows[kept++] = exits->rows[i];
	exits->count = kept;
}

static int by_ancestor_user_and_name(const void *left, const void *right)
{
	const struct account *a = left, *b = right;
	int order = COMPARE(a->task.heir_id, b->task.heir_id);

	if (!order)
		order = COMPARE(a->task.uid, b->task.uid);
	if (!order)
		order = strcmp(a->task.comm, b->task.comm);
	if (!order)
		order = strcmp(a->script, b->script);
	return order ? order : strcmp(a->app, b->app);
}

static int by_most_energy(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return COMPARE(or_zero(b->use.lifetime_uj),
		       or_zero(a->use.lifetime_uj));
}

static void merge_ended(struct account_list *ended)
{
	size_t kept = 0;

	account_sort(ended, by_ancestor_user_and_name);
	for (size_t i = 0; i < ended->count; i++) {
		const struct account *row = &ended->rows[i];
		struct account *last = &ended->rows[kept ? kept - 1 : 0];

		if (kept && !by_ancestor_user_and_name(last, row)) {
			use_add(&last->use, &row->use);
			last->ended += row->ended;
			last->task.end_ns =
				most(last->task.end_ns, row->task.end_ns);
		} else if (kept++ != i) {
			ended->rows[kept - 1] = *row;
		}
	}
	ended->count = kept;
}

/*
 * The cheapest groups forget their ancestors, which merges a program's groups.
 * If that is not enough, the cheapest lose their names, and at last their rows.
 */
static void bound_ended(struct account_list *ended)
{
	for (int step = 0; ended->count > MOST_ENDED_GROUPS; step++) {
		account_sort(ended, by_most_energy);
		if (step == 2) {
			ended->count = MOST_ENDED_GROUPS;
			return;
		}
		for (size_t i = ENDED_GROUPS_KEPT; i < ended->count; i++) {
			struct account *row = &ended->rows[i];

			row->task.heir_id = ETOP_ABSENT;
			if (!step)
				continue;
			memcpy(row->task.comm, other_names,
			       sizeof(other_names));
			*row->script = *row->app = '\0';
		}
		merge_ended(ended);
	}
}

/* If its nearest living ancestor has ended too, the next one takes over. */
static void pass_to_next_ancestor(struct account *account,
				  const struct account_list *exits)
{
	const struct account *ancestor =
		account_find(exits, account->task.heir_id);

	if (ancestor)
		account->task.heir_id = ancestor->task.heir_id;
}

static void remember_exits(struct snapshot *now, const struct snapshot *before)
{
	struct account_list *ended = &now->ended;

	for (size_t i = 0; i < before->ended.count; i++) {
		struct use *use;

		if (!before->ended.rows[i].ended)
			continue;
		*account_append(ended) = before->ended.rows[i];
		use = &ended->rows[ended->count - 1].use;
		for (int m = 0; m < MEASURES; m++)
			use->gain[m] = nothing_of(use->sum[m]);
		record_history(use, use, now->task_seconds);
	}
	if (!now->exits.count && !now->missed.count)
		return;

	/* An ancestor has the lower id, so one pass finds a living one. */
	for (size_t i = 0; i < now->exits.count; i++)
		pass_to_next_ancestor(&now->exits.rows[i], &now->exits);
	for (size_t i = 0; i < ended->count; i++)
		pass_to_next_ancestor(&ended->rows[i], &now->exits);

	for (size_t i = 0; i < now->exits.count; i++) {
		struct account *account = account_append(ended);

		*account = now->exits.rows[i];
		account->ended = 1;
	}
	for (size_t i = 0; i < now->missed.count; i++)
		*account_append(ended) = now->missed.rows[i];
	merge_ended(ended);
	bound_ended(ended);
}

/* Cgroups */

static int by_id_final_first(const void *left, const void *right)
{
	int order = account_by_id(left, right);

	return order ? order : cgroup_is_final(right) - cgroup_is_final(left);
}

static int by_last_removed(const void *left, const void *right)
{
	const struct account *a = left, *b = right;
	int order = cgroup_is_final(a) - cgroup_is_final(b);

	return order ? order : COMPARE(b->cgroup.end_ns, a->cgroup.end_ns);
}

/* Keeps the last to be removed, and each cgroup only once. */
static void remember_removals(struct account_list *list,
			      struct account_list *old_list)
{
	size_t kept = 0, final = 0;

	for (size_t i = 0; list->taken && i < old_list->count; i++) {
		if (!cgroup_is_final(&old_list->rows[i]))
			continue;
		*account_append(list) = old_list->rows[i];
		old_list->rows[i].cgroup.path = NULL;
	}

	account_sort(list, by_id_final_first);
	for (size_t i = 0; i < list->count; i++) {
		if (kept && list->rows[kept - 1].id == list->rows[i].id) {
			free(list->rows[i].cgroup.path);
			continue;
		}
		final += cgroup_is_final(&list->rows[i]);
		list->rows[kept++] = list->rows[i];
	}
	list->count = kept;

	if (final > MOST_REMOVED_CGROUPS)
		account_sort(list, by_last_removed);
	for (; final > MOST_REMOVED_CGROUPS; final--)
		free(list->rows[--list->count].cgroup.path);
}

static void rate_own_part(struct account *cgroup, const struct account *old)
{
	for (int m = 0; m < ENERGY_MEASURES; m++)
		cgroup->cgroup.own_gain[m] =
			cgroup->use.gain[m] == ETOP_ABSENT ?
				ETOP_ABSENT :
				excess(cgroup->cgroup.own_read[m],
				       old ? or_zero(old->cgroup.own_read[m]) :
					     0);
}

static void rate_cgroups(struct snapshot *now, struct snapshot *before)
{
	struct account_list *list = &now->cgroups, *old = &before->cgroups;
	uint64_t newest = old->count ? old->rows[old->count - 1].id :
				       UINT64_MAX;

	remember_removals(list, old);
	/* Cgroups tell no time of birth, but their ids rise. */
	for (size_t i = 0; i < list->count; i++)
		if (list->rows[i].id > newest)
			list->rows[i].born_ns = now->totals.now_ns;
	rate_list(list, old, now, before);
	for (size_t i = 0; i < list->count; i++)
		rate_own_part(&list->rows[i],
			      account_find(old, list->rows[i].id));
	if (list->count)
		share_idle(list, or_zero(list->rows[0].use.gain[MEASURE_UJ]),
			   now);
}

/* A whole snapshot */

static void time_interval(struct snapshot *now, const struct snapshot *before)
{
	bool first = !before->processes.taken;
	const struct etop_info *info = &now->info;
	const struct etop_info *old = first ? info : &before->info;
	size_t stale = snapshot_stale_packages(now);

	now->reset_ns = first ? 0 : before->reset_ns;
	now->seconds =
		seconds_between(first ? ETOP_ABSENT : before->totals.now_ns,
				now->totals.now_ns);

	/* A counter that stands still, or catches up, says nothing of power. */
	now->machine_seconds =
		stale || snapshot_stale_packages(before) ? NAN : now->seconds;
	now->task_seconds = stale && stale == now->package_count ? NAN :
								   now->seconds;

	now->new_samples = or_zero(excess(info->samples, old->samples));
	now->new_lost_runs = or_zero(excess(info->lost_runs, old->lost_runs));
	now->new_missed_ticks =
		or_zero(excess(info->missed_ticks, old->missed_ticks));
	if (first)
		now->lost_exits = now->lost_removals = 0;
}

void snapshot_finish(struct snapshot *now, struct snapshot *before)
{
	struct account_list shown = { .taken = before->processes.taken };
	uint64_t gained_uj, exits_uj;

	keep_latest_programs(now);
	if (now->lost_exits && !before->restored)
		find_missed(now, before, &shown);

	time_interval(now, before);
	rate_domains(now, before);
	tree_find_watts(&now->tree, &before->tree);
	rate_machine(now, before);
	hold_early_exits(now, before);

	exits_uj = rate_list(&now->exits, &before->processes, now, before) +
		   rate_list(&now->missed, &shown, now, before);
	free(shown.rows);
	gained_uj = exits_uj +
		    rate_list(&now->processes, &before->processes, now, before);
	share_idle(&now->exits, gained_uj, now);
	share_idle(&now->missed, gained_uj, now);
	share_idle(&now->processes, gained_uj, now);
	gained_uj = exits_uj +
		    rate_list(&now->threads, &before->threads, now, before);
	share_idle(&now->threads, gained_uj, now);

	rate_task_totals(now, before);
	remember_exits(now, before);
	rate_cgroups(now, before);
	rate_list(&now->cores, &before->cores, now, before);
}

static void reset_accounts(struct account *accounts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t *sum = accounts[i].use.sum;

		accounts[i].ended = 0;
		for (int m = 0; m < MEASURES; m++)
			sum[m] = nothing_of(sum[m]);
	}
}

void snapshot_reset(struct snapshot *snapshot)
{
	const struct account_list *lists[] = {
		&snapshot->processes, &snapshot->threads, &snapshot->cores,
		&snapshot->cgroups,   &snapshot->ended,
	};

	snapshot->reset_ns = snapshot->totals.now_ns;
	reset_accounts(snapshot->machine, MACHINE_ACCOUNTS);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		reset_accounts(lists[i]->rows, lists[i]->count);
	for (size_t i = 0; i < snapshot->domain_count; i++)
		snapshot->domains[i].drawn.uj = 0;
	for (size_t i = 0; i < snapshot->tree.count; i++)
		snapshot->tree.rows[i].zero_uj =
			or_zero(snapshot->tree.rows[i].device.uj);
}
