// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "table.h"
#include "snapshot/names.h"

/* Less says more of the counter's steps than of the task. */
#define SHORTEST_RUN_S 0.001

static struct value number(double number)
{
	return (struct value){ ETOP_ABSENT, number, NULL };
}

static struct value integer(uint64_t integer)
{
	return (struct value){ integer,
			       integer == ETOP_ABSENT ? NAN : (double)integer,
			       NULL };
}

static struct value id(uint32_t id)
{
	return integer(id == UINT32_MAX ? ETOP_ABSENT : id);
}

static struct value text(const char *text)
{
	return (struct value){ ETOP_ABSENT, NAN, text && *text ? text : NULL };
}

static double seconds_of(const struct table *table, const struct row *row)
{
	if (row->step)
		return (double)(row->step->end_ns - row->step->start_ns) / 1e9;
	return table->view == VIEW_CORES ? table->snapshot->machine_seconds :
					   table->snapshot->task_seconds;
}

static double gain(const struct row *row, enum measure which)
{
	return integer(row->use.gain[which]).number;
}

static struct value watts(const struct table *table, const struct row *row,
			  enum measure which)
{
	uint64_t uj =
		use_energy(row->use.gain, which, table->options->share_idle);

	return number(etop_joules(uj) / seconds_of(table, row));
}

static struct value share(const struct table *table, const struct row *row)
{
	double own = watts(table, row, MEASURE_UJ).number;
	struct consumption total =
		snapshot_consumption(table->snapshot, ACCOUNT_TOTAL, false);

	return number(total.watts > 0 ? 100 * own / total.watts : NAN);
}

static struct value running_watts(const struct table *table,
				  const struct row *row)
{
	double ran_s = gain(row, MEASURE_RUNTIME_NS) / 1e9;

	if (!(ran_s >= SHORTEST_RUN_S) || isnan(seconds_of(table, row)))
		return number(NAN);
	return number(etop_joules(row->use.gain[MEASURE_UJ]) / ran_s);
}

/* The columns that say what a row has used. */
static struct value value_of_use(const struct table *table,
				 const struct row *row, enum column_id column)
{
	const struct use *use = &row->use;
	bool shared = table->options->share_idle;
	double seconds = seconds_of(table, row), total = 0;
	struct value grade;

	switch (column) {
	case COLUMN_WATTS:
		return watts(table, row, MEASURE_UJ);
	case COLUMN_OWN_WATTS:
		return number(etop_joules(row->own_uj) / seconds);
	case COLUMN_JOULES:
		return integer(use_energy(use->sum, MEASURE_UJ, shared));
	case COLUMN_SHARE:
		return share(table, row);
	case COLUMN_CPU_WATTS ... COLUMN_OTHER_WATTS:
		return watts(table, row,
			     MEASURE_CPU_UJ + column - COLUMN_CPU_WATTS);
	case COLUMN_CPU_JOULES ... COLUMN_OTHER_JOULES:
		return integer(use_energy(
			use->sum, MEASURE_CPU_UJ + column - COLUMN_CPU_JOULES,
			shared));
	case COLUMN_CHILDREN_JOULES:
		return integer(
			row->kind == ROW_TASK ?
				row->account->use.sum[MEASURE_CHILDREN_UJ] :
				ETOP_ABSENT);
	case COLUMN_CPU_PERCENT:
		return number(100 * gain(row, MEASURE_RUNTIME_NS) / 1e9 /
			      seconds);
	case COLUMN_RUNNING_WATTS:
		return running_watts(table, row);
	case COLUMN_WAKEUP_RATE:
		return number(gain(row, MEASURE_WAKEUPS) / seconds);
	case COLUMN_CONFIDENCE:
		grade = id(use_confidence(use));
		grade.text = confidence_name(use_confidence(use));
		return grade;
	case COLUMN_UNCERTAINTY_JOULES:
		return integer(use->uncertainty_uj);
	default: /* the history, which is sorted by its sum */
		for (int i = 0; i < USE_HISTORY; i++)
			total += use->history[i];
		return number(total);
	}
}

struct value cell(const struct table *table, struct row *row,
		  enum column_id column)
{
	static const struct service no_service;
	const struct etop_workload *workload =
		&(row->service ?: &no_service)->workload;
	const struct account *account = row->account;
	bool is_process = row->kind == ROW_TASK ||
			  row->kind == ROW_ENDED_THREADS;
	bool is_core = row->kind == ROW_CORE;

