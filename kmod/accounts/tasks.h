/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_TASKS_H
#define _ETOP_TASKS_H

#include <linux/etop.h>
#include <linux/etop_trace.h>
#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "usage.h"

#define ETOP_THREAD_HASH_BITS 15
#define ETOP_TAB_BITS 9

/* Every task has one of these, and most one of the next: keep them small. */
struct etop_thread {
	/* Hashed by @task from its birth to its last context switch. */
	struct hlist_node hash_node;
	union {
		const struct task_struct
			*task; /* a key: no reference is held */
		struct etop_thread *next_dead; /* which no look-up can match */
	};
	struct etop_payer payer;

	struct etop_process *process;
	struct etop_who who;

	/* Under etop_mutex. */
	u64 id : 64 - ETOP_TAB_BITS;
	u64 tab : ETOP_TAB_BITS; /* where in accounts.c it may have one */
	union {
		struct etop_usage usage;
		struct rcu_head rcu;
	};
};

/* What only some processes need. Under etop_mutex. */
struct etop_family {
	struct etop_usage inherited; /* from descendants that have ended */
	struct etop_usage *orphans; /* see etop_accounts_sum_family() */
};

struct etop_process {
	/* Hashed by @pid, which survives any exec, until the process exits. */
	struct hlist_node hash_node;
	struct pid *pid;
	u64 id : 62;
	u64 phase : 2; /* enum etop_task_phase; under etop_mutex */
	u64 start_time;
	u64 end_time; /* the last death of a thread; final once it has ended */
	atomic_t nr_threads; /* accounts that point here */

	/* Noted as it exits. Until then, ask the task. */
	kuid_t uid;
	char comm[TASK_COMM_LEN];
	u64 cgroup;
	struct list_head exit_node;

	/*
	 * Under etop_mutex, once the birth has been collected. Until then its
	 * creator is in @above, but @sibling is on the list of births.
	 */
	struct etop_process
		*above[ETOP_TASK_ENDED]; /* by phase: see nearest() */
	struct list_head children; /* those that have exited come first */
	union {
		struct list_head sibling;
		struct { /* in ETOP_TASK_ENDED */
			u64 ancestor_id;
			u64 exit_seq;
		};
	};
	struct etop_usage usage;
	struct etop_family *family; /* NULL until it is needed */
};

/* What the hooks have seen. */
struct etop_events {
	struct list_head births; /* of processes, in order, by @sibling */
	struct list_head exits; /* of processes, in order, by @exit_node */
	struct etop_thread *deaths; /* by @next_dead */
};

#define ETOP_EVENTS_INIT(name)                           \
	{                                                \
		.births = LIST_HEAD_INIT((name).births), \
		.exits = LIST_HEAD_INIT((name).exits),   \
	}

extern struct hlist_head etop_threads[1 << ETOP_THREAD_HASH_BITS];

/* A 32-bit hash is one instruction shorter, and spreads tasks as well. */
static __always_inline struct hlist_head *
etop_bucket_of(const struct task_struct *task)
{
	return &etop_threads[hash_32((unsigned long)task,
				     ETOP_THREAD_HASH_BITS)];
}

/* Under RCU. With etop_mutex held too, the result outlasts that. */
static __always_inline struct etop_thread *
etop_thread_of(const struct task_struct *task)
{
	struct etop_thread *thread;

	hlist_for_each_entry_rcu(thread, etop_bucket_of(task), hash_node)
		if (likely(READ_ONCE(thread->task) == task))
			return thread;
	return NULL;
}

/* Interrupts are off, which holds off RCU, and @task is running or about to. */
static __always_inline struct etop_payer *
etop_payer_of(const struct task_struct *task)
{
	struct etop_thread *thread = etop_thread_of(task);

	return likely(thread) ? &thread->payer : NULL;
}

static inline struct etop_thread *etop_thread_paying(struct etop_payer *payer)
{
	return container_of(payer, struct etop_thread, payer);
}

static inline const struct etop_usage *
etop_inherited(const struct etop_process *process)
{
	static const struct etop_usage nothing;

	return process->family ? &process->family->inherited : &nothing;
}

/* For the hooks. */
void etop_task_born(struct task_struct *task, struct task_struct *creator);
void etop_task_named(struct task_struct *task, const char *name);
void etop_task_moved(struct task_struct *task);
void etop_process_exited(struct task_struct *last_thread);
void etop_thread_died(const struct task_struct *task);

/* Under RCU and etop_mutex, which keeps the result from being freed. */
struct etop_process *etop_process_of(const struct pid *pid);

int etop_tasks_init(void);
void etop_tasks_collect(struct etop_events *events);
u64 etop_tasks_late(void);
void etop_tasks_replenish(void);
void etop_tasks_adopt(void);
void etop_thread_free(struct etop_thread *thread);
void etop_process_free(struct etop_process *process);
void etop_tasks_free(void);

#endif /* _ETOP_TASKS_H */
