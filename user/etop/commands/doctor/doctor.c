// SPDX-License-Identifier: GPL-2.0-only
/* etop doctor: the facts, the raw counters and a verdict, for a bug report. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <etop.h>

#include "base/sysfs.h"
#include "commands/commands.h"
#include "commands/describe.h"
#include "system/diagnosis.h"
#include "doctor_flags.h"
#include "doctor_json.h"
#include "snapshot/overhead.h"
#include "system/policy/policy.h"
#include "snapshot/tree.h"
#include "snapshot/use.h"
#include "base/util.h"

#define CORE_FORMAT "%8s %7s %-11s %17s %s\n"

static const char *yes_no(bool yes)
{
	return yes ? "yes" : "no";
}

static const char *module_state(int open_error)
{
	if (open_error == -ENODEV)
		return "not loaded";
	return !open_error || open_error == -EPERM ? "loaded" : "state unknown";
}

static void print_facts(const struct machine *machine)
{
	static const char *const counters[] = {
		[COUNTERS_UNSEEN] = "none in sight",
		[COUNTERS_PRESENT] = "present",
		[COUNTERS_ABSENT] = "none",
	};
	const struct cpu *cpu = &machine->cpu;

	printf(FACT "%s\n", "etop", etop_version());
	printf(FACT "%s\n", "Kernel", machine->release.chars);
	printf(FACT "%s (%s, family %s, model %s)\n", "CPU", cpu->name.chars,
	       cpu->vendor.chars, cpu->family.chars, cpu->model.chars);
	printf(FACT "%s\n", "Virtual", yes_no(cpu->virtual));
	printf(FACT "%s%s\n", "Counters",
	       machine->powercap && machine->counters != COUNTERS_PRESENT ?
		       "only through powercap" :
		       counters[machine->counters],
	       cpu->simulated && machine->counters == COUNTERS_PRESENT ?
		       ", simulated" :
		       "");
	printf(FACT "%s; module signatures are %senforced\n", "Secure Boot",
	       yes_no(machine->secure_boot),
	       machine->signatures_enforced ? "" : "not ");
	printf(FACT "%s; %s\n", "Module", module_state(machine->open_error),
	       !machine->module_installed ?
		       "none is installed for this kernel" :
	       machine->module_signed ? "installed, signed" :
					"installed, unsigned");
}

static struct text count_text(uint64_t count)
{
	return count == ETOP_ABSENT ? text_format("-") :
				      text_format("%" PRIu64, count);
}

static struct text hex_text(uint64_t value)
{
	return value == ETOP_ABSENT ? text_format("-") :
				      text_format("0x%08" PRIx64, value);
}

static void print_cost(const struct etop_info *info)
{
	struct overhead cost = overhead_of(info);

	printf(FACT
	       "%s%% of one CPU: switches %s%%, ticks %s%%, accounting %s%%\n",
	       "Cost", text_number(cost.all, 3).chars,
	       text_number(cost.switching, 3).chars,
	       text_number(cost.ticking, 3).chars,
	       text_number(cost.accounting, 3).chars);
	printf(FACT "%s ns a switch, %s ns a reading of the counters\n", "",
	       text_number(cost.each_switch_ns, 0).chars,
	       text_number(cost.each_read_ns, 0).chars);
}

static int print_health(struct etop *etop)
{
	struct etop_info info;
	int err = etop_get_info(etop, &info, sizeof(info));

	if (err)
		return err;
	printf(FACT "%s Hz; %s samples, %s missed ticks\n", "Sampling",
	       count_text(info.hz).chars, count_text(info.samples).chars,
	       count_text(info.missed_ticks).chars);
	printf(FACT "%s\n", "Learning", yes_no(info.learning));
	if (info.floor_estimated == 1)
		printf(FACT "%s\n", "Idle power", IDLE_ESTIMATE_NOTE);
	printf(FACT "%s\n", "Modelled",
	       info.modelled == 1 ? "yes: results include a model's estimates" :
				    "no");
	printf(FACT
	       "%s read errors, %s jumps, %s stalls, %s lost runs, %s late tasks\n",
	       "Health", count_text(info.read_errors).chars,
	       count_text(info.jumps).chars, count_text(info.stalls).chars,
	       count_text(info.lost_runs).chars,
	       count_text(info.late_tasks).chars);
	printf(FACT "changed too fast to follow %s times\n", "Cgroups",
	       count_text(info.lost_cgroups).chars);
	print_cost(&info);
	policy_print_state();
	return 0;
}

static struct text idle_power_text(const struct etop_package *package,
				   int class)
{
	uint64_t estimate = package->floor_estimate_uw[class];

	if (estimate == ETOP_ABSENT)
		return text_joules(package->floor_uw[class], 3);
	return text_format("~%s", text_joules(estimate, 3).chars);
}

static int print_packages(struct etop *etop)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package row;
	int got;

	printf("\n%7s %6s %4s %12s %12s %12s %5s %8s\n", "PACKAGE", "SOCKET",
	       "CPUS", "UPDATE_NS", "CPU_IDLE_W", "DRAM_IDLE_W", "STALE",
	       "FILTERED");
	while ((got = etop_next_package(etop, &cursor, &row, sizeof(row))) > 0)
		printf("%7d %6d %4d %12s %12s %12s %5s %8s\n", row.index,
		       row.socket, row.cpus, count_text(row.update_ns).chars,
		       idle_power_text(&row, ETOP_CLASS_CPU).chars,
		       idle_power_text(&row, ETOP_CLASS_DRAM).chars,
		       yes_no(row.stale), yes_no(row.filtered));
	return got;
}

static struct text signals_text(int32_t signals)
{
	struct text text = text_format(
		"%s%s%s", signals & ETOP_HAS_SPEED ? " frequency" : "",
		signals & ETOP_HAS_THROTTLE ? " power-cap" : "",
		signals & ETOP_HAS_CORE_ENERGY ? " core-energy" : "");

	if (signals < 0)
		return text_format("-");
	return text_format("%s", text.chars[0] ? text.chars + 1 : "none");
}

static int print_signals(struct etop *etop)
{
	static const char format[] = "%7s %12s %12s %s\n";
	struct etop_cursor cursor = { 0 };
	struct etop_package row;
	int got;

	putchar('\n');
	printf(format, "PACKAGE", "CPU_BASE_W", "DRAM_BASE_W", "SIGNALS");
	while ((got = etop_next_package(etop, &cursor, &row, sizeof(row))) > 0)
		printf(format, count_text(row.index).chars,
		       text_joules(row.awake_uw[ETOP_CLASS_CPU], 3).chars,
		       text_joules(row.awake_uw[ETOP_CLASS_DRAM], 3).chars,
		       signals_text(row.signals).chars);
	return got;
}

static void print_core(const char *cpu, const char *package, int32_t type,
		       uint64_t uj, bool measured)
{
	printf(CORE_FORMAT, cpu, package, core_type_name(type) ?: "-",
	       text_joules(uj, 6).chars, measured ? "measured" : "inferred");
}

static int print_cores(struct etop *etop)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core row;
	int got;

	printf("\n" CORE_FORMAT, "CORE_CPU", "PACKAGE", "TYPE", "JOULES",
	       "SOURCE");
	while ((got = etop_next_core(etop, &cursor, &row, sizeof(row))) > 0)
		print_core(count_text(row.cpu).chars,
			   count_text(row.package).chars, row.type, row.uj,
			   row.measured);
	return got;
}

static int print_core_types(struct etop *etop)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core_type row;
	int got;

	while ((got = etop_next_core_type(etop, &cursor, &row, sizeof(row))) >
	       0)
		print_core("all", "all", row.type, row.uj, row.measured);
	return got;
}

static int print_domains(struct etop *etop)
{
	static const char format[] = "%-16s %10s %10s %13s %17s\n";
	struct etop_cursor cursor = { 0 };
	struct etop_domain row;
	int got;

	putchar('\n');
	printf(format, "DOMAIN", "MSR", "RAW", "UNIT_PJ", "JOULES");
	while ((got = etop_next_domain(etop, &cursor, &row, sizeof(row))) > 0)
		printf(format, row.name, hex_text(row.msr).chars,
		       hex_text(row.raw).chars, count_text(row.unit_pj).chars,
		       text_joules(row.uj, 6).chars);
	return got;
}

static bool is_unfed(const struct machine *machine,
		     const struct device_tree *tree)
{
	return machine->counters != COUNTERS_PRESENT &&
	       !tree_has_active_probe(tree);
}

static int print_sources(struct etop *etop, struct machine *machine)
{
	struct device_tree tree = { 0 };
	int err = tree_read(&tree, etop, 0);

	machine->unfed = is_unfed(machine, &tree);
	if (tree.probe_count)
		print_probes(&tree);
	tree_free(&tree);
	return err;
}

static int print_module(struct etop *etop, struct machine *machine)
{
	static int (*const of_counters[])(struct etop *) = {
		print_signals,
		print_domains,
		print_cores,
		print_core_types,
	};
	int err = print_health(etop);

	if (!err)
		err = print_packages(etop);
	for (size_t i = 0; i < ARRAY_SIZE(of_counters); i++)
		if (!err && machine->counters == COUNTERS_PRESENT)
			err = of_counters[i](etop);
	return err ? err : print_sources(etop, machine);
}

/* A module that answers knows best. */
static enum counters counters_of(struct etop *etop)
{
	struct etop_cursor cursor = { 0 };
	struct etop_domain domain;

