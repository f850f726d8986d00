// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "columns.h"
#include "base/flags.h"
#include "base/numbers.h"
#include "options.h"
#include "base/text.h"
#include "base/util.h"

enum {
	OPTION_JSON = UCHAR_MAX + 1,
	OPTION_CSV,
	OPTION_VIEW,
	OPTION_CGROUPS,
	OPTION_COLUMNS,
	OPTION_SHARE_IDLE,
};

static const char usage[] =
	"Usage: etop [OPTION...]\n"
	"       etop COMMAND [ARGUMENT...]\n"
	"\n"
	"Shows processes by the watts that they draw, and the joules they have spent.\n"
	"\n"
	"  -b, --batch-mode        print plain text; the default without a terminal\n"
	"      --csv               print CSV\n"
	"      --json              print one JSON object a line\n"
	"  -d, --delay=SECONDS     time between frames (default 1)\n"
	"  -n, --iterations=COUNT  stop after this many frames\n"
	"      --view=VIEW         processes, threads, tree, programs, users, services,\n"
	"                          cgroups, cores or scope\n"
	"  -H, --threads-show      the same as --view=threads\n"
	"      --cgroups           the same as --view=cgroups\n"
	"      --columns=NAME,...  show these columns; 'help' lists them\n"
	"  -o, --sort=[+|-]NAME    sort by this column; + falling, - rising\n"
	"  -p, --pid=PID,...       show only these processes\n"
	"  -u, --user=USER         show only this user's\n"
	"  -F, --filter=TEXT       show only rows with this in their name or command\n"
	"      --share-idle        bill tasks for the idle floor too\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version\n";

static const struct option long_options[] = {
	{ "batch-mode", no_argument, NULL, 'b' },
	{ "delay", required_argument, NULL, 'd' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "pid", required_argument, NULL, 'p' },
	{ "threads-show", no_argument, NULL, 'H' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "view", required_argument, NULL, OPTION_VIEW },
	{ "cgroups", no_argument, NULL, OPTION_CGROUPS },
	{ "columns", required_argument, NULL, OPTION_COLUMNS },
	{ "sort", required_argument, NULL, 'o' },
	{ "user", required_argument, NULL, 'u' },
	{ "filter", required_argument, NULL, 'F' },
	{ "share-idle", no_argument, NULL, OPTION_SHARE_IDLE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 }
};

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

static int parse_frames(struct options *options, const char *text)
{
	char *end;

	options->frames = read_integer(text, &end, LONG_MAX);
	if (options->frames < 1 || *end)
		return misused("-n takes a count of 1 or more, not '%s'",
			       text_printable(text).chars);
	return 0;
}

bool options_set_delay(struct options *options, const char *text)
{
	double seconds = number_in(text, "");

	if (!is_between(seconds, 0, LONGEST_DELAY_S))
		return false;
	options->delay_s = seconds < SHORTEST_DELAY_S ? SHORTEST_DELAY_S :
							seconds;
	return true;
}

static int parse_delay(struct options *options, const char *text)
{
	if (options_set_delay(options, text))
		return 0;
	return misused("-d takes seconds from 0 to %d, such as 0.5, not '%s'",
		       LONGEST_DELAY_S, text_printable(text).chars);
}

static int parse_pids(struct options *options, const char *text)
{
	const char *next = text;
	char *end;

	do {
		pid_t pid = (pid_t)read_integer(next, &end, INT_MAX);

		if (pid < 0 || (*end && *end != ','))
			return misused("-p takes PIDs, such as 1,42, not '%s'",
				       text_printable(text).chars);
		if (options->pid_count == MOST_PIDS)
			return misused("-p takes at most %d PIDs", MOST_PIDS);
		options->pids[options->pid_count++] = pid ? pid : getpid();
		next = end + 1;
	} while (*end);
	return 0;
}

static int parse_user(struct options *options, const char *text)
{
	const struct passwd *entry = getpwnam(text);
	char *end;
	long number = read_integer(text, &end, ANY_USER - 1);

	if (!entry && (number < 0 || *end))
		return misused("-u takes a user's name or number, not '%s'",
			       text_printable(text).chars);
	options->user = entry ? entry->pw_uid : (uid_t)number;
	return 0;
}

