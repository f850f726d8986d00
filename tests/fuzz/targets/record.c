// SPDX-License-Identifier: GPL-2.0-only
/*
 * From /proc/PID/maps and the kernel's events to each output of etop record.
 * An event is a line: a letter, numbers in hex, and perhaps a colon and a name.
 * The kernel frames its records, so only what they hold is made up.
 */
#include <limits.h>

#include "../fuzz.h"
#include "commands/record/replay.h"

#define MOST_NUMBERS (4 + 2 * PROFILE_DEPTH)

struct line {
	uint64_t numbers[MOST_NUMBERS]; /* the time comes first */
	int count;
	const char *name;
};

static const char *kernel_name;

static const char *name_in_kernel(void *context __attribute__((unused)),
				  uint64_t address __attribute__((unused)))
{
	return kernel_name;
}

static struct line split_line(char *text)
{
	struct line line = { .name = strchr(text, ':') ?: ":" };

	line.name++;
	for (char *end; line.count < MOST_NUMBERS; text = end, line.count++) {
		line.numbers[line.count] = strtoull(text, &end, 16);
		if (end == text)
			break;
	}
	return line;
}

/* Its type, its flags, then its fields, eight bytes to a number. */
static void add_record(struct replay *replay, const struct line *line)
{
	const size_t fields = 8; /* before the path of a mapping */
	uint64_t record[1 + 8 + PATH_MAX / 8 + 1] = { 0 };
	size_t words = 1 + fields + strnlen(line->name, PATH_MAX - 1) / 8 + 1;
	struct perf_event_header header = { line->numbers[1], line->numbers[2],
					    8 * (words + 1) };

	memcpy(record, &header, sizeof(header));
	memcpy(record + 1, line->numbers + 3, 8 * fields);
	memcpy(record + 1 + fields, line->name,
	       strnlen(line->name, PATH_MAX - 1));
	record[words] = line->numbers[0];
	replay_add_record(replay, (struct perf_event_header *)record);
}

static uint16_t depth_of(uint64_t wanted)
{
	return wanted < PROFILE_DEPTH ? wanted : PROFILE_DEPTH;
}

/* Its ID, the PID, the kernel's depth, then the frames. */
static void add_stack(struct replay *replay, const struct line *line)
{
	const uint64_t *numbers = line->numbers;
	struct {
		struct profile_stack head;
		uint64_t frames[2 * PROFILE_DEPTH];
	} stack = { .head = { { numbers[0], numbers[1], PROFILE_STACK },
			      .pid = numbers[2],
			      .kernel_depth = depth_of(numbers[3]) } };
	int user_depth = line->count - 4 - stack.head.kernel_depth;
	size_t size;

	stack.head.user_depth = user_depth > 0 ? depth_of(user_depth) : 0;
	memcpy(stack.head.comm, line->name,
	       strnlen(line->name, sizeof(stack.head.comm)));
	size = sizeof(*numbers) *
	       (stack.head.kernel_depth + stack.head.user_depth);
	memcpy(stack.frames, numbers + 4, size);
	replay_add_message(replay, &stack.head.message,
			   sizeof(stack.head) + size);
}

/* A stack's ID, microjoules, nanoseconds and samples. No sum nears 2^64. */
static void add_sum(struct replay *replay, const struct line *line)
{
	const uint64_t *numbers = line->numbers, most = UINT64_C(1) << 48;
	struct profile_sum sum = {
		{ numbers[0], numbers[1], PROFILE_SUM },
		{ numbers[2] % most, numbers[3] % most, (uint32_t)numbers[4] },
	};

	replay_add_message(replay, &sum.message, sizeof(sum));
}

static void write_all(struct profile *profile)
{
	char *graph;
	size_t size;
	FILE *file = allocated(open_memstream(&graph, &size));

	profile_finish(profile);
	write_folded(stdout, profile);
	write_whole_table(stdout, profile);
	write_flame_graph(file, profile);
	fclose(file);
	/* Its script and style are indented. */
	for (char *tab = graph; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	check_printable(graph);
}

void fuzz_record(char *input, size_t size __attribute__((unused)))
{
	struct profile profile = { .subject = "", .seconds = 1 };
	struct stacks stacks = { .profile = &profile,
				 .name_in_kernel = name_in_kernel };
	struct replay replay = { .stacks = &stacks };

	kernel_name = "0x1";
	give_files(&input);
	for (char *text; (text = strsep(&input, "\n")) && *text;) {
		struct line line = split_line(text + 1);

		if (*text == 'r')
			add_record(&replay, &line);
		else if (*text == 's')
			add_stack(&replay, &line);
		else if (*text == 'c')
			add_sum(&replay, &line);
		else if (*text == 'k')
			kernel_name = profile.subject = line.name;
		else
			replay_until(&replay, line.numbers[0]);
	}
	replay_until(&replay, UINT64_MAX);
	write_all(&profile);
	free(replay.events);
	stacks_free(&stacks);
	profile_free(&profile);
}
