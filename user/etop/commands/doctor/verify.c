// SPDX-License-Identifier: GPL-2.0-only
/* etop doctor --verify: the report. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "experiment.h"
#include "base/util.h"

#define MOST_TOTAL_ERROR 0.002

/* How far apart in time etop's reading and powercap's may be, at each end. */
#define READING_SKEW_S 0.01

#define TOTAL_FORMAT "%-16s %12s %12s %11s%s\n"
#define LOAD_FORMAT "%-8s %-7s %3s %13s %7s %12s %12s %10s\n"

struct verdict {
	enum outcome outcome;
	const char *reason;
};

/* One counter, as etop and powercap have each read it. */
struct counter_pair {
	double etop_joules, powercap_joules;
	double step_joules; /* one count */
};

/* The slack is a fraction of the energy. */
static bool print_pair(const char *name, struct counter_pair pair, double slack)
{
	double excess = pair.etop_joules - pair.powercap_joules;
	bool agree = fabs(excess) <=
		     slack * pair.powercap_joules + 2 * pair.step_joules;

	printf(TOTAL_FORMAT, name, text_number(pair.etop_joules, 3).chars,
	       text_number(pair.powercap_joules, 3).chars,
	       pair.powercap_joules > 0 && !isnan(excess) ?
		       text_format("%+.3f%%",
				   100 * excess / pair.powercap_joules)
			       .chars :
		       "-",
	       agree || isnan(excess) ? "" : "  differs");
	return agree;
}

static struct counter_pair pair_zone(const struct lab *lab,
				     const struct zone *zone)
{
	struct cpu cpu = cpu_identify();

	for (size_t i = 0; i < lab->first.domain_count; i++) {
		const struct etop_domain *first = &lab->first.domains[i].domain;
		const struct etop_domain *last = &lab->last.domains[i].domain;

		if (i < lab->last.domain_count &&
		    !strcmp(last->name, zone->name.chars))
			return (struct counter_pair){
				etop_joules(last->uj - first->uj),
				zone_joules_on(&cpu, zone, last->unit_pj),
				(double)last->unit_pj / 1e12,
			};
	}
	return (struct counter_pair){ NAN, etop_joules(zone->uj), 0 };
}

static bool is_kind(const char *name, const char *kind)
{
	return !strncmp(name, kind, strlen(kind));
}

/* The other domains overlap these. */
static bool is_in_total(const char *name)
{
	return is_kind(name, "package") || is_kind(name, "dram");
}

static const char *why_not_comparable(const struct powercap *powercap)
{
	if (!powercap->count)
		return "powercap is absent: try 'sudo modprobe intel_rapl_msr'";
	for (size_t i = 0; i < powercap->count; i++)
		if (powercap->zones[i].uj != ETOP_ABSENT)
			return NULL;
	return "powercap cannot be read: it needs root";
}

static struct verdict print_totals(const struct lab *lab, double update_s)
{
	const struct etop_totals *first = &lab->first.totals;
	const struct etop_totals *last = &lab->last.totals;
	double seconds = (double)(last->now_ns - first->now_ns) / 1e9;
	double slack =
		MOST_TOTAL_ERROR + 2 * (READING_SKEW_S + update_s) / seconds;
	struct counter_pair total = {
		etop_joules(last->total.uj - first->total.uj), 0, 0
	};
	const char *obstacle = why_not_comparable(&lab->powercap);
	int unmatched = 0;
	bool agree = true;

	if (obstacle)
		return (struct verdict){ OUTCOME_INCONCLUSIVE, obstacle };

	printf("\n" TOTAL_FORMAT, "DOMAIN", "ETOP_J", "POWERCAP_J",
	       "DIFFERENCE", "");
	for (size_t i = 0; i < lab->last.domain_count; i++)
		unmatched += is_in_total(lab->last.domains[i].domain.name);
	for (size_t i = 0; i < lab->powercap.count; i++) {
		const struct zone *zone = &lab->powercap.zones[i];
		const char *name = zone->name.chars;
		struct counter_pair pair = pair_zone(lab, zone);
		bool both = !isnan(pair.etop_joules + pair.powercap_joules);

		/* Either may leave out a minor domain, but not a package. */
		if (!print_pair(name, pair, slack) &&
		    (both || is_kind(name, "package")))
			agree = false;
		if (both && is_in_total(name)) {
			total.powercap_joules += pair.powercap_joules;
			unmatched--;
		}
	}
	if (!unmatched)
		agree &= print_pair("total", total, slack);