static int parse_filter(struct options *options, const char *text)
{
	if (strlen(text) > LONGEST_FILTER)
		return misused("-F takes at most %d bytes", LONGEST_FILTER);
	snprintf(options->filter, sizeof(options->filter), "%s", text);
	return 0;
}

static int choose_view(struct options *options, enum view_id view)
{
	options->view = view;
	options->named[view] = true;
	return 0;
}

static int parse_view(struct options *options, const char *text)
{
	for (int view = 0; view < VIEWS; view++)
		if (!strcmp(text, views[view].name))
			return choose_view(options, view);
	return misused("there is no view '%s'", text_printable(text).chars);
}

static int choose_format(struct options *options, enum format format)
{
	if (options->format != FORMAT_TEXT && options->format != format)
		return misused("choose either --csv or --json");
	options->batch = true;
	options->format = format;
	return 0;
}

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
	options->rising = column_rises(column);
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

/* What can be judged only once the view is known. */
struct later {
	const char *columns, *sort;
};

static int parse_option(struct options *options, struct later *later,
			int option)
{
	switch (option) {
	case 'b':
		options->batch = true;
		return 0;
	case OPTION_JSON:
		return choose_format(options, FORMAT_JSON);
	case OPTION_CSV:
		return choose_format(options, FORMAT_CSV);
	case OPTION_VIEW:
		return parse_view(options, optarg);
	case 'H':
		return choose_view(options, VIEW_THREADS);
	case OPTION_CGROUPS:
		return choose_view(options, VIEW_CGROUPS);
	case OPTION_COLUMNS:
		later->columns = optarg;
		return 0;
	case 'o':
		later->sort = optarg;
		return 0;
	case OPTION_SHARE_IDLE:
		options->share_idle = true;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	case 'V':
		options->version = true;
		return 0;
	case 'd':
		return parse_delay(options, optarg);
	case 'n':
		return parse_frames(options, optarg);
	case 'p':
		return parse_pids(options, optarg);
	case 'u':
		return parse_user(options, optarg);
	case 'F':
		return parse_filter(options, optarg);
	default:
		return EXIT_USAGE;
	}
}

static int check_view(const struct options *options)
{
	bool of_tasks = options->view <= VIEW_USERS;

	if (!of_tasks && options->format != FORMAT_JSON &&
	    (options->pid_count || options->user != ANY_USER))
		return misused(
			"-p and -u choose processes, which the view '%s' does not show",
			views[options->view].name);
	if (options->format != FORMAT_TEXT)
		for (size_t i = 0; i < options->columns[options->view].count;
		     i++)
			if (options->columns[options->view].ids[i] ==
			    COLUMN_HISTORY)
				return misused(
					"the column 'history' is a picture, which CSV and JSON cannot hold");
	return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
	struct later later = { 0 };
	int option, status = 0;

	*options = (struct options){ .delay_s = 1,
				     .sort = COLUMN_WATTS,
				     .user = ANY_USER };
	optind = 0;
	while ((option = next_flag(argc, argv, "+:bd:n:p:u:o:F:HhV",
				   long_options, NULL)) != -1) {
		status = parse_option(options, &later, option);
		if (status)
			return status;
	}
	if (optind < argc)
		return misused("unknown command '%s'",
			       text_printable(argv[optind]).chars);
	if (later.columns)
		status = parse_columns(options, later.columns);
	if (!status && later.sort)
		status = parse_sort(options, later.sort);
	return status ? status : check_view(options);
}

bool options_select(const struct options *options, pid_t pid)
{
	for (size_t i = 0; i < options->pid_count; i++)
		if (options->pids[i] == pid)
			return true;
	return !options->pid_count;
}

void options_print_usage(void)
{
	fputs(usage, stdout);
}

void options_print_columns(enum view_id view)
{
	for (int id = 0; id < COLUMNS; id++)
		if (column_among(id, view_columns(view)))
			printf("%-19s %s\n", columns[id].name,
			       columns[id].help);
}
