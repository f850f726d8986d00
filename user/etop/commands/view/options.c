// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "table.h"
#include "commands/commands.h"
#include "base/numbers.h"
#include "options.h"
#include "base/text.h"

static const char *const format_names[] = {
	[FORMAT_CSV] = "csv",
	[FORMAT_JSON] = "json",
};

#define FORMAT_NAMES CHOICES(format_names, format_names[0])
#define VIEW_NAMES CHOICES(views, views[0].name)

/* Reads digits up to the first other character. Returns -1 if it cannot. */
static long read_integer(const char *text, char **end, long most)
{
	long number;

	errno = 0;
	number = strtol(text, end, 10);
	return isdigit((unsigned char)*text) && !errno && number <= most ?
		       number :
		       -1;
}

static int parse_frames(void *settings, const char *text)
{
	struct options *options = settings;
	char *end;

	options->frames = read_integer(text, &end, LONG_MAX);
	return options->frames < 1 || *end ? FLAG_WRONG : 0;
}

bool options_set_delay(struct options *options, const char *text)
{
	double seconds = number_in(text, "");

	if (!is_between(seconds, 0, LONGEST_DELAY_S))
		return false;
	options->delay_s = fmax(seconds, SHORTEST_DELAY_S);
	return true;
}

static int parse_delay(void *options, const char *text)
{
	return options_set_delay(options, text) ? 0 : FLAG_WRONG;
}

static int parse_pids(void *settings, const char *text)
{
	struct options *options = settings;
	char *end;

	do {
		pid_t pid = (pid_t)read_integer(text, &end, INT_MAX);

		if (pid < 0 || (*end && *end != ',') ||
		    options->pid_count == MOST_PIDS)
			return FLAG_WRONG;
		options->pids[options->pid_count++] = pid ? pid : getpid();
		text = end + 1;
	} while (*end);
	return 0;
}

static int parse_user(void *settings, const char *text)
{
	struct options *options = settings;
	const struct passwd *entry = getpwnam(text);
	char *end;
	long number = read_integer(text, &end, ANY_USER - 1);

	options->user = entry ? entry->pw_uid : (uid_t)number;
	return !entry && (number < 0 || *end) ? FLAG_WRONG : 0;
}

static int parse_filter(void *settings, const char *text)
{
	struct options *options = settings;

	snprintf(options->filter, sizeof(options->filter), "%s", text);
	return strlen(text) > LONGEST_FILTER ? FLAG_WRONG : 0;
}

static int note_view(void *settings, const char *name)
{
	struct options *options = settings;

	options->named[choices_find(&(struct choices)VIEW_NAMES, name)] = true;
	return 0;
}

#define CHOOSES_VIEW \
	FIELD(options, view), .parse = note_view, .choices = VIEW_NAMES

/* clang-format off */
static const struct flag flags[] = {
	{ "batch-mode", 'b', NULL,
	  "print plain text; the default without a terminal",
	  FIELD(options, batch) },
	{ "csv", 0, NULL, "print CSV",
	  .implied = "csv", FIELD(options, format), .choices = FORMAT_NAMES,
	  .exclusive = true },
	{ "json", 0, NULL, "print one JSON object a line",
	  .implied = "json", FIELD(options, format), .choices = FORMAT_NAMES,
	  .exclusive = true },
	{ "delay", 'd', "SECONDS", "time between frames (default 1)",
	  .parse = parse_delay,
	  .takes = "seconds from 0 to " SPELL(LONGEST_DELAY_S) },
	{ "iterations", 'n', "COUNT", "stop after this many frames",
	  .parse = parse_frames, .takes = "a count of 1 or more" },
	{ "view", 0, "VIEW", "what to show",
	  CHOOSES_VIEW },
	{ "threads-show", 'H', NULL, "the same as --view=threads",
	  .implied = "threads", CHOOSES_VIEW },
	{ "cgroups", 0, NULL, "the same as --view=cgroups",
	  .implied = "cgroups", CHOOSES_VIEW },
	{ "columns", 0, "COLUMN,...", "show these columns; 'help' lists them",
	  FIELD(options, columns_text) },
	{ "sort", 'o', "[+|-]COLUMN",
	  "sort by this column; + falling, - rising",
	  FIELD(options, sort_text) },
	{ "pid", 'p', "PID,...", "show only these processes",
	  .parse = parse_pids,
	  .takes = "at most " SPELL(MOST_PIDS) " PIDs, such as 1,42" },
	{ "user", 'u', "USER", "show only this user's processes",
	  .parse = parse_user, .takes = "a user's name or number" },
	{ "filter", 'F', "TEXT",
	  "show only rows with this in their name or command",
	  .parse = parse_filter,
	  .takes = "at most " SPELL(LONGEST_FILTER) " bytes" },
	{ "share-idle", 0, NULL, "charge tasks for idle power too",
	  FIELD(options, share_idle) },
	{ "help", 'h', NULL, "print this help",
	  FIELD(options, help) },
	{ "version", 'V', NULL, "print the version",
	  FIELD(options, version) },
	{ 0 }
};
/* clang-format on */