	if (!agree)
		return (struct verdict){ OUTCOME_FAILED,
					 "etop and powercap differ" };
	return (struct verdict){ OUTCOME_PASSED, "etop and powercap agree" };
}

static struct text spread_text(struct spread spread, int decimals)
{
	if (!isfinite(spread.mean))
		return text_format("-");
	return text_format("%.*f +-%.*f", decimals, spread.mean, decimals,
			   spread.deviation);
}

static void print_loads(const struct lab *lab, const struct judgement *judged)
{
	printf("\n" LOAD_FORMAT, "LOAD", "RUNS", "CPU", "ALONE_W", "SPEED%",
	       "EXPECTED%", "ETOP%", "CPU_TIME%");
	for (int id = 0; id < LOADS; id++) {
		const struct load *load = &lab->loads[id];
		const struct spread *shares = judged->loads[id].shares;

		printf(LOAD_FORMAT, load->name, load->instructions,
		       text_format("%d", load->cpu).chars,
		       spread_text(judged->loads[id].alone_watts, 2).chars,
		       text_number(judged->loads[id].speed.mean, 1).chars,
		       spread_text(shares[SHARE_EXPECTED], 1).chars,
		       spread_text(shares[SHARE_ETOP], 1).chars,
		       spread_text(shares[SHARE_CPU_TIME], 1).chars);
	}
}

static void print_errors(const struct judgement *judged, double other_cpus)
{
	printf("\nShare error against the solo runs, in percent (+- one standard deviation):\n");
	printf(FACT "%s (limit %.0f)\n", "  etop",
	       spread_text(judged->etop_error, 1).chars, MOST_SHARE_ERROR);
	printf(FACT "%s\n", "  CPU time",
	       spread_text(judged->cpu_time_error, 1).chars);
	printf(FACT "%s (the solo runs' own error)\n", "  Uncertainty",
	       text_number(judged->uncertainty, 1).chars);
	printf("\n" FACT "%s%% of what the loads drew above idle\n", "Charged",
	       spread_text(judged->charged, 1).chars);
	printf(FACT "%.2f CPUs (limit %.2f)\n", "Other tasks", other_cpus,
	       MOST_OTHER_CPUS);
}

static int conclude(struct verdict totals, struct verdict attribution)
{
	static const char *const words[] = {
		[OUTCOME_PASSED] = "passed",
		[OUTCOME_INCONCLUSIVE] = "inconclusive",
		[OUTCOME_FAILED] = "FAILED",
	};

	printf("\n" FACT "%s: %s\n", "Totals",
	       totals.outcome == OUTCOME_INCONCLUSIVE ? "not compared" :
							words[totals.outcome],
	       totals.reason);
	printf(FACT "%s: %s\n", "Attribution", words[attribution.outcome],
	       attribution.reason);
	if (totals.outcome == OUTCOME_FAILED ||
	    attribution.outcome == OUTCOME_FAILED)
		return EXIT_FAILURE;
	return attribution.outcome == OUTCOME_PASSED ? 0 : EXIT_INCONCLUSIVE;
}

int verify(struct etop *etop, bool simulated, double seconds)
{
	struct experiment experiment;
	struct judgement judged;
	struct verdict totals;
	struct lab lab;

	lab_open(&lab, etop, simulated);
	printf("\nRunning %d loads on %d %score%s, alone and together, %d times in about %.0f s.\n"
	       "Leave the machine alone meanwhile.\n",
	       LOADS, lab.cores, simulated ? "simulated " : "",
	       lab.cores > 1 ? "s" : "", REPEATS, seconds);
	flush_progress();
	experiment = lab_run(&lab, seconds);
	judged = judge(&experiment);

	totals = print_totals(&lab, experiment.update_s);
	print_loads(&lab, &judged);
	print_errors(&judged, experiment.other_cpus);
	lab_close(&lab);
	return conclude(totals,
			(struct verdict){ judged.outcome, judged.reason });
}
