// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "experiment.h"
#include "snapshot/sampler.h"
#include "base/util.h"

/* How a repeat's time is divided. */
#define IDLE_PARTS 1.0
#define ALONE_PARTS 1.5
#define TOGETHER_PARTS 4.0
#define PARTS (2 * IDLE_PARTS + LOADS * ALONE_PARTS + TOGETHER_PARTS)

/* For the package to become idle after processes have started or ended. */
#define SETTLE_S 0.03

/* What a phase came to. */
struct phase {
	double seconds;
	double joules; /* by the package's counters */
	struct effort efforts[LOADS];
	double charged_joules[LOADS];
};

static int must(int result)
{
	if (result < 0)
		exit(fail("%s", etop_strerror(result)));
	return result;
}

/* Up to one for each load, of one package and one type, that we may use. */
static int find_cores(struct etop *etop, const cpu_set_t *allowed,
		      const struct etop_core *like, int cpus[LOADS])
{
	struct etop_cursor cursor = { 0 };
	struct etop_core core;
	int count = 0;

	while (count < LOADS &&
	       must(etop_next_core(etop, &cursor, &core, sizeof(core))))
		if (core.package == like->package && core.type == like->type &&
		    CPU_ISSET(core.cpu, allowed))
			cpus[count++] = core.cpu;
	return count;
}

static void place_loads(struct lab *lab)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core core;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		exit(fail("cannot tell which CPUs to use: %s",
			  strerror(errno)));
	while (lab->cores < LOADS &&
	       must(etop_next_core(lab->etop, &cursor, &core, sizeof(core)))) {
		int cpus[LOADS];
		int count = find_cores(lab->etop, &allowed, &core, cpus);

		if (!count || count <= lab->cores)
			continue;
		lab->cores = count;
		lab->package = core.package;
		for (int id = 0; id < LOADS; id++)
			lab->loads[id].cpu = cpus[id % count];
	}
	if (!lab->cores)
		exit(fail(
			"this process may run on the first CPU of no core: widen its affinity"));
}

static void read_counters(struct lab *lab, struct snapshot *snapshot)
{
	must(etop_settle(lab->etop));
	must(read_machine(lab->etop, snapshot));
}

void lab_open(struct lab *lab, struct etop *etop, bool simulated)
{
	*lab = (struct lab){ .etop = etop };
	for (int id = 0; id < LOADS; id++)
		lab->loads[id] = load_choose(id, simulated);
	place_loads(lab);
	read_counters(lab, &lab->first);
	lab->powercap = powercap_open(POWERCAP_DIR);
}

void lab_close(struct lab *lab)
{
	snapshot_free(&lab->first);
	snapshot_free(&lab->last);
	free(lab->powercap.zones);
}

/* What tasks can be charged for, straight from the counters of the package. */
static void read_package(struct lab *lab, struct phase *reading)
{
	read_counters(lab, &lab->last);
	powercap_read(&lab->powercap);
	for (size_t i = 0; i < lab->last.domain_count; i++) {
		const struct etop_domain *domain = &lab->last.domains[i].domain;

		if (domain->package != lab->package)
			continue;
		if (domain->kind == ETOP_DOMAIN_PACKAGE)
			reading->seconds = (double)domain->time_ns / 1e9;
		if (domain->kind == ETOP_DOMAIN_PACKAGE ||
		    domain->kind == ETOP_DOMAIN_DRAM)
			reading->joules += etop_joules(domain->uj);
		if (domain->kind == ETOP_DOMAIN_GPU)
			reading->joules -= etop_joules(domain->uj);
	}
}

/* From idle time, which the kernel measures; the rest it only samples. */
static double machine_busy_s(void)
{
	FILE *file = fopen("/proc/stat", "re");
	double idle, waiting;

	if (!file ||
	    fscanf(file, "cpu %*s %*s %*s %lf %lf", &idle, &waiting) != 2)
		exit(fail("cannot read /proc/stat"));
	fclose(file);
	return clock_s(CLOCK_MONOTONIC) *
		       (double)sysconf(_SC_NPROCESSORS_ONLN) -
	       (idle + waiting) / (double)sysconf(_SC_CLK_TCK);
}

static double charged_joules(struct lab *lab, const struct worker *worker)
{
	double joules;

	must(etop_pid_joules(lab->etop, worker->pid, &joules));
	return joules;
}

/* Runs the loads from first up to end, which may be none. */
static struct phase run_phase(struct lab *lab, int first, int end,
			      double seconds)
{
	struct worker workers[LOADS];
	struct phase before = { 0 }, phase = { 0 };

	for (int id = first; id < end; id++)
		workers[id] = worker_hire(&lab->loads[id]);
	sleep_s(SETTLE_S);
	read_package(lab, &before);
	for (int id = first; id < end; id++)
		before.charged_joules[id] = charged_joules(lab, &workers[id]);
	lab->other_cpu_s -= machine_busy_s();

	for (int id = first; id < end; id++)
		worker_start(&workers[id], seconds);
	sleep_s(seconds);
	for (int id = first; id < end; id++)
		phase.efforts[id] = worker_wait(&workers[id]);

	lab->other_cpu_s += machine_busy_s();
	read_package(lab, &phase);
	phase.seconds -= before.seconds;
	phase.joules -= before.joules;
	lab->watched_s += phase.seconds;
	for (int id = first; id < end; id++) {
		phase.charged_joules[id] = charged_joules(lab, &workers[id]) -
					   before.charged_joules[id];
		lab->other_cpu_s -= phase.efforts[id].cpu_s;
		worker_dismiss(&workers[id]);
	}
	return phase;
}

static double idle_watts(struct lab *lab, double seconds)
{
	struct phase idle = run_phase(lab, 0, 0, seconds);

	return idle.joules / idle.seconds;
}

static struct repeat run_repeat(struct lab *lab, double part_s)
{
	double idle = idle_watts(lab, IDLE_PARTS * part_s);
	struct phase alone[LOADS], together;
	struct repeat repeat;

	for (int id = 0; id < LOADS; id++)
		alone[id] = run_phase(lab, id, id + 1, ALONE_PARTS * part_s);
	idle = (idle + idle_watts(lab, IDLE_PARTS * part_s)) / 2;
	together = run_phase(lab, 0, LOADS, TOGETHER_PARTS * part_s);

	for (int id = 0; id < LOADS; id++) {
		repeat.alone[id].joules =
			alone[id].joules - idle * alone[id].seconds;
		repeat.alone[id].effort = alone[id].efforts[id];
		repeat.together[id].charged_joules =
			together.charged_joules[id];
		repeat.together[id].effort = together.efforts[id];
	}
	repeat.together_joules = together.joules - idle * together.seconds;
	return repeat;
}

struct experiment lab_run(struct lab *lab, double seconds)
{
	struct experiment experiment = { 0 };

	for (int i = 0; i < REPEATS; i++)
		experiment.repeats[i] =
			run_repeat(lab, seconds / REPEATS / PARTS);

	experiment.other_cpus = fmax(lab->other_cpu_s / lab->watched_s, 0);
	for (size_t i = 0; i < lab->last.package_count; i++) {
		uint64_t update_ns = lab->last.packages[i].update_ns;

		if (update_ns != ETOP_ABSENT)
			experiment.update_s = fmax(experiment.update_s,
						   (double)update_ns / 1e9);
	}
	return experiment;
}
