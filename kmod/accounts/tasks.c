// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening the accounts of tasks, and finding them again. An account belongs to
 * a task, never to a PID number. When the task ends, its account leaves the
 * tables here and is handed to accounts.c, which closes and frees it.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/clock.h"
#include "base/pool.h"
#include "base/worker.h"
#include "cgroups.h"
#include "tasks.h"

/*
 * Guards changes to both tables, taking from the pools, and the variables
 * below. Taken with interrupts off, under a runqueue lock too. The tables are
 * read under RCU.
 */
static DEFINE_RAW_SPINLOCK(tasks_lock);
DEFINE_HASHTABLE(etop_threads, ETOP_THREAD_HASH_BITS);
static DEFINE_HASHTABLE(processes, 13);
static struct etop_pool thread_pool;
static struct etop_pool process_pool;
static struct etop_events pending = ETOP_EVENTS_INIT(pending);
static u64 last_id;
static u64 late_tasks;
static bool tasks_missing;

static u32 program_secret __ro_after_init;

/* A single-threaded process must get by with this, the slab's waste included. */
static_assert(sizeof(struct etop_thread) + sizeof(struct etop_process) <= 496);

/* Half of it outlasts the worker's wake-up with every CPU forking flat out. */
static unsigned int pool_size(void)
{
	return 512 + 32 * num_online_cpus();
}

struct etop_process *etop_process_of(const struct pid *pid)
{
	struct etop_process *process;

	hash_for_each_possible_rcu(processes, process, hash_node,
				   (unsigned long)pid)
		if (process->pid == pid)
			return process;
	return NULL;
}

static struct etop_process *open_process(struct task_struct *task,
					 struct task_struct *creator)
{
	struct etop_process *process = etop_pool_take(&process_pool);

	process->pid = get_pid(task_tgid(task));
	process->id = ++last_id;
	process->start_time = task->group_leader->start_time;
	process->above[ETOP_TASK_ALIVE] = etop_process_of(task_tgid(creator));
	INIT_LIST_HEAD(&process->children);
	list_add_tail(&process->sibling, &pending.births);
	hash_add_rcu(processes, &process->hash_node,
		     (unsigned long)process->pid);
	return process;
}

/*
 * An exec may give a thread the TID and birth of its leader, and then renames
 * it. The name's last byte stays NUL for whoever reads it meanwhile.
 */
static void identify(struct etop_thread *thread, struct task_struct *task,
		     const char *name)
{
	char comm[TASK_COMM_LEN];
	u32 program;

	strscpy_pad(comm, name, sizeof(comm));
	memcpy(thread->who.comm, comm, sizeof(thread->who.comm));
	WRITE_ONCE(thread->who.pid, task->tgid);
	WRITE_ONCE(thread->who.tid, task->pid);
	WRITE_ONCE(thread->who.birth_ns, task->start_time);

	/* No user or container may pick a name that misleads another's program. */
	program = jhash(comm, sizeof(comm),
			program_secret ^ __kuid_val(task_uid(task)) ^
				hash32_ptr(task_active_pid_ns(task)));
	WRITE_ONCE(thread->payer.program, program ?: 1);
}

static void open_thread(struct task_struct *task, struct etop_process *process)
{
	struct etop_thread *thread = etop_pool_take(&thread_pool);

	thread->task = task;
	identify(thread, task, task->comm);
	thread->payer.cgroup = etop_cgroup_id_of(task);
	thread->process = process;
	thread->id = ++last_id;
	atomic_inc(&process->nr_threads);
	hlist_add_head_rcu(&thread->hash_node, etop_bucket_of(task));
}

/* Returns false if @task needs an account and the pools have none. */
static bool open_accounts(struct task_struct *task, struct task_struct *creator)
{
	struct etop_process *process;

	lockdep_assert_held(&tasks_lock);

	/*
	 * An exiting task may be past the hooks that would close its accounts.
	 * They take the lock, so one that is not yet exiting will find them.
	 */
	if (READ_ONCE(task->flags) & PF_EXITING || etop_thread_of(task))
		return true;

	process = etop_process_of(task_tgid(task));
	if (etop_pool_empty(&thread_pool) ||
	    (!process && etop_pool_empty(&process_pool))) {
		tasks_missing = true;
		return false;
	}
	open_thread(task, process ?: open_process(task, creator));
	return true;
}

void etop_task_born(struct task_struct *task, struct task_struct *creator)
{
	unsigned long flags;
	unsigned int left;

	raw_spin_lock_irqsave(&tasks_lock, flags);
	if (!open_accounts(task, creator))
		late_tasks++;
	raw_spin_unlock_irqrestore(&tasks_lock, flags);

	/* Each process takes a thread too, so this pool runs low first. */
	left = etop_pool_count(&thread_pool);
	if (left >= pool_size() / 2)
		return;
	etop_worker_hurry();
	if (left < pool_size() / 4)
		etop_worker_alarm();
}

void etop_task_named(struct task_struct *task, const char *name)
{
	struct etop_thread *thread;

	rcu_read_lock();
	thread = etop_thread_of(task);
	if (thread)
		identify(thread, task, name);
	rcu_read_unlock();
}

