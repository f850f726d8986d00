// SPDX-License-Identifier: GPL-2.0-only
/*
 * The accounts of tasks: charging an account, passing it on to the nearest living
 * ancestor when the process ends, and remembering it for a while. All under
 * etop_mutex.
 */
#include <linux/pid.h>
#include <linux/slab.h>

#include "arch/clock.h"
#include "base/lock.h"
#include "base/ring.h"
#include "accounts.h"
#include "cgroups.h"
#include "programs.h"
#include "tracing.h"

/* Longer than a stalled counter can hold up a child's last charges. */
#define CHILDREN_PATIENCE_NS (4 * NSEC_PER_SEC)

struct etop_usage etop_all_tasks;
u64 etop_exited_uj[ETOP_CLASSES];

/* Stands above the processes whose ancestors are unknown, and inherits nothing. */
static struct etop_process root = { .children = LIST_HEAD_INIT(root.children) };

/* Collected from the hooks, in order, but still ETOP_TASK_ALIVE. */
static LIST_HEAD(exits);

/* Ended, but still waiting for charges. */
static struct etop_thread *dead_threads;

/* Waiting for those, or for children. In order, so children come first. */
static LIST_HEAD(ending_processes);

/*
 * A busy thread gets a charge for every interval. They are summed on a tab, and
 * entered in all the accounts that they concern once in a round.
 */
struct tab {
	struct etop_thread *thread; /* NULL if the tab is not open */
	u64 cgroup;
	struct etop_usage usage;
};

static struct tab tabs[1 << ETOP_TAB_BITS];
static unsigned int nr_tabs;

/* The closed accounts of the last processes. */
static struct etop_process *history[ETOP_EXITS_KEPT];
static u64 nr_exits;

static void add_to_exited(const struct etop_usage *usage)
{
	unsigned int class;

	for_each_any_class(class)
		etop_exited_uj[class] += usage->uj[class];
}

static void enter(struct etop_thread *thread, u64 cgroup,
		  const struct etop_usage *usage)
{
	etop_usage_add(&thread->usage, usage);
	etop_usage_add(&thread->process->usage, usage);
	etop_usage_add(&etop_all_tasks, usage);
	etop_cgroups_charge(cgroup, usage);
	if (thread->process->phase != ETOP_TASK_ALIVE)
		add_to_exited(usage);
}

void etop_accounts_charge(struct etop_thread *thread,
			  const struct etop_stint *stint,
			  const struct etop_usage *usage)
{
	enter(thread, stint->cgroup, usage);
	etop_trace_charge(thread, stint, usage);
}

static void settle_tabs(void)
{
	while (nr_tabs) {
		struct tab *tab = &tabs[--nr_tabs];
		struct etop_thread *thread = tab->thread;

		tab->usage.wakeups = (u32)(READ_ONCE(thread->payer.sleeps) -
					   thread->usage.wakeups);
		enter(thread, tab->cgroup, &tab->usage);
		tab->thread = NULL;
	}
}

static __always_inline void
add_charge(struct etop_usage *usage, const struct etop_interval_charge *charge)
{
	unsigned int i;

	usage->runtime += charge->time;
	usage->clocked += charge->clocked;
	usage->at_base += charge->at_base;
	for_each_class(i)
		usage->uj[i] += charge->uj[i];
	etop_for_few(i, ETOP_ERRORS)
		usage->error[i] += charge->error[i];
}

/* Apart, so that the common case needs no stack frame. */
static noinline void charge_slowly(struct etop_thread *thread,
				   const struct etop_interval_charge *charge,
				   bool has_tab)
{
	struct etop_stint stint = { charge->cgroup, charge->start,
				    charge->end };
	struct etop_usage usage = {};

	add_charge(&usage, charge);
	etop_trace_charge(thread, &stint, &usage);
	if (has_tab) {
		etop_usage_add(&tabs[thread->tab].usage, &usage);
		return;
	}
	if (nr_tabs == ARRAY_SIZE(tabs))
		settle_tabs();
	thread->tab = nr_tabs;
	tabs[nr_tabs++] = (struct tab){ thread, charge->cgroup, usage };
}

void etop_charge_payer(struct etop_payer *payer,
		       const struct etop_interval_charge *charge)
{
	struct etop_thread *thread = etop_thread_paying(payer);
	struct tab *tab = &tabs[thread->tab];

	if (unlikely(tab->thread != thread || tab->cgroup != charge->cgroup))
		charge_slowly(thread, charge, false);
	else if (trace_etop_charge_enabled())
		charge_slowly(thread, charge, true);
	else
		add_charge(&tab->usage, charge);
}