const struct syntax view_syntax = {
	.operands = "| etop COMMAND [ARGUMENT]...",
	.about = "Show processes by the watts that they draw, and the joules "
		 "that they have spent.",
	.flags = flags,
};

/* Returns -1 after saying why, if the chosen view has no such column. */
static int find_column(const struct options *options, const char *name,
		       size_t length)
{
	for (int id = 0; id < COLUMNS; id++)
		if (column_among(id, view_columns(options->view)) &&
		    !strncasecmp(name, columns[id].name, length) &&
		    !columns[id].name[length])
			return id;
	fail("the view '%s' has no column '%s'; see 'etop --view=%s --columns=help'",
	     views[options->view].name,
	     text_printable(text_format("%.*s", (int)length, name).chars).chars,
	     views[options->view].name);
	return -1;
}

static int parse_columns(struct options *options, const char *text)
{
	struct column_list *list = &options->columns[options->view];
	uint64_t seen = 0;

	options->help_columns = !strcmp(text, "help");
	for (const char *end = text; !options->help_columns; text = end + 1) {
		int id;

		end = strchrnul(text, ',');
		id = find_column(options, text, end - text);
		if (id < 0)
			return EXIT_USAGE;
		if (column_among(id, seen))
			return misused("--columns names '%s' twice",
				       columns[id].name);
		if (id == COLUMN_HISTORY && options->format != FORMAT_TEXT)
			return misused(
				"the column 'history' is a picture, which CSV and JSON cannot hold");
		seen |= UINT64_C(1) << id;
		list->ids[list->count++] = id;
		if (!*end)
			break;
	}
	return 0;
}

void options_sort_by(struct options *options, enum column_id column)
{
	options->sort = column;
	options->rising = columns[column].type == TYPE_ID ||
			  columns[column].type == TYPE_TEXT;
}

/* The signs are those of top. */
static int parse_sort(struct options *options, const char *text)
{
	const char *name = text + (*text == '+' || *text == '-');
	int id = find_column(options, name, strlen(name));

	if (id < 0)
		return EXIT_USAGE;
	options_sort_by(options, id);
	if (name != text)
		options->rising = *text == '-';
	return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
	int status;

	*options = (struct options){ .delay_s = 1,
				     .sort = COLUMN_WATTS,
				     .user = ANY_USER };
	status = flags_parse(&view_syntax, options, argc, argv);
	if (status)
		return status;
	if (optind < argc)
		return misused("unknown command '%s'",
			       text_printable(argv[optind]).chars);
	options->batch |= options->format != FORMAT_TEXT;
	if (options->columns_text)
		status = parse_columns(options, options->columns_text);
	if (!status && options->sort_text)
		status = parse_sort(options, options->sort_text);
	if (!status && options->view > VIEW_USERS &&
	    options->format != FORMAT_JSON &&
	    (options->pid_count || options->user != ANY_USER))
		return misused(
			"-p and -u choose processes, which the view '%s' does not show",
			views[options->view].name);
	return status;
}

bool options_select(const struct options *options, pid_t pid)
{
	for (size_t i = 0; i < options->pid_count; i++)
		if (options->pids[i] == pid)
			return true;
	return !options->pid_count;
}

void options_print_columns(enum view_id view)
{
	for (int id = 0; id < COLUMNS; id++)
		if (column_among(id, view_columns(view)))
			printf("%-19s %s\n", columns[id].name,
			       columns[id].help);
}
