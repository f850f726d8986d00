// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "programs.h"
#include "base/util.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define KERNEL_APP "(kernel threads)"

/* Scripts */

/* Each list has a blank on both sides of every entry. */
static const struct interpreter {
	const char *names; /* a version may follow, as in "python3.11" */
	const char *with_value; /* flags whose value is no script */
	const char *with_code; /* flags that mean that there is none */
} interpreters[] = {
	{ " python pypy ", " -W -X --check-hash-based-pycs ", " -c " },
	{ " sh bash dash zsh ksh ", " -o -O +o +O --rcfile --init-file ",
	  " -c -s " },
	{ " perl ", " -I -M -m ", " -e -E " },
	{ " ruby ", " -I -r -C -E ", " -e " },
	{ " node nodejs ",
	  " -r -C --require --import --loader --conditions --env-file --title ",
	  " -e -p --eval --print " },
	{ " php ", " -c -d -z ", " -r -R -B -E -S -a " },
	{ " lua luajit ", " -l ", " -e " },
	{ " java ",
	  " -cp -classpath -p --class-path --module-path --add-modules"
	  " --add-opens --add-exports --add-reads --patch-module --source ",
	  "" },
};

#define PYTHON (&interpreters[0])

static bool is_in(const char *list, const char *word, size_t length)
{
	for (; length && (list = strchr(list, ' ')); list++)
		if (!strncmp(list + 1, word, length) && list[1 + length] == ' ')
			return true;
	return false;
}

static const char *without_directory(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static const struct interpreter *find_interpreter(const char *name)
{
	size_t length = strcspn(name, DIGITS " ");

	if (name[length + strspn(name + length, DIGITS ".")])
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		if (is_in(interpreters[i].names, name, length))
			return &interpreters[i];
	return NULL;
}

enum flag_kind {
	FLAG_PLAIN,
	FLAG_WITH_VALUE,
	FLAG_WITH_CODE,
};

/*
 * Letters may share a dash, and a value may follow its letter at once. If that
 * value names a module, it goes in @script.
 */
static enum flag_kind kind_of_flag(const struct interpreter *interpreter,
				   const char *word, char script[SCRIPT_SIZE])
{
	if (is_in(interpreter->with_value, word, strlen(word)))
		return FLAG_WITH_VALUE;
	if (!word[1] || is_in(interpreter->with_code, word, strcspn(word, "=")))
		return FLAG_WITH_CODE;
	/* Java, which takes no code, has whole words after a single dash. */
	if (word[1] == '-' || !*interpreter->with_code)
		return FLAG_PLAIN;
	for (const char *letter = word + 1; *letter; letter++) {
		char flag[] = { *word, *letter };

		if (*letter == 'm' && letter[1] && interpreter == PYTHON)
			snprintf(script, SCRIPT_SIZE, "%s", letter + 1);
		if (*script ||
		    is_in(interpreter->with_code, flag, sizeof(flag)))
			return FLAG_WITH_CODE;
		if (is_in(interpreter->with_value, flag, sizeof(flag)))
			return letter[1] ? FLAG_PLAIN : FLAG_WITH_VALUE;
	}
	return FLAG_PLAIN;
}

void script_in(const char *words, size_t size, char script[SCRIPT_SIZE])
{
	const char *end = size ? memrchr(words, '\0', size) : NULL;
	const struct interpreter *interpreter =
		end ? find_interpreter(without_directory(words)) : NULL;
	enum flag_kind last = FLAG_PLAIN;

	*script = '\0';
	if (!interpreter)
		return;
	while ((words += strlen(words) + 1) < end && last != FLAG_WITH_CODE) {
		if (last == FLAG_WITH_VALUE) {
			last = FLAG_PLAIN;
		} else if (*words == '-' || *words == '+') {
			last = kind_of_flag(interpreter, words, script);
		} else {
			snprintf(script, SCRIPT_SIZE, "%s",
				 without_directory(words));
			return;
		}
	}
}

/* Applications */

static bool cut_suffix(char *name, const char *suffix)
{
	char *last = strrchr(name, '.');

	if (!last || strcmp(last, suffix) != 0)
		return false;
	*last = '\0';
	return true;
}

/* In a unit's name, systemd writes a dash that separates nothing as \x2d. */
static void copy_unescaped(char app[APP_SIZE], const char *name)
{
	size_t length = 0;

	while (*name && length < APP_SIZE - 1) {
		bool escaped = !strncmp(name, "\\x", 2) &&
			       strspn(name + 2, HEX) >= 2;

		app[length++] =
			(char)(escaped ? strtol((char[]){ name[2], name[3], 0 },
						NULL, 16) :
					 *name);
		name += escaped ? 4 : 1;
	}
	app[length] = '\0';
}

/*
 * The ID in "app[-LAUNCHER]-ID-RANDOM.scope" or "app[-LAUNCHER]-ID[@RANDOM].service",
 * or the NAME in "snap.NAME.COMMAND...". NULL for any other unit.
 */
static const char *cut_out_app(char *unit)
{
	bool is_scope = cut_suffix(unit, ".scope");
	char *dash;

	if (!is_scope && !cut_suffix(unit, ".service"))
		return NULL;
	if (!strncmp(unit, "snap.", strlen("snap."))) {
		unit += strlen("snap.");
		*strchrnul(unit, '.') = '\0';
		return unit;
	}
	if (strncmp(unit, "app-", strlen("app-")) != 0)
		return NULL;
	unit += strlen("app-");
	*strchrnul(unit, '@') = '\0';
	dash = strrchr(unit, '-');
	if (is_scope && dash)
		*dash = '\0';
	dash = strchr(unit, '-');
	return dash ? dash + 1 : unit;
}

void app_in(const char *path, char app[APP_SIZE])
{
	char copy[ETOP_PATH_MAX], *rest = copy, *unit;

	*app = '\0';
	if (!strstr(path, "/app-") && !strstr(path, "/snap."))
		return;
	snprintf(copy, sizeof(copy), "%s", path);
	while (!*app && (unit = strsep(&rest, "/")))
		copy_unescaped(app, cut_out_app(unit) ?: "");
}

/* Snapshots */

static const struct account *find_pid(const struct account_list *list,
				      pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->rows[i].task.pid == pid)
			return &list->rows[i];
	return NULL;
}

