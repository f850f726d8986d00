// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Lists. The cursor alone says where a reader is. The handle's page only saves
 * requests, and is fetched again when another reader has replaced it.
 */
#include <stdlib.h>

#include "internal.h"

/* The list that each command gives. */
static const struct list {
	enum etop_attr row_type;
	const struct layout *layout;
} lists[] = {
	[ETOP_CMD_GET_INFO] = { ETOP_A_PACKAGE, &libetop_package },
	[ETOP_CMD_GET_TOTALS] = { ETOP_A_DOMAIN, &libetop_domain },
	[ETOP_CMD_DUMP_CORES] = { ETOP_A_CORE, &libetop_core },
	[ETOP_CMD_DUMP_PROCESSES] = { ETOP_A_TASK, &libetop_task },
	[ETOP_CMD_DUMP_THREADS] = { ETOP_A_TASK, &libetop_task },
	[ETOP_CMD_DUMP_EXITS] = { ETOP_A_TASK, &libetop_task },
	[ETOP_CMD_DUMP_PROGRAMS] = { ETOP_A_PROGRAM, &libetop_program },
	[ETOP_CMD_DUMP_CGROUPS] = { ETOP_A_CGROUP, &libetop_cgroup },
	[ETOP_CMD_DUMP_REMOVALS] = { ETOP_A_CGROUP, &libetop_cgroup },
	[ETOP_CMD_DUMP_SAMPLES] = { ETOP_A_SAMPLE, &libetop_sample },
	[ETOP_CMD_DUMP_PROBES] = { ETOP_A_PROBE, &libetop_probe },
	[ETOP_CMD_DUMP_DEVICES] = { ETOP_A_DEVICE, &libetop_device_account },
};

/* The other lists come whole in one reply, and their keys are their places. */
static bool is_dump(enum etop_cmd command)
{
	return command != ETOP_CMD_GET_INFO && command != ETOP_CMD_GET_TOTALS;
}

static int fetch_page(struct etop *etop, enum etop_cmd command,
		      uint32_t subject, struct etop_cursor *cursor)
{
	const struct list *list = &lists[command];
	struct page *page = &etop->page;
	struct row row;
	int err;

	page->request = (struct request){
		.command = command,
		.subject_type =
			command == ETOP_CMD_DUMP_SAMPLES ? ETOP_A_INDEX : 0,
		.subject = subject,
		.cursor = is_dump(command) ? cursor->next : 0,
	};
	err = libetop_ask(etop, &page->request, &page->reply);
	if (!err)
		err = libetop_decode(&libetop_envelope, page->reply.attrs,
				     &row);
	if (err)
		return err;

	page->envelope = row.envelope;
	cursor->lost += row.envelope.lost;
	while (page->request.cursor < cursor->next &&
	       take_next(&page->reply.attrs, list->row_type))
		page->request.cursor++;
	return 0;
}

/* Returns 1 and the row at the cursor, 0 at the end, or an error. */
static int find_row(struct etop *etop, enum etop_cmd command, uint32_t subject,
		    struct etop_cursor *cursor, struct nlattr **row)
{
	struct page *page = &etop->page;
	bool at_hand = page->reader == cursor &&
		       page->request.cursor == cursor->next &&
		       page->request.command == command &&
		       page->request.subject == subject;
	bool fetched = false;
	int err;

	page->reader = NULL;
	for (;; at_hand = false) {
		if (!at_hand) {
			if (!fetched)
				libetop_start_call(etop);
			else if (libetop_time_left(etop) < 0)
				return -ETIMEDOUT;
			err = fetch_page(etop, command, subject, cursor);
			if (err)
				return err;
			fetched = true;
		}

		*row = take_next(&page->reply.attrs, lists[command].row_type);
		if (*row)
			return 1;
		if (is_dump(command))
			cursor->next = page->envelope.cursor;
		if (!page->envelope.more)
			return 0;
	}
}

