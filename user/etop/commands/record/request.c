// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/flags.h"
#include "base/sysfs.h"
#include "base/numbers.h"
#include "request.h"
#include "base/text.h"
#include "base/util.h"
#include "writers.h"

/* Primes, so as not to keep step with anything. -a also wakes idle CPUs. */
#define DEFAULT_HZ 997
#define DEFAULT_MACHINE_HZ 97
#define MOST_HZ 10000
#define DEFAULT_ROWS 20
#define MOST_SECONDS (7 * 86400)

static const struct option long_options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "duration", required_argument, NULL, 'd' },
	{ "frequency", required_argument, NULL, 'F' },
	{ "rows", required_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	{ 0 }
};

static const struct format {
	const char *extension;
	void (*write)(FILE *stream, const struct profile *profile);
} formats[] = {
	{ ".folded", write_folded },
	{ ".svg", write_flame_graph },
	{ ".txt", write_whole_table },
};

/* Returns 0 unless the text is a number from 1 to the most. */
static int read_count(const char *text, int most)
{
	double number = integer_in(text);

	return is_between(number, 1, most) ? (int)number : 0;
}

/* A stream has no extension, and gets the format that other tools read. */
static const char *extension_of(const char *path)
{
	bool is_stream = !strcmp(path, "-") || !strncmp(path, "/dev/", 5) ||
			 !strncmp(path, "/proc/", 6);

	return strrchr(basename(path), '.') ?: is_stream ? ".folded" : "";
}

static int parse_output(struct request *request, const char *path)
{
	const char *extension = extension_of(path);

	if (request->output_count == MOST_OUTPUTS)
		return misused("-o can be given at most %d times",
			       MOST_OUTPUTS);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (strcmp(extension, formats[i].extension) != 0)
			continue;
		request->outputs[request->output_count++] =
			(struct output){ path, formats[i].write };
		return 0;
	}
	return misused(
		"-o takes FILE.svg, FILE.folded or FILE.txt, or - for folded stacks, not '%s'",
		text_printable(path).chars);
}

static int parse_duration(struct request *request, const char *text)
{
	request->seconds = number_in(text, "");
	if (!(request->seconds > 0 && request->seconds <= MOST_SECONDS))
		return misused(
			"-d takes seconds, above 0 and up to %d, not '%s'",
			MOST_SECONDS, text_printable(text).chars);
	return 0;
}

static int parse_option(struct request *request, int option)
{
	switch (option) {
	case 'a':
		request->all = true;
		return 0;
	case 'p':
		if (request->pid)
			return misused("-p can be given only once");
		request->pid = read_count(optarg, INT_MAX);
		return request->pid ? 0 :
				      misused("-p takes one PID, not '%s'",
					      text_printable(optarg).chars);
	case 'd':
		return parse_duration(request, optarg);
	case 'F':
		request->hz = read_count(optarg, MOST_HZ);
		if (request->hz)
			return 0;
		return misused("-F takes 1 to %d samples a second, not '%s'",
			       MOST_HZ, text_printable(optarg).chars);
	case 'n':
		request->rows = read_count(optarg, INT_MAX);
		if (request->rows)
			return 0;
		return misused("-n takes a count of 1 or more, not '%s'",
			       text_printable(optarg).chars);
	case 'o':
		return parse_output(request, optarg);
	default:
		return EXIT_USAGE;
	}
}

int request_parse(struct request *request, int argc, char **argv)
{
	int option, status;

	*request =
		(struct request){ .seconds = INFINITY, .rows = DEFAULT_ROWS };
	optind = 0;
	while ((option = next_flag(argc, argv, "+:ap:d:F:n:o:", long_options,
				   NULL)) != -1) {
		status = parse_option(request, option);
		if (status)
			return status;
	}
	if (optind < argc)
		request->command = argv + optind;
	if (request->all && request->pid)
		return misused("give -a or -p, not both");
	if (!request->all && !request->pid && !request->command)
		return misused("record needs a command, -p PID or -a");
	if (!request->hz)
		request->hz = request->all ? DEFAULT_MACHINE_HZ : DEFAULT_HZ;
	return 0;
}

char *request_subject(const struct request *request)
{
	char *subject = NULL;
	size_t size;
	FILE *stream = allocated(open_memstream(&subject, &size));

	if (request->all) {
		fputs("the whole machine", stream);
	} else if (request->pid) {
		fprintf(stream, "%s (PID %d)",
			sysfs_read("/proc/%d/comm", request->pid).chars,
			request->pid);
	} else {
		for (char **word = request->command; *word; word++)
			fprintf(stream, "%s%s", *word, word[1] ? " " : "");
	}
	fclose(stream);
	return allocated(subject);
}
