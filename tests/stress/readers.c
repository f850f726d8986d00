// SPDX-License-Identifier: GPL-2.0-only
/* Readers, who check all that must hold while everything is moving. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "../selftests/lib/fuzz.h"
#include "stage.h"

/* So that a round ends though a history grows faster than it is read. */
#define MOST_ROWS 500

struct account {
	uint64_t id;
	uint64_t uj;
};

/* What this reader has seen of the module that is loaded now. */
static struct {
	unsigned int reconnections;
	struct etop_totals totals;
	struct etop_cursor exits, removals, samples;
	struct etop_sample sample;
	struct account tasks[1024], cgroups[256];
} last;

static void never_falls(const char *what, uint64_t before, uint64_t now)
{
	if (or_zero(now) < or_zero(before))
		fail("%s fell from %" PRIu64 " to %" PRIu64, what, before, now);
}

static void no_class_falls(const char *what, struct etop_energy before,
			   struct etop_energy now)
{
	for (int class = 0; class < ETOP_CLASSES; class ++)
		never_falls(what, before.class_uj[class], now.class_uj[class]);
}

static void follow(const char *what, struct account *slot, uint64_t id,
		   uint64_t uj)
{
	if (slot->id == id)
		never_falls(what, slot->uj, uj);
	*slot = (struct account){ id, uj };
}

static bool read_totals(void)
{
	struct etop_totals now;

	if (!SERVED(etop_get_totals(etop, &now, sizeof(now))))
		return false;
	check_sums(now);
	never_falls("the time accounted for", last.totals.billed_ns,
		    now.billed_ns);
	no_class_falls("the total", last.totals.total, now.total);
	no_class_falls("exited", last.totals.exited, now.exited);
	no_class_falls("idle", last.totals.idle, now.idle);
	no_class_falls("unattributed", last.totals.unattributed,
		       now.unattributed);
	last.totals = now;
	happened(CHECKED_REPLIES, 1);
	return true;
}

static bool read_tasks(typeof(etop_next_process) next,
		       struct etop_cursor *cursor)
{
	struct etop_task task;
	int rows = 0, result;

	while ((result = next(etop, cursor, &task, sizeof(task))) > 0 &&
	       rows++ < MOST_ROWS)
		follow("a task's account",
		       &last.tasks[task.id % COUNT_OF(last.tasks)], task.id,
		       task.energy.uj);
	return SERVED(result) && read_totals();
}

static bool read_cgroups(typeof(etop_next_cgroup) next,
			 struct etop_cursor *cursor)
{
	struct etop_cgroup row;
	int rows = 0, result;

	while ((result = next(etop, cursor, &row, sizeof(row))) > 0 &&
	       rows++ < MOST_ROWS) {
		follow("a cgroup's account",
		       &last.cgroups[row.id % COUNT_OF(last.cgroups)], row.id,
		       row.energy.uj);
		if (or_zero(row.own.uj) > or_zero(row.energy.uj))
			fail("%s has less than its own part", row.path);
	}
	return SERVED(result) && read_totals();
}

static bool read_samples(void)
{
	struct etop_sample now;
	int rows = 0, result;

	while ((result = etop_next_sample(etop, 0, &last.samples, &now,
					  sizeof(now))) > 0 &&
	       rows++ < MOST_ROWS) {
		never_falls("the samples' time", last.sample.time_ns,
			    now.time_ns);
		never_falls("the samples' energy", last.sample.package_uj,
			    now.package_uj);
		last.sample = now;
	}
	return SERVED(result);
}

/* Walks the family of all stressors, while it changes. */
static bool read_family(void)
{
	struct etop_task task;
	int result = etop_get_process(etop, getppid(), ETOP_DESCENDANTS, &task,
				      sizeof(task));

	return result == -ENODATA || SERVED(result);
}

void read_everything(void)
{
	struct etop_cursor processes = { 0 }, threads = { 0 }, cgroups = { 0 };
	bool was_reading = last.totals.now_ns;

	if (last.reconnections != reconnections) {
		happened(READERS_CUT_OFF, was_reading);
		memset(&last, 0, sizeof(last));
		last.reconnections = reconnections;
	}
	if (read_totals() && read_tasks(etop_next_process, &processes) &&
	    read_tasks(etop_next_thread, &threads) &&
	    read_tasks(etop_next_exit, &last.exits) &&
	    read_cgroups(etop_next_cgroup, &cgroups) &&
	    read_cgroups(etop_next_removal, &last.removals) && read_samples())
		read_family();
}

/* A reader does the accounting that is due, so that fails to allocate too. */
void read_starved(void)
{
	starve_self();
	read_everything();
}

void fuzz_requests(void)
{
	happened(FUZZED_REQUESTS, fuzz(FUZZ_AS_READER, 50).replies);
}