/* The lock orders this against the opening of @task's account. */
void etop_task_moved(struct task_struct *task)
{
	struct etop_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&tasks_lock, flags);
	thread = etop_thread_of(task);
	if (thread)
		WRITE_ONCE(thread->payer.cgroup, etop_cgroup_id_of(task));
	raw_spin_unlock_irqrestore(&tasks_lock, flags);
}

/* Several threads may each think that they are the last. The first counts. */
void etop_process_exited(struct task_struct *last_thread)
{
	struct etop_process *process;
	unsigned long flags;

	raw_spin_lock_irqsave(&tasks_lock, flags);
	process = etop_process_of(task_tgid(last_thread));
	if (process) {
		strscpy(process->comm, last_thread->group_leader->comm,
			sizeof(process->comm));
		process->uid = current_euid();
		process->cgroup = etop_cgroup_id_of(last_thread);
		hash_del_rcu(&process->hash_node);
		list_add_tail(&process->exit_node, &pending.exits);
	}
	raw_spin_unlock_irqrestore(&tasks_lock, flags);
}

/* Called with interrupts off, after the task's last run has been logged. */
void etop_thread_died(const struct task_struct *task)
{
	struct etop_thread *thread;

	raw_spin_lock(&tasks_lock);
	thread = etop_thread_of(task);
	if (thread) {
		thread->process->end_time = etop_now();
		hash_del_rcu(&thread->hash_node);
		WRITE_ONCE(thread->next_dead, pending.deaths);
		pending.deaths = thread;
	}
	raw_spin_unlock(&tasks_lock);
}

/* Moves all that has happened since the last call to the empty @events. */
void etop_tasks_collect(struct etop_events *events)
{
	raw_spin_lock_irq(&tasks_lock);
	list_splice_tail_init(&pending.births, &events->births);
	list_splice_tail_init(&pending.exits, &events->exits);
	events->deaths = pending.deaths;
	pending.deaths = NULL;
	raw_spin_unlock_irq(&tasks_lock);
}

u64 etop_tasks_late(void)
{
	u64 count;

	raw_spin_lock_irq(&tasks_lock);
	count = late_tasks;
	raw_spin_unlock_irq(&tasks_lock);
	return count;
}

static void fill_pools(unsigned int more_threads, unsigned int more_processes)
{
	etop_pool_fill(&process_pool, pool_size() + more_processes);
	etop_pool_fill(&thread_pool, pool_size() + more_threads);
}

/*
 * Opens accounts for the tasks that predate the hooks, or were born while the
 * pools were empty. Parents come before their children in the task list.
 */
void etop_tasks_adopt(void)
{
	unsigned int more_threads = 0, more_processes = 0;
	struct task_struct *leader, *task;

	rcu_read_lock();
	for_each_process_thread(leader, task) {
		if (!etop_thread_of(task)) {
			more_threads++;
			more_processes += task == leader;
		}
	}
	rcu_read_unlock();
	fill_pools(more_threads, more_processes);

	rcu_read_lock();
	for_each_process_thread(leader, task) {
		raw_spin_lock_irq(&tasks_lock);
		open_accounts(task, rcu_dereference(leader->real_parent));
		raw_spin_unlock_irq(&tasks_lock);
	}
	rcu_read_unlock();
}

/* The worker calls this without etop_mutex, since it may wait for memory. */
void etop_tasks_replenish(void)
{
	bool missing;

	raw_spin_lock_irq(&tasks_lock);
	missing = tasks_missing;
	tasks_missing = false;
	raw_spin_unlock_irq(&tasks_lock);

	if (missing)
		etop_tasks_adopt();
	fill_pools(0, 0);
}

static void free_thread(struct rcu_head *rcu)
{
	kmem_cache_free(thread_pool.cache,
			container_of(rcu, struct etop_thread, rcu));
}

/* A hook may still be passing it, on its way along a bucket. */
void etop_thread_free(struct etop_thread *thread)
{
	call_rcu(&thread->rcu, free_thread);
}

/* Processes are looked up only under tasks_lock or etop_mutex. */
void etop_process_free(struct etop_process *process)
{
	put_pid(process->pid);
	if (process->family) {
		kfree(process->family->orphans);
		kfree(process->family);
	}
	kmem_cache_free(process_pool.cache, process);
}

int __init etop_tasks_init(void)
{
	program_secret = get_random_u32();
	thread_pool.cache = KMEM_CACHE(etop_thread, 0);
	process_pool.cache = KMEM_CACHE(etop_process, 0);
	if (!thread_pool.cache || !process_pool.cache)
		return -ENOMEM;

	/* Before the hooks, or the first tasks to be born would be late. */
	fill_pools(0, 0);
	return 0;
}

/* The hooks are gone, and accounts.c has collected all that had ended. */
void etop_tasks_free(void)
{
	struct etop_process *process;
	struct etop_thread *thread;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(etop_threads, bucket, next, thread, hash_node)
		kmem_cache_free(thread_pool.cache, thread);
	hash_for_each_safe(processes, bucket, next, process, hash_node)
		etop_process_free(process);
	rcu_barrier();
	etop_pool_destroy(&thread_pool);
	etop_pool_destroy(&process_pool);
}
