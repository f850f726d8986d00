// SPDX-License-Identifier: LGPL-2.1-only
/* The calls that have one answer. */
#include "internal.h"

/* Asks, and decodes the top level of the reply. */
static int ask_machine(struct etop *etop, enum etop_cmd command,
		       const struct layout *layout, struct row *row)
{
	struct request request = { .command = command };
	int err = libetop_ask(etop, &request, &etop->reply);

	return err ? err : libetop_decode(layout, etop->reply.attrs, row);
}

static int get_machine(struct etop *etop, enum etop_cmd command,
		       const struct layout *layout, void *result, size_t size)
{
	struct row row;
	int err;

	if (!etop || !result || !size)
		return with_errno(-EINVAL);
	libetop_start_call(etop);
	err = ask_machine(etop, command, layout, &row);
	if (!err)
		libetop_deliver(layout, &row, result, size);
	return with_errno(err);
}

int etop_get_info(struct etop *etop, struct etop_info *info, size_t size)
{
	return get_machine(etop, ETOP_CMD_GET_INFO, &libetop_info, info, size);
}

int etop_get_totals(struct etop *etop, struct etop_totals *totals, size_t size)
{
	return get_machine(etop, ETOP_CMD_GET_TOTALS, &libetop_totals, totals,
			   size);
}

int etop_settle(struct etop *etop)
{
	uint64_t goal_ns = 0;
	struct row row;
	int err;

	if (!etop)
		return with_errno(-EINVAL);
	libetop_start_call(etop);
	do {
		err = ask_machine(etop, ETOP_CMD_GET_TOTALS, &libetop_envelope,
				  &row);
		if (err)
			break;
		/* The module's clock: ours may be in a time namespace. */
		if (!goal_ns)
			goal_ns = row.envelope.now_ns;
		if (row.envelope.billed_ns >= goal_ns)
			break;
		err = libetop_pause(etop);
	} while (!err);
	return with_errno(err);
}

static int ask_task(struct etop *etop, const struct request *request,
		    struct row *row)
{
	int err = libetop_ask(etop, request, &etop->reply);
	struct nlattr *task;

	if (err)
		return err;
	task = nla_find(etop->reply.attrs.first, etop->reply.attrs.length,
			ETOP_A_TASK);
	if (!task)
		return -EPROTO;
	return libetop_decode(&libetop_task, libetop_nested(task), row);
}

static int await_final(struct etop *etop, const struct request *request,
		       struct row *row)
{
	uint64_t id = row->task.id;

	while (row->task.phase == ETOP_ENDING) {
		int err = libetop_pause(etop);

		if (!err)
			err = ask_task(etop, request, row);
		if (err)
			return err;
		/* Another process has taken the PID meanwhile. */
		if (row->task.id != id)
			return -ESRCH;
	}
	return 0;
}

static int get_task(struct etop *etop, const struct request *request,
		    unsigned int flags, struct etop_task *task, size_t size)
{
	struct row row;
	int err;

	if (!etop || !task || !size || (flags & ~ETOP_NO_WAIT))
		return with_errno(-EINVAL);
	libetop_start_call(etop);
	err = ask_task(etop, request, &row);
	if (!err && !(flags & ETOP_NO_WAIT))
		err = await_final(etop, request, &row);
	if (!err)
		libetop_deliver(&libetop_task, &row, task, size);
	return with_errno(err);
}

int etop_get_process(struct etop *etop, pid_t pid, unsigned int flags,
		     struct etop_task *process, size_t size)
{
	struct request request = { ETOP_CMD_GET_PROCESS, ETOP_A_PID, pid, 0 };

	if (pid <= 0)
		return with_errno(-ESRCH);
	return get_task(etop, &request, flags, process, size);
}

int etop_get_pidfd(struct etop *etop, int pidfd, unsigned int flags,
		   struct etop_task *process, size_t size)
{
	struct request request = { ETOP_CMD_GET_PROCESS, ETOP_A_PIDFD, pidfd,
				   0 };

	if (pidfd < 0)
		return with_errno(-EBADF);
	return get_task(etop, &request, flags, process, size);
}

int etop_get_thread(struct etop *etop, pid_t tid, struct etop_task *thread,
		    size_t size)
{
	struct request request = { ETOP_CMD_GET_THREAD, ETOP_A_PID, tid, 0 };

	if (tid <= 0)
		return with_errno(-ESRCH);
	return get_task(etop, &request, ETOP_NO_WAIT, thread, size);
}

static int get_joules(struct etop *etop, typeof(etop_get_pidfd) *get,
		      int subject, double *joules)
{
	struct etop_task process;
	int err;

	if (!joules)
		return with_errno(-EINVAL);
	err = get(etop, subject, 0, &process, sizeof(process));
	if (!err)
		*joules = etop_joules(process.energy.uj);
	return err;
}

int etop_pid_joules(struct etop *etop, pid_t pid, double *joules)
{
	return get_joules(etop, etop_get_process, pid, joules);
}

int etop_pidfd_joules(struct etop *etop, int pidfd, double *joules)
{
	return get_joules(etop, etop_get_pidfd, pidfd, joules);
}
