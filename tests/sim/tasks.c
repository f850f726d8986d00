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
	struct sim_power power;
	bool has_power; /* or else it draws the default */
	u32 speed_percent;
};

struct name {
	char comm[TASK_COMM_LEN];
	struct sim_power power;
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
	if (creator) {
		thread->power = creator->power;
		thread->has_power = creator->has_power;
		thread->speed_percent = creator->speed_percent;
	}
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

/* The idle task has no record, and so draws nothing. */
void sim_task_run(struct task_struct *task)
{
	__this_cpu_write(running, find_thread(task));
}

struct sim_load sim_load_of(unsigned int cpu)
{
	const struct thread *thread = per_cpu(running, cpu);

	if (!thread || !cpu_online(cpu))
		return (struct sim_load){};
	return (struct sim_load){
		.process = thread->process,
		.power = thread->has_power ? thread->power : sim_default_power,
		.speed_percent = thread->speed_percent,
	};
}

int sim_set_task_power(struct task_struct *task, struct sim_power power)
{
	struct thread *thread = find_thread(task);

	if (!thread)
		return -ESRCH;
	thread->power = power;
	thread->has_power = true;
	return 0;
}

int sim_set_task_speed(struct task_struct *task, u32 percent)
{
	struct thread *thread = find_thread(task);

	if (!thread)
		return -ESRCH;
	thread->speed_percent = percent;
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
		sim_set_task_power(task, name->power);
}

int sim_set_name_power(const char *comm, struct sim_power power)
{
	struct name *name = find_name(comm);
	struct thread *thread;
	unsigned int bucket;

	if (!name)
		return -ENOSPC;
	strscpy(name->comm, comm, sizeof(name->comm));
	name->power = power;
	hash_for_each(live_threads, bucket, thread, node)
		if (!strcmp(thread->task->comm, name->comm))
			sim_set_task_power(thread->task, power);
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