static uint64_t key_of(enum etop_cmd command, const struct row *row)
{
	switch (command) {
	case ETOP_CMD_DUMP_CORES:
		return row->core.cpu;
	case ETOP_CMD_DUMP_PROCESSES:
		return row->task.pid;
	case ETOP_CMD_DUMP_THREADS:
		return row->task.tid;
	case ETOP_CMD_DUMP_CGROUPS:
		return row->cgroup.id;
	case ETOP_CMD_DUMP_PROBES:
		return row->probe.number;
	default:
		return row->sequence;
	}
}

static int next(struct etop *etop, enum etop_cmd command, uint32_t subject,
		struct etop_cursor *cursor, void *result, size_t size)
{
	const struct list *list = &lists[command];
	struct nlattr *nest = NULL;
	struct row row;
	int err;

	if (!etop || !cursor || !result || !size)
		return with_errno(-EINVAL);
	err = find_row(etop, command, subject, cursor, &nest);
	if (err <= 0)
		return with_errno(err);
	err = libetop_decode(list->layout, libetop_nested(nest), &row);
	if (err)
		return with_errno(err);

	cursor->next =
		(is_dump(command) ? key_of(command, &row) : cursor->next) + 1;
	etop->page.request.cursor = cursor->next;
	etop->page.reader = cursor;
	libetop_deliver(list->layout, &row, result, size);
	return 1;
}

int etop_next_package(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_package *package, size_t size)
{
	return next(etop, ETOP_CMD_GET_INFO, 0, cursor, package, size);
}

int etop_next_domain(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_domain *domain, size_t size)
{
	return next(etop, ETOP_CMD_GET_TOTALS, 0, cursor, domain, size);
}

int etop_next_core(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_core *core, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_CORES, 0, cursor, core, size);
}

/* Gives the lowest type from the cursor on. An absent type comes last. */
int etop_next_core_type(struct etop *etop, struct etop_cursor *cursor,
			struct etop_core_type *type, size_t size)
{
	struct etop_core_type sum = { 0 };
	struct parts parts = { 0 };
	uint64_t least = UINT64_MAX;
	int err;

	if (!cursor || !type || !size)
		return with_errno(-EINVAL);
	err = libetop_add_cores(etop, &parts);
	for (size_t i = 0; i < parts.count; i++) {
		const struct part *part = &parts.all[i];
		uint64_t key = (uint32_t)part->core_type;

		if (!part->cores || key < cursor->next || key > least)
			continue;
		least = key;
		sum = (struct etop_core_type){ part->core_type, part->cores,
					       part->shown.origin ==
						       ETOP_MEASURED,
					       -1, part->shown.uj };
	}
	free(parts.all);
	if (err || !sum.cores)
		return with_errno(err);

	cursor->next = least + 1;
	libetop_copy(&sum, sizeof(sum), type, size);
	return 1;
}

int etop_next_process(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_task *process, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_PROCESSES, 0, cursor, process, size);
}

int etop_next_thread(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_task *thread, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_THREADS, 0, cursor, thread, size);
}

int etop_next_exit(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_task *process, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_EXITS, 0, cursor, process, size);
}

int etop_next_program(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_program *program, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_PROGRAMS, 0, cursor, program, size);
}

int etop_next_cgroup(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_cgroup *cgroup, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_CGROUPS, 0, cursor, cgroup, size);
}

int etop_next_removal(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_cgroup *cgroup, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_REMOVALS, 0, cursor, cgroup, size);
}

int etop_next_sample(struct etop *etop, int package, struct etop_cursor *cursor,
		     struct etop_sample *sample, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_SAMPLES, package, cursor, sample, size);
}

int etop_next_probe(struct etop *etop, struct etop_cursor *cursor,
		    struct etop_probe *probe, size_t size)
{
	return next(etop, ETOP_CMD_DUMP_PROBES, 0, cursor, probe, size);
}

int libetop_next_device_account(struct etop *etop, struct etop_cursor *cursor,
				struct device_account *account)
{
	return next(etop, ETOP_CMD_DUMP_DEVICES, 0, cursor, account,
		    sizeof(*account));
}
