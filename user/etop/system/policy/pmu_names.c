// SPDX-License-Identifier: GPL-2.0-only
/* --events=ROLE=EVENT[:FACTOR],... */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "pmu.h"
#include "base/util.h"

#define NONE "none"
#define LEAST_FACTOR 0.001
#define MOST_FACTOR 1e6
#define MOST_RAW_DIGITS 16

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define LLC_MISSES(operation)                                                 \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL |                          \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_MISS << 16

/* As perf names them. The defaults come first, in the order of their roles. */
static const struct known_event {
	const char *name;
	__u32 type;
	__u64 config;
} known[] = {
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "LLC-load-misses", LLC_MISSES(READ) },
	{ "LLC-store-misses", LLC_MISSES(WRITE) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
};

static const char *const role_names[POLICY_ROLES] = {
	[POLICY_CYCLES] = "cycles",
	[POLICY_INSTRUCTIONS] = "instructions",
	[POLICY_MISSES] = "misses",
};

static struct pmu_event event_of(const char *name, __u32 type, __u64 config)
{
	return (struct pmu_event){ .name = text_format("%s", name),
				   .type = type,
				   .config = config,
				   .factor = POLICY_FACTOR_ONE };
}

struct pmu_events pmu_default_events(void)
{
	struct pmu_events events = {};

	for (int role = 0; role < POLICY_ROLES; role++)
		events.roles[role] = event_of(
			known[role].name, known[role].type, known[role].config);
	return events;
}

static bool is_raw(const char *name)
{
	size_t digits;

	if (name[0] != 'r')
		return false;
	digits = strspn(name + 1, "0123456789abcdefABCDEF");
	return digits && digits <= MOST_RAW_DIGITS && !name[1 + digits];
}

static int parse_name(struct pmu_event *event, const char *name)
{
	if (is_raw(name)) {
		*event = event_of(name, PERF_TYPE_RAW,
				  strtoull(name + 1, NULL, 16));
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (strcmp(name, known[i].name) != 0)
			continue;
		*event = event_of(name, known[i].type, known[i].config);
		return 0;
	}

	fail("unknown event '%s'. The events are:", text_printable(name).chars);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		fprintf(stderr, "  %s\n", known[i].name);
	fputs("  rHEX, a raw code\n  " NONE "\n", stderr);
	return EXIT_USAGE;
}

static int parse_event(struct pmu_event *event, char *text)
{
	double factor;

	if (!strcmp(text, NONE)) {
		event->factor = 0;
		return 0;
	}
	if (parse_name(event, strsep(&text, ":")))
		return EXIT_USAGE;
	if (!text)
		return 0;

	factor = number_in(text, "");
	if (!is_between(factor, LEAST_FACTOR, MOST_FACTOR))
		return misused("an event's factor is from %g to %.0f, not '%s'",
			       LEAST_FACTOR, MOST_FACTOR,
			       text_printable(text).chars);
	event->factor = lround(factor * POLICY_FACTOR_ONE);
	return 0;
}

static int parse_item(struct pmu_events *events, char *item)
{
	size_t length = strcspn(item, "=");

	for (int role = 0; item[length] && role < POLICY_ROLES; role++) {
		struct pmu_event *event = &events->roles[role];
		const char *name = role_names[role];
		int status;

		if (length != strlen(name) || strncmp(item, name, length) != 0)
			continue;
		if (event->named)
			return misused("--events gives %s twice", name);
		status = parse_event(event, item + length + 1);
		event->named = true;
		return status;
	}
	return misused(
		"--events takes cycles=EVENT, instructions=EVENT and misses=EVENT, not '%s'",
		text_printable(item).chars);
}

int pmu_parse(struct pmu_events *events, const char *text)
{
	struct pmu_event *cycles = &events->roles[POLICY_CYCLES];
	struct pmu_event *instructions = &events->roles[POLICY_INSTRUCTIONS];
	char copy[POLICY_EVENTS_SIZE], *rest = copy;

	*events = pmu_default_events();
	if ((size_t)snprintf(copy, sizeof(copy), "%s", text) >= sizeof(copy))
		return misused("--events is over %zu bytes", sizeof(copy) - 1);
	memcpy(events->text, copy, strlen(copy));
	while (rest)
		if (parse_item(events, strsep(&rest, ",")))
			return EXIT_USAGE;

	/* The two are of use only together. */
	if (!cycles->factor || !instructions->factor) {
		if ((cycles->factor && cycles->named) ||
		    (instructions->factor && instructions->named))
			return misused(
				"--events needs both cycles and instructions, or neither");
		cycles->factor = 0;
		instructions->factor = 0;
	}
	cycles->named |= instructions->named;
	instructions->named = cycles->named;

	if (!pmu_has_events(events))
		return misused("--events leaves no event: use --no-bpf");
	return 0;
}

struct text pmu_describe(const struct pmu_events *events, enum policy_role role)
{
	const struct pmu_event *event = &events->roles[role];
	const char *name = role_names[role];

	if (!event->factor)
		return text_format("%s=" NONE, name);
	if (event->factor == POLICY_FACTOR_ONE)
		return text_format("%s=%s", name, event->name.chars);
	return text_format("%s=%s:%.10g", name, event->name.chars,
			   (double)event->factor / POLICY_FACTOR_ONE);
}
