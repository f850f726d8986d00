// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "base/util.h"
#include "replay.h"

struct event {
	uint64_t time_ns;
	uint64_t arrival;
	bool from_perf;
	void *data;
	struct memory stack; /* of a sample */
};

/* As <linux/perf_event.h> describes them. Each ends with its time. */
struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

/* Of a fork or an exit. A comm record starts with the PID too. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct perf_event_attr replay_sideband(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		/* At once: a file must be opened while its process lives. */
		.watermark = 1,
		.wakeup_watermark = 1,
	};
}

static struct event *add(struct replay *replay, uint64_t time_ns,
			 bool from_perf, const void *data, size_t size)
{
	replay->events = make_room(replay->events, &replay->capacity,
				   replay->count, sizeof(struct event));
	replay->events[replay->count] = (struct event){
		.time_ns = time_ns,
		.arrival = replay->arrivals++,
		.from_perf = from_perf,
		.data = memcpy(allocated(malloc(size)), data, size)
	};
	if (time_ns > replay->latest_ns)
		replay->latest_ns = time_ns;
	return &replay->events[replay->count++];
}

void replay_add_record(struct replay *replay,
		       const struct perf_event_header *record)
{
	uint64_t time_ns;

	memcpy(&time_ns, (const char *)record + record->size - sizeof(time_ns),
	       sizeof(time_ns));
	add(replay, time_ns, true, record, record->size);
}

/* What was awaited for another sample is dropped: that one was lost. */
static struct memory *awaited_stack(struct replay *replay,
				    const struct profile_message *message)
{
	struct awaited *awaited;

	if (message->cpu >= replay->cpus) {
		replay->awaited = allocated(reallocarray(
			replay->awaited, message->cpu + 1, sizeof(*awaited)));
		while (replay->cpus <= message->cpu)
			replay->awaited[replay->cpus++] = (struct awaited){ 0 };
	}
	awaited = &replay->awaited[message->cpu];
	if (awaited->serial != message->id)
		awaited->stack.size = 0;
	awaited->serial = message->id;
	return &awaited->stack;
}

/* A page that the kernel could not read is taken as zeroes. */
static void add_page(struct memory *stack, const struct profile_memory *page)
{
	size_t offset;

	if (!stack->size)
		stack->address = page->address;
	offset = page->address - stack->address;
	stack->bytes = allocated(realloc(stack->bytes, offset + page->size));
	memset(stack->bytes + stack->size, 0, offset - stack->size);
	memcpy(stack->bytes + offset, page->bytes, page->size);
	stack->size = offset + page->size;
}

void replay_add_message(struct replay *replay,
			const struct profile_message *message, size_t size)
{
	struct memory *stack;
	struct event *event;

	if (message->kind == PROFILE_MEMORY) {
		add_page(awaited_stack(replay, message), (const void *)message);
		return;
	}
	event = add(replay, message->time_ns, false, message, size);
	if (message->kind != PROFILE_SAMPLE)
		return;
	stack = awaited_stack(replay, message);
	event->stack = *stack;
	*stack = (struct memory){ 0 };
}

static void apply_mmap(struct spaces *spaces, const struct mmap_record *record)
{
	struct region region = {
		.start = record->start,
		.end = record->start + record->size,
		.offset = record->offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.generation = record->generation,
		.path = record->path,
	};

	spaces_map(spaces, (pid_t)record->pid, &region);
}

static void apply_record(struct stacks *stacks, const void *record)
{
	const struct perf_event_header *header = record;
	const struct task_record *task = record;
	const struct lost_record *lost = record;
	struct spaces *spaces = &stacks->spaces;

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		apply_mmap(spaces, record);
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			spaces_exec(spaces, (pid_t)task->pid);
		break;
	case PERF_RECORD_FORK:
		spaces_fork(spaces, (pid_t)task->parent_pid, (pid_t)task->pid);
		break;
	case PERF_RECORD_EXIT:
		spaces_exit(spaces, (pid_t)task->pid);
		break;
	case PERF_RECORD_LOST:
		stacks->profile->flaws.lost_mappings += lost->count;
		spaces_forget(spaces);
		break;
	default:
		break;
	}
}

static void apply_message(struct stacks *stacks, const struct event *event)
{
	const struct profile_message *message = event->data;

	if (message->kind == PROFILE_SAMPLE)
		stacks_sample(stacks, event->data, &event->stack);
	else if (message->kind == PROFILE_CODE)
		runtimes_define(&stacks->spaces.runtimes, event->data);
	else
		stacks_charge(stacks, event->data);
}

static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) :
					  COMPARE(a->arrival, b->arrival);
}

static void free_event(struct event *event)
{
	free(event->data);
	free(event->stack.bytes);
}

void replay_until(struct replay *replay, uint64_t time_ns)
{
	struct event *events = replay->events;
	size_t done = 0;

	if (!replay->count)
		return;
	qsort(events, replay->count, sizeof(*events), compare_events);
	for (; done < replay->count && events[done].time_ns <= time_ns;
	     done++) {
		if (events[done].from_perf)
			apply_record(replay->stacks, events[done].data);
		else
			apply_message(replay->stacks, &events[done]);
		free_event(&events[done]);
	}
	replay->count -= done;
	memmove(events, events + done, replay->count * sizeof(*events));
}

void replay_free(struct replay *replay)
{
	for (size_t i = 0; i < replay->count; i++)
		free_event(&replay->events[i]);
	for (size_t cpu = 0; cpu < replay->cpus; cpu++)
		free(replay->awaited[cpu].stack.bytes);
	free(replay->events);
	free(replay->awaited);
}
