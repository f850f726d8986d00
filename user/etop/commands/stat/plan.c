// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "commands/commands.h"
#include "plan.h"

#define RUNS_TO_COMPARE 10
#define MOST_PAUSE_S 3600
#define MOST_PERCENT 10000

static int add_line(void *settings, const char *line)
{
	struct plan *plan = settings;

	plan->lines[plan->command_count++] = (char *)line;
	return 0;
}

static int check_export(void *settings, const char *path)
{
	const struct plan *plan = settings;

	for (int other = 0; other < EXPORTS; other++)
		if (plan->exports[other] && !strcmp(plan->exports[other], path))
			return misused("'%s' is named for two exports",
				       text_printable(path).chars);
	return 0;
}

/* clang-format off */
static const struct flag flags[] = {
	{ "command", 'c', "LINE", "a line for the shell; several are compared",
	  .parse = add_line, .most_times = MOST_COMMANDS },
	{ "runs", 'r', "COUNT",
	  "runs of each (default 1, or " SPELL(RUNS_TO_COMPARE) " to compare)",
	  FIELD(plan, runs), .takes = "a count", .least = 1,
	  .most = MOST_RUNS },
	{ "warmup", 'w', "COUNT", "runs of each before those, not measured",
	  FIELD(plan, warmups), .takes = "a count", .most = MOST_RUNS },
	{ "verbose", 'v', NULL,
	  "print every row for each command, not only the summary",
	  FIELD(plan, verbose) },
	{ "prepare", 0, "LINE", "run this before each run, not measured",
	  FIELD(plan, prepare), .most_times = 1 },
	{ "pause", 0, "SECONDS", "wait this long between runs",
	  FIELD(plan, pause_s), .takes = "seconds", .most = MOST_PAUSE_S,
	  .symbol = "s" },
	{ "json", 0, "FILE", "save every run as JSON",
	  FIELD(plan, exports[EXPORT_JSON]), .parse = check_export },
	{ "csv", 0, "FILE", "save every run as CSV",
	  FIELD(plan, exports[EXPORT_CSV]), .parse = check_export },
	{ "svg", 0, "FILE", "draw power over time",
	  FIELD(plan, exports[EXPORT_SVG]), .parse = check_export },
	{ "baseline", 0, "FILE", "compare with what --json saved earlier",
	  FIELD(plan, baseline) },
	{ "threshold", 0, "PERCENT",
	  "exit with 123 if the energy has risen significantly, and by more "
	  "than this",
	  FIELD(plan, threshold_percent), .takes = "a percentage",
	  .most = MOST_PERCENT, .symbol = "%", .needs = "baseline" },
	TARIFF_FLAGS,
	{ 0 }
};
/* clang-format on */

const struct syntax stat_syntax = {
	.name = "stat",
	.operands = "{[--] COMMAND... | -c LINE [-c LINE]...}",
	.about = "Tell what a command and its children cost, and compare "
		 "commands.",
	.flags = flags,
};

int plan_parse(struct plan *plan, int argc, char **argv)
{
	*plan = (struct plan){ .tariff = NO_TARIFF, .threshold_percent = NAN };
	if (flags_parse(&stat_syntax, plan, argc, argv))
		return EXIT_USAGE;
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