	return etop_next_domain(etop, &cursor, &domain, sizeof(domain)) ?
		       COUNTERS_PRESENT :
		       COUNTERS_ABSENT;
}

static bool leads_its_die(int cpu)
{
	struct text cpus = sysfs_read(
		"/sys/devices/system/cpu/cpu%d/topology/die_cpus_list", cpu);

	return cpus.chars[0] && strtol(cpus.chars, NULL, 10) == cpu;
}

static void print_registers(const struct cpu *identity)
{
	const struct energy_msr *msrs = energy_msrs(identity);
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	uint64_t value;
	int err = read_msr(0, msrs->number, &value);

	if (err && err != -EIO) {
		puts("\nFor the raw counters: sudo modprobe msr && sudo etop doctor");
		return;
	}

	printf("\n%4s %-8s %10s %s\n", "CPU", "REGISTER", "MSR", "RAW");
	for (int cpu = 0; cpu < cpus; cpu++) {
		if (!leads_its_die(cpu))
			continue;
		for (const struct energy_msr *msr = msrs; msr->name; msr++)
			printf("%4d %-8s %10s %s\n", cpu, msr->name,
			       hex_text(msr->number).chars,
			       read_msr(cpu, msr->number, &value) ?
				       "faults" :
				       hex_text(value).chars);
	}
}

