// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "energy_model.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"

#define TABLES "%s/sys/kernel/debug/energy_model"
#define CPUFREQ "%s/sys/devices/system/cpu/cpu%d/cpufreq/"

#define IN_MICROWATTS 0x1
#define ARTIFICIAL 0x4
#define MOST_CPU_WATTS 1000

struct state {
	double khz, watts;
};

/* CPUs that share a frequency and a table. Ticks are those of /proc/stat. */
struct domain {
	cpu_set_t cpus;
	int first_cpu;
	struct state *states;
	size_t count, capacity;
	struct busy {
		double ticks;
		int cpus; /* that are online */
	} busy, new_busy;
	double weight; /* its part of the busy time, as last seen */
	double ticks, watt_ticks; /* cpufreq's time in all states */
};

struct energy_model {
	const char *root;
	struct domain *domains;
	size_t count, capacity;
	bool unusable;
};

/* Such as "0-3,6". */
static bool parse_cpus(struct domain *domain, struct text list)
{
	char *rest = list.chars;

	for (const char *range; (range = strsep(&rest, ","));) {
		unsigned int first, last;
		int fields = sscanf(range, "%4u-%4u", &first, &last);

		if (fields == 1)
			last = first;
		if (fields < 1 || first > last || last >= CPU_SETSIZE)
			return false;
		if (!CPU_COUNT(&domain->cpus))
			domain->first_cpu = (int)first;
		for (unsigned int cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, &domain->cpus);
	}
	return true;
}

static void visit_state(int dir, void *context)
{
	struct domain *domain = context;

	domain->states = make_room(domain->states, &domain->capacity,
				   domain->count, sizeof(*domain->states));
	domain->states[domain->count++] =
		(struct state){ integer_in(sysfs_text(dir, "frequency").chars),
				sysfs_micro(dir, "power") };
}

static int by_frequency(const void *one, const void *other)
{
	const struct state *a = one, *b = other;

	return COMPARE(a->khz, b->khz);
}

static bool read_domain(struct domain *domain, int dir)
{
	unsigned long flags = strtoul(sysfs_text(dir, "flags").chars, NULL, 16);

	if ((flags & (IN_MICROWATTS | ARTIFICIAL)) != IN_MICROWATTS ||
	    !parse_cpus(domain, sysfs_text(dir, "cpus")))
		return false;
	sysfs_each_in(dir, ".", visit_state, domain);
	for (size_t i = 0; i < domain->count; i++)
		if (!(domain->states[i].khz > 0) ||
		    !is_between(domain->states[i].watts, 0, MOST_CPU_WATTS))
			return false;
	if (!domain->count)
		return false;
	qsort(domain->states, domain->count, sizeof(*domain->states),
	      by_frequency);
	return true;
}

static void visit_domain(int dir, void *context)
{
	struct energy_model *model = context;

	/* A GPU may have a table too. */
	if (!sysfs_has(dir, "cpus"))
		return;
	model->domains = make_room(model->domains, &model->capacity,
				   model->count, sizeof(*model->domains));
	model->domains[model->count] = (struct domain){ 0 };
	model->unusable |= !read_domain(&model->domains[model->count++], dir);
}

static FILE *open_file(const struct energy_model *model, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", model->root, name);
	return fopen(path, "re");
}

static struct domain *domain_of(struct energy_model *model, unsigned int cpu)
{
	for (size_t i = 0; i < model->count; i++)
		if (CPU_ISSET(cpu, &model->domains[i].cpus))
			return &model->domains[i];
	return NULL;
}

