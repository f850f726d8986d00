// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/sysfs.h"
#include "commands/commands.h"
#include "request.h"

/* Primes, so as not to keep step with anything. -a also wakes idle CPUs. */
#define DEFAULT_HZ 997
#define DEFAULT_MACHINE_HZ 97
#define MOST_HZ 10000
#define DEFAULT_ROWS 20
#define MOST_SECONDS (7 * 86400)

static const struct {
	const char *extension;
	void (*write)(FILE *stream, const struct profile *profile);
} formats[] = {
	{ ".folded", write_folded },
	{ ".pb.gz", write_pprof },
	{ ".svg", write_flame_graph },
	{ ".txt", write_whole_table },
};

/* A stream has no extension, and gets the format that other tools read. */
static const char *extension_of(const char *path)
{
	bool is_stream = !strcmp(path, "-") || !strncmp(path, "/dev/", 5) ||
			 !strncmp(path, "/proc/", 6);
	const char *packed = strstr(basename(path), ".pb.gz");

	if (packed && !packed[strlen(".pb.gz")])
		return packed;
	return strrchr(basename(path), '.') ?: is_stream ? ".folded" : "";
}

static int add_output(void *settings, const char *path)
{
	struct request *request = settings;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (strcmp(extension_of(path), formats[i].extension) != 0)
			continue;
		request->outputs[request->output_count++] =
			(struct output){ path, formats[i].write };
		return 0;
	}
	return FLAG_WRONG;
}

/* clang-format off */
static const struct flag flags[] = {
	{ "all", 'a', NULL, "profile the whole machine instead",
	  FIELD(request, all), .exclusive = true },
	{ "pid", 'p', "PID", "profile this process instead, and what it starts",
	  FIELD(request, pid), .takes = "one PID", .least = 1, .most = INT_MAX,
	  .most_times = 1, .exclusive = true },
	{ "duration", 'd', "SECONDS",
	  "stop after this long; Ctrl-C stops it too",
	  FIELD(request, seconds), .takes = "seconds", .least = ABOVE_ZERO,
	  .most = MOST_SECONDS },
	{ "output", 'o', "FILE",
	  "write a flame graph (.svg), folded stacks in microjoules (.folded), "
	  "a profile for pprof (.pb.gz) or the whole table (.txt); may be repeated",
	  .parse = add_output,
	  .takes = "FILE.svg, FILE.folded, FILE.pb.gz or FILE.txt, or - for folded stacks",
	  .most_times = MOST_OUTPUTS },
	{ "frequency", 'F', "HZ",
	  "samples a second (default " SPELL(DEFAULT_HZ) "; "
	  SPELL(DEFAULT_MACHINE_HZ) " with -a)",
	  FIELD(request, hz), .takes = "samples a second", .least = 1,
	  .most = MOST_HZ },
	{ "rows", 'n', "COUNT",
	  "functions to print (default " SPELL(DEFAULT_ROWS) ")",
	  FIELD(request, rows), .takes = "a count", .least = 1,
	  .most = INT_MAX },
	{ 0 }
};
/* clang-format on */

const struct syntax record_syntax = {
	.name = "record",
	.operands = "[[--] COMMAND...]",
	.about = "Tell which functions spent the joules, in a command and its "
		 "children.",
	.flags = flags,
};

int request_parse(struct request *request, int argc, char **argv)
{
	*request =
		(struct request){ .seconds = INFINITY, .rows = DEFAULT_ROWS };
	if (flags_parse(&record_syntax, request, argc, argv))
		return EXIT_USAGE;
	if (optind < argc)
		request->command = argv + optind;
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
