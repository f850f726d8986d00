/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Power is in milliwatts and time in nanoseconds, so energy is in picojoules.
 */
#ifndef ETOP_SIM_H
#define ETOP_SIM_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/types.h>

#define SIM_MAX_PACKAGES 8
#define SIM_MAX_PROCESSES 32768

#define PJ_PER_UJ 1000000
#define PJ_PER_JOULE 1000000000000ULL

/* main.c: locks the whole machine, and brings it up to the present. */
unsigned long sim_enter(void);
void sim_leave(unsigned long flags);

enum sim_domain {
	SIM_PACKAGE,
	SIM_CORES,
	SIM_GPU,
	SIM_DRAM,
	SIM_PSYS
};
#define SIM_DOMAINS (SIM_PSYS + 1)

/* model.c: what kind of CPU this is. Constant while the module is loaded. */
struct sim_model {
	u32 unit_msr;
	u32 unit;
	u32 msr[SIM_DOMAINS]; /* 0 if there is no such register */
	u32 counts_per_joule[SIM_DOMAINS]; /* 0 if the register reads 0 */
};

extern const struct sim_model *sim_model;
extern unsigned int sim_packages;

int sim_model_init(void);
void sim_model_exit(void);
void sim_set_feature(unsigned int feature, bool present);
unsigned int sim_package_of(unsigned int cpu);
bool sim_has_domain(unsigned int package, enum sim_domain domain);

/* counters.c: what each domain has drawn, and what its register shows. */
struct sim_counter {
	u32 floor_mw;
	u64 true_pj;
	u64 tasks_pj; /* the part of true_pj that tasks drew */
	u64 updated_pj; /* true_pj at the last update */
	u64 shown_pj; /* the same, with noise */
	u32 offset; /* the register, when shown_pj was 0 */
	u32 faults; /* how many more reads will fail */
	u64 reads;
	u64 seen_counts; /* the steps from read to read, breaks apart */
	u32 seen_raw; /* at the last read */
	bool unbroken; /* since then */
};

struct sim_settings {
	u64 update_ns;
	u32 noise_percent;
	bool stopped;
	bool stalled;
	bool hidden;
};

struct sim_power {
	u32 cpu_mw;
	u32 dram_mw;
};

extern struct sim_counter sim_counters[SIM_MAX_PACKAGES][SIM_DOMAINS];
extern struct sim_settings sim_settings;

#define for_each_counter(package, domain)                          \
	for ((package) = 0; (package) < sim_packages; (package)++) \
		for ((domain) = 0; (domain) < SIM_DOMAINS; (domain)++)

void sim_counters_init(void);
void sim_draw_floors(u64 ns);
void sim_draw_task(unsigned int package, struct sim_power power, u64 ns);
void sim_draw_awake(unsigned int package, u64 pj);
void sim_update_counters(u64 updates);
u32 sim_raw(unsigned int package, enum sim_domain domain);
u32 sim_read_raw(unsigned int package, enum sim_domain domain);
u64 sim_seen_uj(unsigned int package, enum sim_domain domain);
void sim_set_raw(unsigned int package, enum sim_domain domain, u32 raw);

/* tasks.c: who runs where, at what power. */
struct sim_process {
	struct hlist_node node;
	const struct signal_struct *signal; /* a key, never followed */
	pid_t pid;
	unsigned int threads;
	u64 cpu_pj;
	u64 dram_pj;
	u64 runtime_ns;
};

/* What a CPU is running. */
struct sim_load {
	struct sim_process *process; /* NULL if it is idle */
	struct sim_power power;
	u32 speed_percent; /* 0 if the task has none of its own */
};

extern struct sim_power sim_default_power;

int sim_tasks_init(void);
void sim_tasks_exit(void);
void sim_task_add(struct task_struct *task, struct task_struct *parent);
void sim_task_remove(struct task_struct *task);
void sim_task_rename(struct task_struct *task, const char *comm);
void sim_task_run(struct task_struct *task);
struct sim_load sim_load_of(unsigned int cpu);
int sim_set_task_power(struct task_struct *task, struct sim_power power);
int sim_set_task_speed(struct task_struct *task, u32 percent);
int sim_set_name_power(const char *comm, struct sim_power power);
const struct sim_process *sim_nth_process(unsigned int n);

/* power.c: what tasks draw, given where, how fast and beside whom they run. */
struct sim_laws {
	u32 awake_mw;
	u32 tail_us;
	u32 sibling_percent;
	u32 efficient_percent;
	u32 outside_percent;
	u32 cap_mw; /* 0 if there is none */
	u32 page_fault_nj;
};

struct sim_cpu {
	unsigned int package;
	struct sim_cpu *core; /* the first CPU of its core */
	u32 speed_percent;
	struct sim_load load;
	u64 tasks_pj; /* the CPU energy of all tasks that ran here */
	u64 busy_ns;
	u64 work_ns; /* busy_ns, times the speed */
	u64 reads; /* of its own registers */

	/* In the first CPU of a core only. */
	unsigned int busy_siblings;
	u64 core_pj;
	u64 core_shown_pj;
};

struct sim_package {
	unsigned int busy_cpus;
	u64 wanted_mw; /* what its tasks would draw without a cap */
	u64 allowed_mw;
	u64 throttled_ns;
	struct sim_process *last; /* the last to run */
	u64 tail_ns; /* how much longer it stays awake */
};

extern struct sim_laws sim_laws;
extern struct sim_package sim_package_states[SIM_MAX_PACKAGES];
DECLARE_PER_CPU(struct sim_cpu, sim_cpus);

void sim_power_init(void);
void sim_draw_tasks(u64 ns);
void sim_draw_page_fault(void);

/* signals.c: what a CPU tells of itself, besides the energy of its package. */
int sim_signals_init(void);
void sim_signals_exit(void);
bool sim_is_efficient(unsigned int cpu);
bool sim_is_signal_msr(u32 msr);
int sim_read_signal(u32 msr, u64 *value);

/* msr.c */
struct kprobe;
void sim_after_probe(struct kprobe *probe, struct pt_regs *regs,
		     unsigned long flags);
int sim_msr_init(void);
void sim_msr_exit(void);

/* control.c */
void sim_control_init(void);
void sim_control_exit(void);

#endif /* ETOP_SIM_H */
