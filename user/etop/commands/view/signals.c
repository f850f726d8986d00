// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "signals.h"
#include "base/util.h"

#define NAME_COLUMNS 32

static void add_target(struct targets *targets, const struct account *process)
{
	targets->processes = make_room(targets->processes, &targets->capacity,
				       targets->count, sizeof(struct target));
	targets->processes[targets->count++] =
		(struct target){ process->task.pid, process->id };
}

bool targets_choose(struct targets *targets, const struct table *table,
		    const struct row *row)
{
	const struct account_list *living = &table->snapshot->processes;
	const struct account *kthreadd = snapshot_kthreadd(table->snapshot);
	struct text name;

	targets->count = 0;
	if (!row)
		return false;
	for (size_t i = 0; i < living->count; i++)
		if (row_holds(table, row, &living->rows[i]) &&
		    !is_kernel_thread(&living->rows[i].task, kthreadd))
			add_target(targets, &living->rows[i]);

	name = text_printable(row->name);
	if (text_width(name.chars) > NAME_COLUMNS)
		name = text_fitted(name.chars, -NAME_COLUMNS);
	if (targets->count == 1)
		targets->name = text_format("%s (PID %d)", name.chars,
					    targets->processes->pid);
	else
		targets->name = text_format("%zu processes of %s",
					    targets->count, name.chars);
	return targets->count;
}

/* Returns 0 or an errno value. Once open, the descriptor pins down the process. */
static int signal_one(const struct target *target, struct etop *etop,
		      int signal)
{
	int fd = (int)syscall(SYS_pidfd_open, target->pid, 0), error = ESRCH;
	struct etop_task task;

	if (fd < 0)
		return errno;
	if (!etop_get_pidfd(etop, fd, ETOP_NO_WAIT, &task, sizeof(task)) &&
	    task.id == target->id && task.phase == ETOP_ALIVE)
		error = syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0) ?
				errno :
				0;
	close(fd);
	return error;
}

struct text targets_signal(const struct targets *targets, struct etop *etop,
			   int signal)
{
	const char *name = sigabbrev_np(signal);
	size_t sent = 0;
	int refusal = 0;

	for (size_t i = 0; i < targets->count; i++) {
		int error = signal_one(&targets->processes[i], etop, signal);

		sent += !error;
		if (error && error != ESRCH)
			refusal = error;
	}
	if (refusal && sent)
		return text_format("Sent SIG%s to only %zu of the %s: %s.",
				   name, sent, targets->name.chars,
				   strerror(refusal));
	if (sent)
		return text_format("Sent SIG%s to %s.", name,
				   targets->name.chars);
	return text_format("Cannot signal %s: %s.", targets->name.chars,
			   refusal ? strerror(refusal) : "ended meanwhile");
}