/* Fails if some CPU has no table. The file lists those that are online. */
static bool read_busy_ticks(struct energy_model *model)
{
	FILE *file = open_file(model, "/proc/stat");
	bool covered = false;
	char line[256];

	if (!file)
		return false;
	for (size_t i = 0; i < model->count; i++)
		model->domains[i].new_busy = (struct busy){ 0 };
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		unsigned long long user, nice, system;
		struct domain *domain;
		unsigned int cpu;

		if (line[3] == ' ')
			continue;
		domain = sscanf(line, "cpu%4u %llu %llu %llu", &cpu, &user,
				&nice, &system) == 4 ?
				 domain_of(model, cpu) :
				 NULL;
		covered = domain;
		if (!covered)
			break;
		domain->new_busy.ticks += (double)(user + nice + system);
		domain->new_busy.cpus++;
	}
	fclose(file);
	return covered;
}

/*
 * Where no tick met a task, the weights stay as they were. A CPU that comes or
 * goes moves a sum by all the ticks that it ever had, so then they start afresh.
 */
static bool weigh_domains(struct energy_model *model)
{
	struct domain *end = model->domains + model->count;
	bool ticked = false, hotplugged = false;

	if (!read_busy_ticks(model))
		return false;
	for (struct domain *it = model->domains; it < end; it++) {
		ticked |= it->new_busy.ticks > it->busy.ticks;
		hotplugged |= it->new_busy.cpus != it->busy.cpus;
	}
	for (struct domain *it = model->domains; it < end; it++) {
		if (hotplugged)
			it->weight = it->new_busy.cpus;
		else if (ticked)
			it->weight =
				fmax(it->new_busy.ticks - it->busy.ticks, 0);
		it->busy = it->new_busy;
	}
	return true;
}

/* As the kernel does, this takes the first state that is fast enough. */
static double watts_at(const struct domain *domain, double khz)
{
	size_t i = 0;

	while (i + 1 < domain->count && domain->states[i].khz < khz)
		i++;
	return khz > 0 ? domain->states[i].watts : NAN;
}

/* Over the frequencies since the last call, or else at the present one. */
static double mean_watts(const struct energy_model *model,
			 struct domain *domain)
{
	FILE *file = open_file(model, text_format(CPUFREQ "stats/time_in_state",
						  "", domain->first_cpu)
					      .chars);
	double last_ticks = domain->ticks, last_watt_ticks = domain->watt_ticks;
	unsigned long long khz, ticks;

	domain->ticks = domain->watt_ticks = 0;
	while (file && fscanf(file, "%llu %llu", &khz, &ticks) == 2) {
		domain->ticks += (double)ticks;
		domain->watt_ticks +=
			(double)ticks * watts_at(domain, (double)khz);
	}
	if (file)
		fclose(file);
	if (last_ticks && domain->ticks > last_ticks &&
	    domain->watt_ticks >= last_watt_ticks)
		return (domain->watt_ticks - last_watt_ticks) /
		       (domain->ticks - last_ticks);
	return watts_at(domain,
			integer_in(sysfs_read(CPUFREQ "scaling_cur_freq",
					      model->root, domain->first_cpu)
					   .chars));
}

double energy_model_busy_watts(struct energy_model *model)
{
	double sum = 0, weights = 0;

	if (!weigh_domains(model))
		return NAN;
	for (size_t i = 0; i < model->count; i++) {
		struct domain *domain = &model->domains[i];
		double watts = mean_watts(model, domain);

		/* A domain that is offline has no frequency. */
		if (!domain->weight)
			continue;
		sum += domain->weight * watts;
		weights += domain->weight;
	}
	return weights ? sum / weights : NAN;
}

struct energy_model *energy_model_open(const char *root)
{
	struct energy_model *model = allocated(calloc(1, sizeof(*model)));

	model->root = root;
	sysfs_each(text_format(TABLES, root).chars, visit_domain, model);
	if (model->count && !model->unusable &&
	    !isnan(energy_model_busy_watts(model)))
		return model;
	energy_model_close(model);
	return NULL;
}

void energy_model_close(struct energy_model *model)
{
	if (!model)
		return;
	for (size_t i = 0; i < model->count; i++)
		free(model->domains[i].states);
	free(model->domains);
	free(model);
}
