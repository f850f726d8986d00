// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least that any sampler costs: a pinned timer that reads MSRs and does
 * nothing with them. It learns which, where and how often by listening to etop,
 * so the two cannot drift apart. Write these to the parameter "command":
 *
 *   listen	count each CPU's reads of each MSR
 *   read	make the same reads, from a timer on each CPU that made any
 *   tick	run the same timers without the reads
 *   stop	stop counting, or the timers
 */
#include <linux/hrtimer.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>
#include <asm/msr.h>
#include <trace/events/sched.h>

#define MAX_MSRS 15

/* The reads repeat after this many ticks. */
#define SLOTS 1024

/* A CPU that reads less often than this has only been asked in passing. */
#define LONGEST_PERIOD_NS (100 * NSEC_PER_MSEC)

/*
 * So many gaps are a tenth short, and then as many a tenth long, as etop's are. An
 * even timer could lock to another, and share its interrupt all the time.
 */
#define SWEEP_GAPS 10

#define TIMER_MODE HRTIMER_MODE_REL_PINNED_HARD

struct sampler {
	struct hrtimer timer;
	u64 period_ns; /* the mean */
	u64 gaps_ns[2]; /* short and long */
	unsigned int ticks;
	u32 msrs[MAX_MSRS];
	u32 reads[MAX_MSRS];
	u32 slots[SLOTS][MAX_MSRS + 1]; /* each ends at 0 */
};

static struct sampler *samplers;
static struct kprobe probes[2];
static u64 listening_ns;
static bool listening;

static int count_read(struct kprobe *probe, struct pt_regs *regs)
{
	struct sampler *sampler = &samplers[smp_processor_id()];
	u32 msr = regs->di;

	for (int i = 0; listening && i < MAX_MSRS; i++) {
		if (sampler->reads[i] && sampler->msrs[i] != msr)
			continue;
		sampler->msrs[i] = msr;
		sampler->reads[i]++;
		return 0;
	}
	WARN_ONCE(listening, "more than %d MSRs are read", MAX_MSRS);
	return 0;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	u64 gap = sampler->gaps_ns[sampler->ticks / SWEEP_GAPS % 2];
	u64 value;

	for (u32 *msr = sampler->slots[sampler->ticks++ % SLOTS]; *msr; msr++)
		rdmsrq_safe(*msr, &value);
	hrtimer_forward(timer, hrtimer_get_expires(timer), gap);
	return HRTIMER_RESTART;
}

/* There is a tick for each read of the MSR that was read most. */
static void plan(struct sampler *sampler, bool with_reads)
{
	u32 most = 0;

	for (int i = 0; i < MAX_MSRS; i++)
		most = max(most, sampler->reads[i]);
	sampler->period_ns = most ? listening_ns / most : U64_MAX;
	sampler->gaps_ns[0] = sampler->period_ns - sampler->period_ns / 10;
	sampler->gaps_ns[1] = sampler->period_ns + sampler->period_ns / 10;

	for (int slot = 0; most && slot < SLOTS; slot++) {
		u32 *next = sampler->slots[slot];

		for (int i = 0; with_reads && i < MAX_MSRS; i++) {
			u32 share = DIV_ROUND_CLOSEST(sampler->reads[i] * SLOTS,
						      most);

			if (slot * share % SLOTS < share)
				*next++ = sampler->msrs[i];
		}
		*next = 0;
	}
}

static void start_here(void *with_reads)
{
	struct sampler *sampler = &samplers[smp_processor_id()];

	plan(sampler, with_reads);
	if (sampler->period_ns <= LONGEST_PERIOD_NS)
		hrtimer_start(&sampler->timer, sampler->period_ns, TIMER_MODE);
}

/* The newest probe of a function runs first, so before the simulator's. */
static int listen(void)
{
	struct kprobe *both[] = { &probes[0], &probes[1] };
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu)
		memset(samplers[cpu].reads, 0, sizeof(samplers[cpu].reads));
	probes[0] = (struct kprobe){ .symbol_name = "native_read_msr",
				     .pre_handler = count_read };
	probes[1] = (struct kprobe){ .symbol_name = "native_read_msr_safe",
				     .pre_handler = count_read };
	err = register_kprobes(both, ARRAY_SIZE(both));
	listening = !err;
	listening_ns = ktime_get_ns();
	return err;
}

static void stop(void)
{
	struct kprobe *both[] = { &probes[0], &probes[1] };
	unsigned int cpu;

	if (listening) {
		listening = false;
		listening_ns = ktime_get_ns() - listening_ns;
		unregister_kprobes(both, ARRAY_SIZE(both));
	}
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&samplers[cpu].timer);
}

static int obey(const char *command, const struct kernel_param *parameter)
{
	if (!samplers)
		return -EINVAL;
	stop();
	if (sysfs_streq(command, "listen"))
		return listen();
	if (sysfs_streq(command, "read"))
		on_each_cpu(start_here, samplers, true);
	else if (sysfs_streq(command, "tick"))
		on_each_cpu(start_here, NULL, true);
	else if (!sysfs_streq(command, "stop"))
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops command_ops = { .set = obey };
module_param_cb(command, &command_ops, NULL, 0200);

/*
 * A tracepoint calls its only probe directly, and two or more in a loop. The
 * simulator has the first, so etop's would be blamed for the loop as well.
 */
static struct tracepoint *switches;

static void ignore_switch(void *data, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
}

static void __init find_switches(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		switches = tracepoint;
}

static int __init bare_init(void)
{
	unsigned int cpu;
	int err;

	check_trace_callback_type_sched_switch(ignore_switch);
	for_each_kernel_tracepoint(find_switches, NULL);
	if (!switches)
		return -ENOENT;
	samplers = vzalloc(nr_cpu_ids * sizeof(*samplers));
	if (!samplers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		hrtimer_init(&samplers[cpu].timer, CLOCK_MONOTONIC, TIMER_MODE);
		samplers[cpu].timer.function = tick;
	}
	err = tracepoint_probe_register(switches, ignore_switch, NULL);
	if (err)
		vfree(samplers);
	return err;
}
module_init(bare_init);

static void __exit bare_exit(void)
{
	tracepoint_probe_unregister(switches, ignore_switch, NULL);
	tracepoint_synchronize_unregister();
	stop();
	vfree(samplers);
}
module_exit(bare_exit);

MODULE_DESCRIPTION("A bare timer that reads MSRs, to compare etop's cost with");
MODULE_LICENSE("GPL");
