// SPDX-License-Identifier: GPL-2.0-only
/*
 * The power of each thread and the true energy of each process. Callers hold
 * sim_lock, so records come from arrays that are set aside at the start.
 */
#include <linux/hashtable.h>
#include <linux/percpu.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "sim.h"

/* Every live process has a thread, so processes cannot run out first. */
#define MAX_THREADS SIM_MAX_PROCESSES
#define MAX_NAMES 32

struct thread {
	struct hlist_node node;
	struct task_struct *task; /* valid until its last switch */
	struct sim_process *process;
	struct sim_nature nature;
};

struct name {
	char comm[TASK_COMM_LEN];
	struct sim_nature nature;
};

struct sim_power sim_default_power = { .cpu_mw = 10000, .dram_mw = 2000 };

static struct {
	struct thread threads[MAX_THREADS];
	struct sim_process processes[SIM_MAX_PROCESSES];
} * records;
static unsigned int next_thread, next_process, thread_count;

static DEFINE_HASHTABLE(live_threads, 12);
static DEFINE_HASHTABLE(live_processes, 12);
static DEFINE_PER_CPU(struct thread *, running);
static struct name names[MAX_NAMES];

static struct thread *find_thread(const struct task_struct *task)
{
	struct thread *thread;

	hash_for_each_possible(live_threads, thread, node, (long)task)
		if (thread->task == task)
			return thread;
	return NULL;
}

/* Slots are used in turn, which keeps an ended process for long. */
static struct sim_process *get_process(struct task_struct *task)
{
	struct sim_process *process;

	hash_for_each_possible(live_processes, process, node,
			       (long)task->signal)
		if (process->signal == task->signal)
			return process;

	do
		process =
			&records->processes[next_process++ % SIM_MAX_PROCESSES];
	while (process->threads);
	*process = (struct sim_process){ .signal = task->signal,
					 .pid = task->tgid };
	hash_add(live_processes, &process->node, (long)task->signal);
	return process;
}

void sim_task_add(struct task_struct *task, struct task_struct *parent)
{
	const struct thread *creator = find_thread(parent);
	struct thread *thread;

	if (task->exit_state || find_thread(task) ||
	    WARN_ON_ONCE(thread_count == MAX_THREADS))
		return;

	do
		thread = &records->threads[next_thread++ % MAX_THREADS];
	while (thread->task);
	*thread = (struct thread){ .task = task, .process = get_process(task) };
	if (creator)
		thread->nature = creator->nature;
	thread->process->threads++;
	thread_count++;
	hash_add(live_threads, &thread->node, (long)task);
}

void sim_task_remove(struct task_struct *task)
{
	struct thread *thread = find_thread(task);

	if (!thread)
		return;
	hash_del(&thread->node);
	thread->task = NULL;
	thread_count--;
	if (!--thread->process->threads)
		hash_del(&thread->process->node);
}

/* The idle task is idle, and so is a thread inside play_idle_precise(). */
void sim_task_run(struct task_struct *task)
{
	struct thread *thread = is_idle_task(task) ? NULL : find_thread(task);

	__this_cpu_write(running, thread);
	sim_laws_stale = true;
}

struct sim_load sim_load_of(unsigned int cpu)
{
	const struct thread *thread = per_cpu(running, cpu);
	struct sim_load load = {};

	if (!thread || !cpu_online(cpu))
		return load;
	load.process = thread->process;
	load.nature = thread->nature;
	if (!load.nature.has_power)
		load.nature.power = sim_default_power;
	return load;
}

/* What the change does not have stays as it is. */
static void change_nature(struct sim_nature *nature,
			  const struct sim_nature *change)
{
	if (change->has_power) {
		nature->power = change->power;
		nature->has_power = true;
	}
	for (unsigned int trait = 0; trait < SIM_TRAITS; trait++)
		if (change->traits[trait])
			nature->traits[trait] = change->traits[trait];
	sim_laws_stale = true;
}

int sim_change_task(struct task_struct *task, const struct sim_nature *change)
{
	struct thread *thread = find_thread(task);

	if (!thread)
		return -ESRCH;
	change_nature(&thread->nature, change);
	return 0;
}

/* Returns the entry for a name, or else the first free one, or else NULL. */
static struct name *find_name(const char *comm)
{
	for (struct name *name = names; name < names + MAX_NAMES; name++)
		if (!name->comm[0] ||
		    !strncmp(name->comm, comm, TASK_COMM_LEN - 1))
			return name;
	return NULL;
}

void sim_task_rename(struct task_struct *task, const char *comm)
{
	const struct name *name = find_name(comm);

	if (name && name->comm[0])
		sim_change_task(task, &name->nature);
}

int sim_change_name(const char *comm, const struct sim_nature *change)
{
	struct name *name = find_name(comm);
	struct thread *thread;
	unsigned int bucket;

	if (!name)
		return -ENOSPC;
	strscpy(name->comm, comm, sizeof(name->comm));
	change_nature(&name->nature, change);
	hash_for_each(live_threads, bucket, thread, node)
		if (!strcmp(thread->task->comm, name->comm))
			change_nature(&thread->nature, change);
	return 0;
}

/* Of two processes that had the same PID, the later one comes later. */
const struct sim_process *sim_nth_process(unsigned int n)
{
	if (n >= min_t(unsigned int, next_process, SIM_MAX_PROCESSES))
		return NULL;
	if (next_process > SIM_MAX_PROCESSES)
		n += next_process;
	return &records->processes[n % SIM_MAX_PROCESSES];
}

int sim_tasks_init(void)
{
	records = vzalloc(sizeof(*records));
	return records ? 0 : -ENOMEM;
}

void sim_tasks_exit(void)
{
	vfree(records);
}
