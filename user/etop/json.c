// SPDX-License-Identifier: GPL-2.0-only
/* A frame as one line of JSON. To json-c, a NULL object is null. */
#include <math.h>

#include <json-c/json.h>

#include "output.h"
#include "util.h"

#define FORMAT_VERSION 1
#define DECIMALS 6

/* The text is what is written, so a double never rounds it. */
static json_object *new_joules(uint64_t uj)
{
	if (uj == ETOP_ABSENT)
		return NULL;
	return allocated(json_object_new_double_s(
		etop_joules(uj), text_joules(uj, DECIMALS).chars));
}

static json_object *new_number(double number)
{
	if (isnan(number))
		return NULL;
	return allocated(json_object_new_double_s(
		number, text_number(number, DECIMALS).chars));
}

static json_object *new_id(uint32_t id)
{
	return id == UINT32_MAX ? NULL : allocated(json_object_new_int64(id));
}

static json_object *new_string(const char *bytes)
{
	if (!bytes)
		return NULL;
	return allocated(json_object_new_string(text_utf8(bytes).chars));
}

/* The key must outlive the object. */
static json_object *add(json_object *object, const char *key,
			json_object *value)
{
	if (json_object_object_add_ex(object, key, value,
				      JSON_C_OBJECT_ADD_KEY_IS_NEW |
					      JSON_C_OBJECT_KEY_IS_CONSTANT))
		allocated(NULL);
	return value;
}

static json_object *add_array(json_object *object, const char *key)
{
	return add(object, key, allocated(json_object_new_array()));
}

static json_object *append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, value))
		allocated(NULL);
	return value;
}

static json_object *new_object(void)
{
	return allocated(json_object_new_object());
}

static void add_figure(json_object *object, uint64_t uj, double watts)
{
	add(object, "joules", new_joules(uj));
	add(object, "watts", new_number(watts));
}

static void add_books(json_object *root, const struct snapshot *snapshot)
{
	/* "processes" is the list itself. */
	for (int book = 0; book < BOOKS; book++)
		if (book != BOOK_PROCESSES)
			add_figure(add(root, book_names[book], new_object()),
				   snapshot->books[book].uj,
				   snapshot->books[book].watts);
}

static void add_domains(json_object *root, const struct snapshot *snapshot)
{
	json_object *array = add_array(root, "domains");

	for (size_t i = 0; i < snapshot->domain_count; i++) {
		const struct domain_row *row = &snapshot->domains[i];
		json_object *object = append(array, new_object());

		add(object, "name", new_string(row->domain.name));
		add_figure(object, row->domain.uj, row->watts);
	}
}

static void add_tasks(json_object *root, const char *key,
		      const struct table *table)
{
	json_object *array = add_array(root, key);

	for (size_t i = 0; i < table->count; i++) {
		const struct etop_task *task = &table->rows[i]->task;
		const uint64_t *class_uj = task->energy.class_uj;
		json_object *object = append(array, new_object());

		add(object, "pid", new_id(task->pid));
		if (task->tid > 0)
			add(object, "tid", new_id(task->tid));
		add(object, "comm", new_string(task->comm));
		add_figure(object, task->energy.uj, table->rows[i]->watts);
		add(object, "cpu_joules", new_joules(class_uj[ETOP_CLASS_CPU]));
		add(object, "dram_joules",
		    new_joules(class_uj[ETOP_CLASS_DRAM]));
		add(object, "confidence",
		    new_string(confidence_name(task->confidence)));
		add(object, "uncertainty_joules",
		    new_joules(task->uncertainty_uj));
		add(object, "uid", new_id(task->uid));
	}
}

static void add_notices(json_object *root, const struct snapshot *snapshot)
{
	json_object *array = add_array(root, "notices");
	struct text notices[MOST_NOTICES];
	size_t count = snapshot_notices(snapshot, notices);

	for (size_t i = 0; i < count; i++)
		append(array, new_string(notices[i].chars));
}

void write_json(FILE *file, const struct frame *frame)
{
	const struct snapshot *snapshot = frame->snapshot;
	json_object *root = new_object();
	const char *line;

	add(root, "version", new_id(FORMAT_VERSION));
	add(root, "simulated",
	    allocated(json_object_new_boolean(frame->cpu->simulated)));
	add(root, "seconds", new_number(snapshot->seconds));
	add_notices(root, snapshot);
	add_books(root, snapshot);
	add_domains(root, snapshot);
	add_tasks(root, "processes", &frame->processes);
	if (snapshot->threads.taken)
		add_tasks(root, "threads", &frame->threads);

	line = json_object_to_json_string_ext(root,
					      JSON_C_TO_STRING_NOSLASHESCAPE);
	fprintf(file, "%s\n", (const char *)allocated((void *)line));
	json_object_put(root);
}
