// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "model.h"
#include "util.h"

/* With fewer steps of a counter in an interval, watts are visibly coarse. */
#define FEWEST_UPDATES 4

const char *const book_names[BOOKS] = {
	[BOOK_TOTAL] = "total",
	[BOOK_PROCESSES] = "processes",
	[BOOK_EXITED] = "exited",
	[BOOK_IDLE] = "idle",
	[BOOK_UNATTRIBUTED] = "unattributed",
	[BOOK_OTHER] = "other",
};

const char *confidence_name(int32_t confidence)
{
	static const char *const names[] = {
		[ETOP_CONFIDENCE_LOW] = "low",
		[ETOP_CONFIDENCE_MEDIUM] = "medium",
		[ETOP_CONFIDENCE_HIGH] = "high",
	};

	return (size_t)confidence < ARRAY_SIZE(names) ? names[confidence] :
							NULL;
}

void snapshot_clear(struct snapshot *snapshot)
{
	snapshot->package_count = snapshot->domain_count = 0;
	snapshot->processes.count = snapshot->threads.count = 0;
	snapshot->processes.taken = snapshot->threads.taken = false;
}

void snapshot_free(struct snapshot *snapshot)
{
	free(snapshot->packages);
	free(snapshot->domains);
	free(snapshot->processes.rows);
	free(snapshot->threads.rows);
}

void snapshot_add_package(struct snapshot *snapshot,
			  const struct etop_package *package)
{
	snapshot->packages =
		make_room(snapshot->packages, &snapshot->package_capacity,
			  snapshot->package_count, sizeof(*package));
	snapshot->packages[snapshot->package_count++] = *package;
}

void snapshot_add_domain(struct snapshot *snapshot,
			 const struct etop_domain *domain)
{
	snapshot->domains =
		make_room(snapshot->domains, &snapshot->domain_capacity,
			  snapshot->domain_count, sizeof(*snapshot->domains));
	snapshot->domains[snapshot->domain_count++] =
		(struct domain_row){ *domain, NAN };
}

void task_list_add(struct task_list *list, const struct etop_task *task)
{
	list->rows = make_room(list->rows, &list->capacity, list->count,
			       sizeof(*list->rows));
	list->rows[list->count++] = (struct task_row){ *task, NAN, NAN };
}

static uint64_t or_zero(uint64_t figure)
{
	return figure == ETOP_ABSENT ? 0 : figure;
}

/* Never negative, and absent if either is. */
static uint64_t excess(uint64_t figure, uint64_t over)
{
	if (figure == ETOP_ABSENT || over == ETOP_ABSENT)
		return ETOP_ABSENT;
	return figure > over ? figure - over : 0;
}

static double watts(uint64_t uj, double seconds)
{
	return etop_joules(uj) / seconds;
}

static double seconds_between(uint64_t before_ns, uint64_t now_ns)
{
	uint64_t ns = excess(now_ns, before_ns);

	return ns && ns != ETOP_ABSENT ? (double)ns / 1e9 : NAN;
}

static size_t count_stale(const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->package_count; i++)
		count += snapshot->packages[i].stale;
	return count;
}

static bool is_stale(const struct snapshot *snapshot, int package)
{
	return (size_t)package < snapshot->package_count &&
	       snapshot->packages[package].stale;
}

static void rate_domains(struct snapshot *now, const struct snapshot *before)
{
	if (now->domain_count != before->domain_count)
		return;

	for (size_t i = 0; i < now->domain_count; i++) {
		const struct domain_row *old = &before->domains[i];
		struct domain_row *row = &now->domains[i];
		const struct etop_domain *domain = &row->domain;

		if (is_stale(now, domain->package) ||
		    is_stale(before, domain->package))
			continue;
		/* A resting package is read less often than we ask. */
		if (domain->time_ns == old->domain.time_ns)
			row->watts = old->watts;
		else
			row->watts = watts(excess(domain->uj, old->domain.uj),
					   seconds_between(old->domain.time_ns,
							   domain->time_ns));
	}
}

static int by_account(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;

	return (a->task.id > b->task.id) - (a->task.id < b->task.id);
}

struct list_sums {
	uint64_t uj; /* in the rows */
	uint64_t gained_uj; /* of that, since the list before */
};

