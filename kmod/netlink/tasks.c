// SPDX-License-Identifier: GPL-2.0-only
/*
 * The replies about processes, threads and programs. Live tasks are found through
 * the sender's PID namespace, which hides the rest and gives dumps their order.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "accounts/accounts.h"
#include "accounts/cgroups.h"
#include "accounts/programs.h"
#include "report.h"

/* Bounds the time under RCU when few PIDs make a row. */
#define PIDS_PER_PAGE 2048

/* What the rows of processes and threads have in common. */
struct row {
	u64 id;
	enum etop_task_phase phase;
	pid_t pid;
	pid_t ppid;
	kuid_t uid;
	char comm[TASK_COMM_LEN];
	u64 start_time;
	u64 cgroup;
	const struct etop_usage *usage;
};

static void describe_task(struct row *row, struct task_struct *task)
{
	row->ppid = task_ppid_nr_ns(task, task_active_pid_ns(current));
	row->uid = task_cred_xxx(task, euid);
	row->cgroup = etop_cgroup_id_of(task);
	strscpy(row->comm, task->comm, sizeof(row->comm));
}

/* Opens the row's nest, which the caller ends. */
static struct nlattr *start_row(struct sk_buff *skb, const struct row *row)
{
	struct nlattr *nest = etop_start_nest(skb, ETOP_A_TASK);

	if (!nest || etop_put_u64(skb, ETOP_A_TASK_ID, row->id) ||
	    etop_put_u32(skb, ETOP_A_TASK_PID, row->pid) ||
	    (row->ppid && etop_put_u32(skb, ETOP_A_TASK_PPID, row->ppid)) ||
	    etop_put_u32(skb, ETOP_A_TASK_UID,
			 from_kuid_munged(current_user_ns(), row->uid)) ||
	    nla_put_string(skb, ETOP_A_TASK_COMM, row->comm) ||
	    etop_put_u32(skb, ETOP_A_TASK_PHASE, row->phase) ||
	    etop_put_u64(skb, ETOP_A_TASK_START_NS, row->start_time) ||
	    etop_put_u64(skb, ETOP_A_TASK_RUNTIME_NS, row->usage->runtime) ||
	    etop_put_energy(skb, ETOP_A_TASK_ENERGY, row->usage->uj,
			    etop_charged_classes) ||
	    etop_put_uncertainty(skb, ETOP_A_TASK_UNCERTAINTY_UJ, row->usage) ||
	    etop_put_cycles(skb, ETOP_A_TASK_CYCLES, row->usage) ||
	    etop_put_u64(skb, ETOP_A_TASK_WAKEUPS, row->usage->wakeups) ||
	    (etop_sender_sees_cgroup(row->cgroup) &&
	     etop_put_u64(skb, ETOP_A_TASK_CGROUP_ID, row->cgroup)))
		return NULL;
	return nest;
}

