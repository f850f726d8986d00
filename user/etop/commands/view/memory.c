// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "memory.h"
#include "table.h"
#include "base/flags.h"
#include "system/invoker.h"

#define VERSION 1
#define LARGEST_FILE 65536

/* Reading */

/* One that this release does not know gives -1, and is passed over. */
static int find_name(struct choices names, json_object *value)
{
	return json_object_is_type(value, json_type_string) ?
		       choices_find(&names, json_object_get_string(value)) :
		       -1;
}

static int find_column(json_object *value)
{
	return find_name((struct choices)CHOICES(columns, columns[0].name),
			 value);
}

static void recall_columns(struct column_list *list, uint64_t possible,
			   json_object *names)
{
	if (list->count || !json_object_is_type(names, json_type_array))
		return;
	for (size_t i = 0; i < json_object_array_length(names); i++) {
		int id = find_column(json_object_array_get_idx(names, i));

		if (id >= 0 && column_among(id, possible)) {
			list->ids[list->count++] = id;
			possible &= ~(UINT64_C(1) << id);
		}
	}
}

/* Flags that name columns or processes are meant for the view that has those. */
static bool may_change_view(const struct options *options, int view)
{
	for (int named = 0; named < VIEWS; named++)
		if (options->named[named])
			return false;
	if (options->columns_text || options->sort_text)
		return false;
	return view <= VIEW_USERS ||
	       (!options->pid_count && !*options->filter &&
		options->user == ANY_USER);
}

static void recall(struct options *options, json_object *saved)
{
	json_object *lists = json_object_object_get(saved, "columns");
	int view = find_name((struct choices)CHOICES(views, views[0].name),
			     json_object_object_get(saved, "view"));
	int sort = find_column(json_object_object_get(saved, "sort"));

	if (view >= 0 && may_change_view(options, view))
		options->view = view;
	if (sort >= 0 && !options->sort_text) {
		options->sort = sort;
		options->rising = json_object_get_boolean(
			json_object_object_get(saved, "rising"));
	}
	for (view = 0; view < VIEWS; view++)
		recall_columns(&options->columns[view], view_columns(view),
			       json_object_object_get(lists, views[view].name));
}

/* A file that is missing or empty is a fresh one. NULL if it makes no sense. */
static json_object *read_saved(const char *path)
{
	json_object *saved = NULL;
	struct stat status = { .st_size = 0 };
	int fd;

	invoker_assume();
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	invoker_leave();
	if (fd < 0 || fstat(fd, &status) || !status.st_size) {
		saved = jsonl_object();
		jsonl_add(saved, "version", jsonl_count(VERSION));
	} else if (status.st_size <= LARGEST_FILE) {
		saved = json_object_from_fd(fd);
	}
	if (fd >= 0)
		close(fd);
	return saved;
}

static struct text give_up(struct memory *memory, const char *why)
{
	struct text sentence = text_format("Choices are not remembered. %s: %s",
					   text_printable(memory->path).chars,
					   why);

	free(memory->path);
	memory->path = NULL;
	return sentence;
}

struct text memory_recall(struct memory *memory, struct options *options)
{
	*memory = (struct memory){
		.path = invoker_file("XDG_STATE_HOME", "/.local/state",
				     "viewer.json"),
	};
	if (!memory->path)
		return (struct text){ "" };
	memory->saved = read_saved(memory->path);
	if (json_object_get_int(json_object_object_get(memory->saved,
						       "version")) != VERSION)
		return give_up(memory, "damaged, or too new; delete it");
	recall(options, memory->saved);
	memory->seen = *options;
	return (struct text){ "" };
}

/* Writing */

static void set(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(object, key, value))
		allocated(NULL);
}

static bool note_columns(json_object *saved, enum view_id view,
			 const struct column_list *list,
			 const struct column_list *seen)
{
	json_object *lists = json_object_object_get(saved, "columns"), *names;

	if (list->count == seen->count &&
	    !memcmp(list->ids, seen->ids, list->count * sizeof(*list->ids)))
		return false;
	if (!json_object_is_type(lists, json_type_object)) {
		lists = jsonl_object();
		set(saved, "columns", lists);
	}
	names = jsonl_array();
	for (size_t i = 0; i < list->count; i++)
		jsonl_append(names, jsonl_string(columns[list->ids[i]].name));
	set(lists, views[view].name, names);
	return true;
}

static bool note_changes(json_object *saved, const struct options *options,
			 const struct options *seen)
{
	bool changed = options->view != seen->view;

	if (changed)
		set(saved, "view", jsonl_string(views[options->view].name));
	if (options->sort != seen->sort || options->rising != seen->rising) {
		set(saved, "sort", jsonl_string(columns[options->sort].name));
		set(saved, "rising", jsonl_flag(options->rising));
		changed = true;
	}
	for (int view = 0; view < VIEWS; view++)
		changed |= note_columns(saved, view, &options->columns[view],
					&seen->columns[view]);
	return changed;
}

/* Returns 0 or an errno value. Another viewer never sees half a file. */
static int write_saved(const char *path, json_object *saved)
{
	char *draft = NULL;
	int fd, error = 0;

	if (asprintf(&draft, "%s.XXXXXX", path) < 0)
		allocated(NULL);
	for (char *slash = draft; (slash = strchr(slash + 1, '/'));
	     *slash = '/') {
		*slash = '\0';
		mkdir(draft, 0700);
	}
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0 || json_object_to_fd(fd, saved, JSON_C_TO_STRING_PRETTY) ||
	    rename(draft, path))
		error = errno;
	if (fd >= 0)
		close(fd);
	if (fd >= 0 && error)
		unlink(draft);
	free(draft);
	return error;
}

struct text memory_update(struct memory *memory, const struct options *options)
{
	int error;

	if (!memory->path ||
	    !note_changes(memory->saved, options, &memory->seen))
		return (struct text){ "" };
	memory->seen = *options;
	invoker_assume();
	error = write_saved(memory->path, memory->saved);
	invoker_leave();
	return error ? give_up(memory, strerror(error)) : (struct text){ "" };
}

void memory_free(struct memory *memory)
{
	free(memory->path);
	json_object_put(memory->saved);
}