static int examine(double verify_s)
{
	struct etop *etop = etop_open();
	struct machine machine = machine_examine(etop ? 0 : -errno);
	struct diagnosis verdict;
	int status = 0;

	if (etop)
		machine.counters = counters_of(etop);
	print_facts(&machine);
	if (etop)
		machine.open_error = print_module(etop, &machine);
	else
		print_registers(&machine.cpu);

	verdict = diagnose(&machine);
	if (verdict.obstacle != OBSTACLE_NONE) {
		printf("\netop cannot run: %s.\n%s\n", verdict.cause,
		       verdict.remedy);
		status = EXIT_FAILURE;
	} else if (verify_s > 0 && machine.counters != COUNTERS_PRESENT) {
		puts("\nNothing to verify: that takes the CPU's own counters.");
		status = EXIT_INCONCLUSIVE;
	} else if (verify_s > 0) {
		status = verify(etop, machine.cpu.simulated, verify_s);
	} else {
		printf("\n%s.\n", verdict.cause);
	}
	etop_close(etop);
	return status;
}

static int examine_for_json(void)
{
	struct etop *etop = etop_open();
	struct machine machine = machine_examine(etop ? 0 : -errno);
	struct device_tree tree = { 0 };
	struct diagnosis verdict;
	struct etop_info info;

	if (etop) {
		machine.counters = counters_of(etop);
		machine.open_error = etop_get_info(etop, &info, sizeof(info)) ?:
					     tree_read(&tree, etop, 0);
		machine.unfed = is_unfed(&machine, &tree);
	}
	verdict = diagnose(&machine);
	doctor_write_json(&machine, etop && !machine.open_error ? &info : NULL,
			  verdict);
	tree_free(&tree);
	etop_close(etop);
	return verdict.obstacle == OBSTACLE_NONE ? 0 : EXIT_FAILURE;
}

int doctor_main(int argc, char **argv)
{
	struct doctor_request request = { 0 };

	if (flags_parse(&doctor_syntax, &request, argc, argv))
		return EXIT_USAGE;
	return request.json ? examine_for_json() : examine(request.verify_s);
}
