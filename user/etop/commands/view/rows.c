// SPDX-License-Identifier: GPL-2.0-only
/* The rows of each view, and the one that makes them add up to the header. */
#include <stdlib.h>
#include <string.h>

#include "snapshot/names.h"
#include "snapshot/programs.h"
#include "table.h"
#include "base/util.h"

/* FNV-1a. */
static uint64_t key_of(const char *name, uint64_t number)
{
	uint64_t key = 0xcbf29ce484222325 ^ number;

	do
		key = (key ^ (unsigned char)*name) * 0x100000001b3;
	while (*name++);
	return key;
}

static struct row *add_row(struct table *table, enum row_kind kind,
			   const struct account *account, const char *name)
{
	struct row *row;

	table->rows = make_room(table->rows, &table->row_capacity,
				table->row_count, sizeof(*row));
	row = &table->rows[table->row_count++];
	*row = (struct row){
		.kind = kind,
		.key = account ? account->id : key_of(name, kind),
		.account = account,
		.name = name,
		.uid = ANY_USER,
		.processes = ETOP_ABSENT,
		.ended = ETOP_ABSENT,
		.chosen = true,
	};
	if (account)
		row->use = account->use;
	else
		use_clear(&row->use);
	return row;
}

static void free_row(struct row *row)
{
	if (row->service)
		free(row->service->label);
	free(row->service);
	free(row->text);
}

void table_empty(struct table *table)
{
	for (size_t i = 0; i < table->row_count; i++)
		free_row(&table->rows[i]);
	table->row_count = table->count = 0;
}

const char *row_command(struct row *row)
{
	if (row->kind != ROW_TASK && row->kind != ROW_ENDED_THREADS)
		return NULL;
	if (!row->text)
		row->text = command_line(row->account->task.pid);
	return row->text;
}

static uint64_t gain_of(const struct table *table, const struct use *use)
{
	return use_energy(use->gain, MEASURE_UJ, table->options->share_idle);
}

static bool is_empty(const struct table *table, const struct use *use)
{
	return !or_zero(gain_of(table, use)) &&
	       !or_zero(use_energy(use->sum, MEASURE_UJ,
				   table->options->share_idle));
}

/* The first of a group is its oldest. */
static int by_key(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(a->key, b->key);

	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->account->id, b->account->id);
}

/* Makes one row of those from @first on that have the same key and name. */
static void merge_rows(struct table *table, size_t first)
{
	struct row *last = NULL;
	size_t kept = first;

	if (table->row_count == first)
		return;
	qsort(table->rows + first, table->row_count - first, sizeof(*last),
	      by_key);
	for (size_t i = first; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		if (!last || last->key != row->key ||
		    strcmp(last->name, row->name) != 0) {
			last = &table->rows[kept++];
			if (last != row)
				*last = *row;
			continue;
		}
		use_add(&last->use, &row->use);
		last->processes = plus(last->processes, row->processes);
		last->ended = plus(last->ended, row->ended);
		last->removed &= row->removed;
		free_row(row);
	}
	table->row_count = kept;
}

/* Tasks */

static bool is_chosen(const struct options *options,
		      const struct etop_task *task,
		      const struct account *hidden_kthreadd)
{
	return !is_kernel_thread(task, hidden_kthreadd) &&
	       (options->user == ANY_USER || task->uid == options->user) &&
	       options_select(options,
			      task->phase == ETOP_ENDED ? -1 : task->pid);
}

static const struct account *hidden_kthreadd(const struct table *table)
{
	return table->options->hide_kernel ?
		       snapshot_kthreadd(table->snapshot) :
		       NULL;
}

static const char *name_of(const struct table *table,
			   const struct account *task)
{
	return table->view == VIEW_APPS ? app_of(task) : program_of(task);
}

bool row_holds(const struct table *table, const struct row *row,
	       const struct account *process)
{
	if (row->kind == ROW_TASK || row->kind == ROW_ENDED_THREADS)
		return process->task.pid == row->account->task.pid;
	return row->kind == ROW_GROUP && table->view != VIEW_USERS &&
	       !strcmp(row->name, name_of(table, process)) &&
	       is_chosen(table->options, &process->task,
			 hidden_kthreadd(table));
}

/* A tree needs even those that are not chosen, for its totals. */
static void add_tasks(struct table *table, enum row_kind kind,
		      const struct account_list *list)
{
	const struct options *options = table->options;
	const struct account *kthreadd = hidden_kthreadd(table);

	for (size_t i = 0; i < list->count; i++) {
		const struct account *account = &list->rows[i];
		const struct etop_task *task = &account->task;
		bool chosen = is_chosen(options, task, kthreadd);
		struct row *row;

		if ((!chosen && table->view != VIEW_TREE) ||
		    (kind == ROW_ENDED && !account->ended &&
		     is_empty(table, &account->use)))
			continue;
		row = add_row(table, kind, account, name_of(table, account));
		row->uid = task->uid;
		row->chosen = chosen;
		if (kind == ROW_ENDED) {
			row->ended = account->ended;
			row->key = key_of(row->name,
					  key_of(task->comm, task->uid));
		}
	}
}

