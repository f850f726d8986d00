/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Power is in milliwatts and time in nanoseconds, so energy is in picojoules.
 */
#ifndef ETOP_SIM_H
#define ETOP_SIM_H

#include <linux/sched.h>
#include <linux/types.h>

#define SIM_MAX_PACKAGES 8
#define SIM_MAX_PROCESSES 32768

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
void sim_update_counters(u64 updates);
u32 sim_raw(unsigned int package, enum sim_domain domain);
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

extern struct sim_power sim_default_power;

int sim_tasks_init(void);
void sim_tasks_exit(void);
void sim_task_add(struct task_struct *task, struct task_struct *parent);
void sim_task_remove(struct task_struct *task);
void sim_task_rename(struct task_struct *task, const char *comm);
void sim_task_run(struct task_struct *task);
void sim_draw_tasks(u64 ns);
int sim_set_task_power(struct task_struct *task, struct sim_power power);
int sim_set_name_power(const char *comm, struct sim_power power);
const struct sim_process *sim_nth_process(unsigned int n);

/* msr.c */
int sim_msr_init(void);
void sim_msr_exit(void);

/* control.c */
void sim_control_init(void);
void sim_control_exit(void);

#endif /* ETOP_SIM_H */
