// SPDX-License-Identifier: GPL-2.0-only
/* Results for the program that writes them into docs/accuracy.md. */
#include <json-c/json.h>
#include <stdio.h>

#include "output.h"

static void add_number(json_object *object, const char *key, double value)
{
	json_object_object_add(object, key,
			       isnan(value) ? NULL :
					      json_object_new_double(value));
}

static void add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static void add_flag(json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static json_object *describe_errors(const struct errors *errors)
{
	json_object *object = json_object_new_object();

	add_number(object, "share", mean(&errors->share));
	add_number(object, "share_deviation", deviation(&errors->share));
	add_number(object, "share_worst", errors->share.worst);
	add_number(object, "joules", mean(&errors->joules));
	add_number(object, "joules_with_idle", mean(&errors->joules_with_idle));
	return object;
}

static json_object *describe_score(const struct score *score)
{
	json_object *object = json_object_new_object();

	add_text(object, "name", score->scene->name);
	add_text(object, "title", score->scene->title);
	add_text(object, "start", start_name(score->scene->busy));
	add_flag(object, "pmu", score->scene->hardware.pmu);
	add_number(object, "processes", score->confidence.processes);
	add_number(object, "marked", score->confidence.marked);
	add_number(object, "right", score->confidence.right);
	add_number(object, "floor_error", mean(&score->idle_error));
	for (int id = 0; id < METHODS; id++)
		if (score->errors[id].share.count)
			json_object_object_add(
				object, methods[id].name,
				describe_errors(&score->errors[id]));
	return object;
}

static json_object *describe_check(const struct check *check)
{
	json_object *object = json_object_new_object();

	add_text(object, "scene", check->scene);
	add_text(object, "start", start_name(check->busy));
	add_text(object, "measure", check->measure);
	add_number(object, "value", check->value);
	add_number(object, "limit", check->limit);
	add_flag(object, "met", check->met);
	return object;
}

void print_json(const struct score *scores, int nr_scores,
		const struct checks *checks)
{
	json_object *root = json_object_new_object();
	json_object *rows = json_object_new_array();
	json_object *targets = json_object_new_array();

	for (int i = 0; i < nr_scores; i++)
		json_object_array_add(rows, describe_score(&scores[i]));
	for (int i = 0; i < checks->count; i++)
		json_object_array_add(targets,
				      describe_check(&checks->list[i]));
	json_object_object_add(root, "scenes", rows);
	json_object_object_add(root, "targets", targets);
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY));
	json_object_put(root);
}
