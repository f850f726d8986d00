// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "sampler.h"
#include "util.h"

#define FIRST_INTERVAL_S 0.3
#define MOST_TRIES 3

static int read_packages(struct etop *etop, struct snapshot *snapshot)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package row;
	int got;

	while ((got = etop_next_package(etop, &cursor, &row, sizeof(row))) > 0)
		snapshot_add_package(snapshot, &row);
	return got;
}

static int read_domains(struct etop *etop, struct snapshot *snapshot)
{
	struct etop_cursor cursor = { 0 };
	struct etop_domain row;
	int got;

	while ((got = etop_next_domain(etop, &cursor, &row, sizeof(row))) > 0)
		snapshot_add_domain(snapshot, &row);
	return got;
}

static int read_tasks(struct etop *etop, typeof(etop_next_process) *next,
		      struct task_list *list)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task row;
	int got;

	list->taken = true;
	while ((got = next(etop, &cursor, &row, sizeof(row))) > 0)
		task_list_add(list, &row);
	return got;
}

int read_machine(struct etop *etop, struct snapshot *snapshot)
{
	int err;

	snapshot_clear(snapshot);
	err = read_packages(etop, snapshot);
	if (!err)
		err = read_domains(etop, snapshot);
	if (!err)
		err = etop_get_totals(etop, &snapshot->totals,
				      sizeof(snapshot->totals));
	return err;
}

static int read_snapshot(struct sampler *sampler, struct snapshot *snapshot)
{
	struct etop *etop = sampler->etop;
	int err = read_machine(etop, snapshot);

	if (!err)
		err = read_tasks(etop, etop_next_process, &snapshot->processes);
	if (!err && sampler->threads)
		err = read_tasks(etop, etop_next_thread, &snapshot->threads);
	return err;
}

/*
 * While the counters stand still, the rows can add up to the totals exactly,
 * unless a process moved to "exited" between the two.
 */
static bool worth_rereading(struct etop *etop, const struct etop_totals *first)
{
	struct etop_totals again;

	return !etop_get_totals(etop, &again, sizeof(again)) &&
	       again.total.uj == first->total.uj &&
	       again.exited.uj != first->exited.uj;
}

int sampler_take(struct sampler *sampler)
{
	struct snapshot *now = &sampler->now, *before = &sampler->before;
	struct snapshot spare = *before;
	double start_s = clock_s(CLOCK_MONOTONIC), delay_s = sampler->delay_s;
	int err, tries = 0;

	*before = *now;
	*now = spare;
	do {
		err = read_snapshot(sampler, now);
		if (err)
			return err;
	} while (++tries < MOST_TRIES &&
		 worth_rereading(sampler->etop, &now->totals));
	snapshot_finish(now, before);

	if (!before->processes.taken ||
	    now->threads.taken > before->threads.taken) {
		start_s = clock_s(CLOCK_MONOTONIC);
		delay_s = fmin(delay_s, FIRST_INTERVAL_S);
	}
	sampler->due_s = start_s + delay_s;
	return 0;
}

struct timespec sampler_time_left(const struct sampler *sampler)
{
	return timespec_of(fmax(sampler->due_s - clock_s(CLOCK_MONOTONIC), 0));
}

void sampler_close(struct sampler *sampler)
{
	snapshot_free(&sampler->now);
	snapshot_free(&sampler->before);
	etop_close(sampler->etop);
}
