// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "options.h"
#include "text.h"
#include "util.h"

enum {
	OPTION_JSON = UCHAR_MAX + 1
};

/* The long names are those of top. */
static const struct option long_options[] = {
	{ "batch-mode", no_argument, NULL, 'b' },
	{ "delay", required_argument, NULL, 'd' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "pid", required_argument, NULL, 'p' },
	{ "threads-show", no_argument, NULL, 'H' },
	{ "json", no_argument, NULL, OPTION_JSON },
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

static int parse_delay(struct options *options, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end ||
	    !(seconds >= 0 && seconds <= LONGEST_DELAY_S))
		return misused(
			"-d takes seconds from 0 to %d, such as 0.5, not '%s'",
			LONGEST_DELAY_S, text_printable(text).chars);
	options->delay_s = seconds < SHORTEST_DELAY_S ? SHORTEST_DELAY_S :
							seconds;
	return 0;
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

/* The word is the argument in which getopt found the option. */
static int parse_option(struct options *options, int option, const char *word)
{
	switch (option) {
	case 'b':
		options->batch = true;
		return 0;
	case OPTION_JSON:
		options->batch = options->json = true;
		return 0;
	case 'H':
		options->threads = true;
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
	case ':':
		return misused("'%s' needs a value",
			       text_printable(word).chars);
	default:
		return misused("unknown option '%s'",
			       text_printable(word).chars);
	}
}

int options_parse(struct options *options, int argc, char **argv)
{
	int option, status, word = 1;

	*options = (struct options){ .delay_s = 1 };
	optind = 0;
	while ((option = getopt_long(argc, argv, "+:bd:n:p:HhV", long_options,
				     NULL)) != -1) {
		status = parse_option(options, option, argv[word]);
		if (status)
			return status;
		word = optind;
	}
	if (optind < argc)
		return misused("unknown command '%s'",
			       text_printable(argv[optind]).chars);
	return 0;
}

bool options_select(const struct options *options, pid_t pid)
{
	for (size_t i = 0; i < options->pid_count; i++)
		if (options->pids[i] == pid)
			return true;
	return !options->pid_count;
}
