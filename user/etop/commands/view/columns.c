// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "columns.h"
#include "snapshot/names.h"

/* Less says more of the counter's steps than of the task. */
#define SHORTEST_RUN_S 0.001

/* Every column is read alike, though few need both arguments. */
#define GETTER(name)                                             \
	static struct value get_##name(const struct table *table \
				       __attribute__((unused)),  \
				       struct row *row)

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

static const struct etop_task *task_of(const struct row *row)
{
	return row->kind == ROW_TASK || row->kind == ROW_ENDED_THREADS ?
		       &row->account->task :
		       NULL;
}

static const struct etop_core *core_of(const struct row *row)
{
	return row->kind == ROW_CORE ? &row->account->core : NULL;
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

static struct value joules(const struct table *table, const struct row *row,
			   enum measure which)
{
	return integer(
		use_energy(row->use.sum, which, table->options->share_idle));
}

GETTER(pid)
{
	return id(task_of(row) ? task_of(row)->pid : -1);
}

GETTER(tid)
{
	return id(row->kind == ROW_TASK ? row->account->task.tid : -1);
}

GETTER(ppid)
{
	return id(task_of(row) ? task_of(row)->ppid : -1);
}

GETTER(uid)
{
	return id(row->uid);
}

GETTER(user)
{
	return text(user_name(row->uid));
}

GETTER(package)
{
	if (row->step)
		return id(row->step->package);
	return id(core_of(row) ? core_of(row)->package : -1);
}

GETTER(cpu)
{
	return id(core_of(row) ? core_of(row)->cpu : -1);
}

GETTER(core_type)
{
	return text(core_of(row) ? core_type_name(core_of(row)->type) : NULL);
}

GETTER(measured)
{
	return id(core_of(row) ? core_of(row)->measured : -1);
}

GETTER(age)
{
	return number(
		(double)(table->snapshot->totals.now_ns - row->step->end_ns) /
		1e9);
}

GETTER(length)
{
	return number(seconds_of(table, row));
}

GETTER(processes)
{
	return integer(row->processes);
}

GETTER(ended)
{
	return integer(row->ended);
}

GETTER(depth)
{
	return integer(row->depth);
}

GETTER(watts)
{
	return watts(table, row, MEASURE_UJ);
}

GETTER(own_watts)
{
	return number(etop_joules(row->own_uj) / seconds_of(table, row));
}

GETTER(share)
{
	double total =
		snapshot_consumption(table->snapshot, ACCOUNT_TOTAL, false)
			.watts;

	return number(total > 0 ? 100 * get_watts(table, row).number / total :
				  NAN);
}

GETTER(joules)
{
	return joules(table, row, MEASURE_UJ);
}

#define CLASS_GETTERS(class, measure)               \
	GETTER(class##_watts)                       \
	{                                           \
		return watts(table, row, measure);  \
	}                                           \
	GETTER(class##_joules)                      \
	{                                           \
		return joules(table, row, measure); \
	}

CLASS_GETTERS(cpu, MEASURE_CPU_UJ)
CLASS_GETTERS(dram, MEASURE_DRAM_UJ)
CLASS_GETTERS(gpu, MEASURE_GPU_UJ)
CLASS_GETTERS(other, MEASURE_OTHER_UJ)

GETTER(children_joules)
{
	return integer(row->kind == ROW_TASK ?
			       row->account->use.sum[MEASURE_CHILDREN_UJ] :
			       ETOP_ABSENT);
}

GETTER(cpu_percent)
{
	return number(100 * gain(row, MEASURE_RUNTIME_NS) / 1e9 /
		      seconds_of(table, row));
}

GETTER(running_watts)
{
	double ran_s = gain(row, MEASURE_RUNTIME_NS) / 1e9;

	if (!(ran_s >= SHORTEST_RUN_S) || isnan(seconds_of(table, row)))
		return number(NAN);
	return number(etop_joules(row->use.gain[MEASURE_UJ]) / ran_s);
}

GETTER(wakeup_rate)
{
	return number(gain(row, MEASURE_WAKEUPS) / seconds_of(table, row));
}

GETTER(confidence)
{
	int grade = use_confidence(&row->use);
	struct value value = id(grade);

	value.text = confidence_name(grade);
	return value;
}

GETTER(uncertainty_joules)
{
	return integer(row->use.uncertainty_uj);
}

GETTER(history)
{
	double sum = 0;

	for (int i = 0; i < USE_HISTORY; i++)
		sum += row->use.history[i];
	return number(sum);
}

GETTER(name)
{
	return (struct value){ ETOP_ABSENT, NAN, row->name };
}

#define WORKLOAD_GETTER(field)                                            \
	GETTER(field)                                                     \
	{                                                                 \
		return text(row->service ? row->service->workload.field : \
					   NULL);                         \
	}

WORKLOAD_GETTER(unit)
WORKLOAD_GETTER(runtime)
WORKLOAD_GETTER(container_id)
WORKLOAD_GETTER(pod_uid)
WORKLOAD_GETTER(vm)
WORKLOAD_GETTER(slurm_job)

GETTER(path)
{
	return text(row->service ? row->account->cgroup.path : NULL);
}

GETTER(command)
{
	return text(row_command(row));
}

const struct column columns[COLUMNS] = {
	[COLUMN_PID] = { "pid", "PID", TYPE_ID, 7, 1, get_pid, "The process" },
	[COLUMN_TID] = { "tid", "TID", TYPE_ID, 7, 1, get_tid, "The thread" },
	[COLUMN_PPID] = { "ppid", "PPID", TYPE_ID, 7, 20, get_ppid,
			  "The parent process" },
	[COLUMN_UID] = { "uid", "UID", TYPE_ID, 6, 20, get_uid,
			 "The effective user, by number" },
	[COLUMN_USER] = { "user", "USER", TYPE_TEXT, 8, 4, get_user,
			  "The effective user" },
	[COLUMN_PACKAGE] = { "package", "PACKAGE", TYPE_ID, 8, 1, get_package,
			     "The package's index" },
	[COLUMN_CPU] = { "cpu", "CPU", TYPE_ID, 4, 20, get_cpu,
			 "The core's first CPU" },
	[COLUMN_CORE_TYPE] = { "core_type", "TYPE", TYPE_TEXT, 11, 8,
			       get_core_type,
			       "Performance or efficiency, on a hybrid CPU" },
	[COLUMN_MEASURED] = { "measured", "MEASURED", TYPE_FLAG, 9, 3,
			      get_measured,
			      "Whether the core has a counter of its own" },
	[COLUMN_AGE] = { "age_seconds", "AGE", TYPE_SECONDS, 8, 1, get_age,
			 "Seconds from the step's end to the frame" },
	[COLUMN_LENGTH] = { "length_seconds", "LENGTH", TYPE_SECONDS, 8, 1,
			    get_length, "Seconds that the step covers" },
	[COLUMN_PROCESSES] = { "processes", "PROCS", TYPE_COUNT, 6, 4,
			       get_processes, "How many processes are alive" },
	[COLUMN_ENDED] = { "ended", "ENDED", TYPE_COUNT, 6, 4, get_ended,
			   "How many processes have ended" },
	[COLUMN_DEPTH] = { "depth", "DEPTH", TYPE_COUNT, 6, 20, get_depth,
			   "How far down the tree it is" },
	[COLUMN_WATTS] = { "watts", "POWER", TYPE_WATTS, 8, 0, get_watts,
			   "Power over the last interval" },
	[COLUMN_OWN_WATTS] = { "own_watts", "OWN", TYPE_WATTS, 8, 2,
			       get_own_watts,
			       "Power without the rows below it" },
	[COLUMN_JOULES] = { "joules", "ENERGY", TYPE_JOULES, 8, 1, get_joules,
			    "Energy since it began, or totals were reset" },
	[COLUMN_SHARE] = { "share_percent", "SHARE%", TYPE_DECIMAL, 7, 7,
			   get_share, "Its percentage of the machine's power" },
	[COLUMN_CPU_WATTS] = { "cpu_watts", "CPU", TYPE_WATTS, 8, 11,
			       get_cpu_watts, "The CPU's part of the power" },
	[COLUMN_DRAM_WATTS] = { "dram_watts", "DRAM", TYPE_WATTS, 8, 11,
				get_dram_watts,
				"The memory's part of the power" },
	[COLUMN_GPU_WATTS] = { "gpu_watts", "GPU", TYPE_WATTS, 8, 20,
			       get_gpu_watts, "The GPUs' part of the power" },
	[COLUMN_OTHER_WATTS] = { "other_watts", "OTHER", TYPE_WATTS, 8, 20,
				 get_other_watts,
				 "Other devices' part of the power" },
	[COLUMN_CPU_JOULES] = { "cpu_joules", "CPU-E", TYPE_JOULES, 8, 20,
				get_cpu_joules,
				"The CPU's part of the energy" },
	[COLUMN_DRAM_JOULES] = { "dram_joules", "DRAM-E", TYPE_JOULES, 8, 20,
				 get_dram_joules,
				 "The memory's part of the energy" },
	[COLUMN_GPU_JOULES] = { "gpu_joules", "GPU-E", TYPE_JOULES, 8, 20,
				get_gpu_joules,
				"The GPUs' part of the energy" },
	[COLUMN_OTHER_JOULES] = { "other_joules", "OTHER-E", TYPE_JOULES, 8, 20,
				  get_other_joules,
				  "Other devices' part of the energy" },
	[COLUMN_CHILDREN_JOULES] = { "children_joules", "CHILDREN", TYPE_JOULES,
				     9, 13, get_children_joules,
				     "Energy of its descendants that have ended" },
	[COLUMN_CPU_PERCENT] = { "cpu_percent", "CPU%", TYPE_DECIMAL, 5, 3,
				 get_cpu_percent,
				 "Time on a CPU; 100 is one CPU kept busy" },
	[COLUMN_RUNNING_WATTS] = { "running_watts", "RUNNING", TYPE_WATTS, 8, 8,
				   get_running_watts,
				   "Power while it is on a CPU" },
	[COLUMN_WAKEUP_RATE] = { "wakeup_rate", "WAKE/s", TYPE_DECIMAL, 7, 9,
				 get_wakeup_rate, "Wake-ups a second" },
	[COLUMN_CONFIDENCE] = { "confidence", "CONF", TYPE_GRADE, 6, 6,
				get_confidence,
				"How sure its energy is: high, medium or low" },
	[COLUMN_UNCERTAINTY_JOULES] = { "uncertainty_joules", "ERROR",
					TYPE_JOULES, 8, 20,
					get_uncertainty_joules,
					"How far its lifetime energy may be off" },
	[COLUMN_HISTORY] = { "history", "HISTORY", TYPE_HISTORY, 9, 5,
			     get_history, "Power over the last intervals" },
	[COLUMN_NAME] = { "name", "NAME", TYPE_TEXT, 22, 0, get_name,
			  "What the row stands for" },
	[COLUMN_COMM] = { "comm", "COMM", TYPE_TEXT, 15, 20, get_name,
			  "The task's name, as the kernel has it" },
	[COLUMN_UNIT] = { "unit", "UNIT", TYPE_TEXT, 20, 20, get_unit,
			  "The systemd unit" },
	[COLUMN_RUNTIME] = { "runtime", "RUNTIME", TYPE_TEXT, 10, 20,
			     get_runtime, "The container's runtime" },
	[COLUMN_CONTAINER_ID] = { "container_id", "CONTAINER", TYPE_TEXT, 12,
				  20, get_container_id, "The container" },
	[COLUMN_POD_UID] = { "pod_uid", "POD", TYPE_TEXT, 12, 20, get_pod_uid,
			     "The Kubernetes pod" },
	[COLUMN_VM] = { "vm", "VM", TYPE_TEXT, 12, 20, get_vm,
			"The virtual machine" },
	[COLUMN_SLURM_JOB] = { "slurm_job", "JOB", TYPE_TEXT, 12, 20,
			       get_slurm_job, "The Slurm job" },
	[COLUMN_PATH] = { "path", "PATH", TYPE_TEXT, 20, 10, get_path,
			  "The cgroup's path" },
	[COLUMN_COMMAND] = { "command", "COMMAND LINE", TYPE_TEXT, 20, 10,
			     get_command, "The command line" },
};

bool column_rises(enum column_id id)
{
	return columns[id].type == TYPE_ID || columns[id].type == TYPE_TEXT;
}
