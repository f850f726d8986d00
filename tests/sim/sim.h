/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Power is in milliwatts and time in nanoseconds, so energy is in picojoules.
 */
#ifndef ETOP_SIM_H
#define ETOP_SIM_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/time64.h>
#include <linux/types.h>

#define SIM_MAX_PACKAGES 8
#define SIM_MAX_PROCESSES 32768

#define PJ_PER_UJ 1000000
#define PJ_PER_JOULE 1000000000000ULL

/* main.c: locks the whole machine, and brings it up to the present. */
unsigned long sim_enter(void);
void sim_leave(unsigned long flags);
void sim_draw_until(u64 time_ns);
void sim_reconsider(void);
int sim_watch_interrupts(void);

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
	u32 idle_mw;
	u64 true_pj;
	u64 tasks_pj; /* the part of true_pj that tasks drew */
	u64 updated_pj; /* true_pj at the last update */
	u64 shown_pj; /* the same, with noise */
	s64 wander_pj; /* what the next update adds to the truth */
	u32 offset; /* the register, when shown_pj was 0 */
	u32 faults; /* how many more reads will fail */
	u64 reads;
	u64 seen_counts; /* the steps from read to read, breaks apart */
	u32 seen_raw; /* at the last read */
	bool unbroken; /* since then */
};

struct sim_settings {
	u32 update_us;
	u32 late_us;
	u32 skip_percent;
	u32 noise_percent;
	u32 wander_percent;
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
void sim_draw_idle_power(u64 from_ns, u64 to_ns);
void sim_draw_task(unsigned int package, struct sim_power power, u64 ns);
void sim_draw_base_active(unsigned int package, u64 pj);
void sim_draw_idle(unsigned int package, u64 cores_pj, u64 base_active_pj);
void sim_update_counters(unsigned int package, u64 updates);
u32 sim_raw(unsigned int package, enum sim_domain domain);
u32 sim_read_raw(unsigned int package, enum sim_domain domain);
u64 sim_seen_uj(unsigned int package, enum sim_domain domain);
void sim_set_raw(unsigned int package, enum sim_domain domain, u32 raw);

/* updates.c: when the counters move. */
extern u64 sim_next_update_ns;

void sim_plan_updates(u64 now_ns);
void sim_make_updates(u64 now_ns);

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

/* What a thread can have of its own, besides power. All are percentages. */
enum sim_trait {
	SIM_SPEED,
	SIM_SIBLING,
	SIM_EXPONENT,
	SIM_MEMORY
};
#define SIM_TRAITS (SIM_MEMORY + 1)

struct sim_nature {
	struct sim_power power;
	bool has_power; /* or else it draws the default */
	u16 traits[SIM_TRAITS]; /* 0 where it has none */
};

/* What a CPU is running. */
struct sim_load {
	struct sim_process *process; /* NULL if it is idle */
	struct sim_nature nature;
};

extern struct sim_power sim_default_power;

int sim_tasks_init(void);
void sim_tasks_exit(void);
void sim_task_add(struct task_struct *task, struct task_struct *parent);
void sim_task_remove(struct task_struct *task);
void sim_task_rename(struct task_struct *task, const char *comm);
void sim_task_run(struct task_struct *task);
struct sim_load sim_load_of(unsigned int cpu);
int sim_change_task(struct task_struct *task, const struct sim_nature *change);
int sim_change_name(const char *comm, const struct sim_nature *change);
const struct sim_process *sim_nth_process(unsigned int n);

/* laws.c: what tasks draw, given where, how fast and beside whom they run. */
struct sim_laws {
	u32 base_active_mw;
	u32 tail_us;
	u32 wakeup_us;
	u32 interrupt_mw;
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
	struct sim_power power; /* that of its load, by the laws */
	u32 speed; /* likewise, in thousandths of the base */
	u64 tasks_pj; /* the CPU energy of all tasks that ran here */
	u64 busy_ns;
	u64 work_ns; /* busy_ns, times the speed */
	u64 reads; /* of its own registers */

	/* While it runs no task. */
	unsigned int interrupts; /* how many it is inside */
	u64 interrupt_ns;
	u64 interrupt_pj;
	u64 wakeups;
	u64 wakeup_pj;

	/* In the first CPU of a core only. */
	unsigned int busy_siblings;
	u64 core_pj;
	u64 core_shown_pj;
};

struct sim_package {
	unsigned int busy_cpus;
	u32 memory_percent; /* of its bandwidth, that its tasks ask for */
	bool throttled;
	u64 throttled_ns;
	struct sim_process *last; /* the last to run */
	u64 tail_ns; /* how much longer it stays active */
	struct sim_cpu *waker; /* the last to be interrupted while idle */
	u64 wakeup_ns; /* how much longer that keeps it active */
	u64 skipped; /* the number of the last update that it skipped */
};

extern struct sim_laws sim_laws;
extern struct sim_package sim_package_states[SIM_MAX_PACKAGES];
DECLARE_PER_CPU(struct sim_cpu, sim_cpus);

/* Set by whoever changes what the laws depend on. */
extern bool sim_laws_stale;

void sim_laws_init(void);
void sim_apply_laws(void);

/* power.c: who the energy goes to. */
void sim_draw_tasks(u64 ns);
void sim_draw_page_fault(void);

/* signals.c: what a CPU tells of itself, besides the energy of its package. */
int sim_signals_init(void);
void sim_signals_exit(void);
bool sim_is_efficient(unsigned int cpu);
bool sim_is_signal_msr(u32 msr);
int sim_read_signal(u32 msr, u64 *value);

/* msr.c, or on arm64 hwmon.c: where the energy shows. */
struct kprobe;
void sim_after_probe(struct kprobe *probe, struct pt_regs *regs,
		     unsigned long flags);
int sim_meter_init(void);
void sim_meter_exit(void);

/* control.c */
void sim_control_init(void);
void sim_control_exit(void);

#endif /* ETOP_SIM_H */