	switch (column) {
	case COLUMN_PID:
		return id(is_process ? account->task.pid : -1);
	case COLUMN_TID:
		return id(row->kind == ROW_TASK ? account->task.tid : -1);
	case COLUMN_PPID:
		return id(is_process ? account->task.ppid : -1);
	case COLUMN_UID:
		return id(row->uid);
	case COLUMN_USER:
		return text(user_name(row->uid));
	case COLUMN_PACKAGE:
		if (row->step)
			return id(row->step->package);
		return id(is_core ? account->core.package : -1);
	case COLUMN_CPU:
		return id(is_core ? account->core.cpu : -1);
	case COLUMN_CORE_TYPE:
		return text(is_core ? core_type_name(account->core.type) :
				      NULL);
	case COLUMN_MEASURED:
		return id(is_core ? account->core.measured : -1);
	case COLUMN_AGE:
		return number((double)(table->snapshot->totals.now_ns -
				       row->step->end_ns) /
			      1e9);
	case COLUMN_LENGTH:
		return number(seconds_of(table, row));
	case COLUMN_PROCESSES:
		return integer(row->processes);
	case COLUMN_ENDED:
		return integer(row->ended);
	case COLUMN_DEPTH:
		return integer(row->depth);
	case COLUMN_NAME:
		return (struct value){ ETOP_ABSENT, NAN, row->name };
	case COLUMN_COMM:
		return (struct value){ ETOP_ABSENT, NAN,
				       account ? account->task.comm :
						 row->name };
	case COLUMN_UNIT:
		return text(workload->unit);
	case COLUMN_RUNTIME:
		return text(workload->runtime);
	case COLUMN_CONTAINER_ID:
		return text(workload->container_id);
	case COLUMN_POD_UID:
		return text(workload->pod_uid);
	case COLUMN_VM:
		return text(workload->vm);
	case COLUMN_SLURM_JOB:
		return text(workload->slurm_job);
	case COLUMN_PATH:
		return text(row->service ? account->cgroup.path : NULL);
	case COLUMN_COMMAND:
		return text(row_command(row));
	default:
		return value_of_use(table, row, column);
	}
}

