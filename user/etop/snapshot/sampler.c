// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "programs.h"
#include "sampler.h"
#include "base/util.h"

#define HURRIED_INTERVAL_S 0.3
#define MOST_TRIES 3
#define SETTLE_MS 40
#define USUAL_TIMEOUT_MS 5000
#define SAMPLES_FOR_A_SECOND 1200 /* with some to spare */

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

static int read_cores(struct etop *etop, struct snapshot *snapshot)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core row;
	int got;

	snapshot->cores.taken = true;
	while ((got = etop_next_core(etop, &cursor, &row, sizeof(row))) > 0)
		snapshot_add_core(snapshot, &row);
	return got;
}

static int read_tasks(struct etop *etop, typeof(etop_next_process) *next,
		      struct etop_cursor *cursor, struct account_list *list)
{
	struct etop_task row;
	int got;

	list->taken = true;
	while ((got = next(etop, cursor, &row, sizeof(row))) > 0)
		snapshot_add_task(list, &row);
	return got;
}

static int read_cgroups(struct etop *etop, typeof(etop_next_cgroup) *next,
			struct etop_cursor *cursor, struct snapshot *snapshot)
{
	struct etop_cgroup row;
	int got;

	snapshot->cgroups.taken = true;
	while ((got = next(etop, cursor, &row, sizeof(row))) > 0)
		snapshot_add_cgroup(snapshot, &row);
	return got;
}

static int read_steps(struct etop *etop, int package, struct snapshot *snapshot)
{
	struct etop_cursor cursor = { .next = ETOP_CURSOR_END };
	struct etop_sample from, to;
	int got = etop_next_sample(etop, package, &cursor, &to, sizeof(to));

	if (got < 0)
		return got;
	cursor.next = excess(cursor.next, SAMPLES_FOR_A_SECOND);
	got = etop_next_sample(etop, package, &cursor, &from, sizeof(from));
	while (got > 0 && from.time_ns < snapshot->totals.now_ns &&
	       (got = etop_next_sample(etop, package, &cursor, &to,
				       sizeof(to))) > 0)
		if (snapshot_add_step(snapshot, package, &from, &to))
			from = to;
	return got < 0 ? got : 0;
}

int read_machine(struct etop *etop, struct snapshot *snapshot)
{
	int err;

	snapshot_clear(snapshot);
	err = etop_get_info(etop, &snapshot->info, sizeof(snapshot->info));
	if (!err)
		err = read_packages(etop, snapshot);
	if (!err)
		err = read_domains(etop, snapshot);
	if (!err)
		err = etop_get_totals(etop, &snapshot->totals,
				      sizeof(snapshot->totals));
	if (!err)
		err = tree_read(&snapshot->tree, etop, 0);
	return err;
}

