// SPDX-License-Identifier: GPL-2.0-only
/*
 * From /proc/PID/maps and the kernel's events to each output of etop record.
 * An event is a line: a letter, numbers in hex, and perhaps a colon and a name.
 * The kernel frames its records, so only what they hold is made up.
 */
#include <limits.h>

#include "../fuzz.h"
#include "commands/record/replay.h"

#define MOST_NUMBERS 256
#define STACK_AT 0x10000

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

/* Its serial, the PID, the kernel's depth and frames, the user's PC and stack. */
static void add_sample(struct replay *replay, const struct line *line)
{
	const uint64_t *numbers = line->numbers;
	uint32_t depth = numbers[3] % PROFILE_KERNEL_DEPTH;
	int words = line->count - 5 - (int)depth;
	struct profile_memory page = {
		.message = { numbers[0], numbers[1], PROFILE_MEMORY, 0 },
		.address = STACK_AT,
		.size = words > 0 ? words * sizeof(*numbers) : 0,
	};
	struct {
		struct profile_sample head;
		uint64_t frames[PROFILE_KERNEL_DEPTH];
	} sample = { .head = {
			     .message = { numbers[0], numbers[1],
					  PROFILE_SAMPLE, 0 },
			     .pid = numbers[2],
			     .flags = words >= 0 ? PROFILE_IN_USER |
							   numbers[2] >> 32 :
						   0,
			     .kernel_depth = depth,
			     .registers = { [PROFILE_PC] = numbers[4 + depth],
					    [PROFILE_SP] = STACK_AT,
					    [PROFILE_FP] = STACK_AT },
		     } };

	memcpy(page.bytes, numbers + 5 + depth, page.size);
	if (page.size)
		replay_add_message(replay, &page.message, sizeof(page));
	memcpy(sample.head.comm, line->name,
	       strnlen(line->name, sizeof(sample.head.comm)));
	memcpy(sample.frames, numbers + 4, depth * sizeof(*numbers));
	replay_add_message(replay, &sample.head.message,
			   sizeof(sample.head) + depth * sizeof(*numbers));
}

/* A sample's serial, microjoules, nanoseconds and samples. No sum nears 2^64. */
static void add_charge(struct replay *replay, const struct line *line)
{
	const uint64_t *numbers = line->numbers, most = UINT64_C(1) << 48;
	struct profile_charge charge = {
		{ numbers[0], numbers[1], PROFILE_CHARGE, 0 },
		"thread",
		{ numbers[2] % most, numbers[3] % most, (uint32_t)numbers[4] },
	};

	replay_add_message(replay, &charge.message, sizeof(charge));
}

static void write_all(struct profile *profile)
{
	char *graph;
	size_t size;
	FILE *file = allocated(open_memstream(&graph, &size));

	write_folded(stdout, profile);
	write_whole_table(stdout, profile);
	write_flame_graph(file, profile);
	fclose(file);
	/* Its script and style are indented. */
	for (char *tab = graph; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	check_printable(graph);

	file = allocated(open_memstream(&graph, &size));
	write_pprof(file, profile);
	fclose(file);
	free(graph);
}

void fuzz_record(char *input, size_t size __attribute__((unused)))
{
	struct profile profile = { .subject = "", .seconds = 1 };
	struct stacks stacks;
	struct replay replay = { .stacks = &stacks };

	stacks_init(&stacks, &profile, 16,
		    &(struct kernel){ .name_address = name_in_kernel });
	kernel_name = "0x1";
	give_files(&input);
	for (char *text; (text = strsep(&input, "\n")) && *text;) {
		struct line line = split_line(text + 1);

		if (*text == 'r')
			add_record(&replay, &line);
		else if (*text == 's')
			add_sample(&replay, &line);
		else if (*text == 'c')
			add_charge(&replay, &line);
		else if (*text == 'k')
			kernel_name = profile.subject = line.name;
		else
			replay_until(&replay, line.numbers[0]);
	}
	replay_until(&replay, UINT64_MAX);
	stacks_finish(&stacks);
	write_all(&profile);
	replay_free(&replay);
	stacks_free(&stacks);
	profile_free(&profile);
}