static struct list_sums rate_tasks(struct task_list *list,
				   const struct task_list *before,
				   uint64_t before_ns, double seconds)
{
	static const struct etop_task unborn;
	struct list_sums sums = { 0 };
	size_t place = 0;

	if (list->count)
		qsort(list->rows, list->count, sizeof(*list->rows), by_account);

	for (size_t i = 0; i < list->count; i++) {
		struct task_row *row = &list->rows[i];
		const struct etop_task *task = &row->task, *old;
		uint64_t gain, ran_ns;

		sums.uj += or_zero(task->energy.uj);
		while (place < before->count &&
		       before->rows[place].task.id < task->id)
			place++;

		if (place < before->count &&
		    before->rows[place].task.id == task->id)
			old = &before->rows[place].task;
		else if (before->taken && task->start_ns >= before_ns)
			old = &unborn;
		else
			continue; /* Its past would pass for this interval's. */

		gain = excess(task->energy.uj, old->energy.uj);
		ran_ns = excess(task->runtime_ns, old->runtime_ns);
		sums.gained_uj += or_zero(gain);
		row->watts = watts(gain, seconds);
		if (ran_ns != ETOP_ABSENT)
			row->cpus = (double)ran_ns / 1e9 / seconds;
	}
	return sums;
}

static void rate_book(struct snapshot *now, const struct snapshot *before,
		      enum book book, uint64_t uj, double seconds)
{
	now->books[book] = (struct figure){
		uj, watts(excess(uj, before->books[book].uj), seconds)
	};
}

/*
 * A process that ends takes its whole life's joules to "exited", but only what
 * no row has shown yet was drawn in this interval.
 */
static void rate_task_books(struct snapshot *now, const struct snapshot *before,
			    struct list_sums rows, double seconds)
{
	const struct etop_totals *new = &now->totals, *old = &before->totals;
	uint64_t billed =
		excess(or_zero(new->live.uj) + or_zero(new->exited.uj),
		       or_zero(old->live.uj) + or_zero(old->exited.uj));
	uint64_t rowless = excess(billed, rows.gained_uj);
	uint64_t shown_by_gone_rows = excess(before->books[BOOK_PROCESSES].uj,
					     rows.uj - rows.gained_uj);
	uint64_t exited =
		excess(or_zero(excess(new->exited.uj, old->exited.uj)),
		       shown_by_gone_rows);

	if (exited > rowless)
		exited = rowless;

	now->books[BOOK_PROCESSES] =
		(struct figure){ rows.uj, watts(rows.gained_uj, seconds) };
	now->books[BOOK_EXITED] =
		(struct figure){ new->exited.uj, watts(exited, seconds) };
	now->books[BOOK_OTHER] =
		(struct figure){ excess(new->live.uj, rows.uj),
				 watts(rowless - exited, seconds) };
}

void snapshot_finish(struct snapshot *now, const struct snapshot *before)
{
	const struct etop_totals *totals = &now->totals;
	uint64_t before_ns = before->processes.taken ? before->totals.now_ns :
						       ETOP_ABSENT;
	size_t stale = count_stale(now), was_stale = count_stale(before);
	double machine_s, task_s;
	struct list_sums rows;

	now->seconds = seconds_between(before_ns, totals->now_ns);

	/* A counter that stands still, or catches up, says nothing of power. */
	machine_s = stale || was_stale ? NAN : now->seconds;
	task_s = stale && stale == now->package_count ? NAN : now->seconds;

	rate_domains(now, before);
	rate_tasks(&now->threads, &before->threads, before_ns, task_s);
	rows = rate_tasks(&now->processes, &before->processes, before_ns,
			  task_s);
	rate_task_books(now, before, rows, task_s);
	rate_book(now, before, BOOK_TOTAL, totals->total.uj, machine_s);
	rate_book(now, before, BOOK_IDLE, totals->idle.uj, machine_s);
	rate_book(now, before, BOOK_UNATTRIBUTED, totals->unattributed.uj,
		  machine_s);
}

size_t snapshot_notices(const struct snapshot *snapshot,
			struct text notices[MOST_NOTICES])
{
	size_t count = 0, stale = count_stale(snapshot);
	bool floorless = false;
	double update_s = 0;

	for (size_t i = 0; i < snapshot->package_count; i++) {
		const struct etop_package *package = &snapshot->packages[i];

		if (package->stale || !package->cpus)
			continue;
		floorless |= package->floor_uw[ETOP_CLASS_CPU] == ETOP_ABSENT;
		update_s = fmax(update_s,
				(double)or_zero(package->update_ns) / 1e9);
	}

	if (stale)
		notices[count++] = text_format(
			"Stale: the counters of %zu of %zu packages stand still, and bill no one.",
			stale, snapshot->package_count);
	if (floorless)
		notices[count++] = text_format(
			"No idle floor seen yet, so processes pay for it; load with floor_cpu_mw=MW.");
	if (update_s * FEWEST_UPDATES > snapshot->seconds)
		notices[count++] = text_format(
			"The counters move only every %.2g s, so these watts are coarse.",
			update_s);
	return count;
}
