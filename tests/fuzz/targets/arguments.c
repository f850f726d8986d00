// SPDX-License-Identifier: GPL-2.0-only
/* A command line, with a word to each line. Nothing that it asks for is done. */
#include <math.h>

#include "../fuzz.h"
#include "commands/commands.h"
#include "system/policy/pmu.h"
#include "commands/record/request.h"
#include "commands/stat/plan.h"
#include "commands/view/options.h"

#define MOST_WORDS 100

static int parse_view(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, argc, argv);

	CHECK(status || (options.delay_s >= SHORTEST_DELAY_S &&
			 options.delay_s <= LONGEST_DELAY_S));
	for (size_t i = 0; !status && i < options.pid_count; i++)
		CHECK(options.pids[i] > 0);
	return status;
}

static int parse_stat(int argc, char **argv)
{
	struct plan plan;
	int status = plan_parse(&plan, argc, argv);

	CHECK(status || (plan.runs > 0 && isfinite(plan.pause_s)));
	for (size_t i = 0; !status && i < plan.command_count; i++)
		free(plan_command_text(&plan, i));
	return status;
}

static int parse_record(int argc, char **argv)
{
	struct request request;
	int status = request_parse(&request, argc, argv);

	CHECK(status || (request.hz > 0 && request.seconds > 0 &&
			 request.pid >= 0 && request.rows));
	if (!status)
		free(request_subject(&request));
	return status;
}

/* What "etop doctor" prints of the events can be given again. */
static int parse_events(int argc, char **argv)
{
	struct pmu_events events, again;
	int status = pmu_parse(&events, argv[argc - 1]);
	char text[POLICY_ROLES * TEXT_SIZE];

	if (status)
		return status;
	sprintf(text, "%s,%s,%s", pmu_describe(&events, 0).chars,
		pmu_describe(&events, 1).chars, pmu_describe(&events, 2).chars);
	if (strlen(text) >= POLICY_EVENTS_SIZE)
		return 0;
	CHECK(!pmu_parse(&again, text));
	for (int role = 0; role < POLICY_ROLES; role++)
		CHECK(again.roles[role].factor == events.roles[role].factor);
	return 0;
}

static const struct {
	const char *name;
	int (*parse)(int argc, char **argv);
} parsers[] = {
	{ "etop", parse_view },	     { "stat", parse_stat },
	{ "record", parse_record },  { "events", parse_events },
	{ "devices", devices_main }, { "trace", trace_main },
	{ "doctor", doctor_main },   { "provide", provide_main },
	{ "export", export_main },
};

static void parse(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++) {
		if (strcmp(argv[0], parsers[i].name) != 0)
			continue;
		/* A refusal says why, and nothing else says anything. */
		if (parsers[i].parse(argc, argv))
			CHECK(ftell(stderr));
		else
			CHECK(!ftell(stderr));
	}
}

void fuzz_arguments(char *input, size_t size __attribute__((unused)))
{
	static char *argv[MOST_WORDS + 1];
	static jmp_buf parsed;
	static int argc;

	for (argc = 0; argc < MOST_WORDS && input && (*input || !argc); argc++)
		argv[argc] = strsep(&input, "\n");
	argv[argc] = NULL;
	way_out = &parsed;
	if (!setjmp(parsed))
		parse(argc, argv);
}
