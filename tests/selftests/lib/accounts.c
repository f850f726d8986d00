// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "accounts.h"
#include "fail.h"
#include "machine.h"
#include "netlink.h"
#include "sim.h"
#include "work.h"

void settle(void)
{
	MUST(etop_settle(etop));
}

/* Intervals close when the package's counter moves, so it needs a last step. */
static void stop_sim(void)
{
	sim("stall");
	sleep_ms(1);
	sim("stop");
	sim("unstall");
}

void stop_and_settle(void)
{
	stop_sim();
	settle();
}

struct etop_info info(void)
{
	struct etop_info info;

	MUST(etop_get_info(etop, &info, sizeof(info)));
	return info;
}

int package_count(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package row;
	int count = 0;

	while (MUST(etop_next_package(etop, &cursor, &row, sizeof(row))))
		count++;
	return count;
}

struct etop_package package(int index)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package row;

	while (MUST(etop_next_package(etop, &cursor, &row, sizeof(row))))
		if (row.index == index)
			return row;
	fail("etop has no package %d", index);
}

int core_count(void)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core row;
	int count = 0;

	while (MUST(etop_next_core(etop, &cursor, &row, sizeof(row))))
		count++;
	return count;
}

struct etop_core core(int first_cpu)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core row;

	while (MUST(etop_next_core(etop, &cursor, &row, sizeof(row))))
		if (row.cpu == first_cpu)
			return row;
	fail("etop has no core that begins at CPU %d", first_cpu);
}

static int read_domains(struct etop_domain domains[SIM_MAX_DOMAINS])
{
	struct etop_cursor cursor = { 0 };
	int count = 0;

	while (count < SIM_MAX_DOMAINS &&
	       MUST(etop_next_domain(etop, &cursor, &domains[count],
				     sizeof(*domains))))
		count++;
	return count;
}

int domain_count(void)
{
	struct etop_domain domains[SIM_MAX_DOMAINS];

	return read_domains(domains);
}

struct etop_domain domain(int package, enum etop_domain_kind kind)
{
	struct etop_domain domains[SIM_MAX_DOMAINS];

	for (int i = read_domains(domains); i--;)
		if (domains[i].package == package &&
		    domains[i].kind == (int)kind)
			return domains[i];
	fail("etop's package %d has no domain of kind %d", package, kind);
}

uint64_t domains_uj(enum etop_domain_kind kind)
{
	struct etop_domain domains[SIM_MAX_DOMAINS];
	uint64_t sum = ETOP_ABSENT;

	for (int i = read_domains(domains); i--;)
		if (domains[i].kind == (int)kind)
			sum = or_zero(sum) + domains[i].uj;
	return sum;
}

static void must_equal(const char *what, int class, uint64_t accounted,
		       uint64_t sum)
{
	if (accounted != sum)
		fail("class %d: %s is %" PRIu64 " uJ, its parts %" PRIu64,
		     class, what, accounted, sum);
}

void check_sums(struct etop_totals sums)
{
	for (int class = 0; class < ETOP_CLASSES; class ++) {
		uint64_t total = or_zero(sums.total.class_uj[class]);
		uint64_t parts[] = { sums.live.class_uj[class],
				     sums.exited.class_uj[class],
				     sums.idle.class_uj[class],
				     sums.unattributed.class_uj[class] };
		uint64_t sum = 0;

		for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
			if (or_zero(parts[i]) > total)
				fail("class %d: part %zu is negative", class,
				     i);
			sum += or_zero(parts[i]);
		}
		must_equal("the total", class, total, sum);
	}
}

struct etop_totals totals(void)
{
	struct etop_totals sums;

	settle();
	MUST(etop_get_totals(etop, &sums, sizeof(sums)));
	check_sums(sums);
	return sums;
}

struct etop_task process(pid_t pid)
{
	struct etop_task task;

	settle();
	MUST(etop_get_process(etop, pid, 0, &task, sizeof(task)));
	return task;
}

struct etop_task thread(pid_t tid)
{
	struct etop_task task;

	settle();
	MUST(etop_get_thread(etop, tid, &task, sizeof(task)));
	return task;
}

struct errors errors_since(const pid_t *pids,
			   const struct starting_point *since, int count)
{
	double charged[count], drawn[count], all_charged = 0, all_drawn = 0;
	struct errors errors = { 0 };

	for (int i = 0; i < count; i++) {
		struct etop_task task = process(pids[i]);
		bool sure = task.confidence == ETOP_CONFIDENCE_HIGH;

		charged[i] = (double)(task.energy.uj - since[i].charged_uj);
		drawn[i] =
			(double)(true_process(pids[i]).uj - since[i].drawn_uj);
		all_charged += charged[i];
		all_drawn += drawn[i];
		errors.sure += sure;
		errors.sure_and_right += sure &&
					 fabs(charged[i] / drawn[i] - 1) <= 0.1;
		printf("# %s drew %.0f uJ, was charged %.0f +- %" PRIu64 "%s\n",
		       task.comm, drawn[i], charged[i], task.uncertainty_uj,
		       sure ? ", high" : "");
	}
	for (int i = 0; i < count; i++) {
		errors.share += 100 * fabs(charged[i] / all_charged -
					   drawn[i] / all_drawn);
		errors.joules += 100 * fabs(charged[i] - drawn[i]) / all_drawn;
	}
	printf("# share error %.2f%%, joule error %.2f%%, %d of %d high ones right\n",
	       errors.share, errors.joules, errors.sure_and_right, errors.sure);
	fflush(stdout);
	return errors;
}

