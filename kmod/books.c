// SPDX-License-Identifier: GPL-2.0-only
/*
 * The books of tasks: charging an account, passing it on to an heir when the
 * process ends, and remembering it for a while. All under etop_mutex.
 */
#include <linux/pid.h>
#include <linux/slab.h>

#include "billing.h"
#include "books.h"
#include "cgroups.h"
#include "ring.h"
#include "tracing.h"

struct etop_usage etop_all_tasks;
u64 etop_exited_uj[ETOP_CLASSES];

/* Collected from the hooks, in order, but still ETOP_TASK_ALIVE. */
static LIST_HEAD(exits);

/* Ended, but still waiting for bills or for children that ended before them. */
static LIST_HEAD(dead_threads);
static LIST_HEAD(ending_processes);

/* The closed accounts of the last processes. */
static struct etop_process *history[ETOP_EXITS_KEPT];
static u64 nr_exits;

static void add_to_exited(const struct etop_usage *usage)
{
	unsigned int class;

	for (class = 0; class < ETOP_CLASSES; class ++)
		etop_exited_uj[class] += usage->uj[class];
}

void etop_books_charge(struct etop_thread *thread,
		       const struct etop_stint *stint,
		       const struct etop_usage *usage)
{
	etop_usage_add(&thread->usage, usage);
	etop_usage_add(&thread->process->usage, usage);
	etop_usage_add(&etop_all_tasks, usage);
	etop_cgroups_charge(stint->cgroup, usage);
	if (thread->process->phase != ETOP_TASK_ALIVE)
		add_to_exited(usage);
	etop_trace_charge(thread, stint, usage);
}

void etop_split_charge(struct etop_payer *payer, const struct etop_bill *bill)
{
	struct etop_thread *thread =
		container_of(payer, typeof(*thread), payer);
	struct etop_stint stint = { bill->cgroup, bill->start, bill->end };
	struct etop_usage usage = {
		.runtime = bill->time,
		.clocked = bill->clocked,
		.at_base = bill->at_base,
		.wakeups =
			(u32)(READ_ONCE(payer->sleeps) - thread->usage.wakeups),
	};

	memcpy(usage.uj, bill->uj, sizeof(bill->uj));
	memcpy(usage.error, bill->error, sizeof(bill->error));
	etop_books_charge(thread, &stint, &usage);
}

/* Visits @top and all below it, without the stack that recursion would take. */
static struct etop_process *next_in_family(struct etop_process *process,
					   const struct etop_process *top)
{
	if (!list_empty(&process->children))
		return list_first_entry(&process->children, typeof(*process),
					sibling);
	for (; process != top; process = process->parent)
		if (!list_is_last(&process->sibling,
				  &process->parent->children))
			return list_next_entry(process, sibling);
	return NULL;
}

static void add_family(struct etop_usage *sum, struct etop_process *top)
{
	struct etop_process *process;

	for (process = top; process; process = next_in_family(process, top)) {
		etop_usage_add(sum, &process->usage);
		etop_usage_add(sum, &process->inherited);
		cond_resched();
	}
}

/*
 * Sums @process and its descendants, living or ended. Those that outlive it
 * pass to another, so the sum would fall when it exits. Noting theirs at that
 * moment takes a walk, which is made only for a process that was asked about.
 */
int etop_books_sum_family(struct etop_process *process, struct etop_usage *sum)
{
	lockdep_assert_held(&etop_mutex);

	if (!process->orphans && process->phase == ETOP_TASK_ALIVE) {
		process->orphans =
			kzalloc(sizeof(*process->orphans), ETOP_BILLING_GFP);
		if (!process->orphans)
			return -ENOMEM;
	}
	*sum = process->orphans ? *process->orphans : (struct etop_usage){};
	add_family(sum, process);
	return 0;
}

static void set_parent(struct etop_process *process,
		       struct etop_process *parent)
{
	process->parent = parent;
	if (parent)
		list_move_tail(&process->sibling, &parent->children);
	else
		list_del_init(&process->sibling);
}

static void close_process(struct etop_process *process)
{
	struct etop_process **slot = &history[nr_exits % ETOP_EXITS_KEPT];

	if (process->parent) {
		process->heir_id = process->parent->id;
		etop_usage_add(&process->parent->inherited, &process->usage);
		etop_usage_add(&process->parent->inherited,
			       &process->inherited);
	}
	set_parent(process, NULL);
	list_del(&process->exit_node);

	process->phase = ETOP_TASK_ENDED;
	process->exit_seq = nr_exits++;
	if (*slot)
		etop_process_free(*slot);
	*slot = process;
}

