// SPDX-License-Identifier: GPL-2.0-only
/* The same energy under Kepler's names, for the dashboards that expect them. */
#include "charges.h"
#include "metrics.h"
#include "snapshot/names.h"
#include "base/util.h"

static const struct {
	const char *name, *other;
} kinds[KEPLER_KINDS] = {
	[KEPLER_PROCESS] = { "process", "pid=\"other\",comm=\"other\"" },
	[KEPLER_CONTAINER] = { "container",
			       "container_id=\"other\",container_name=\"other\"" },
	[KEPLER_POD] = { "pod", "pod_id=\"other\",pod_name=\"other\"" },
	[KEPLER_VM] = { "vm", "vm_id=\"other\",vm_name=\"other\"" },
};

static const struct zone {
	const char *name;
	enum measure measure;
} zones[] = {
	{ "package", MEASURE_CPU_UJ },
	{ "dram", MEASURE_DRAM_UJ },
};

void kepler_init(struct kepler *kepler, size_t most, const char *node_name)
{
	kepler->node_name = node_name;
	kepler->usage = NAN;
	for (int kind = 0; kind < KEPLER_KINDS; kind++)
		family_init(&kepler->families[kind], most, kinds[kind].other);
}

static void charge_process(struct family *family, const struct snapshot *now,
			   const struct account *process, unsigned int facts)
{
	const struct account *cgroup =
		account_find(&now->cgroups, process->task.cgroup_id);
	struct etop_workload workload;
	struct labels labels = { 0 };

	etop_name_workload(cgroup ? cgroup->cgroup.path : "/", &workload,
			   sizeof(workload));
	labels_add(&labels, "pid", text_format("%d", process->task.pid).chars);
	labels_add_name(&labels, "comm", process->task.comm);
	labels_add(&labels, "exe", ""); /* only root could read it */
	labels_add(&labels, "type",
		   *workload.container_id ? "container" :
		   *workload.vm		  ? "vm" :
					    "regular");
	labels_add_name(&labels, "container_id", workload.container_id);
	labels_add_name(&labels, "vm_id", workload.vm);
	family_charge(family, labels.text, process->use.gain,
		      facts | SUBJECT_UNIQUE);
}

/* Returns false if the cgroup is not in one of this kind. */
static bool name_workload(struct labels *labels, enum kepler_kind kind,
			  const struct whereabouts *where)
{
	const struct etop_workload *workload = &where->workload;
	struct text short_id = workload_short_id(workload);

	if (kind == KEPLER_CONTAINER && *workload->container_id) {
		labels_add_name(labels, "container_id", workload->container_id);
		labels_add_name(labels, "container_name",
				*where->container ? where->container :
						    short_id.chars);
		labels_add(labels, "runtime", workload->runtime);
		labels_add(labels, "pod_id", workload->pod_uid);
	} else if (kind == KEPLER_POD && *workload->pod_uid) {
		labels_add(labels, "pod_id", workload->pod_uid);
		labels_add_name(labels, "pod_name", where->pod);
		labels_add(labels, "pod_namespace", where->namespace);
	} else if (kind == KEPLER_VM && *workload->vm) {
		labels_add_name(labels, "vm_id", workload->vm);
		labels_add_name(labels, "vm_name", workload->vm);
		labels_add(labels, "hypervisor", "kvm");
	}
	return labels->length;
}

static void charge_cgroup(struct kepler *kepler, struct pods *pods,
			  const struct account *cgroup)
{
	struct whereabouts where = pods_locate(pods, cgroup->cgroup.path);
	unsigned int facts = cgroup->cgroup.removed ? SUBJECT_ENDED : 0;
	uint64_t gain[MEASURES];

	cgroup_own_gain(cgroup, gain);
	for (int kind = KEPLER_CONTAINER; kind < KEPLER_KINDS; kind++) {
		struct labels labels = { 0 };

		if (name_workload(&labels, kind, &where))
			family_charge(&kepler->families[kind], labels.text,
				      gain, facts | SUBJECT_UNIQUE);
	}
}

static double usage_of(const struct snapshot *now,
		       const struct snapshot *before)
{
	double busy_s =
		billions(excess(now->totals.busy_ns, before->totals.busy_ns));
	int cpus = 0;

	for (size_t i = 0; i < now->package_count; i++)
		cpus += now->packages[i].cpus;
	return busy_s > cpus * now->seconds ? 1 : busy_s / cpus / now->seconds;
}