struct errors errors_of(const pid_t *pids, int count)
{
	struct starting_point nothing[count];

	memset(nothing, 0, sizeof(nothing));
	return errors_since(pids, nothing, count);
}

int sure_of_new_tasks(const struct job jobs[2],
		      void (*run)(const struct job jobs[2], pid_t pids[2]))
{
	struct job pair[2] = { jobs[0], jobs[1] };
	char names[2][16];
	pid_t pids[2];
	int sure = 0;

	for (int round = 1; round <= 4; round++) {
		for (int i = 0; i < 2; i++) {
			snprintf(names[i], sizeof(names[i]), "%d %s", round,
				 jobs[i].name);
			pair[i].name = names[i];
		}
		run(pair, pids);
		sure += errors_of(pids, 2).sure;
	}
	return sure;
}

/* Returns false if rows were lost. */
static bool add_up(typeof(etop_next_process) next, uint64_t sums[ETOP_CLASSES])
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;

	memset(sums, 0, ETOP_CLASSES * sizeof(*sums));
	while (MUST(next(etop, &cursor, &task, sizeof(task))))
		for (int class = 0; class < ETOP_CLASSES; class ++)
			sums[class] += or_zero(task.energy.class_uj[class]);
	return !cursor.lost;
}

static struct etop_totals audit_tasks(void)
{
	uint64_t live[ETOP_CLASSES], exited[ETOP_CLASSES];
	struct etop_totals sums;
	bool all_exits;

	stop_and_settle();
	/* A kernel thread may end meanwhile, and move its joules. */
	do {
		sums = totals();
		add_up(etop_next_process, live);
		all_exits = add_up(etop_next_exit, exited);
	} while (sums.exited.uj != totals().exited.uj);

	for (int class = 0; class < ETOP_CLASSES; class ++) {
		must_equal("live", class, or_zero(sums.live.class_uj[class]),
			   live[class]);
		if (all_exits)
			must_equal("exited", class,
				   or_zero(sums.exited.class_uj[class]),
				   exited[class]);
	}
	return sums;
}

void audit(void)
{
	struct etop_totals sums = audit_tasks();
	uint64_t *total = sums.total.class_uj;
	uint64_t gpu = domains_uj(ETOP_DOMAIN_GPU);

	must_equal("measured", ETOP_CLASS_CPU, total[ETOP_CLASS_CPU],
		   domains_uj(ETOP_DOMAIN_PACKAGE) - or_zero(gpu));
	must_equal("measured", ETOP_CLASS_DRAM, total[ETOP_CLASS_DRAM],
		   domains_uj(ETOP_DOMAIN_DRAM));
	must_equal("measured", ETOP_CLASS_GPU, total[ETOP_CLASS_GPU], gpu);
	must_equal("measured", ETOP_CLASS_OTHER, total[ETOP_CLASS_OTHER],
		   ETOP_ABSENT);
}

static void add_up_devices(uint64_t sums[ETOP_CLASSES])
{
	uint64_t cursor = 0;
	struct reply reply;

	memset(sums, 0, ETOP_CLASSES * sizeof(*sums));
	netlink_connect();
	do {
		struct request request = bare_request(ETOP_CMD_DUMP_DEVICES);
		const struct nlattr *row = NULL;

		put_u64(&request, ETOP_A_CURSOR, cursor);
		reply = ask(request);
		while ((row = find(&reply, ETOP_A_DEVICE, row)))
			sums[nested_number(row, ETOP_A_DEVICE_CLASS)] +=
				nested_number(row, ETOP_A_DEVICE_ENERGY_UJ);
		cursor = number(&reply, ETOP_A_CURSOR);
	} while (find(&reply, ETOP_A_MORE, NULL));
}

void audit_with_providers(void)
{
	struct etop_totals sums = audit_tasks();
	uint64_t devices[ETOP_CLASSES];

	add_up_devices(devices);
	for (int class = 0; class < ETOP_CLASSES; class ++)
		must_equal("the devices' total", class,
			   or_zero(sums.total.class_uj[class]), devices[class]);
}

static struct true_domain baseline[SIM_MAX_DOMAINS];

void load_etop_level(void)
{
	sim("stop");
	true_domains(baseline);
	MUST(load_etop(""));
	sim("start");
	idle_briefly();
}

/* Settling would wait 3 s more, for the stopped counters to go stale. */
struct etop_domain domain_after(uint64_t time_ns,
				const struct true_domain *truth)
{
	for (int tries = 0; tries < 3000; tries++) {
		struct etop_domain seen = domain(truth->package, truth->kind);

		if (seen.time_ns > time_ns)
			return seen;
		sleep_ms(10);
	}
	fail("%s of package %d is not being read", truth->name, truth->package);
}

void audit_domains(void)
{
	struct true_domain truth[SIM_MAX_DOMAINS];
	uint64_t stopped;
	int count;

	stop_sim();
	stopped = now_ns();
	count = true_domains(truth);
	if (domain_count() != count)
		fail("etop has %d domains, not %d", domain_count(), count);

	for (int i = 0; i < count; i++) {
		struct etop_domain seen = domain_after(stopped, &truth[i]);
		uint64_t true_uj = truth[i].uj - baseline[i].uj;
		/* Each of three values was rounded to a microjoule. */
		int64_t slack_uj = (int64_t)(seen.unit_pj / 1000000) + 3;

		if (llabs((int64_t)(seen.uj - true_uj)) > slack_uj)
			fail("%s reads %" PRIu64 " uJ, but drew %" PRIu64,
			     seen.name, seen.uj, true_uj);
	}
}