static void add_ended(struct table *table)
{
	size_t first = table->row_count;

	add_tasks(table, ROW_ENDED, &table->snapshot->ended);
	merge_rows(table, first);
}

static void group_processes(struct table *table)
{
	add_tasks(table, ROW_TASK, &table->snapshot->processes);
	add_ended(table);
}

/* Finds rows of processes by their PID. */
struct entry {
	pid_t pid;
	struct row *row;
};

static int by_pid(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->pid, b->pid);
}

static struct entry *index_rows(struct row *rows, size_t count)
{
	struct entry *index = allocated(calloc(count + 1, sizeof(*index)));

	for (size_t i = 0; i < count; i++)
		index[i] =
			(struct entry){ rows[i].account->task.pid, &rows[i] };
	qsort(index, count, sizeof(*index), by_pid);
	return index;
}

static struct row *row_of(const struct entry *index, size_t count, pid_t pid)
{
	const struct entry *found = bsearch(&(struct entry){ .pid = pid },
					    index, count, sizeof(*index),
					    by_pid);

	return found ? found->row : NULL;
}

/* What a process has beyond its live threads is that of its dead ones. */
static void group_threads(struct table *table)
{
	size_t threads, processes, kept;
	struct entry *index;

	add_tasks(table, ROW_TASK, &table->snapshot->threads);
	kept = threads = table->row_count;
	add_tasks(table, ROW_ENDED_THREADS, &table->snapshot->processes);
	processes = table->row_count - threads;

	index = index_rows(table->rows + threads, processes);
	for (size_t i = 0; i < threads; i++) {
		struct row *process = row_of(index, processes,
					     table->rows[i].account->task.pid);

		if (process)
			use_subtract(&process->use, &table->rows[i].use);
	}
	free(index);

	for (size_t i = threads; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		row->key = key_of("threads", row->key);
		if (or_zero(row->use.sum[MEASURE_UJ]))
			table->rows[kept++] = *row;
	}
	table->row_count = kept;
	add_ended(table);
}

static int by_birth(const void *left, const void *right)
{
	const struct account *a = ((const struct row *)left)->account;
	const struct account *b = ((const struct row *)right)->account;
	int order = COMPARE(a->born_ns, b->born_ns);

	return order ? order : COMPARE(a->id, b->id);
}

/* Ended processes hang below the one whose children they count as. */
static void group_tree(struct table *table)
{
	const struct account_list *list = &table->snapshot->processes;
	struct entry *index;

	add_tasks(table, ROW_TASK, list);
	if (list->count)
		qsort(table->rows, list->count, sizeof(*table->rows), by_birth);
	add_tasks(table, ROW_ENDED, &table->snapshot->ended);

	index = index_rows(table->rows, list->count);
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i], *parent;
		const struct etop_task *task = &row->account->task;
		pid_t ppid = task->ppid;

		if (row->kind == ROW_ENDED) {
			const struct account *ancestor =
				account_find(list, task->heir_id);

			ppid = ancestor ? ancestor->task.pid : -1;
			row->key = key_of("", row->key + task->heir_id);
		}
		parent = row_of(index, list->count, ppid);
		/* A younger one has merely taken the parent's PID. */
		row->parent = parent && parent < row ? parent : NULL;
	}
	free(index);
}

/* By the name of the program, the application or the user. */
static void group_by_name(struct table *table)
{
	add_tasks(table, ROW_TASK, &table->snapshot->processes);
	add_tasks(table, ROW_ENDED, &table->snapshot->ended);
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		row->processes = row->kind == ROW_TASK;
		row->ended = or_zero(row->ended);
		row->kind = ROW_GROUP;
		if (table->view == VIEW_USERS)
			row->name = user_name(row->uid) ?: "";
		else
			row->uid = ANY_USER;
		row->key = key_of(row->name, row->uid);
	}
	merge_rows(table, 0);
}

/* Cgroups */

