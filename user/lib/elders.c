// SPDX-License-Identifier: LGPL-2.1-only
/*
 * The module sums a process with all its descendants. To leave only those that
 * start during a window, the older ones are listed as it begins, and each one's
 * own account is taken off that sum. What they start later still counts.
 */
#include <stdlib.h>

#include "checkpoint.h"

struct process {
	uint64_t id;
	pid_t pid, ppid;
};

struct processes {
	struct process *all;
	size_t count, capacity;
};

static int list_processes(struct etop *etop, struct processes *list)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	int got;

	while ((got = etop_next_process(etop, &cursor, &task, sizeof(task))) >
	       0) {
		if (list->count == list->capacity) {
			size_t capacity = 2 * list->capacity + 256;
			struct process *all =
				reallocarray(list->all, capacity, sizeof(*all));

			if (!all)
				return -ENOMEM;
			*list = (struct processes){ all, list->count,
						    capacity };
		}
		list->all[list->count++] =
			(struct process){ task.id, task.pid, task.ppid };
	}
	return got;
}

static int oldest_first(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static bool is_in_family(const struct scope *scope, pid_t pid)
{
	for (size_t i = 0; i < scope->elder_count; i++)
		if (scope->elders[i].pid == pid)
			return true;
	return pid == (pid_t)scope->request.subject;
}

static int add_elder(struct scope *scope, const struct process *process)
{
	struct elder *elders = reallocarray(
		scope->elders, scope->elder_count + 1, sizeof(*elders));

	if (!elders)
		return -ENOMEM;
	elders[scope->elder_count++] = (struct elder){
		.pid = process->pid,
		.seen.task = { .id = process->id, .phase = ETOP_ALIVE },
	};
	scope->elders = elders;
	return 0;
}

int libetop_find_elders(struct etop *etop, struct scope *scope)
{
	struct processes list = { 0 };
	int err = list_processes(etop, &list);

	/* Then each parent comes before its children. */
	if (list.count)
		qsort(list.all, list.count, sizeof(*list.all), oldest_first);
	for (size_t i = 0; !err && i < list.count; i++)
		if (is_in_family(scope, list.all[i].ppid))
			err = add_elder(scope, &list.all[i]);
	free(list.all);
	return err;
}

/* Fails with ESRCH if the module has forgotten it, or another has its PID. */
static int refresh(struct etop *etop, struct elder *elder)
{
	struct request request = { .command = ETOP_CMD_GET_PROCESS,
				   .subject_type = ETOP_A_PID,
				   .subject = elder->pid };
	struct row row;
	int err = libetop_ask_account(etop, &request, &row);

	if (err == -ENODATA || (!err && row.task.id != elder->seen.task.id))
		return -ESRCH;
	if (!err)
		elder->seen = row;
	return err;
}

static void take_off(uint64_t *sum, uint64_t part)
{
	if (*sum != ETOP_ABSENT)
		*sum -= or_zero(part) < *sum ? or_zero(part) : *sum;
}

int libetop_subtract_elders(struct etop *etop, struct scope *scope,
			    struct checkpoint *checkpoint)
{
	uint64_t *sums = checkpoint->sums;

	for (size_t i = 0; i < scope->elder_count; i++) {
		struct elder *elder = &scope->elders[i];
		const struct etop_task *task = &elder->seen.task;
		int err = task->phase == ETOP_ENDED ? 0 : refresh(etop, elder);

		if (err && err != -ESRCH)
			return err;
		/* Its last value is lost, or it has outlived the family's sum. */
		if (err || (checkpoint->phase != ETOP_ALIVE &&
			    task->phase == ETOP_ALIVE))
			checkpoint->confidence = ETOP_CONFIDENCE_LOW;
		for (int class = 0; class < ETOP_CLASSES; class ++)
			take_off(&sums[SUM_ENERGY + class],
				 task->energy.class_uj[class]);
		take_off(&sums[SUM_RUNTIME], task->runtime_ns);
		take_off(&sums[SUM_CYCLES], elder->seen.cycles);
		take_off(&sums[SUM_CLOCKED], elder->seen.clocked_ns);
	}
	return 0;
}