/* Closes @process if nothing more can reach it, then those waiting for it. */
static void close_if_final(struct etop_process *process)
{
	while (process && process->phase == ETOP_TASK_ENDING &&
	       !atomic_read(&process->nr_threads) &&
	       list_empty(&process->children)) {
		struct etop_process *parent = process->parent;

		close_process(process);
		process = parent;
	}
}

/*
 * Exits come in order. So a child that is still alive here outlives @process,
 * and the parent that it is handed to is still alive too.
 */
static void note_exit(struct etop_process *process)
{
	struct etop_process *child, *next;

	list_for_each_entry_safe(child, next, &process->children, sibling) {
		if (child->phase != ETOP_TASK_ALIVE)
			continue;
		if (process->orphans)
			add_family(process->orphans, child);
		set_parent(child, process->parent);
	}

	add_to_exited(&process->usage);
	process->phase = ETOP_TASK_ENDING;
	list_move(&process->exit_node, &ending_processes);
	close_if_final(process);
}

/* Takes the births and ends that the hooks have seen. */
void etop_books_collect(void)
{
	struct etop_events events = ETOP_EVENTS_INIT(events);
	struct etop_process *process, *next;

	etop_accounts_collect(&events);
	list_for_each_entry_safe(process, next, &events.births, sibling)
		set_parent(process, process->parent);
	list_splice_tail(&events.exits, &exits);
	list_splice_tail(&events.deaths, &dead_threads);
}

/* Orphans are passed on as they stand, so the last bills should be recent. */
void etop_books_note_exits(void)
{
	struct etop_process *process, *next;

	list_for_each_entry_safe(process, next, &exits, exit_node)
		note_exit(process);
}

/* Frees the dead threads that no log and no window points to any more. */
void etop_books_close_paid(void)
{
	struct etop_thread *thread, *next;

	lockdep_assert_held(&etop_mutex);

	list_for_each_entry_safe(thread, next, &dead_threads, dead_node) {
		struct etop_process *process = thread->process;

		if (etop_payer_owes(&thread->payer))
			continue;

		process->end_time = max(process->end_time, thread->end_time);
		list_del(&thread->dead_node);
		kfree_rcu(thread, rcu);
		atomic_dec(&process->nr_threads);
		close_if_final(process);
	}
}

static bool is_named(const struct etop_process *process, const struct pid *pid,
		     pid_t nr)
{
	return pid ? process->pid == pid : pid_vnr(process->pid) == nr;
}

/*
 * Finds the exited process that had @pid or, without one, the last that had the
 * number @nr in the caller's namespace.
 */
struct etop_process *etop_books_find_exited(const struct pid *pid, pid_t nr)
{
	struct etop_process *process, *found = NULL;
	u64 seq, oldest = 0;

	lockdep_assert_held(&etop_mutex);

	list_for_each_entry(process, &ending_processes, exit_node) {
		if (is_named(process, pid, nr)) {
			found = process;
			break;
		}
	}

	/* Accounts do not close in the order in which their processes exit. */
	etop_ring_seek(&oldest, nr_exits, ETOP_EXITS_KEPT);
	for (seq = nr_exits; seq-- > oldest;) {
		process = history[seq % ETOP_EXITS_KEPT];
		if ((!found || process->id > found->id) &&
		    is_named(process, pid, nr))
			found = process;
	}
	return found;
}

/* The first exit kept at or after *@seq, which is set as by etop_ring_seek(). */
struct etop_process *etop_books_exit_at(u64 *seq)
{
	lockdep_assert_held(&etop_mutex);

	if (!etop_ring_seek(seq, nr_exits, ETOP_EXITS_KEPT))
		return NULL;
	return history[*seq % ETOP_EXITS_KEPT];
}

/* The hooks, the worker and the readers are gone. */
void etop_books_free(void)
{
	struct etop_process *process, *next_process;
	struct etop_thread *thread, *next_thread;
	unsigned int i;

	etop_books_collect();
	etop_books_note_exits();
	list_for_each_entry_safe(thread, next_thread, &dead_threads, dead_node)
		kfree(thread);
	list_for_each_entry_safe(process, next_process, &ending_processes,
				 exit_node)
		etop_process_free(process);
	for (i = 0; i < ETOP_EXITS_KEPT && history[i]; i++)
		etop_process_free(history[i]);
}
