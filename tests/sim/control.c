// SPDX-License-Identifier: GPL-2.0-only
/* The simulator's files in debugfs, which README.md describes. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "sim.h"

#define MAX_TRAIT_PERCENT 400

static const char *const domain_names[SIM_DOMAINS] = {
	[SIM_PACKAGE] = "package", [SIM_CORES] = "cores", [SIM_GPU] = "gpu",
	[SIM_DRAM] = "dram",	   [SIM_PSYS] = "psys",
};

static const char *const trait_names[SIM_TRAITS] = {
	[SIM_SPEED] = "speed",
	[SIM_SIBLING] = "sibling",
	[SIM_EXPONENT] = "exponent",
	[SIM_MEMORY] = "memory",
};

static struct dentry *directory;

static void set_idle_power(unsigned int package, enum sim_domain domain, u32 mw)
{
	sim_counters[package][domain].idle_mw = mw;
}

static void set_faults(unsigned int package, enum sim_domain domain, u32 reads)
{
	sim_counters[package][domain].faults = reads;
}

static int set_counters(const char *args,
			void (*set)(unsigned int, enum sim_domain, u32))
{
	int wanted, domain;
	char name[16];
	s64 value;

	if (sscanf(args, "%d %15s %lli", &wanted, name, &value) != 3)
		return -EINVAL;
	domain = match_string(domain_names, SIM_DOMAINS, name);
	if (domain < 0 || value < 0 || value > U32_MAX)
		return -EINVAL;
	if (wanted < -1 || wanted >= (int)sim_packages)
		return -ENXIO;

	for (int package = 0; package < sim_packages; package++)
		if (wanted == -1 || wanted == package)
			set(package, domain, value);
	return 0;
}

static int set_default(const char *args)
{
	struct sim_power power;

	if (sscanf(args, "%u %u", &power.cpu_mw, &power.dram_mw) != 2)
		return -EINVAL;
	sim_default_power = power;
	return 0;
}

/* @whose is "task" or "name", and @who a TID or a name to suit. */
static int change_threads(const char *whose, const char *who,
			  const struct sim_nature *change)
{
	int tid, err;

	if (!strcmp(whose, "name"))
		return sim_change_name(who, change);
	if (strcmp(whose, "task") || kstrtoint(who, 10, &tid))
		return -EINVAL;
	rcu_read_lock();
	err = sim_change_task(
		tid ? pid_task(find_vpid(tid), PIDTYPE_PID) : current, change);
	rcu_read_unlock();
	return err;
}

static int set_power(const char *whose, const char *args)
{
	struct sim_nature change = { .has_power = true };
	char who[TASK_COMM_LEN];

	if (sscanf(args, "%15s %u %u", who, &change.power.cpu_mw,
		   &change.power.dram_mw) != 3)
		return -EINVAL;
	return change_threads(whose, who, &change);
}

static int set_cpu_speed(const char *who, u32 percent)
{
	unsigned int id;

	if (kstrtouint(who, 10, &id) || id >= nr_cpu_ids)
		return -ENXIO;
	per_cpu(sim_cpus, id).speed_percent = percent;
	return 0;
}

static int set_trait(enum sim_trait trait, const char *args)
{
	char whose[8], who[TASK_COMM_LEN];
	struct sim_nature change = {};
	u32 percent;

	if (sscanf(args, "%7s %15s %u", whose, who, &percent) != 3 ||
	    !percent || percent > MAX_TRAIT_PERCENT)
		return -EINVAL;
	if (trait == SIM_SPEED && !strcmp(whose, "cpu"))
		return set_cpu_speed(who, percent);
	change.traits[trait] = percent;
	return change_threads(whose, who, &change);
}

static int set_number(const char *verb, const char *args)
{
	static const struct {
		const char *verb;
		u32 *number;
		u32 max;
		u32 min;
	} numbers[] = {
		{ "update", &sim_settings.update_us, U32_MAX, 1 },
		{ "late", &sim_settings.late_us, U32_MAX },
		{ "skip", &sim_settings.skip_percent, 50 },
		{ "wander", &sim_settings.wander_percent, 27 },
		{ "noise", &sim_settings.noise_percent, 100 },
		{ "awake", &sim_laws.base_active_mw, U32_MAX },
		{ "tail", &sim_laws.tail_us, U32_MAX },
		{ "wakeup", &sim_laws.wakeup_us, U32_MAX },
		{ "interrupt", &sim_laws.interrupt_mw, U32_MAX },
		{ "sibling", &sim_laws.sibling_percent, 100 },
		{ "efficient", &sim_laws.efficient_percent, 100 },
		{ "outside", &sim_laws.outside_percent, 100 },
		{ "cap", &sim_laws.cap_mw, U32_MAX },
		{ "pagefault", &sim_laws.page_fault_nj, U32_MAX },
	};
	u32 value;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (strcmp(verb, numbers[i].verb))
			continue;
		if (kstrtou32(args, 0, &value) || value > numbers[i].max ||
		    value < numbers[i].min)
			break;
		*numbers[i].number = value;
		return 0;
	}
	return -EINVAL;
}

