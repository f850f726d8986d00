// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fail.h"
#include "sim.h"

/* Leaves the file at its first row. */
static FILE *open_table(const char *path)
{
	FILE *file = fopen(path, "re");
	char heading[128];

	if (!file || !fgets(heading, sizeof(heading), file))
		fail("cannot read %s: %m", path);
	return file;
}

static enum etop_domain_kind kind_named(const char *name)
{
	static const char *const names[] = {
		[ETOP_DOMAIN_PACKAGE] = "package",
		[ETOP_DOMAIN_CORES] = "cores",
		[ETOP_DOMAIN_GPU] = "gpu",
		[ETOP_DOMAIN_DRAM] = "dram",
		[ETOP_DOMAIN_PSYS] = "psys",
	};

	for (size_t kind = 0; kind < sizeof(names) / sizeof(*names); kind++)
		if (!strcmp(name, names[kind]))
			return kind;
	fail("the simulator has an unknown domain, %s", name);
}

int true_domains(struct true_domain domains[SIM_MAX_DOMAINS])
{
	FILE *file = open_table(SIM_DIR "domains");
	struct true_domain row;
	int count = 0;

	while (count < SIM_MAX_DOMAINS &&
	       fscanf(file,
		      "%d %15s %" SCNu64 "%" SCNu64 "%" SCNu64 "%" SCNu64
		      "%" SCNu64,
		      &row.package, row.name, &row.uj, &row.tasks_uj, &row.raw,
		      &row.reads, &row.seen_uj) == 7) {
		row.kind = kind_named(row.name);
		domains[count++] = row;
	}
	fclose(file);
	return count;
}

/* Returns a row of zeros if there is no such domain. */
static struct true_domain find_domain(int package, enum etop_domain_kind kind)
{
	struct true_domain domains[SIM_MAX_DOMAINS];

	for (int i = true_domains(domains); i--;)
		if (domains[i].package == package && domains[i].kind == kind)
			return domains[i];
	return (struct true_domain){ 0 };
}

struct true_domain true_domain(int package, enum etop_domain_kind kind)
{
	struct true_domain found = find_domain(package, kind);

	if (!found.name[0])
		fail("simulated package %d has no domain %d", package, kind);
	return found;
}

struct true_cpu true_cpu(int cpu)
{
	FILE *file = open_table(SIM_DIR "cpus");
	struct true_cpu row;
	int id;

	do
		if (fscanf(file, "%d %" SCNu64 "%" SCNu64 "%" SCNu64, &id,
			   &row.tasks_uj, &row.core_uj, &row.reads) != 4)
			fail("the simulator has no CPU %d", cpu);
	while (id != cpu);
	fclose(file);
	return row;
}

struct true_interrupts true_interrupts(int cpu)
{
	FILE *file = open_table(SIM_DIR "interrupts");
	struct true_interrupts row;
	int id;

	do
		if (fscanf(file, "%d %" SCNu64 "%" SCNu64 "%" SCNu64 "%" SCNu64,
			   &id, &row.work_uj, &row.work_ns, &row.wakeups,
			   &row.wakeups_uj) != 5)
			fail("the simulator has no CPU %d", cpu);
	while (id != cpu);
	fclose(file);
	return row;
}

static struct true_process read_processes(pid_t first, pid_t last, bool add_up)
{
	FILE *file = open_table(SIM_DIR "processes");
	struct true_process sum = { 0 }, row;
	bool found = false;
	pid_t pid;

	while (fscanf(file, "%d %*u %" SCNu64 "%" SCNu64 "%" SCNu64, &pid,
		      &row.cpu_uj, &row.dram_uj, &row.runtime_ns) == 4) {
		if (pid < first || pid > last)
			continue;
		if (!add_up)
			sum = (struct true_process){ 0 };
		sum.cpu_uj += row.cpu_uj;
		sum.dram_uj += row.dram_uj;
		sum.runtime_ns += row.runtime_ns;
		found = true;
	}
	fclose(file);
	if (!found)
		fail("the simulator knows no PID from %d to %d", first, last);

	if (!find_domain(0, ETOP_DOMAIN_DRAM).name[0])
		sum.dram_uj = 0;
	sum.uj = sum.cpu_uj + sum.dram_uj;
	return sum;
}

struct true_process true_process(pid_t pid)
{
	return read_processes(pid, pid, false);
}

struct true_process true_processes(pid_t first, pid_t last)
{
	return read_processes(first, last, true);
}
