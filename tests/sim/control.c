// SPDX-License-Identifier: GPL-2.0-only
/* The simulator's files in debugfs, which README.md describes. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "sim.h"

#define MAX_SPEED_PERCENT 400

static const char *const domain_names[SIM_DOMAINS] = {
	[SIM_PACKAGE] = "package", [SIM_CORES] = "cores", [SIM_GPU] = "gpu",
	[SIM_DRAM] = "dram",	   [SIM_PSYS] = "psys",
};

static struct dentry *folder;

static void set_floor(unsigned int package, enum sim_domain domain, u32 mw)
{
	sim_counters[package][domain].floor_mw = mw;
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

/* The caller is in an RCU read section. */
static struct task_struct *find_task(int tid)
{
	return tid ? pid_task(find_vpid(tid), PIDTYPE_PID) : current;
}

static int set_task(const char *args)
{
	struct sim_power power;
	int tid, err;

	if (sscanf(args, "%d %u %u", &tid, &power.cpu_mw, &power.dram_mw) != 3)
		return -EINVAL;
	rcu_read_lock();
	err = sim_set_task_power(find_task(tid), power);
	rcu_read_unlock();
	return err;
}

static int set_name(const char *args)
{
	char comm[TASK_COMM_LEN];
	struct sim_power power;

	if (sscanf(args, "%15s %u %u", comm, &power.cpu_mw, &power.dram_mw) < 3)
		return -EINVAL;
	return sim_set_name_power(comm, power);
}

static int set_update(const char *args)
{
	u32 us;

	if (kstrtou32(args, 0, &us) || !us)
		return -EINVAL;
	sim_settings.update_ns = (u64)us * NSEC_PER_USEC;
	return 0;
}

static int set_speed(const char *args)
{
	int id, err = 0;
	char whose[8];
	u32 percent;

	if (sscanf(args, "%7s %d %u", whose, &id, &percent) != 3 || !percent ||
	    percent > MAX_SPEED_PERCENT)
		return -EINVAL;

	if (!strcmp(whose, "task")) {
		rcu_read_lock();
		err = sim_set_task_speed(find_task(id), percent);
		rcu_read_unlock();
	} else if (strcmp(whose, "cpu")) {
		err = -EINVAL;
	} else if (id < 0 || id >= nr_cpu_ids) {
		err = -ENXIO;
	} else {
		per_cpu(sim_cpus, id).speed_percent = percent;
	}
	return err;
}

static int set_number(const char *verb, const char *args)
{
	static const struct {
		const char *verb;
		u32 *number;
		u32 max;
	} numbers[] = {
		{ "noise", &sim_settings.noise_percent, 100 },
		{ "awake", &sim_laws.awake_mw, U32_MAX },
		{ "tail", &sim_laws.tail_us, U32_MAX },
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
		if (kstrtou32(args, 0, &value) || value > numbers[i].max)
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
			sim_update_counters(1);
		return 0;
	}
	return -EINVAL;
}

static int run_command(char *args)
{
	const char *verb = strsep(&args, " ");

	if (!args)
		return flip_switch(verb);
	if (!strcmp(verb, "default"))
		return set_default(args);
	if (!strcmp(verb, "task"))
		return set_task(args);
	if (!strcmp(verb, "name"))
		return set_name(args);
	if (!strcmp(verb, "update"))
		return set_update(args);
	if (!strcmp(verb, "speed"))
		return set_speed(args);
	if (!strcmp(verb, "floor"))
		return set_counters(args, set_floor);
	if (!strcmp(verb, "raw"))
		return set_counters(args, sim_set_raw);
	if (!strcmp(verb, "fault"))
		return set_counters(args, set_faults);
	return set_number(verb, args);
}

static ssize_t control_write(struct file *file, const char __user *text,
			     size_t size, loff_t *position)
{
	unsigned long flags;
	char line[80] = "";
	int err;

	if (size >= sizeof(line))
		return -E2BIG;
	if (copy_from_user(line, text, size))
		return -EFAULT;

	flags = sim_enter();
	err = run_command(strim(line));
	sim_leave(flags);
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
	folder = debugfs_create_dir("etop_sim", NULL);
	debugfs_create_file("control", 0200, folder, NULL, &control_fops);
	debugfs_create_file("domains", 0400, folder, NULL, &domains_fops);
	debugfs_create_file("cpus", 0400, folder, NULL, &cpus_fops);
	debugfs_create_file("processes", 0400, folder, NULL, &processes_fops);
}

void sim_control_exit(void)
{
	debugfs_remove_recursive(folder);
}
