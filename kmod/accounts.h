/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_ACCOUNTS_H
#define _ETOP_ACCOUNTS_H

#include <linux/etop.h>
#include <linux/etop_trace.h>
#include <linux/list.h>
#include <linux/sched.h>

#include "usage.h"

struct etop_thread {
	/* Hashed by @task from its birth to its last context switch. */
	struct hlist_node hash_node;
	const struct task_struct *task; /* a key only: no reference is held */
	struct etop_payer payer;

	struct etop_process *process;
	struct etop_who who;
	u64 id;
	struct etop_usage usage;

	u64 end_time;
	struct list_head dead_node;
	struct rcu_head rcu;
};

struct etop_process {
	/* Hashed by @pid, which survives any exec, until the process exits. */
	struct hlist_node hash_node;
	struct pid *pid;
	u64 id;
	u64 start_time;
	atomic_t nr_threads; /* accounts that point here */

	/* Noted as it exits. Until then, ask the task. */
	kuid_t uid;
	char comm[TASK_COMM_LEN];
	u64 cgroup;
	struct list_head exit_node;

	/*
	 * Under etop_mutex, once the birth has been collected. Until then
	 * @parent is set, but @sibling is on the list of births.
	 */
	enum etop_task_phase phase;
	struct etop_process *parent; /* the heir of its energy, or NULL */
	u64 heir_id; /* stays once it has been closed */
	struct list_head children;
	struct list_head sibling;
	struct etop_usage usage;
	struct etop_usage inherited; /* from descendants that have ended */
	struct etop_usage *orphans; /* see etop_books_sum_family() */
	u64 end_time; /* of the last thread to have been closed */
	u64 exit_seq;
};

/* What the hooks have seen, each list in order. */
struct etop_events {
	struct list_head births; /* of processes, by @sibling */
	struct list_head exits; /* of processes, by @exit_node */
	struct list_head deaths; /* of threads, by @dead_node */
};

#define ETOP_EVENTS_INIT(name)                           \
	{                                                \
		.births = LIST_HEAD_INIT((name).births), \
		.exits = LIST_HEAD_INIT((name).exits),   \
		.deaths = LIST_HEAD_INIT((name).deaths), \
	}

/* For the hooks. */
void etop_accounts_task_born(struct task_struct *task,
			     struct task_struct *creator);
void etop_accounts_task_named(struct task_struct *task, const char *name);
void etop_accounts_task_moved(struct task_struct *task);
void etop_accounts_process_exited(struct task_struct *last_thread);
void etop_accounts_thread_died(const struct task_struct *task);
struct etop_payer *etop_payer_of(const struct task_struct *task);

/* Under RCU and etop_mutex, which keeps the result from being freed. */
struct etop_thread *etop_thread_of(const struct task_struct *task);
struct etop_process *etop_process_of(const struct pid *pid);

void etop_accounts_collect(struct etop_events *events);
u64 etop_accounts_late_tasks(void);
void etop_accounts_replenish(void);
void etop_accounts_adopt(void);
void etop_process_free(struct etop_process *process);
void etop_accounts_free(void);

#endif /* _ETOP_ACCOUNTS_H */
