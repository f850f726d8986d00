// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/flags.h"
#include "base/numbers.h"
#include "plan.h"
#include "base/text.h"
#include "base/util.h"

#define RUNS_TO_COMPARE 10
#define MOST_PAUSE_S 3600
#define MOST_PERCENT 10000

enum {
	OPTION_PAUSE = 256,
	OPTION_PREPARE,
	OPTION_BASELINE,
	OPTION_THRESHOLD,
	OPTION_EXPORT, /* and one more for each enum export */
};

static const struct option long_options[] = {
	{ "command", required_argument, NULL, 'c' },
	{ "runs", required_argument, NULL, 'r' },
	{ "warmup", required_argument, NULL, 'w' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "pause", required_argument, NULL, OPTION_PAUSE },
	{ "prepare", required_argument, NULL, OPTION_PREPARE },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "threshold", required_argument, NULL, OPTION_THRESHOLD },
	{ "json", required_argument, NULL, OPTION_EXPORT + EXPORT_JSON },
	{ "csv", required_argument, NULL, OPTION_EXPORT + EXPORT_CSV },
	{ "svg", required_argument, NULL, OPTION_EXPORT + EXPORT_SVG },
	{ 0 }
};

static int parse_count(const char *option, int least, int *count)
{
	double number = integer_in(optarg);

	if (!is_between(number, least, MOST_RUNS))
		return misused("%s takes a count from %d to %d, not '%s'",
			       option, least, MOST_RUNS,
			       text_printable(optarg).chars);
	*count = (int)number;
	return 0;
}

/* The unit's symbol may follow the number. */
static int parse_amount(const char *option, const char *unit,
			const char *symbol, int most, double *amount)
{
	*amount = number_in(optarg, symbol);
	if (!is_between(*amount, 0, most))
		return misused(
			"%s takes %s from 0 to %d, such as 2.5, not '%s'",
			option, unit, most, text_printable(optarg).chars);
	return 0;
}

static int parse_export(struct plan *plan, enum export export)
{
	for (int other = 0; other < EXPORTS; other++)
		if (plan->exports[other] &&
		    !strcmp(plan->exports[other], optarg))
			return misused("'%s' is named for two exports",
				       text_printable(optarg).chars);
	plan->exports[export] = optarg;
	return 0;
}

static int parse_option(struct plan *plan, int option)
{
	switch (option) {
	case FLAG_REFUSED:
		return EXIT_USAGE;
	case 'c':
		if (plan->command_count == MOST_COMMANDS)
			return misused("-c can be given at most %d times",
				       MOST_COMMANDS);
		plan->lines[plan->command_count++] = optarg;
		return 0;
	case 'r':
		return parse_count("-r", 1, &plan->runs);
	case 'w':
		return parse_count("-w", 0, &plan->warmups);
	case 'v':
		plan->verbose = true;
		return 0;
	case OPTION_PAUSE:
		return parse_amount("--pause", "seconds", "s", MOST_PAUSE_S,
				    &plan->pause_s);
	case OPTION_PREPARE:
		if (plan->prepare)
			return misused("--prepare can be given only once");
		plan->prepare = optarg;
		return 0;
	case OPTION_BASELINE:
		plan->baseline = optarg;
		return 0;
	case OPTION_THRESHOLD:
		return parse_amount("--threshold", "a percentage", "%",
				    MOST_PERCENT, &plan->threshold_percent);
	default:
		return parse_export(plan, option - OPTION_EXPORT);
	}
}

int plan_parse(struct plan *plan, int argc, char **argv)
{
	int option, status;

	*plan = (struct plan){ .threshold_percent = NAN };
	optind = 0;
	while ((option = next_flag(argc, argv, "+:c:r:w:v", long_options,
				   NULL)) != -1) {
		status = parse_option(plan, option);
		if (status)
			return status;
	}
	if (optind < argc && plan->command_count)
		return misused(
			"'%s' follows no -c: give each command as -c 'LINE', in quotes",
			text_printable(argv[optind]).chars);
	if (optind < argc) {
		plan->words = argv + optind;
		plan->command_count = 1;
	}
	if (!plan->command_count)
		return misused("stat needs a command");
	if (!isnan(plan->threshold_percent) && !plan->baseline)
		return misused("--threshold needs --baseline");
	if (!plan->runs)
		plan->runs = plan->baseline || plan->command_count > 1 ?
				     RUNS_TO_COMPARE :
				     1;
	return 0;
}

static void put_word(FILE *stream, const char *word)
{
	bool quoted = !*word || strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]`{|}~");

	fputs(quoted ? "'" : "", stream);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", stream);
		else
			fputc(*word, stream);
	fputs(quoted ? "'" : "", stream);
}

char *plan_command_text(const struct plan *plan, size_t index)
{
	char *text = NULL;
	FILE *stream;
	size_t size;

	if (!plan->words)
		return allocated(strdup(plan->lines[index]));
	stream = allocated(open_memstream(&text, &size));
	for (char **word = plan->words; *word; word++) {
		put_word(stream, *word);
		fputs(word[1] ? " " : "", stream);
	}
	fclose(stream);
	return allocated(text);
}
