// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <pwd.h>
#include <stdlib.h>

#include "table.h"
#include "util.h"

#define USER_WIDTH 8
#define USERS_CACHED 64

struct column {
	const char *title;
	int width; /* negative to align left */
	int least_screen_width;
	struct text (*cell)(const struct task_row *row);
};

static struct text pid_cell(const struct task_row *row)
{
	return text_format("%d",
			   row->task.tid > 0 ? row->task.tid : row->task.pid);
}

/* A look-up may cross the network, so it is not repeated for every row. */
static struct text user_cell(const struct task_row *row)
{
	static struct user {
		uid_t uid;
		struct text name;
	} cache[USERS_CACHED];
	uid_t uid = row->task.uid;
	struct user *user = &cache[uid % USERS_CACHED];

	if (uid == (uid_t)-1)
		return text_format("-");
	if (user->uid != uid || !user->name.chars[0]) {
		const struct passwd *entry = getpwuid(uid);
		struct text name = entry ? text_printable(entry->pw_name) :
					   text_format("%u", uid);

		*user = (struct user){ uid,
				       text_fitted(name.chars, -USER_WIDTH) };
	}
	return user->name;
}

static struct text watts_cell(const struct task_row *row)
{
	return text_number(row->watts, 3);
}

static struct text joules_cell(const struct task_row *row)
{
	return text_joules(row->task.energy.uj, 3);
}

static struct text confidence_cell(const struct task_row *row)
{
	const char *name = confidence_name(row->task.confidence);

	return text_format("%s", name ? name : "-");
}

static struct text cpu_joules_cell(const struct task_row *row)
{
	return text_joules(row->task.energy.class_uj[ETOP_CLASS_CPU], 3);
}

static struct text dram_joules_cell(const struct task_row *row)
{
	return text_joules(row->task.energy.class_uj[ETOP_CLASS_DRAM], 3);
}

static struct text cpu_percent_cell(const struct task_row *row)
{
	return text_number(100 * row->cpus, 1);
}

static struct text command_cell(const struct task_row *row)
{
	return text_printable(row->task.comm);
}

static const struct column columns[COLUMNS] = {
	[COLUMN_PID] = { "PID", 7, 0, pid_cell },
	[COLUMN_USER] = { "USER", -USER_WIDTH, 62, user_cell },
	[COLUMN_WATTS] = { "WATTS", 8, 0, watts_cell },
	[COLUMN_JOULES] = { "JOULES", 13, 0, joules_cell },
	[COLUMN_CONFIDENCE] = { "CONF", -6, 69, confidence_cell },
	[COLUMN_CPU_JOULES] = { "CPU_J", 13, 97, cpu_joules_cell },
	[COLUMN_DRAM_JOULES] = { "DRAM_J", 13, 97, dram_joules_cell },
	[COLUMN_CPU_PERCENT] = { "%CPU", 6, 53, cpu_percent_cell },
	[COLUMN_COMMAND] = { "COMMAND", 0, 0, command_cell },
};

/* A figure that outgrows its column shifts the rest: it is never cut. */
static struct text padded(enum column_id id, const char *text)
{
	return text_format("%*s", columns[id].width, text);
}

struct text column_title(enum column_id id, bool threads)
{
	return padded(id,
		      id == COLUMN_PID && threads ? "TID" : columns[id].title);
}

struct text column_cell(enum column_id id, const struct task_row *row)
{
	return padded(id, columns[id].cell(row).chars);
}

bool column_fits(enum column_id id, int screen_width)
{
	return screen_width >= columns[id].least_screen_width;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_watts(const void *left, const void *right)
{
	const struct task_row *a = *(const struct task_row *const *)left;
	const struct task_row *b = *(const struct task_row *const *)right;
	/* What is not known goes last: fmax() drops NaN, and absent wraps. */
	int order = COMPARE(fmax(b->watts, -1), fmax(a->watts, -1));

	if (!order)
		order = COMPARE(b->task.energy.uj + 1, a->task.energy.uj + 1);
	if (!order)
		order = COMPARE(a->task.pid, b->task.pid);
	return order ? order : COMPARE(a->task.tid, b->task.tid);
}

void table_fill(struct table *table, const struct task_list *list,
		const struct options *options)
{
	const size_t row_size = sizeof(const struct task_row *);

	table->rows =
		make_room(table->rows, &table->capacity, list->count, row_size);
	table->count = 0;
	for (size_t i = 0; i < list->count; i++)
		if (options_select(options, list->rows[i].task.pid))
			table->rows[table->count++] = &list->rows[i];
	qsort(table->rows, table->count, row_size, by_watts);
}

void table_free(struct table *table)
{
	free(table->rows);
}