/* NULL if there is no memory for it. */
static struct etop_family *family_of(struct etop_process *process)
{
	if (!process->family)
		process->family =
			kzalloc(sizeof(*process->family), ETOP_LOCKED_GFP);
	return process->family;
}

static struct etop_usage *orphans_of(const struct etop_process *process)
{
	return process->family ? process->family->orphans : NULL;
}

/*
 * Returns the nearest ancestor that is not past @phase. A process that moves on
 * to its next phase passes its children up in one splice, however many they are,
 * and they go on pointing to it. So this follows such pointers, and shortens them.
 */
static struct etop_process *nearest(struct etop_process *process,
				    enum etop_task_phase phase)
{
	struct etop_process *found = process->above[phase], *next;

	while (found->phase > phase)
		found = found->above[phase];
	for (; process != found; process = next) {
		next = process->above[phase];
		process->above[phase] = found;
	}
	return found;
}

/* The one that has @process, whose account is open, among its children. */
static struct etop_process *parent_of(struct etop_process *process)
{
	return nearest(process, process->phase);
}

/* Visits @top and all below it, without the stack that recursion would take. */
static struct etop_process *next_in_family(struct etop_process *process,
					   const struct etop_process *top)
{
	struct etop_process *parent;

	if (!list_empty(&process->children))
		return list_first_entry(&process->children, typeof(*process),
					sibling);
	for (; process != top; process = parent) {
		parent = parent_of(process);
		if (!list_is_last(&process->sibling, &parent->children))
			return list_next_entry(process, sibling);
	}
	return NULL;
}

static void add_family(struct etop_usage *sum, struct etop_process *top)
{
	struct etop_process *process;

	for (process = top; process; process = next_in_family(process, top)) {
		etop_usage_add(sum, &process->usage);
		etop_usage_add(sum, etop_inherited(process));
		cond_resched();
	}
}

/*
 * Sums @process and its descendants, living or ended. Those that outlive it
 * pass to another, so the sum would fall when it exits. Noting theirs at that
 * moment takes a walk, which is made only for a process that was asked about.
 */
int etop_accounts_sum_family(struct etop_process *process,
			     struct etop_usage *sum)
{
	lockdep_assert_held(&etop_mutex);

	if (!orphans_of(process) && process->phase == ETOP_TASK_ALIVE) {
		if (!family_of(process))
			return -ENOMEM;
		process->family->orphans =
			kzalloc(sizeof(struct etop_usage), ETOP_LOCKED_GFP);
		if (!orphans_of(process))
			return -ENOMEM;
	}
	*sum = (struct etop_usage){};
	if (orphans_of(process))
		*sum = *orphans_of(process);
	add_family(sum, process);
	return 0;
}

/*
 * Leaves no open account pointing to a closed one. Closed ones point only to
 * those that close later. So if this is done once for each turn of the history,
 * nothing points to the account that leaves it.
 */
static void shorten_pointers(void)
{
	struct etop_process *process = &root;

	while ((process = next_in_family(process, &root))) {
		parent_of(process);
		nearest(process, ETOP_TASK_ALIVE);
		cond_resched();
	}
}

/* The children that @process has now are about to pass to another. */
static void note_orphans(struct etop_process *process)
{
	struct etop_process *child;

	if (!orphans_of(process))
		return;
	list_for_each_entry(child, &process->children, sibling)
		add_family(orphans_of(process), child);
}

/* Without memory for what it leaves behind, it waits for another round. */
static void close_process(struct etop_process *process)
{
	struct etop_process **slot = &history[nr_exits % ETOP_EXITS_KEPT];
	struct etop_process *ancestor = parent_of(process);

	if ((ancestor != &root && !family_of(ancestor)) ||
	    etop_programs_add(process, nr_exits))
		return;
	if (ancestor != &root) {
		etop_usage_add(&ancestor->family->inherited, &process->usage);
		etop_usage_add(&ancestor->family->inherited,
			       etop_inherited(process));
	}
	if (slot == history)
		shorten_pointers();

	note_orphans(process);
	list_splice_init(&process->children, &ancestor->children);
	list_del(&process->sibling);
	list_del(&process->exit_node);

	nearest(process, ETOP_TASK_ALIVE);
	process->phase = ETOP_TASK_ENDED;
	process->ancestor_id = ancestor->id;
	process->exit_seq = nr_exits++;
	if (*slot)
		etop_process_free(*slot);
	*slot = process;
}

