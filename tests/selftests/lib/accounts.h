/* SPDX-License-Identifier: GPL-2.0-only */
/* What etop says, asked through the handle in machine.h. */
#ifndef SELFTESTS_ACCOUNTS_H
#define SELFTESTS_ACCOUNTS_H

#include <stdbool.h>

#include <etop.h>

#include "../../../user/derived.h"
#include "sim.h"
#include "work.h"

void settle(void);

/* Stops the simulator and settles, after which no value changes. */
void stop_and_settle(void);

struct etop_info info(void);
int package_count(void);
struct etop_package package(int index);
int domain_count(void);
struct etop_domain domain(int package, enum etop_domain_kind kind);

/* Waits until etop has counted a reading of that domain from after @time_ns. */
struct etop_domain domain_after(uint64_t time_ns,
				const struct true_domain *truth);

int core_count(void);
struct etop_core core(int first_cpu);

/* The sum over all packages, or ETOP_ABSENT if none has such a domain. */
uint64_t domains_uj(enum etop_domain_kind kind);

/* Checks that each class adds up. */
void check_sums(struct etop_totals sums);

/* These three settle first. totals() also checks the sums. */
struct etop_totals totals(void);
struct etop_task process(pid_t pid);
struct etop_task thread(pid_t tid);

/* How far the accounts of ended processes are from the truth, in percent. */
struct errors {
	double share; /* the sum of the differences between shares */
	double joules; /* the sum of the differences, over the true sum */
	int sure; /* how many have high confidence */
	int sure_and_right; /* and are within 10% */
};

/* Where a process stood, when the part of its life that is judged began. */
struct starting_point {
	uint64_t charged_uj;
	uint64_t drawn_uj;
};

struct errors errors_of(const pid_t *pids, int count);
struct errors errors_since(const pid_t *pids,
			   const struct starting_point *since, int count);

/*
 * Confidence is right nine times in ten, so one pair proves nothing. This runs
 * four, each under new names, and counts the processes of high confidence.
 */
int sure_of_new_tasks(const struct job jobs[2],
		      void (*run)(const struct job jobs[2], pid_t pids[2]));

/*
 * Stops the simulator, and checks to the microjoule that the domains add up to
 * the total, live processes to "live" and, if none was lost, exits to "exited".
 */
void audit(void);

/* The same, but it is the devices that must add up to the total. */
void audit_with_providers(void);

/* As start_etop(""), but notes the truth at the moment of loading. */
void load_etop_level(void);

/*
 * Stops the simulator, and checks that etop has its domains and no others, and
 * agrees to one count with what each has drawn since load_etop_level().
 */
void audit_domains(void);

#endif /* SELFTESTS_ACCOUNTS_H */
