// SPDX-License-Identifier: GPL-2.0-only
/* etop report: where the energy of some period went. It needs no module. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report.h"
#include "commands/commands.h"
#include "system/invoker.h"
#include "system/outfile.h"

#define USUAL_WIDTH 80
#define NARROWEST 40
#define WIDEST 160
#define CHART_HEIGHT 8
#define MOST_NAMED 20
#define TAKES_WHEN \
	"a time such as 1h, yesterday, boot, unplugged, 14:00 or 2026-01-31"

enum output {
	OUTPUT_TEXT,
	OUTPUT_CSV,
	OUTPUT_JSON,
};

static const char *const output_names[] = {
	[OUTPUT_CSV] = "csv",
	[OUTPUT_JSON] = "json",
};

struct settings {
	struct query query; /* first, for TARIFF_FLAGS */
	enum output output;
	const char *html;
	struct report_layout layout; /* empty for the default */
	bool help_columns;
};

static int parse_when(struct when *when, const char *text)
{
	return when_parse(when, text, clock_s(CLOCK_REALTIME)) ? 0 : FLAG_WRONG;
}

static int parse_since(void *settings, const char *text)
{
	return parse_when(&((struct settings *)settings)->query.since, text);
}

static int parse_until(void *settings, const char *text)
{
	return parse_when(&((struct settings *)settings)->query.until, text);
}

static int check_html(void *settings __attribute__((unused)), const char *path)
{
	const char *ending = strrchr(path, '.') ?: "";

	if (!strcasecmp(ending, ".html") || !strcasecmp(ending, ".htm") ||
	    !strcmp(path, "-") || !strncmp(path, "/dev/", 5))
		return 0;
	return FLAG_WRONG;
}

static int add_column(struct report_layout *layout, const char *name)
{
	for (int id = 0; id < REPORT_COLUMNS; id++) {
		if (strcasecmp(name, report_columns[id].name) != 0)
			continue;
		for (int i = 0; i < layout->count; i++)
			if ((int)layout->ids[i] == id)
				return misused("--columns names '%s' twice",
					       report_columns[id].name);
		layout->ids[layout->count++] = id;
		return 0;
	}
	fail("a report has no column '%s'; see 'etop report --columns=help'",
	     text_printable(name).chars);
	return EXIT_USAGE;
}

static int parse_columns(void *context, const char *text)
{
	struct settings *settings = context;
	char *names = allocated(strdup(text)), *rest = names;
	int status = 0;

	settings->layout.count = 0;
	settings->help_columns = !strcmp(text, "help");
	while (rest && !status && !settings->help_columns)
		status = add_column(&settings->layout, strsep(&rest, ","));
	free(names);
	return status;
}

#define CHOOSES_OUTPUT                                             \
	FIELD(settings, output),                                   \
		.choices = CHOICES(output_names, output_names[0]), \
		.exclusive = true

/* clang-format off */
static const struct flag flags[] = {
	{ "since", 0, "WHEN",
	  "such as 1h, yesterday, boot, unplugged or a date (default: since "
	  "unplugged, or else 24h)",
	  .parse = parse_since, .takes = TAKES_WHEN },
	{ "until", 0, "WHEN", "the same for the end (default now)",
	  .parse = parse_until, .takes = TAKES_WHEN },
	{ "by", 0, "KIND", "what to rank (default app)",
	  FIELD(settings, query.by),
	  .choices = CHOICES(grouping_names, grouping_names[0]) },
	{ "database", 0, "FILE", "the history (default " HISTORY_FILE ")",
	  FIELD(settings, query.database) },
	{ "csv", 0, NULL, "print CSV", .implied = "csv", CHOOSES_OUTPUT },
	{ "json", 0, NULL, "print one JSON object", .implied = "json",
	  CHOOSES_OUTPUT },
	{ "output", 'o', "FILE", "write a web page, with a stacked timeline",
	  FIELD(settings, html), .parse = check_html,
	  .takes = "a name that ends in .html", .exclusive = true },
	{ "columns", 0, "COLUMN,...", "show these columns; 'help' lists them",
	  .parse = parse_columns },
	TARIFF_FLAGS,
	{ 0 }
};
/* clang-format on */

const struct syntax report_syntax = {
	.name = "report",
	.about = "Tell where the energy went, from the history that 'etop log' "
		 "keeps.",
	.flags = flags,
};

static int count_bins(const struct settings *settings)
{
	struct winsize window = { .ws_col = USUAL_WIDTH };

	if (settings->html)
		return HTML_BINS;
	if (settings->output != OUTPUT_TEXT)
		return 0;
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	return (int)fmin(fmax(window.ws_col ?: USUAL_WIDTH, NARROWEST),
			 WIDEST) -
	       CHART_MARGIN;
}

static void print_line(void *file, enum text_role role __attribute__((unused)),
		       const char *text)
{
	fprintf(file, "%s\n", text);
}

struct document {
	const struct report *report;
	struct report_layout layout;
};

static void fill_html(FILE *stream, size_t index __attribute__((unused)),
		      const void *context)
{
	const struct document *document = context;

	report_write_html(stream, document->report, &document->layout);
}

static int write_report(const struct report *report,
			const struct settings *settings, struct outfile *html)
{
	struct report_layout layout = settings->layout;

	if (!layout.count && settings->output == OUTPUT_TEXT)
		layout = report_usual_layout(report);
	for (int id = 0; !settings->layout.count &&
			 settings->output != OUTPUT_TEXT && id < REPORT_COLUMNS;
	     id++)
		layout.ids[layout.count++] = id;

	if (settings->html)
		return outfile_write_all(html, 1, fill_html,
					 &(struct document){ report, layout });
	if (settings->output == OUTPUT_JSON) {
		report_write_json(stdout, report, &layout);
	} else if (settings->output == OUTPUT_CSV) {
		for (int i = 0; i < report->notices.count; i++)
			fail("%s", report->notices.sentences[i].chars);
		report_write_csv(stdout, report, &layout);
	} else {
		report_write_text(report, &layout,
				  &(struct page){ print_line, stdout,
						  CHART_HEIGHT, MOST_NAMED });
	}
	return 0;
}

static int check_period(struct query *query)
{
	if (query->since.kind != WHEN_TIME || query->until.kind != WHEN_TIME)
		return 0;
	when_follow(&query->until, query->since.time);
	if (query->since.time < query->until.time)
		return 0;
	return misused(
		"--until must be later than --since. A day stands for its start, so for all of yesterday give '--since yesterday --until today'");
}

int report_main(int argc, char **argv)
{
	struct settings settings = { .query = { .tariff = NO_TARIFF,
						.by = BY_APP } };
	int status = flags_parse(&report_syntax, &settings, argc, argv) ?:
			     check_period(&settings.query);
	struct outfile html = { 0 };
	struct report report;

	if (status)
		return status;
	for (int id = 0; settings.help_columns && id < REPORT_COLUMNS; id++)
		printf("%-19s %s\n", report_columns[id].name,
		       report_columns[id].help);
	if (settings.help_columns)
		return 0;
	if (invoker_identify() || tariff_configure(&settings.query.tariff) ||
	    (settings.html && outfile_check(&html, settings.html)))
		return EXIT_FAILURE;

	if (report_make(&report, &settings.query, count_bins(&settings),
			settings.html))
		status = write_report(&report, &settings, &html);
	else
		status = fail("%s", report.database.error);
	report_free(&report);
	return status;
}
