// SPDX-License-Identifier: GPL-2.0-only
/* Counts what each thread does on the PMU, and restates its runs by that. */
#include "kernel.h"
#include "policy_maps.h"

char LICENSE[] SEC("license") = "GPL";

const volatile struct policy_settings settings;

/* Only offers touch these, and no two of them overlap. */
struct policy_scale usual = { POLICY_ONE, POLICY_ONE };
struct policy_mean mean;

/* The same goes for this, which spares a thread's later runs the look-up. */
#define RECENT_THREADS 256

static struct recent {
	__u64 key;
	__u64 until; /* runs that end before this are of the same round */
	struct policy_scale scale;
	bool guessed;
} recent[RECENT_THREADS];

/* Every ID is below PID_MAX_LIMIT. */
#define TID_BITS 22

/* The loader sets the size of this map and the next. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(map_flags, BPF_F_PRESERVE_ELEMS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} events SEC(".maps");

/* Runs are offered after their thread has ended, so its entry must age out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, __u64);
	__type(value, struct policy_thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct policy_cpu);
} cpus SEC(".maps");

/* One word, since hashing is most of a look-up. */
static __always_inline __u64 key_of(__u32 tid, __u64 birth_ns)
{
	return birth_ns << TID_BITS | tid;
}

static __always_inline struct policy_cpu *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&cpus, &only);
}

/* Up to a jiffy behind. That tells when to read, for a tenth of the cost. */
static __always_inline __u64 rough_now(struct policy_cpu *cpu)
{
	__u64 jiffies = bpf_jiffies64();

	if (jiffies != cpu->jiffies) {
		cpu->jiffies = jiffies;
		cpu->now = bpf_ktime_get_ns();
	}
	return cpu->now;
}

/* Negative if this CPU was given no events. */
static __always_inline __s64 read_event(__u32 event)
{
	__u32 index = policy_event_index(bpf_get_smp_processor_id(), event);

	return (__s64)bpf_perf_event_read(&events, index);
}

/* Returns false, and leaves @counts alone, if the group has not run since. */
static __always_inline bool read_group(struct policy_counts *counts)
{
	__s64 clock = read_event(POLICY_GROUP_CLOCK);

	if (clock <= (__s64)counts->time)
		return false;
	counts->time = clock;
	for (int role = 0; role < POLICY_ROLES; role++)
		if (settings.factors[role])
			counts->events[role] = read_event(role);
	return true;
}

/* Tells a group that has ended from one that waits for its turn on the PMU. */
static __always_inline bool is_blind(struct policy_cpu *cpu)
{
	__s64 before = cpu->lone_clock;

	cpu->lone_clock = read_event(POLICY_LONE_CLOCK);
	return cpu->lone_clock <= before;
}

static __always_inline struct policy_thread *
thread_of(struct policy_cpu *cpu, const struct task_struct *task)
{
	__u64 key = key_of(task->pid, task->start_time);
	struct policy_thread *thread = bpf_map_lookup_elem(&threads, &key);

	if (!thread) {
		struct policy_thread blank = {};

		bpf_map_update_elem(&threads, &key, &blank, BPF_NOEXIST);
		thread = bpf_map_lookup_elem(&threads, &key);
		cpu->lost += !thread;
	}
	return thread;
}

static __always_inline void count(struct policy_cpu *cpu,
				  const struct task_struct *task)
{
	struct policy_reader *reader = &cpu->reader;
	struct policy_counts counts = reader->last;
	struct policy_thread *thread = NULL;
	__u64 now = bpf_ktime_get_ns();
	bool ran = read_group(&counts);

	cpu->now = now;
	cpu->blind = !ran && is_blind(cpu);
	if (reader->read_at) {
		cpu->elapsed_ns += now - reader->read_at;
		cpu->counting_ns += counts.time - reader->last.time;
	}
	if (ran && reader->unbroken && task->pid)
		thread = thread_of(cpu, task);
	if (thread)
		thread->runs_guest = task->gtime;
	policy_count(reader, thread, &counts, now);
}

struct switch_arguments {
	__u64 preempt;
	struct task_struct *prev;
};

SEC("tp_btf/sched_switch")
int etop_pmu_switch(struct switch_arguments *arguments)
{
	struct policy_cpu *cpu = this_cpu();

	if (cpu && policy_reads_switch(&cpu->reader, rough_now(cpu)))
		count(cpu, arguments->prev);
	return 0;
}

/* For tasks that keep their CPU. It rides on interrupts that come anyway. */
SEC("tp_btf/hrtimer_expire_entry")
int etop_pmu_timer(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct policy_cpu *cpu;

	if (!task->pid)
		return 0;
	cpu = this_cpu();
	if (cpu && policy_reads_timer(&cpu->reader, rough_now(cpu)))
		count(cpu, task);
	return 0;
}

/* The scale factors of a thread's run that ended at @end. */
static __always_inline const struct recent *judge(__u64 key, __u64 end)
{
	struct recent *entry = &recent[key % RECENT_THREADS];
	struct policy_thread *thread;
	__u32 factors[POLICY_ROLES];
	__u64 now;

	if (entry->key == key && end < entry->until)
		return entry;

	thread = bpf_map_lookup_elem(&threads, &key);
	now = bpf_ktime_get_ns();
	for (int role = 0; role < POLICY_ROLES; role++)
		factors[role] = settings.factors[role];
	entry->key = key;
	entry->until = now + POLICY_ROUND_END_NS;
	entry->scale =
		policy_judge_any(thread, &usual, &mean, factors, end, now);
	entry->guessed = !thread || !thread->judged_at || thread->runs_guest;
	return entry;
}

SEC("raw_tp.w/etop_offer")
int etop_pmu_offer(struct etop_offer *volatile *arguments)
{
	struct etop_offer *offer = arguments[0];
	const struct recent *entry = judge(
		key_of(offer->who.tid, offer->who.birth_ns), offer->end_ns);
	struct policy_cpu *cpu = this_cpu();

	if (cpu) {
		cpu->offered++;
		cpu->guessed += entry->guessed;
	}
	/* Kept across the calls, it could be spilled, and the verifier lose it. */
	offer = arguments[0];
	offer->cpu_work_ns =
		policy_weighted(offer->runtime_ns, entry->scale.cpu);
	offer->dram_work_ns =
		policy_weighted(offer->runtime_ns, entry->scale.dram);
	return 0;
}
