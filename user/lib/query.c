// SPDX-License-Identifier: LGPL-2.1-only
/* The calls that have one answer. */
#include <string.h>

#include "../calibration.h"
#include "../derived.h"
#include "internal.h"

/* Asks, and decodes the top level of the reply. */
int libetop_ask_machine(struct etop *etop, enum etop_cmd command,
			const struct layout *layout, struct row *row)
{
	struct request request = { .command = command };
	int err = libetop_ask(etop, &request, &etop->reply);

	return err ? err : libetop_decode(layout, etop->reply.attrs, row);
}

static void add_package(struct health *health,
			const struct etop_package *package)
{
	health->stale |= package->stale;
	if (package->stale || !package->cpus)
		return;
	health->idle_power_unknown |= lacks_idle_power(package);
	health->info.floor_estimated |=
		package->floor_estimate_uw[ETOP_CLASS_CPU] != ETOP_ABSENT;
	if (or_zero(package->update_ns) > health->update_ns)
		health->update_ns = package->update_ns;
}

int libetop_ask_health(struct etop *etop, struct health *health)
{
	struct nlattr *attr;
	struct attrs rest;
	struct row row;
	int err = libetop_ask_machine(etop, ETOP_CMD_GET_INFO, &libetop_info,
				      &row);

	if (err)
		return err;
	*health = (struct health){ .info = row.info };
	health->info.floor_estimated = 0;
	for (rest = etop->reply.attrs;
	     (attr = take_next(&rest, ETOP_A_PACKAGE));)
		if (!libetop_decode(&libetop_package, libetop_nested(attr),
				    &row))
			add_package(health, &row.package);
	return 0;
}

int etop_get_info(struct etop *etop, struct etop_info *info, size_t size)
{
	struct health health;
	int err;

	if (!etop || !info || !size)
		return with_errno(-EINVAL);
	libetop_start_call(etop);
	err = libetop_ask_health(etop, &health);
	if (!err)
		libetop_copy(&health.info, sizeof(health.info), info, size);
	return with_errno(err);
}

int etop_get_totals(struct etop *etop, struct etop_totals *totals, size_t size)
{
	struct row row;
	int err;

	if (!etop || !totals || !size)
		return with_errno(-EINVAL);
	libetop_start_call(etop);
	err = libetop_ask_machine(etop, ETOP_CMD_GET_TOTALS, &libetop_totals,
				  &row);
	if (!err)
		libetop_deliver(&libetop_totals, &row, totals, size);
	return with_errno(err);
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
		err = libetop_ask_machine(etop, ETOP_CMD_GET_TOTALS,
					  &libetop_envelope, &row);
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

/* Only the module knows why it refuses one. */
int libetop_calibrate(struct etop *etop, uint64_t duration_ns,
		      const char **reason)
{
	struct attribute duration = { ETOP_A_CALIBRATION_NS, &duration_ns,
				      sizeof(duration_ns) };
	struct request request = { .command = ETOP_CMD_CALIBRATE,
				   .wants_reason = true,
				   .attributes = &duration,
				   .attribute_count = 1 };
	int err;

	libetop_start_call(etop);
	err = libetop_ask(etop, &request, &etop->reply);
	*reason = NULL;
	if (err == -EBUSY || err == -EOPNOTSUPP)
		*reason = libetop_reason(&etop->reply);
	return err;
}

static const struct layout *layout_of(const struct request *request)
{
	return request->path ? &libetop_cgroup : &libetop_task;
}

/* Asks about a task or, with a path, about a cgroup. */
int libetop_ask_account(struct etop *etop, const struct request *request,
			struct row *row)
{
	int err = libetop_ask(etop, request, &etop->reply);
	struct nlattr *nest;

	if (err)
		return err;
	nest = nla_find(etop->reply.attrs.first, etop->reply.attrs.length,
			request->path ? ETOP_A_CGROUP : ETOP_A_TASK);
	if (!nest)
		return -EPROTO;
	return libetop_decode(layout_of(request), libetop_nested(nest), row);
}

static int await_final(struct etop *etop, const struct request *request,
		       struct row *row)
{
	const int32_t *phase = request->path ? &row->cgroup.phase :
					       &row->task.phase;
	const uint64_t *id = request->path ? &row->cgroup.id : &row->task.id;
	uint64_t first_id = *id;

	while (*phase == ETOP_ENDING) {
		int err = libetop_pause(etop) ?:
				  libetop_ask_account(etop, request, row);

		if (err)
			return err;
		/* Another has taken the PID or the path meanwhile. */
		if (*id != first_id)
			return -ESRCH;
	}
	return 0;
}

static int get_account(struct etop *etop, struct request request,
		       unsigned int flags, void *result, size_t size)
{
	unsigned int known = ETOP_NO_WAIT |
			     (request.path ? 0 : ETOP_DESCENDANTS);
	struct row row;
	int err;

	if (!etop || !result || !size || (flags & ~known))
		return with_errno(-EINVAL);
	request.descendants = flags & ETOP_DESCENDANTS;
	libetop_start_call(etop);
	err = libetop_ask_account(etop, &request, &row);
	if (!err && !(flags & ETOP_NO_WAIT))
		err = await_final(etop, &request, &row);
	if (!err)
		libetop_deliver(layout_of(&request), &row, result, size);
	return with_errno(err);
}

static struct request about(enum etop_cmd command, enum etop_attr type,
			    int subject)
{
	return (struct request){ .command = command,
				 .subject_type = type,
				 .subject = subject };
}

int etop_get_process(struct etop *etop, pid_t pid, unsigned int flags,
		     struct etop_task *process, size_t size)
{
	if (pid <= 0)
		return with_errno(-ESRCH);
	return get_account(etop, about(ETOP_CMD_GET_PROCESS, ETOP_A_PID, pid),
			   flags, process, size);
}

int etop_get_pidfd(struct etop *etop, int pidfd, unsigned int flags,
		   struct etop_task *process, size_t size)
{
	if (pidfd < 0)
		return with_errno(-EBADF);
	return get_account(etop,
			   about(ETOP_CMD_GET_PROCESS, ETOP_A_PIDFD, pidfd),
			   flags, process, size);
}

int etop_get_thread(struct etop *etop, pid_t tid, struct etop_task *thread,
		    size_t size)
{
	if (tid <= 0)
		return with_errno(-ESRCH);
	return get_account(etop, about(ETOP_CMD_GET_THREAD, ETOP_A_PID, tid),
			   ETOP_NO_WAIT, thread, size);
}

int etop_get_cgroup(struct etop *etop, const char *path, unsigned int flags,
		    struct etop_cgroup *cgroup, size_t size)
{
	struct request request = { .command = ETOP_CMD_GET_CGROUP,
				   .path = path };

	if (!path || strlen(path) >= ETOP_PATH_MAX)
		return with_errno(-EINVAL);
	return get_account(etop, request, flags, cgroup, size);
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
