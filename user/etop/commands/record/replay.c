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

static void add(struct replay *replay, uint64_t time_ns, bool from_perf,
		const void *data, size_t size)
{
	replay->events = make_room(replay->events, &replay->capacity,
				   replay->count, sizeof(struct event));
	replay->events[replay->count++] =
		(struct event){ time_ns, replay->arrivals++, from_perf,
				memcpy(allocated(malloc(size)), data, size) };
	if (time_ns > replay->latest_ns)
		replay->latest_ns = time_ns;
}

void replay_add_record(struct replay *replay,
		       const struct perf_event_header *record)
{
	uint64_t time_ns;

	memcpy(&time_ns, (const char *)record + record->size - sizeof(time_ns),
	       sizeof(time_ns));
	add(replay, time_ns, true, record, record->size);
}

void replay_add_message(struct replay *replay,
			const struct profile_message *message, size_t size)
{
	add(replay, message->time_ns, false, message, size);
}

static bool apply_mmap(struct spaces *spaces, const struct mmap_record *record)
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

	return spaces_map(spaces, (pid_t)record->pid, &region);
}

static bool apply_record(struct stacks *stacks, const void *record)
{
	const struct perf_event_header *header = record;
	const struct task_record *task = record;
	const struct lost_record *lost = record;
	struct spaces *spaces = &stacks->spaces;

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		return apply_mmap(spaces, record);
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			spaces_exec(spaces, (pid_t)task->pid);
		return false;
	case PERF_RECORD_FORK:
		spaces_fork(spaces, (pid_t)task->parent_pid, (pid_t)task->pid);
		return false;
	case PERF_RECORD_EXIT:
		spaces_exit(spaces, (pid_t)task->pid);
		return false;
	case PERF_RECORD_LOST:
		stacks->profile->flaws.lost_mappings += lost->count;
		spaces_forget(spaces);
		return true;
	default:
		return false;
	}
}

static void apply_message(struct stacks *stacks, const void *data)
{
	const struct profile_message *message = data;
	const struct profile_sum *sum = data;

	if (message->kind == PROFILE_STACK)
		stacks_define(stacks, data);
	else
		stacks_charge(stacks, message->id, &sum->cost);
}

static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) :
					  COMPARE(a->arrival, b->arrival);
}

bool replay_until(struct replay *replay, uint64_t time_ns)
{
	struct event *events = replay->events;
	bool remapped = false;
	size_t done = 0;

	if (!replay->count)
		return false;
	qsort(events, replay->count, sizeof(*events), compare_events);
	for (; done < replay->count && events[done].time_ns <= time_ns;
	     done++) {
		if (events[done].from_perf)
			remapped |=
				apply_record(replay->stacks, events[done].data);
		else
			apply_message(replay->stacks, events[done].data);
		free(events[done].data);
	}
	replay->count -= done;
	memmove(events, events + done, replay->count * sizeof(*events));
	return remapped;
}