static void group_cgroups(struct table *table)
{
	const struct account_list *list = &table->snapshot->cgroups;

	for (size_t i = 0; i < list->count; i++) {
		const char *path = list->rows[i].cgroup.path;
		const char *slash = strrchr(path, '/');
		struct row *row = add_row(table, ROW_CGROUP, &list->rows[i],
					  slash && slash[1] ? slash + 1 : path);
		struct service *service = allocated(malloc(sizeof(*service)));

		etop_name_workload(path, &service->workload,
				   sizeof(service->workload));
		service->label = workload_label(&service->workload);
		row->service = service;
		row->removed = row->account->cgroup.removed;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct row *row = &table->rows[i];
		const struct account *parent =
			account_find(list, row->account->cgroup.parent_id);
		const char *label = row->service->label, *above = NULL;

		if (parent && parent < row->account) {
			row->parent = &table->rows[parent - list->rows];
			above = row->parent->service->label;
		}
		if (label && (!above || strcmp(label, above) != 0))
			row->name = label;
	}
}

/* A service is all cgroups of one label, less those of others below them. */
static void group_services(struct table *table)
{
	size_t kept = 0;

	group_cgroups(table);
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		row->name = row->service->label ?: row->account->cgroup.path;
		row->key = key_of(row->name, 0);
		if (row->parent && row->parent->key != row->key) {
			struct row *top = row->parent;

			while (top->parent)
				top = top->parent;
			use_subtract(&top->use, &row->use);
			row->parent = NULL;
		}
	}
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		if (row->parent || is_empty(table, &row->use))
			free_row(row);
		else
			table->rows[kept++] = *row;
	}
	table->row_count = kept;
	merge_rows(table, 0);
}

/* The hardware */

static void group_cores(struct table *table)
{
	const struct account_list *list = &table->snapshot->cores;

	for (size_t i = 0; i < list->count; i++) {
		struct row *row =
			add_row(table, ROW_CORE, &list->rows[i], NULL);

		row->name = row->text = allocated(strdup(
			text_format("core %d", list->rows[i].core.cpu).chars));
	}
}

static void group_steps(struct table *table)
{
	for (size_t i = 0; i < table->snapshot->step_count; i++) {
		struct row *row = add_row(table, ROW_STEP, NULL, "");

		row->step = &table->snapshot->steps[i];
		row->use.sum[MEASURE_UJ] = row->step->uj;
		row->use.gain[MEASURE_UJ] = row->step->uj;
	}
}

/* All views */

/* Processes come with their own use alone, and cgroups with their total. */
static void sum_up(struct table *table)
{
	for (size_t i = 0; i < table->row_count; i++)
		table->rows[i].own_uj = gain_of(table, &table->rows[i].use);
	for (size_t i = table->row_count; i--;) {
		const struct row *row = &table->rows[i];
		struct row *parent = row->parent;

		if (parent && row->kind == ROW_CGROUP)
			parent->own_uj =
				excess(parent->own_uj,
				       or_zero(gain_of(table, &row->use)));
		else if (parent)
			use_add(&parent->use, &row->use);
	}
}

static void add_other(struct table *table, struct row *other,
		      enum machine_account id)
{
	other->use = table->snapshot->machine[id].use;
	for (const struct row *row = table->rows; row < other; row++)
		if (!row->parent)
			use_subtract(&other->use, &row->use);
	other->own_uj = gain_of(table, &other->use);
	if (is_empty(table, &other->use))
		table->row_count--;
}

static bool shows_all(const struct table *table)
{
	const struct options *options = table->options;

	if (table->view == VIEW_SCOPE)
		return false;
	return table->view > VIEW_USERS ||
	       (!options->pid_count && options->user == ANY_USER &&
		!options->hide_kernel);
}

void table_group(struct table *table)
{
	static void (*const groupers[VIEWS])(struct table *) = {
		[VIEW_PROCESSES] = group_processes,
		[VIEW_THREADS] = group_threads,
		[VIEW_TREE] = group_tree,
		[VIEW_PROGRAMS] = group_by_name,
		[VIEW_APPS] = group_by_name,
		[VIEW_USERS] = group_by_name,
		[VIEW_SERVICES] = group_services,
		[VIEW_CGROUPS] = group_cgroups,
		[VIEW_CORES] = group_cores,
		[VIEW_SCOPE] = group_steps,
	};
	const struct snapshot *snapshot = table->snapshot;
	bool cores = table->view == VIEW_CORES;

	table_empty(table);
	if (!snapshot->processes.taken || table->view == VIEW_HISTORY ||
	    (table->view == VIEW_THREADS && !snapshot->threads.taken))
		return;

	/* The rows of a tree point at each other, and so must not move. */
	table->rows =
		make_room(table->rows, &table->row_capacity,
			  snapshot->processes.count + snapshot->ended.count +
				  snapshot->cgroups.count,
			  sizeof(*table->rows));
	groupers[table->view](table);
	sum_up(table);
	if (shows_all(table))
		add_other(table,
			  add_row(table, ROW_OTHER, NULL,
				  cores ? "(outside the cores)" : "(other)"),
			  cores ? ACCOUNT_TOTAL : ACCOUNT_TASKS);
}