const struct column columns[COLUMNS] = {
	[COLUMN_PID] = { "pid", "PID", TYPE_ID, 7, 1, "The process" },
	[COLUMN_TID] = { "tid", "TID", TYPE_ID, 7, 1, "The thread" },
	[COLUMN_PPID] = { "ppid", "PPID", TYPE_ID, 7, 20,
			  "The parent process" },
	[COLUMN_UID] = { "uid", "UID", TYPE_ID, 6, 20,
			 "The effective user, by number" },
	[COLUMN_USER] = { "user", "USER", TYPE_TEXT, 8, 4,
			  "The effective user" },
	[COLUMN_PACKAGE] = { "package", "PACKAGE", TYPE_ID, 8, 1,
			     "The package's index" },
	[COLUMN_CPU] = { "cpu", "CPU", TYPE_ID, 4, 20, "The core's first CPU" },
	[COLUMN_CORE_TYPE] = { "core_type", "TYPE", TYPE_TEXT, 11, 8,
			       "Performance or efficiency, on a hybrid CPU" },
	[COLUMN_MEASURED] = { "measured", "MEASURED", TYPE_FLAG, 9, 3,
			      "Whether the core has a counter of its own" },
	[COLUMN_AGE] = { "age_seconds", "AGE", TYPE_SECONDS, 8, 1,
			 "Seconds from the step's end to the frame" },
	[COLUMN_LENGTH] = { "length_seconds", "LENGTH", TYPE_SECONDS, 8, 1,
			    "Seconds that the step covers" },
	[COLUMN_PROCESSES] = { "processes", "PROCS", TYPE_COUNT, 6, 4,
			       "How many processes are alive" },
	[COLUMN_ENDED] = { "ended", "ENDED", TYPE_COUNT, 6, 4,
			   "How many processes have ended" },
	[COLUMN_DEPTH] = { "depth", "DEPTH", TYPE_COUNT, 6, 20,
			   "How far down the tree it is" },
	[COLUMN_WATTS] = { "watts", "POWER", TYPE_WATTS, 8, 0,
			   "Power over the last interval" },
	[COLUMN_OWN_WATTS] = { "own_watts", "OWN", TYPE_WATTS, 8, 2,
			       "Power without the rows below it" },
	[COLUMN_JOULES] = { "joules", "ENERGY", TYPE_JOULES, 8, 1,
			    "Energy since it began, or totals were reset" },
	[COLUMN_SHARE] = { "share_percent", "SHARE%", TYPE_DECIMAL, 7, 8,
			   "Its percentage of the machine's power" },
	[COLUMN_CPU_WATTS] = { "cpu_watts", "CPU", TYPE_WATTS, 8, 12,
			       "The CPU's part of the power" },
	[COLUMN_DRAM_WATTS] = { "dram_watts", "DRAM", TYPE_WATTS, 8, 12,
				"The memory's part of the power" },
	[COLUMN_GPU_WATTS] = { "gpu_watts", "GPU", TYPE_WATTS, 8, 20,
			       "The GPUs' part of the power" },
	[COLUMN_OTHER_WATTS] = { "other_watts", "OTHER", TYPE_WATTS, 8, 20,
				 "Other devices' part of the power" },
	[COLUMN_CPU_JOULES] = { "cpu_joules", "CPU-E", TYPE_JOULES, 8, 20,
				"The CPU's part of the energy" },
	[COLUMN_DRAM_JOULES] = { "dram_joules", "DRAM-E", TYPE_JOULES, 8, 20,
				 "The memory's part of the energy" },
	[COLUMN_GPU_JOULES] = { "gpu_joules", "GPU-E", TYPE_JOULES, 8, 20,
				"The GPUs' part of the energy" },
	[COLUMN_OTHER_JOULES] = { "other_joules", "OTHER-E", TYPE_JOULES, 8, 20,
				  "Other devices' part of the energy" },
	[COLUMN_CHILDREN_JOULES] = { "children_joules", "CHILDREN", TYPE_JOULES,
				     9, 13,
				     "Energy of its descendants that have ended" },
	[COLUMN_CPU_PERCENT] = { "cpu_percent", "CPU%", TYPE_DECIMAL, 5, 3,
				 "Time on a CPU; 100 is one CPU kept busy" },
	[COLUMN_RUNNING_WATTS] = { "running_watts", "RUNNING", TYPE_WATTS, 8, 9,
				   "Power while it is on a CPU" },
	[COLUMN_WAKEUP_RATE] = { "wakeup_rate", "WAKE/s", TYPE_DECIMAL, 7, 10,
				 "Wake-ups a second" },
	[COLUMN_CONFIDENCE] = { "confidence", "CONF", TYPE_GRADE, 6, 6,
				"How sure its energy is: high, medium or low" },
	[COLUMN_UNCERTAINTY_JOULES] = { "uncertainty_joules", "ERROR",
					TYPE_JOULES, 8, 20,
					"How far its lifetime energy may be off" },
	[COLUMN_HISTORY] = { "history", "HISTORY", TYPE_HISTORY, 9, 5,
			     "Power over the last intervals" },
	[COLUMN_NAME] = { "name", "NAME", TYPE_TEXT, 22, 0,
			  "What the row stands for" },
	[COLUMN_COMM] = { "comm", "COMM", TYPE_TEXT, 15, 20,
			  "The task's name, as the kernel has it" },
	[COLUMN_UNIT] = { "unit", "UNIT", TYPE_TEXT, 20, 20,
			  "The systemd unit" },
	[COLUMN_RUNTIME] = { "runtime", "RUNTIME", TYPE_TEXT, 10, 20,
			     "The container's runtime" },
	[COLUMN_CONTAINER_ID] = { "container_id", "CONTAINER", TYPE_TEXT, 12,
				  20, "The container" },
	[COLUMN_POD_UID] = { "pod_uid", "POD", TYPE_TEXT, 12, 20,
			     "The Kubernetes pod" },
	[COLUMN_VM] = { "vm", "VM", TYPE_TEXT, 12, 20, "The virtual machine" },
	[COLUMN_SLURM_JOB] = { "slurm_job", "JOB", TYPE_TEXT, 12, 20,
			       "The Slurm job" },
	[COLUMN_PATH] = { "path", "PATH", TYPE_TEXT, 20, 11,
			  "The cgroup's path" },
	[COLUMN_COMMAND] = { "command", "COMMAND LINE", TYPE_TEXT, 19, 7,
			     "The command line" },
};