/* The short lists come first, to be as close to the totals as they can. */
static int read_living(struct sampler *sampler)
{
	struct snapshot *now = &sampler->now;
	struct etop *etop = sampler->etop;
	int err = read_machine(etop, now);

	if (!err && sampler->wanted & SAMPLE_CORES)
		err = read_cores(etop, now);
	if (!err && sampler->wanted & SAMPLE_CGROUPS)
		err = read_cgroups(etop, etop_next_cgroup,
				   &(struct etop_cursor){ 0 }, now);
	if (!err)
		err = read_tasks(etop, etop_next_process,
				 &(struct etop_cursor){ 0 }, &now->processes);
	if (!err && sampler->wanted & SAMPLE_THREADS)
		err = read_tasks(etop, etop_next_thread,
				 &(struct etop_cursor){ 0 }, &now->threads);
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

/*
 * A process that has just exited is in no list until its last charge. That is
 * worth a short wait; past it, its watts merely go without a name.
 */
static void await_charges(struct etop *etop)
{
	etop_set_timeout(etop, SETTLE_MS);
	etop_settle(etop);
	etop_set_timeout(etop, USUAL_TIMEOUT_MS);
}

/* Reads those that have changed, or all if some have gone into a remainder. */
static int read_programs(struct etop *etop, struct snapshot *now,
			 const struct snapshot *before)
{
	struct etop_cursor *cursor = &now->program_cursor;
	bool from_start = !before->program_cursor.next;
	struct etop_program row;
	int got;

	*cursor = before->program_cursor;
	for (size_t i = 0; i < before->program_count; i++)
		snapshot_add_program(now, &before->programs[i]);
	while ((got = etop_next_program(etop, cursor, &row, sizeof(row))) > 0) {
		snapshot_add_program(now, &row);
		if (row.remainder && !from_start) {
			from_start = true;
			cursor->next = now->program_count = 0;
		}
	}
	return got;
}

/* An exit that the totals of programs do not hold yet waits for the next time. */
static int read_exits(struct sampler *sampler)
{
	struct etop_cursor *cursor = &sampler->exits;
	struct snapshot *now = &sampler->now;
	int got = read_programs(sampler->etop, now, &sampler->before);
	uint64_t end = 0;
	struct etop_task row;

	if (got)
		return got;
	for (size_t i = 0; i < now->program_count; i++)
		if (now->programs[i].next_exit > end)
			end = now->programs[i].next_exit;

	now->exits.taken = true;
	while ((got = etop_next_exit(sampler->etop, cursor, &row,
				     sizeof(row))) > 0) {
		if (cursor->next > end) {
			cursor->next--;
			return 0;
		}
		snapshot_add_task(&now->exits, &row);
	}
	return got;
}

static int read_histories(struct sampler *sampler)
{
	struct snapshot *now = &sampler->now;
	struct etop *etop = sampler->etop;
	int err = 0;

	if (sampler->wanted & SAMPLE_STEPS)
		for (size_t i = 0; !err && i < now->package_count; i++)
			err = read_steps(etop, now->packages[i].index, now);
	sampler->removals.lost = 0;
	if (!err && sampler->wanted & SAMPLE_CGROUPS)
		err = read_cgroups(etop, etop_next_removal, &sampler->removals,
				   now);
	now->lost_removals = sampler->removals.lost;
	if (err)
		return err;

	if (now->totals.exited.uj != sampler->before.totals.exited.uj)
		await_charges(etop);
	sampler->exits.lost = 0;
	err = read_exits(sampler);
	now->lost_exits = sampler->exits.lost;
	return err;
}

static void swap_snapshots(struct sampler *sampler)
{
	struct snapshot spare = sampler->before;

	sampler->before = sampler->now;
	sampler->now = spare;
}

/*
 * A failure leaves the last snapshot and the places in the histories as they
 * were, so that the next snapshot covers the time between.
 */
static int take(struct sampler *sampler)
{
	struct snapshot *now = &sampler->now, *before = &sampler->before;
	struct etop_cursor exits = sampler->exits, removals = sampler->removals;
	int err, tries = 0;

	swap_snapshots(sampler);
	do {
		err = read_living(sampler);
	} while (!err && ++tries < MOST_TRIES &&
		 worth_rereading(sampler->etop, &now->totals));
	if (!err)
		err = read_histories(sampler);
	if (err) {
		snapshot_clear(now);
		swap_snapshots(sampler);
		sampler->exits = exits;
		sampler->removals = removals;
		return err;
	}
	if (sampler->wanted & SAMPLE_NAMES)
		name_programs(now, before);
	if (sampler->wanted & SAMPLE_BATTERY)
		now->battery = battery_read(&sampler->discharge);
	snapshot_finish(now, before);
	return 0;
}

static void stop_watching(struct sampler *sampler)
{
	if (sampler->watching)
		close(sampler->unload_fd);
	sampler->watching = false;
}

static void forget(struct sampler *sampler)
{
	stop_watching(sampler);
	snapshot_free(&sampler->now);
	snapshot_free(&sampler->before);
	sampler->exits = sampler->removals = (struct etop_cursor){ 0 };
}

static int take_or_reconnect(struct sampler *sampler)
{
	double start_s = clock_s(CLOCK_MONOTONIC);
	int err = take(sampler);

	if (err == -ESTALE) {
		forget(sampler);
		err = etop_reconnect(sampler->etop);
		if (!err) {
			sampler->reloads++;
			err = take(sampler);
		}
	}
	sampler->away = err == -ENODEV || err == -ESTALE;
	if (sampler->away)
		forget(sampler);

	sampler->hurried = !err &&
			   (!sampler->before.processes.taken ||
			    sampler->wanted & ~sampler->taken & ~SAMPLE_STEPS);
	sampler->taken = sampler->wanted;
	sampler->taken_s = sampler->hurried ? clock_s(CLOCK_MONOTONIC) :
					      start_s;
	return sampler->away ? -ENODEV : err;
}

int sampler_take_last(struct sampler *sampler)
{
	int err;

	await_charges(sampler->etop);
	err = take_or_reconnect(sampler);
	stop_watching(sampler);
	return err;
}

int sampler_take(struct sampler *sampler)
{
	struct pollfd notice = { .fd = sampler->unload_fd, .events = POLLIN };
	int err;

	if (sampler->watching && poll(&notice, 1, 0) > 0)
		return sampler_take_last(sampler);
	err = take_or_reconnect(sampler);
	if (!err && !sampler->watching && sampler->wanted & SAMPLE_TO_THE_END) {
		sampler->unload_fd = etop_watch_unload(sampler->etop);
		sampler->watching = sampler->unload_fd >= 0;
	}
	return err;
}

static void gain_all(struct account *accounts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(accounts[i].use.gain, accounts[i].use.sum,
		       sizeof(accounts[i].use.gain));
}

/* Without a snapshot before, the sums are those since the module loaded. */
void sampler_count_from_load(struct sampler *sampler)
{
	struct snapshot *now = &sampler->now;

	gain_all(now->machine, MACHINE_ACCOUNTS);
	gain_all(now->processes.rows, now->processes.count);
	gain_all(now->exits.rows, now->exits.count);
	gain_all(now->cgroups.rows, now->cgroups.count);
	for (size_t i = 0; i < now->cgroups.count; i++) {
		struct account *row = &now->cgroups.rows[i];

		memcpy(row->cgroup.own_gain, row->cgroup.own_read,
		       sizeof(row->cgroup.own_gain));
	}
	now->lost_exits = sampler->exits.lost;
	now->lost_removals = sampler->removals.lost;
}

struct timespec sampler_time_left(const struct sampler *sampler)
{
	double delay_s = sampler->delay_s;

	if (sampler->hurried || sampler->wanted & ~sampler->taken)
		delay_s = fmin(delay_s, HURRIED_INTERVAL_S);
	return timespec_of(
		fmax(sampler->taken_s + delay_s - clock_s(CLOCK_MONOTONIC), 0));
}

void sampler_close(struct sampler *sampler)
{
	forget(sampler);
	etop_close(sampler->etop);
}