/* Exits come in order, so a child that is still alive here outlives @process. */
static void note_exit(struct etop_process *process)
{
	struct etop_process *parent = parent_of(process), *child;
	LIST_HEAD(exited);

	list_for_each_entry(child, &process->children, sibling)
		if (child->phase == ETOP_TASK_ALIVE)
			break;
	list_cut_before(&exited, &process->children, &child->sibling);
	note_orphans(process);
	list_splice_tail_init(&process->children, &parent->children);
	list_splice(&exited, &process->children);

	add_to_exited(&process->usage);
	process->phase = ETOP_TASK_ENDING;
	process->above[ETOP_TASK_ENDING] = parent;
	list_move(&process->sibling, &parent->children);
	list_move_tail(&process->exit_node, &ending_processes);
}

static struct etop_thread *take_dead(struct etop_thread **list)
{
	struct etop_thread *thread = *list;

	*list = thread->next_dead;
	return thread;
}

/* To a hook that is passing @thread, its link is a key that does not match. */
static void keep_dead(struct etop_thread *thread)
{
	WRITE_ONCE(thread->next_dead, dead_threads);
	dead_threads = thread;
}

/* Takes the births and ends that the hooks have seen. */
void etop_accounts_collect(void)
{
	struct etop_events events = ETOP_EVENTS_INIT(events);
	struct etop_process *process, *next;

	etop_tasks_collect(&events);
	list_for_each_entry_safe(process, next, &events.births, sibling) {
		if (!process->above[ETOP_TASK_ALIVE])
			process->above[ETOP_TASK_ALIVE] = &root;
		list_move_tail(&process->sibling,
			       &parent_of(process)->children);
	}
	list_splice_tail(&events.exits, &exits);
	while (events.deaths) {
		events.deaths->payer.ended = true;
		keep_dead(take_dead(&events.deaths));
	}
}

/* Orphans are passed on as they stand, so the last charges should be recent. */
void etop_accounts_note_exits(void)
{
	struct etop_process *process, *next;

	lockdep_assert_held(&etop_mutex);

	settle_tabs();
	list_for_each_entry_safe(process, next, &exits, exit_node) {
		note_exit(process);
		cond_resched();
	}
}

/* Closes the accounts that no log, no interval and no other account points to. */
void etop_accounts_close_paid(const struct etop_silicon *silicon)
{
	struct etop_thread *thread, *threads = dead_threads;
	struct etop_process *process, *next;
	u64 now = etop_now();

	lockdep_assert_held(&etop_mutex);

	settle_tabs();
	dead_threads = NULL;
	while (threads) {
		thread = take_dead(&threads);
		if (etop_payer_owes(&thread->payer)) {
			keep_dead(thread);
			continue;
		}
		/* No later charge will say that its last runs were lost. */
		etop_add_losses(silicon, &thread->payer,
				thread->process->usage.error);
		atomic_dec(&thread->process->nr_threads);
		etop_thread_free(thread);
		cond_resched();
	}

	list_for_each_entry_safe(process, next, &ending_processes, exit_node) {
		if (atomic_read(&process->nr_threads))
			continue;
		/* A task can hang in mid-exit, for as long as its user likes. */
		if (list_empty(&process->children) ||
		    process->end_time + CHILDREN_PATIENCE_NS < now)
			close_process(process);
		cond_resched();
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
struct etop_process *etop_accounts_find_exited(const struct pid *pid, pid_t nr)
{
	struct etop_process *process, *found = NULL;
	u64 seq, oldest = 0;

	lockdep_assert_held(&etop_mutex);

	list_for_each_entry_reverse(process, &ending_processes, exit_node) {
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
struct etop_process *etop_accounts_exit_at(u64 *seq)
{
	lockdep_assert_held(&etop_mutex);

	if (!etop_ring_seek(seq, nr_exits, ETOP_EXITS_KEPT))
		return NULL;
	return history[*seq % ETOP_EXITS_KEPT];
}

/* The hooks, the worker and the readers are gone. */
void etop_accounts_free(void)
{
	struct etop_process *process, *next_process;
	unsigned int i;

	etop_accounts_collect();
	list_splice_init(&exits, &ending_processes);
	while (dead_threads)
		etop_thread_free(take_dead(&dead_threads));
	list_for_each_entry_safe(process, next_process, &ending_processes,
				 exit_node)
		etop_process_free(process);
	for (i = 0; i < ETOP_EXITS_KEPT && history[i]; i++)
		etop_process_free(history[i]);
}