/* Under RCU, unless @leader is NULL: then the process has exited. */
static int put_process(struct sk_buff *skb, const struct etop_process *process,
		       struct task_struct *leader,
		       const struct etop_usage *usage)
{
	struct row row = {
		.id = process->id,
		.phase = process->phase,
		.pid = pid_vnr(process->pid),
		.start_time = process->start_time,
		.usage = usage,
	};
	bool ended = process->phase == ETOP_TASK_ENDED;
	struct nlattr *nest;

	if (leader) {
		describe_task(&row, leader);
	} else {
		row.uid = process->uid;
		row.cgroup = process->cgroup;
		memcpy(row.comm, process->comm, sizeof(row.comm));
	}

	nest = start_row(skb, &row);
	if (!nest ||
	    etop_put_energy(skb, ETOP_A_TASK_CHILDREN,
			    etop_inherited(process)->uj,
			    etop_charged_classes) ||
	    (ended &&
	     etop_put_u64(skb, ETOP_A_TASK_END_NS, process->end_time)) ||
	    (ended && process->ancestor_id &&
	     etop_put_u64(skb, ETOP_A_TASK_HEIR_ID, process->ancestor_id)) ||
	    (ended && etop_put_u64(skb, ETOP_A_TASK_SEQ, process->exit_seq)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* Why the task behind @pid, if there is one, has no account. */
static int no_account(const struct task_struct *task)
{
	return task && !(READ_ONCE(task->flags) & PF_EXITING) ? -ENODATA :
								-ESRCH;
}

/* This and the next run under RCU. */
static int put_live_process(struct sk_buff *skb, struct pid *pid)
{
	struct task_struct *leader = pid_task(pid, PIDTYPE_TGID);
	struct etop_process *process = leader ? etop_process_of(pid) : NULL;

	return process ? put_process(skb, process, leader, &process->usage) :
			 no_account(leader);
}

static int put_live_thread(struct sk_buff *skb, struct pid *pid)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);
	struct etop_thread *thread = task ? etop_thread_of(task) : NULL;
	struct nlattr *nest;
	struct row row;

	if (!thread)
		return no_account(task);

	row = (struct row){
		.id = thread->id,
		.phase = ETOP_TASK_ALIVE,
		.pid = pid_vnr(thread->process->pid),
		.start_time = task->start_time,
		.usage = &thread->usage,
	};
	describe_task(&row, task);

	nest = start_row(skb, &row);
	if (!nest || etop_put_u32(skb, ETOP_A_TASK_TID, pid_vnr(pid)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int explain(struct genl_info *info, int err)
{
	if (err == -ESRCH)
		GENL_SET_ERR_MSG(info,
				 "no such task, or it ended too long ago");
	else if (err == -ENODATA)
		GENL_SET_ERR_MSG(info,
				 "the task has no account yet; ask again");
	return err;
}

/* What the request wants to know of @process. May sleep. */
static int get_usage(const struct genl_info *info, struct etop_process *process,
		     struct etop_usage *usage)
{
	if (info->attrs[ETOP_A_DESCENDANTS])
		return etop_accounts_sum_family(process, usage);
	*usage = process->usage;
	return 0;
}

static int put_if_alive(struct sk_buff *skb, const struct genl_info *info,
			struct pid *pid)
{
	struct etop_process *process;
	struct task_struct *leader;
	struct etop_usage usage;
	int err;

	rcu_read_lock();
	process = etop_process_of(pid);
	rcu_read_unlock();
	err = process ? get_usage(info, process, &usage) : 0;
	if (err)
		return err;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	err = leader && process ? put_process(skb, process, leader, &usage) :
				  no_account(leader);
	rcu_read_unlock();
	return err;
}

/* @pid is NULL if nothing in the sender's namespace has the number @nr now. */
static int put_any_process(struct sk_buff *skb, const struct genl_info *info,
			   struct pid *pid, pid_t nr)
{
	int err = put_if_alive(skb, info, pid);
	struct etop_process *process;
	struct etop_usage usage;

	if (err != -ESRCH)
		return err;

	/* It may have exited only a moment ago. */
	etop_accounts_collect();
	etop_accounts_note_exits();
	process = etop_accounts_find_exited(pid, nr);
	if (!process)
		return -ESRCH;
	return get_usage(info, process, &usage) ?:
		       put_process(skb, process, NULL, &usage);
}

static int report_by_pidfd(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *fd = info->attrs[ETOP_A_PIDFD];
	struct file *file = fget(nla_get_u32(fd));
	struct pid *pid = file ? etop_pidfd_pid(file) : NULL;
	int err = -ESRCH;

	if (!pid) {
		NL_SET_ERR_MSG_ATTR(info->extack, fd, "not a pidfd");
		err = -EBADF;
	} else if (pid_vnr(pid)) {
		err = put_any_process(skb, info, pid, 0);
	}
	if (file)
		fput(file);
	return explain(info, err);
}

int etop_report_process(struct sk_buff *skb, struct genl_info *info)
{
	struct pid *pid;
	pid_t nr;
	int err;

	if (!info->attrs[ETOP_A_PID] == !info->attrs[ETOP_A_PIDFD])
		return REFUSE(info, -EINVAL, "give either a PID or a pidfd");
	if (info->attrs[ETOP_A_PIDFD])
		return report_by_pidfd(skb, info);

	nr = nla_get_u32(info->attrs[ETOP_A_PID]);
	pid = find_get_pid(nr);
	err = put_any_process(skb, info, pid, nr);
	put_pid(pid);
	return explain(info, err);
}

int etop_report_thread(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *tid = info->attrs[ETOP_A_PID];
	int err;

	if (!tid)
		return REFUSE(info, -EINVAL, "give the ID of a thread");
	rcu_read_lock();
	err = put_live_thread(skb, find_vpid(nla_get_u32(tid)));
	rcu_read_unlock();
	return explain(info, err);
}

static int dump_live(struct sk_buff *skb, struct genl_info *info,
		     int (*put)(struct sk_buff *, struct pid *))
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	int nr = min_t(u64, etop_get_u64(info, ETOP_A_CURSOR), PID_MAX_LIMIT);
	unsigned int budget = PIDS_PER_PAGE;
	struct pid *pid;
	int err = 0;

	rcu_read_lock();
	while ((pid = find_ge_pid(nr, ns)) && budget-- &&
	       etop_page_has_room(skb) && err != -EMSGSIZE) {
		err = put(skb, pid);
		nr = pid_nr_ns(pid, ns) + 1;
	}
	rcu_read_unlock();
	return err == -EMSGSIZE ? err : etop_page_end(skb, nr, pid);
}

int etop_report_processes(struct sk_buff *skb, struct genl_info *info)
{
	return dump_live(skb, info, put_live_process);
}

int etop_report_threads(struct sk_buff *skb, struct genl_info *info)
{
	return dump_live(skb, info, put_live_thread);
}

int etop_report_exits(struct sk_buff *skb, struct genl_info *info)
{
	u64 cursor = etop_get_u64(info, ETOP_A_CURSOR), seq = cursor;
	struct etop_process *process = etop_accounts_exit_at(&seq);

	if (etop_put_u64(skb, ETOP_A_LOST, seq - min(seq, cursor)))
		return -EMSGSIZE;
	while (process && etop_page_has_room(skb)) {
		if (pid_vnr(process->pid) &&
		    put_process(skb, process, NULL, &process->usage))
			return -EMSGSIZE;
		seq++;
		process = etop_accounts_exit_at(&seq);
	}
	return etop_page_end(skb, seq, process);
}

static int put_program(struct sk_buff *skb,
		       const struct etop_program_total *total)
{
	struct nlattr *nest = etop_start_nest(skb, ETOP_A_PROGRAM);
	const struct etop_program_key *key = &total->key;
	const struct etop_usage *usage = &total->usage;

	if (!nest || etop_put_u64(skb, ETOP_A_PROGRAM_SEQ, total->seq) ||
	    etop_put_u64(skb, ETOP_A_PROGRAM_ID, total->id) ||
	    (key->named &&
	     nla_put_string(skb, ETOP_A_PROGRAM_COMM, key->comm)) ||
	    (uid_valid(key->uid) &&
	     etop_put_u32(skb, ETOP_A_PROGRAM_UID,
			  from_kuid_munged(current_user_ns(), key->uid))) ||
	    etop_put_u64(skb, ETOP_A_PROGRAM_PROCESSES, total->processes) ||
	    etop_put_u64(skb, ETOP_A_PROGRAM_NEXT_EXIT, total->next_exit) ||
	    etop_put_u64(skb, ETOP_A_PROGRAM_RUNTIME_NS, usage->runtime) ||
	    etop_put_u64(skb, ETOP_A_PROGRAM_WAKEUPS, usage->wakeups) ||
	    etop_put_energy(skb, ETOP_A_PROGRAM_ENERGY, usage->uj,
			    etop_charged_classes) ||
	    etop_put_uncertainty(skb, ETOP_A_PROGRAM_UNCERTAINTY_UJ, usage))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int etop_report_programs(struct sk_buff *skb, struct genl_info *info)
{
	const struct etop_program_total *total =
		etop_programs_from(etop_get_u64(info, ETOP_A_CURSOR));

	for (; total && etop_page_has_room(skb);
	     total = etop_programs_after(total))
		if (put_program(skb, total))
			return -EMSGSIZE;
	return etop_page_end(skb, total ? total->seq : etop_programs_end(),
			     total);
}
