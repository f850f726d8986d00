/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As much of a kernel as the module's rules for recording and ticking need. One
 * thread plays all CPUs in turn, so locks and barriers do nothing.
 */
#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "base.h"
#include "attribute/lane.h"

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define __init
#define __ro_after_init
#define ____cacheline_aligned
#define noinline
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define BIT(number) (1U << (number))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

#define module_param_named(...)
#define MODULE_PARM_DESC(...)
#define pr_err(...) fprintf(stderr, __VA_ARGS__)
#define kvcalloc(count, size, flags) calloc(count, size)
#define kvfree free

#define READ_ONCE(variable) (variable)
#define WRITE_ONCE(variable, value) ((variable) = (value))
#define smp_load_acquire(pointer) (*(pointer))
#define smp_store_release(pointer, value) (*(pointer) = (value))
#define smp_mb() ((void)0)
#define smp_mb__before_atomic smp_mb
#define smp_mb__after_atomic smp_mb
#define cpu_relax smp_mb

typedef char raw_spinlock_t;
#define raw_spin_lock(lock) ((void)(lock))
#define raw_spin_lock_init raw_spin_lock
#define raw_spin_lock_irq raw_spin_lock
#define raw_spin_unlock raw_spin_lock
#define raw_spin_unlock_irq raw_spin_lock
#define raw_spin_lock_irqsave(lock, flags) ((flags) = 0)
#define raw_spin_unlock_irqrestore(lock, flags) ((void)(flags))
#define lockdep_assert_held(lock) ((void)0)

struct list_head {
	struct list_head *next, *prev;
};

/* The module's headers name these, and nothing here calls them. */
u64 mul_u64_u32_shr(u64 value, u32 factor, unsigned int shift);
int rdmsrl_safe(u32 msr, u64 *value);

struct task_struct {
	struct etop_payer payer;
	unsigned int cpu;
};

#define is_idle_task(task) (!(task))
#define task_cpu(task) ((task)->cpu)
#define current ((struct task_struct *)NULL)

/* In place of kmod/accounts/tasks.h. */
#define _ETOP_TASKS_H
#define etop_payer_of(task) ((struct etop_payer *)&(task)->payer)

enum hrtimer_restart {
	HRTIMER_NORESTART,
	HRTIMER_RESTART
};

struct hrtimer {
	enum hrtimer_restart (*function)(struct hrtimer *timer);
	s64 expires;
	int place; /* in the queue, or 0 */
};

/* Each meter has its own, and the calls below work on the one in @kernel. */
struct kernel {
	s64 now;
	unsigned int nr_cpus;
	struct hrtimer *queue[1 + MAX_CPUS]; /* a heap, from 1 on */
	int nr_timers;
	struct call *calls; /* IPIs on their way */
};

extern struct kernel *kernel;

#define ktime_get_mono_fast_ns() ((u64)kernel->now)
extern unsigned int tsc_khz;
#define rdtsc() 0

#define hrtimer_setup(timer, callback, clock, mode) \
	((timer)->function = (callback))
#define hrtimer_start(timer, time, mode) start_timer(timer, (s64)(time))
#define hrtimer_set_expires(timer, time) ((timer)->expires = (s64)(time))
#define hrtimer_try_to_cancel cancel_timer
#define hrtimer_cancel cancel_timer

void start_timer(struct hrtimer *timer, s64 time);
void cancel_timer(struct hrtimer *timer);
void fire_timer(struct hrtimer *timer);

static inline struct hrtimer *first_timer(void)
{
	return kernel->nr_timers ? kernel->queue[1] : NULL;
}

typedef struct call {
	void (*function)(void *data);
	void *data;
	struct call *next;
} call_single_data_t;

#define INIT_CSD(call_, function_, data_) \
	(*(call_) = (struct call){ .function = (function_), .data = (data_) })
#define smp_call_function_single_async(cpu, call) \
	((call)->next = kernel->calls, kernel->calls = (call))

/* A variable for each CPU is a pointer to an array. */
#define DECLARE_PER_CPU_ALIGNED(type, name) extern type *name
#define DEFINE_PER_CPU_ALIGNED(type, name) type *name
#define per_cpu(name, id) ((name)[id])
#define per_cpu_ptr(pointer, id) (*(pointer) + (id))

struct cpumask {
	u64 words[MAX_CPUS / 64];
};

#define nr_cpu_ids (kernel->nr_cpus)
#define cpumask_set_cpu(id, mask) \
	((mask)->words[(id) / 64] |= 1ULL << (id) % 64)
#define cpumask_clear_cpu(id, mask) \
	((mask)->words[(id) / 64] &= ~(1ULL << (id) % 64))
#define cpumask_test_cpu(id, mask) ((mask)->words[(id) / 64] >> (id) % 64 & 1)
#define cpumask_first(mask) first_cpu_from(0, mask)
#define cpumask_empty(mask) (cpumask_first(mask) == MAX_CPUS)
#define for_each_possible_cpu(id) for ((id) = 0; (id) < nr_cpu_ids; (id)++)
#define for_each_cpu(id, mask)                            \
	for ((id) = cpumask_first(mask); (id) < MAX_CPUS; \
	     (id) = first_cpu_from((id) + 1, mask))

/* Returns MAX_CPUS if there is none. */
static inline unsigned int first_cpu_from(unsigned int id,
					  const struct cpumask *mask)
{
	for (; id < MAX_CPUS; id = (id / 64 + 1) * 64)
		if (mask->words[id / 64] >> id % 64)
			return id +
			       __builtin_ctzll(mask->words[id / 64] >> id % 64);
	return MAX_CPUS;
}

#endif /* BENCH_KERNEL_H */