/* A subshell or a worker does the work of the script that started it. */
static void inherit_script(struct account *process,
			   const struct account *parent)
{
	if (parent && !strcmp(parent->task.comm, process->task.comm))
		memcpy(process->script, parent->script, SCRIPT_SIZE);
}

/* The command line of a process that has ended has gone with it. */
static void name_script(struct account *process, const struct account *old,
			const struct account_list *living)
{
	const struct etop_task *task = &process->task;
	char words[LONGEST_COMMAND_LINE];
	size_t size = 0;

	if (!find_interpreter(task->comm))
		return;
	if (task->phase == ETOP_ALIVE &&
	    !(old && old->task.runtime_ns == task->runtime_ns)) {
		size = command_words(task->pid, words);
		script_in(words, size, process->script);
	}
	if (*process->script)
		return;
	if (old && !size)
		memcpy(process->script, old->script, SCRIPT_SIZE);
	else if (task->phase == ETOP_ALIVE)
		inherit_script(process, find_pid(living, task->ppid));
	else
		inherit_script(process, account_find(living, task->heir_id));
}

static void name_list(struct account_list *list, const struct snapshot *now,
		      const struct snapshot *before)
{
	const struct account *kthreadd = snapshot_kthreadd(now);

	for (size_t i = 0; i < list->count; i++) {
		struct account *process = &list->rows[i];
		const struct account *cgroup =
			account_find(&now->cgroups, process->task.cgroup_id);

		name_script(process,
			    account_find(&before->processes, process->id),
			    &now->processes);
		if (is_kernel_thread(&process->task, kthreadd))
			memcpy(process->app, KERNEL_APP, sizeof(KERNEL_APP));
		else if (cgroup)
			app_in(cgroup->cgroup.path, process->app);
	}
}

void name_programs(struct snapshot *now, const struct snapshot *before)
{
	/* Ids rise, so each parent is named before its children. */
	account_sort(&now->processes, account_by_id);
	account_sort(&now->cgroups, account_by_id);
	name_list(&now->processes, now, before);
	name_list(&now->exits, now, before);
}