static int flip_switch(const char *verb)
{
	static const struct {
		const char *on, *off;
		bool *state;
	} switches[] = {
		{ "stop", "start", &sim_settings.stopped },
		{ "stall", "unstall", &sim_settings.stalled },
		{ "hide", "unhide", &sim_settings.hidden },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		bool on = !strcmp(verb, switches[i].on);

		if (!on && strcmp(verb, switches[i].off))
			continue;
		*switches[i].state = on;
		if (sim_settings.stopped)
			for (int package = 0; package < sim_packages; package++)
				sim_update_counters(package, 1);
		return 0;
	}
	return -EINVAL;
}

static int run_command(char *args)
{
	const char *verb = strsep(&args, " ");
	int trait = match_string(trait_names, SIM_TRAITS, verb);

	if (!args)
		return flip_switch(verb);
	if (!strcmp(verb, "default"))
		return set_default(args);
	if (!strcmp(verb, "task") || !strcmp(verb, "name"))
		return set_power(verb, args);
	if (trait >= 0 && strchr(args, ' '))
		return set_trait(trait, args);
	if (!strcmp(verb, "floor"))
		return set_counters(args, set_idle_power);
	if (!strcmp(verb, "raw"))
		return set_counters(args, sim_set_raw);
	if (!strcmp(verb, "fault"))
		return set_counters(args, set_faults);
	return set_number(verb, args);
}

static ssize_t control_write(struct file *file, const char __user *text,
			     size_t size, loff_t *position)
{
	bool interrupts_count;
	unsigned long flags;
	char line[80] = "";
	int err;

	if (size >= sizeof(line))
		return -E2BIG;
	if (copy_from_user(line, text, size))
		return -EFAULT;

	flags = sim_enter();
	err = run_command(strim(line));
	sim_reconsider();
	interrupts_count = sim_laws.interrupt_mw || sim_laws.wakeup_us;
	sim_leave(flags);
	if (!err && interrupts_count)
		err = sim_watch_interrupts();
	return err ?: size;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int domains_show(struct seq_file *file, void *unused)
{
	unsigned long flags = sim_enter();
	unsigned int package, domain;

	seq_puts(file, "package domain energy_uj tasks_uj raw reads seen_uj\n");
	for_each_counter(package, domain) {
		const struct sim_counter *counter =
			&sim_counters[package][domain];

		if (sim_has_domain(package, domain))
			seq_printf(file, "%u %s %llu %llu %u %llu %llu\n",
				   package, domain_names[domain],
				   counter->true_pj / PJ_PER_UJ,
				   counter->tasks_pj / PJ_PER_UJ,
				   sim_raw(package, domain), counter->reads,
				   sim_seen_uj(package, domain));
	}
	sim_leave(flags);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(domains);

static int cpus_show(struct seq_file *file, void *unused)
{
	unsigned long flags = sim_enter();
	unsigned int id;

	seq_puts(file, "cpu tasks_uj core_uj reads\n");
	for_each_present_cpu(id) {
		const struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		seq_printf(file, "%u %llu %llu %llu\n", id,
			   cpu->tasks_pj / PJ_PER_UJ,
			   cpu->core->core_pj / PJ_PER_UJ, cpu->reads);
	}
	sim_leave(flags);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cpus);

static int interrupts_show(struct seq_file *file, void *unused)
{
	unsigned long flags = sim_enter();
	unsigned int id;

	seq_puts(file, "cpu work_uj work_ns wakeups wakeups_uj\n");
	for_each_present_cpu(id) {
		const struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		seq_printf(file, "%u %llu %llu %llu %llu\n", id,
			   cpu->interrupt_pj / PJ_PER_UJ, cpu->interrupt_ns,
			   cpu->wakeups, cpu->wakeup_pj / PJ_PER_UJ);
	}
	sim_leave(flags);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(interrupts);

/* Takes the lock for one row at a time, so as not to hold up any timer. */
static bool read_process(unsigned int n, struct sim_process *copy)
{
	unsigned long flags = sim_enter();
	const struct sim_process *process = sim_nth_process(n);

	if (process)
		*copy = *process;
	sim_leave(flags);
	return process;
}

static int processes_show(struct seq_file *file, void *unused)
{
	struct sim_process process;

	seq_puts(file, "pid threads cpu_uj dram_uj runtime_ns\n");
	for (unsigned int n = 0;
	     !seq_has_overflowed(file) && read_process(n, &process); n++)
		seq_printf(file, "%d %u %llu %llu %llu\n", process.pid,
			   process.threads, process.cpu_pj / PJ_PER_UJ,
			   process.dram_pj / PJ_PER_UJ, process.runtime_ns);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(processes);

void sim_control_init(void)
{
	directory = debugfs_create_dir("etop_sim", NULL);
	debugfs_create_file("control", 0200, directory, NULL, &control_fops);
	debugfs_create_file("domains", 0400, directory, NULL, &domains_fops);
	debugfs_create_file("cpus", 0400, directory, NULL, &cpus_fops);
	debugfs_create_file("interrupts", 0400, directory, NULL,
			    &interrupts_fops);
	debugfs_create_file("processes", 0400, directory, NULL,
			    &processes_fops);
}

void sim_control_exit(void)
{
	debugfs_remove_recursive(directory);
}
