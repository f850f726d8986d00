// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Lists. The cursor alone says where a reader is. The handle's page only saves
 * requests, and is fetched again when another reader has replaced it.
 */
#include <stdlib.h>

#include "internal.h"

enum key {
	KEY_PLACE, /* not a dump: one reply holds all the rows */
	KEY_CPU,
	KEY_PID,
	KEY_TID,
	KEY_CGROUP,
	KEY_PROBE,
	KEY_SEQUENCE,
};

struct list {
	enum etop_cmd command;
	enum etop_attr row_type;
	const struct layout *layout;
	enum key key;
	enum etop_attr subject_type;
};

static bool page_continues(const struct page *page, const struct list *list,
			   uint32_t subject, const struct etop_cursor *cursor)
{
	return page->reader == cursor && page->request.cursor == cursor->next &&
	       page->request.command == list->command &&
	       page->request.subject == subject;
}

/* Returns the page's next row, or NULL. */
static struct nlattr *take_row(struct page *page, const struct list *list)
{
	struct nlattr *row;

	while ((row = take_attr(&page->reply.attrs)))
		if ((row->nla_type & NLA_TYPE_MASK) == (int)list->row_type)
			return row;
	return NULL;
}

static int fetch_page(struct etop *etop, const struct list *list,
		      uint32_t subject, struct etop_cursor *cursor)
{
	struct page *page = &etop->page;
	struct row row;
	int err;

	page->request = (struct request){
		.command = list->command,
		.subject_type = list->subject_type,
		.subject = subject,
		.cursor = list->key == KEY_PLACE ? 0 : cursor->next,
	};
	err = libetop_ask(etop, &page->request, &page->reply);
	if (!err)
		err = libetop_decode(&libetop_envelope, page->reply.attrs,
				     &row);
	if (err)
		return err;

	page->envelope = row.envelope;
	cursor->lost += row.envelope.lost;
	while (page->request.cursor < cursor->next && take_row(page, list))
		page->request.cursor++;
	return 0;
}

/* Returns 1 and the row at the cursor, 0 at the end, or an error. */
static int find_row(struct etop *etop, const struct list *list,
		    uint32_t subject, struct etop_cursor *cursor,
		    struct nlattr **row)
{
	struct page *page = &etop->page;
	bool at_hand = page_continues(page, list, subject, cursor);
	bool fetched = false;
	int err;

	page->reader = NULL;
	for (;; at_hand = false) {
		if (!at_hand) {
			if (!fetched)
				libetop_start_call(etop);
			else if (libetop_time_left(etop) < 0)
				return -ETIMEDOUT;
			err = fetch_page(etop, list, subject, cursor);
			if (err)
				return err;
			fetched = true;
		}

		*row = take_row(page, list);
		if (*row)
			return 1;
		if (list->key != KEY_PLACE)
			cursor->next = page->envelope.cursor;
		if (!page->envelope.more)
			return 0;
	}
}

static uint64_t key_of(const struct list *list, const struct row *row,
		       const struct etop_cursor *cursor)
{
	switch (list->key) {
	case KEY_CPU:
		return row->core.cpu;
	case KEY_PID:
		return row->task.pid;
	case KEY_TID:
		return row->task.tid;
	case KEY_CGROUP:
		return row->cgroup.id;
	case KEY_PROBE:
		return row->probe.number;
	case KEY_SEQUENCE:
		return row->sequence;
	default:
		return cursor->next;
	}
}

static int next(struct etop *etop, const struct list *list, uint32_t subject,
		struct etop_cursor *cursor, void *result, size_t size)
{
	struct nlattr *nest = NULL;
	struct row row;
	int err;

	if (!etop || !cursor || !result || !size)
		return with_errno(-EINVAL);
	err = find_row(etop, list, subject, cursor, &nest);
	if (err <= 0)
		return with_errno(err);
	err = libetop_decode(list->layout, libetop_nested(nest), &row);
	if (err)
		return with_errno(err);

	cursor->next = key_of(list, &row, cursor) + 1;
	etop->page.request.cursor = cursor->next;
	etop->page.reader = cursor;
	libetop_deliver(list->layout, &row, result, size);
	return 1;
}

int etop_next_package(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_package *package, size_t size)
{
	static const struct list list = { ETOP_CMD_GET_INFO, ETOP_A_PACKAGE,
					  &libetop_package, KEY_PLACE, 0 };

	return next(etop, &list, 0, cursor, package, size);
}

int etop_next_domain(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_domain *domain, size_t size)
{
	static const struct list list = { ETOP_CMD_GET_TOTALS, ETOP_A_DOMAIN,
					  &libetop_domain, KEY_PLACE, 0 };

	return next(etop, &list, 0, cursor, domain, size);
}

int etop_next_core(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_core *core, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_CORES, ETOP_A_CORE,
					  &libetop_core, KEY_CPU, 0 };

	return next(etop, &list, 0, cursor, core, size);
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
	static const struct list list = { ETOP_CMD_DUMP_PROCESSES, ETOP_A_TASK,
					  &libetop_task, KEY_PID, 0 };

	return next(etop, &list, 0, cursor, process, size);
}

int etop_next_thread(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_task *thread, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_THREADS, ETOP_A_TASK,
					  &libetop_task, KEY_TID, 0 };

	return next(etop, &list, 0, cursor, thread, size);
}

int etop_next_exit(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_task *process, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_EXITS, ETOP_A_TASK,
					  &libetop_task, KEY_SEQUENCE, 0 };

	return next(etop, &list, 0, cursor, process, size);
}

int etop_next_program(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_program *program, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_PROGRAMS,
					  ETOP_A_PROGRAM, &libetop_program,
					  KEY_SEQUENCE, 0 };

	return next(etop, &list, 0, cursor, program, size);
}

int etop_next_cgroup(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_cgroup *cgroup, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_CGROUPS, ETOP_A_CGROUP,
					  &libetop_cgroup, KEY_CGROUP, 0 };

	return next(etop, &list, 0, cursor, cgroup, size);
}

int etop_next_removal(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_cgroup *cgroup, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_REMOVALS, ETOP_A_CGROUP,
					  &libetop_cgroup, KEY_SEQUENCE, 0 };

	return next(etop, &list, 0, cursor, cgroup, size);
}

int etop_next_sample(struct etop *etop, int package, struct etop_cursor *cursor,
		     struct etop_sample *sample, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_SAMPLES, ETOP_A_SAMPLE,
					  &libetop_sample, KEY_SEQUENCE,
					  ETOP_A_INDEX };

	return next(etop, &list, package, cursor, sample, size);
}

int etop_next_probe(struct etop *etop, struct etop_cursor *cursor,
		    struct etop_probe *probe, size_t size)
{
	static const struct list list = { ETOP_CMD_DUMP_PROBES, ETOP_A_PROBE,
					  &libetop_probe, KEY_PROBE, 0 };

	return next(etop, &list, 0, cursor, probe, size);
}

int libetop_next_device_account(struct etop *etop, struct etop_cursor *cursor,
				struct device_account *account)
{
	static const struct list list = { ETOP_CMD_DUMP_DEVICES, ETOP_A_DEVICE,
					  &libetop_device_account, KEY_SEQUENCE,
					  0 };

	return next(etop, &list, 0, cursor, account, sizeof(*account));
}
