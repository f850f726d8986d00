// SPDX-License-Identifier: GPL-2.0-only
/*
 * The processes that ended between two snapshots, but had left the module's history
 * before it was read. They are what the totals of programs have gained, less the
 * exits that were read.
 */
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "base/util.h"

static int by_id_latest_first(const void *left, const void *right)
{
	const struct etop_program *a = left, *b = right;
	int order = COMPARE(a->id, b->id);

	return order ? order : COMPARE(b->processes, a->processes);
}

void keep_latest_programs(struct snapshot *snapshot)
{
	struct etop_program *rows = snapshot->programs;
	size_t kept = 0;

	if (snapshot->program_count)
		qsort(rows, snapshot->program_count, sizeof(*rows),
		      by_id_latest_first);
	for (size_t i = 0; i < snapshot->program_count; i++)
		if (!kept || rows[kept - 1].id != rows[i].id)
			rows[kept++] = rows[i];
	snapshot->program_count = kept;
}

/* Each becomes an account for many ended processes, with no living ancestor. */
static void add_programs(struct account_list *list,
			 const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->program_count; i++) {
		const struct etop_program *program = &snapshot->programs[i];
		struct etop_task task;

		memset(&task, 0xff, sizeof(task));
		task.id = program->id;
		task.uid = program->uid;
		task.phase = ETOP_ENDED;
		task.start_ns = task.end_ns = snapshot->totals.now_ns;
		task.runtime_ns = program->runtime_ns;
		task.wakeups = program->wakeups;
		task.energy = program->energy;
		task.uncertainty_uj = program->uncertainty_uj;
		memcpy(task.comm,
		       program->remainder ? other_names : program->comm,
		       sizeof(task.comm));
		snapshot_add_task(list, &task);
		list->rows[list->count - 1].ended = program->processes;
	}
}

static int compare_key(const struct etop_task *task, uid_t uid,
		       const char *comm)
{
	int order = COMPARE(task->uid, uid);

	return order ? order : strcmp(task->comm, comm);
}

static int by_user_and_name(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return compare_key(&a->task, b->task.uid, b->task.comm);
}

/* The first of those in a list that is in that order, or NULL. */
static struct account *find(const struct account_list *list, uid_t uid,
			    const char *comm)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_key(&list->rows[middle].task, uid, comm) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == list->count || compare_key(&list->rows[low].task, uid, comm))
		return NULL;
	return &list->rows[low];
}

static void cancel(uint64_t *value, uint64_t *debt)
{
	uint64_t left = excess(*value, or_zero(*debt));

	*debt = excess(*debt, or_zero(*value));
	*value = left;
}

/* Takes as much of @known out of @row as that has. The rest stays in @known. */
static void deduct(struct account *row, struct account *known)
{
	uint64_t whole_uj = row->read[MEASURE_UJ];

	for (int m = 0; m < MEASURES; m++)
		cancel(&row->read[m], &known->read[m]);
	cancel(&row->ended, &known->ended);
	row->use.uncertainty_uj = portion(row->use.uncertainty_uj,
					  row->read[MEASURE_UJ], whole_uj);
}

/* Users that the reader's namespace does not map share an ID, so rows may too. */
static void deduct_from(struct account_list *list, const char *comm,
			struct account *known)
{
	uid_t uid = known->task.uid;

	for (struct account *row = find(list, uid, comm);
	     row && row < list->rows + list->count &&
	     !compare_key(&row->task, uid, comm);
	     row++)
		deduct(row, known);
}

static void deduct_known(struct account_list *missed,
			 const struct account_list *exits,
			 const struct snapshot *before)
{
	struct account_list old = { 0 };

	add_programs(&old, before);
	for (size_t i = 0; i < missed->count; i++) {
		const struct account *same =
			account_find(&old, missed->rows[i].id);

		if (same)
			deduct(&missed->rows[i], &old.rows[same - old.rows]);
	}

	/* What has no row of its own any more is in its user's remainder. */
	account_sort(missed, by_user_and_name);
	for (size_t i = 0; i < old.count; i++)
		deduct_from(missed, other_names, &old.rows[i]);
	free(old.rows);
	for (size_t i = 0; i < exits->count; i++) {
		struct account known = exits->rows[i];

		known.ended = 1;
		deduct_from(missed, known.task.comm, &known);
		deduct_from(missed, other_names, &known);
	}
}

static bool has_vanished(uint64_t id, const struct snapshot *now,
			 const struct snapshot *before)
{
	return !account_find(&now->processes, id) &&
	       !account_find(&now->exits, id) &&
	       !account_find(&before->early, id);
}

/* Gives @shown a row for each of @now->missed, with the same id. */
static void add_shown(struct account_list *shown, const struct snapshot *now,
		      const struct snapshot *before)
{
	const struct account_list *missed = &now->missed;

	for (size_t i = 0; i < missed->count; i++) {
		struct account *row = account_append(shown);

		*row = (struct account){ .id = missed->rows[i].id };
		use_clear(&row->use);
	}
	for (size_t i = 0; i < before->processes.count; i++) {
		const struct account *process = &before->processes.rows[i];
		const struct etop_task *task = &process->task;
		const struct account *program =
			find(missed, task->uid, task->comm) ?:
				find(missed, task->uid, other_names);
		struct account *row;

		if (!program || !has_vanished(process->id, now, before))
			continue;
		row = &shown->rows[program - missed->rows];
		for (int m = 0; m < MEASURES; m++)
			row->read[m] += or_zero(process->read[m]);
		use_add(&row->use, &process->use);
	}
	account_sort(shown, account_by_id);
}

void find_missed(struct snapshot *now, struct snapshot *before,
		 struct account_list *shown)
{
	struct account_list *missed = &now->missed;
	size_t kept = 0;

	add_programs(missed, now);
	deduct_known(missed, &now->exits, before);
	for (size_t i = 0; i < missed->count; i++)
		if (missed->rows[i].ended &&
		    missed->rows[i].task.uid != (uid_t)-1)
			missed->rows[kept++] = missed->rows[i];
	missed->count = kept;

	if (!before->processes.taken)
		return;
	account_sort(&now->processes, account_by_id);
	account_sort(&now->exits, account_by_id);
	account_sort(&before->early, account_by_id);
	add_shown(shown, now, before);
}