void kepler_add(struct kepler *kepler, struct pods *pods,
		const struct snapshot *now, const struct snapshot *before)
{
	struct family *processes = &kepler->families[KEPLER_PROCESS];

	for (size_t i = 0; i < now->processes.count; i++)
		charge_process(processes, now, &now->processes.rows[i], 0);
	for (size_t i = 0; i < now->exits.count; i++)
		charge_process(processes, now, &now->exits.rows[i],
			       SUBJECT_ENDED);
	for (size_t i = 0; i < now->cgroups.count; i++)
		if (!cgroup_is_spent(&now->cgroups.rows[i]))
			charge_cgroup(kepler, pods, &now->cgroups.rows[i]);
	for (int kind = 0; kind < KEPLER_KINDS; kind++)
		family_close(&kepler->families[kind], NULL);
	kepler->usage = usage_of(now, before);
}

void kepler_retire(struct kepler *kepler)
{
	for (int kind = 0; kind < KEPLER_KINDS; kind++)
		family_retire(&kepler->families[kind]);
}

/* Every value comes as joules so far, and as watts in the last round. */
struct writer {
	FILE *file;
	const char *node_name;
	bool in_watts;
	double seconds;
};

static struct metric begin(const struct writer *writer, const char *stem,
			   const char *help)
{
	return metric_begin(writer->file,
			    text_format("kepler_%s_%s", stem,
					writer->in_watts ? "watts" :
							   "joules_total")
				    .chars,
			    help);
}

static void add(const struct writer *writer, const struct metric *metric,
		const char *labels, const struct zone *zone, const char *name,
		const char *value, uint64_t uj)
{
	struct labels more = { 0 };

	labels_add(&more, name, value);
	labels_add(&more, "zone", zone->name);
	labels_add(&more, "node_name", writer->node_name);
	metric_add(metric, labels, more.text,
		   writer->in_watts ?
			   text_number(etop_joules(uj) / writer->seconds, 6) :
			   text_joules(uj, 6));
}

static void write_node(const struct writer *writer,
		       const uint64_t total[MEASURES],
		       const uint64_t tasks[MEASURES])
{
	static const char *const stems[] = { "node_cpu", "node_cpu_active",
					     "node_cpu_idle" };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		struct metric metric =
			begin(writer, stems[i],
			      "The node's, as etop accounts for it");

		for (size_t z = 0; z < ARRAY_SIZE(zones); z++) {
			enum measure m = zones[z].measure;
			uint64_t parts[] = { total[m], tasks[m],
					     excess(total[m], tasks[m]) };

			add(writer, &metric, "", &zones[z], "path", "etop",
			    parts[i]);
		}
	}
}

/* Until something overflows, a dashboard has no use for a row of "other". */
static bool is_shown(const struct series *series)
{
	return series->sum[MEASURE_UJ];
}

static void write_kind(const struct writer *writer, enum kepler_kind kind,
		       const struct family *family)
{
	struct metric metric =
		begin(writer, text_format("%s_cpu", kinds[kind].name).chars,
		      "Above idle power, as etop charges it");

	for (size_t i = 0; i < family->count; i++) {
		const struct series *series = family->rows[i];
		const uint64_t *uj = writer->in_watts ? series->gain :
							series->sum;

		for (size_t z = 0; z < ARRAY_SIZE(zones); z++)
			if (is_shown(series) &&
			    family->measured[zones[z].measure])
				add(writer, &metric, series->labels, &zones[z],
				    "state",
				    family_has_ended(family, series) ?
					    "terminated" :
					    "running",
				    uj[zones[z].measure]);
	}
}

static void write_times(FILE *file, const struct kepler *kepler)
{
	const struct family *family = &kepler->families[KEPLER_PROCESS];
	struct labels node = { 0 };
	struct metric metric;

	labels_add(&node, "node_name", kepler->node_name);
	metric_write(file, "kepler_node_cpu_usage_ratio",
		     "The part of all CPUs' time that tasks ran for", node.text,
		     text_number(kepler->usage, 6));
	metric = metric_begin(file, "kepler_process_cpu_seconds_total",
			      "Time on a CPU");
	for (size_t i = 0; i < family->count; i++) {
		const struct series *series = family->rows[i];
		double seconds = billions(series->sum[MEASURE_RUNTIME_NS]);

		if (is_shown(series))
			metric_add(&metric, series->labels, node.text,
				   text_number(seconds, 6));
	}
}

void kepler_write(FILE *file, const struct kepler *kepler,
		  const struct charges *charges, const struct snapshot *now)
{
	struct writer joules = { file, kepler->node_name, false, NAN };
	struct writer watts = { file, kepler->node_name, true,
				now->machine_seconds };

	write_node(&joules, charges->node[ACCOUNT_TOTAL],
		   charges->node[ACCOUNT_TASKS]);
	write_node(&watts, now->machine[ACCOUNT_TOTAL].use.gain,
		   now->machine[ACCOUNT_TASKS].use.gain);
	watts.seconds = now->task_seconds;
	for (int kind = 0; kind < KEPLER_KINDS; kind++) {
		write_kind(&joules, kind, &kepler->families[kind]);
		write_kind(&watts, kind, &kepler->families[kind]);
	}
	write_times(file, kepler);
}
