// SPDX-License-Identifier: GPL-2.0-only
/*
 * Weighs stacks by energy. A timer notes which stack each thread is in. When
 * the module charges a thread for an interval, some time later, the charge is
 * spread over the samples from that interval and summed by stack.
 *
 * Stacks and sums are in caches, not tables, so that a long recording fills
 * nothing up: the recorder is sent each new stack, and each sum that is evicted.
 */
#include "kernel.h"
#include "profile.h"

#include <bpf/bpf_tracing.h>

#define MOST_THREADS 131072

/* A thread is remembered, for its last charges, until this many more have ended. */
#define MOST_ENDED 32768

/* How many periods of run time a sample may stand for. */
#define REACH 8

#define MOST_STEPS (1 << 20)

char LICENSE[] SEC("license") = "GPL";

struct thread_key {
	__u64 tid;
	__u64 birth_ns;
};

struct thread {
	/* Written by the timer, on the thread's CPU. */
	__u64 newest; /* the serial of its last sample */
	__u64 newest_stack; /* which outlasts that sample */
	/* Written by take_charge(). */
	__u64 cursor; /* a serial near its last charge */
	__u64 unsampled_ns; /* run time since a charge had a sample */
	bool ended;
};

/* The samples of each thread form a list, linked by serials. 0 ends it. */
struct sample {
	__u64 serial;
	__u64 earlier, later;
	__u64 time_ns;
	__u64 stack;
};

struct whole_stack {
	struct profile_stack head;
	__u64 frames[2 * PROFILE_DEPTH];
};

/* Those that are being profiled. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MOST_THREADS);
	__type(key, struct thread_key);
	__type(value, struct thread);
} threads SEC(".maps");

/* A ring, which the recorder makes longer than any charge is late. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct sample);
} samples SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct whole_stack);
} scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

/* For the recorder to open its perf buffers with. No program writes to them. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} sideband SEC(".maps");

const volatile __u32 sample_mask;
const volatile __u64 period_ns;
const volatile __u64 wake_bytes;

/* Set by the recorder. */
__u64 since_ns, until_ns;
__u64 epoch; /* a new one gives all stacks new ids */

/* Read by it. Only take_charge() writes the first two; its calls never overlap. */
struct profile_slot sums[PROFILE_SLOTS];
struct profile_cost lost;
__u64 threads_lost;

/* Set here, and cleared by the recorder. */
bool cpus_changed;

/* Any CPU may overwrite an entry: at worst, a stack is sent once more. */
static __u64 sent[PROFILE_SLOTS];

static struct thread_key ended_threads[MOST_ENDED];
static __u64 threads_ended, samples_taken;
static __u64 namespace_level;

/* Whom to profile */

static struct thread_key key_of(const struct task_struct *task)
{
	return (struct thread_key){ task->pid, task->start_time };
}

static struct thread *thread_of(const struct task_struct *task)
{
	struct thread_key key = key_of(task);

	return bpf_map_lookup_elem(&threads, &key);
}

static void follow(const struct task_struct *task)
{
	struct thread_key key = key_of(task);
	struct thread thread = {};

	if (bpf_map_update_elem(&threads, &key, &thread, BPF_NOEXIST) &&
	    !thread_of(task))
		__sync_fetch_and_add(&threads_lost, 1);
}

/* The recorder runs this over one process, or all that it can see. */
SEC("iter/task")
int follow_existing(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	namespace_level = bpf_get_current_task_btf()->thread_pid->level;
	if (task)
		follow(task);
	return 0;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(follow_child, struct task_struct *child)
{
	if (thread_of(bpf_get_current_task_btf()))
		follow(child);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(note_exit, struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	struct thread_key *oldest;

	if (!thread)
		return 0;
	thread->ended = true;

	oldest = &ended_threads[__sync_fetch_and_add(&threads_ended, 1) %
				MOST_ENDED];
	thread = bpf_map_lookup_elem(&threads, oldest);
	if (thread && thread->ended)
		bpf_map_delete_elem(&threads, oldest);
	*oldest = key_of(task);
	return 0;
}

/* A thread that calls exec takes over the key of its leader, which has ended. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(note_exec, struct task_struct *task)
{
	struct thread *thread = thread_of(task);

	if (thread)
		thread->ended = false;
	return 0;
}

/* A CPU's perf events die when it goes offline, as all but one do in a suspend. */
SEC("tp_btf/cpuhp_exit")
int BPF_PROG(note_hotplug)
{
	void *nothing;

	if (cpus_changed)
		return 0;
	cpus_changed = true;
	nothing = bpf_ringbuf_reserve(&messages, sizeof(__u64), 0);
	if (nothing)
		bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
	return 0;
}

/* Stacks */

static __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 29);
}

static __u64 hash_name(const struct profile_stack *stack)
{
	const __u64 *words = (const __u64 *)stack->comm;

	return mix(mix(1, words[0]), words[1]);
}

/* The recorder is woken only when there is much to read. */
static bool send(struct profile_message *message, __u64 size)
{
	bool much = bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) >
		    wake_bytes;

	return !bpf_ringbuf_output(&messages, message, size,
				   much ? BPF_RB_FORCE_WAKEUP :
					  BPF_RB_NO_WAKEUP);
}

/* Returns the id, once the recorder is sure to learn what it stands for. */
static __u64 introduce(struct profile_stack *stack, __u64 size)
{
	__u64 id = stack->message.id;
	__u64 *slot = &sent[id % PROFILE_SLOTS];

	if (*slot == id)
		return id;
	stack->message.time_ns = bpf_ktime_get_ns();
	stack->message.kind = PROFILE_STACK;
	if (!send(&stack->message, size))
		return PROFILE_LOST;
	*slot = id;
	return id;
}

static __u32 visible_pid(const struct task_struct *task)
{
	struct pid *ids = BPF_CORE_READ(task, group_leader, thread_pid);
	char *number = (char *)ids->numbers +
		       namespace_level * bpf_core_type_size(struct upid);
	__u32 pid = 0;

	bpf_core_read(&pid, sizeof(pid), &((struct upid *)number)->nr);
	return pid;
}

static __u64 read_frames(void *context, __u64 *frames, __u64 flags)
{
	__u64 size = bpf_get_stack(context, frames,
				   PROFILE_DEPTH * sizeof(*frames), flags);

	return size > PROFILE_DEPTH * sizeof(*frames) ? 0 :
							size / sizeof(*frames);
}

/* A plain loop would make the verifier take most of the time to start. */
static long hash_frame(__u32 step, struct whole_stack **stack)
{
	__u64 *id = &(*stack)->head.message.id, index = step;

	barrier_var(index);
	if (index >= 2UL * PROFILE_DEPTH)
		return 1;
	*id = mix(*id, (*stack)->frames[index]);
	return 0;
}

static __u64 identify_stack(void *context, const struct task_struct *task)
{
	__u32 zero = 0;
	struct whole_stack *stack = bpf_map_lookup_elem(&scratch, &zero);
	__u64 kernel, depth, id;

	if (!stack)
		return PROFILE_LOST;
	kernel = read_frames(context, stack->frames, 0);
	depth = kernel +
		read_frames(context, stack->frames + kernel, BPF_F_USER_STACK);
	if (!depth)
		return PROFILE_LOST;
	stack->head.kernel_depth = kernel;
	stack->head.user_depth = depth - kernel;
	stack->head.pid = visible_pid(task);
	bpf_get_current_comm(stack->head.comm, sizeof(stack->head.comm));

	/* An address means something else in each process, and after exec. */
	id = mix(hash_name(&stack->head), epoch);
	id = mix(id, task->tgid);
	id = mix(id, task->group_leader->start_time);
	stack->head.message.id = mix(id, task->self_exec_id);
	bpf_loop(depth, hash_frame, &stack, 0);
	return introduce(&stack->head,
			 sizeof(stack->head) + depth * sizeof(__u64));
}

/* Samples */

static struct sample *slot_for(__u64 serial)
{
	__u32 index = serial & sample_mask;

	return bpf_map_lookup_elem(&samples, &index);
}

/* NULL if it has been overwritten. */
static struct sample *sample_at(__u64 serial)
{
	struct sample *sample = slot_for(serial);

	return serial && sample && sample->serial == serial ? sample : NULL;
}

SEC("perf_event")
int take_sample(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = thread_of(task);
	struct sample *sample;
	__u64 serial, stack;

	if (!thread)
		return 0;
	stack = identify_stack(context, task);
	serial = __sync_fetch_and_add(&samples_taken, 1) + 1;
	sample = slot_for(serial);
	if (!sample)
		return 0;
	*sample = (struct sample){ .serial = serial,
				   .earlier = thread->newest,
				   .time_ns = bpf_ktime_get_ns(),
				   .stack = stack };
	thread->newest_stack = stack;

	/* take_charge() may be walking the list on another CPU. */
	barrier();
	sample = sample_at(thread->newest);
	if (sample)
		sample->later = serial;
	thread->newest = serial;
	return 0;
}

/* Charges */

static void add_cost(struct profile_cost *sum, const struct profile_cost *cost)
{
	sum->uj += cost->uj;
	sum->runtime_ns += cost->runtime_ns;
	sum->samples += cost->samples;
}

static void pay(__u64 stack, const struct profile_cost *cost)
{
	struct profile_slot *slot = &sums[stack % PROFILE_SLOTS];

	if (slot->id != stack) {
		struct profile_sum old = {
			{ bpf_ktime_get_ns(), slot->id, PROFILE_SUM },
			slot->cost,
		};

		if ((old.cost.uj || old.cost.runtime_ns) &&
		    !send(&old.message, sizeof(old)))
			add_cost(&lost, &old.cost);
		*slot = (struct profile_slot){ .id = stack };
	}
	add_cost(&slot->cost, cost);
}

/* The current charge. On the stack, the verifier would follow every step. */
static struct {
	__u64 start_ns, end_ns;
	__u64 at; /* a serial */
	struct profile_cost due;
} current;

// NOLINTBEGIN(misc-unused-parameters): bpf_loop() passes them.

/*
 * Steps to the thread's last sample up to the charge's end, or else its first.
 * That may be backwards, since each package is accounted for in its own time.
 */
static long seek(__u32 step, void *unused)
{
	struct sample *sample = sample_at(current.at), *next;

	if (!sample)
		return 1;
	if (sample->time_ns > current.end_ns) {
		next = sample_at(sample->earlier);
	} else {
		next = sample_at(sample->later);
		if (next && next->time_ns > current.end_ns)
			return 1;
	}
	if (!next)
		return 1;
	current.at = next->serial;
	return 0;
}

static long count(__u32 step, void *unused)
{
	struct sample *sample = sample_at(current.at);

	if (!sample || sample->time_ns <= current.start_ns ||
	    sample->time_ns > current.end_ns)
		return 1;
	current.due.samples++;
	current.at = sample->earlier;
	return 0;
}

/* Each takes its part of what is left, so that no remainder is dropped. */
static long spread(__u32 step, void *unused)
{
	struct sample *sample = sample_at(current.at);
	struct profile_cost part = { current.due.uj / current.due.samples,
				     current.due.runtime_ns /
					     current.due.samples,
				     1 };

	pay(sample ? sample->stack : PROFILE_LOST, &part);
	current.due.uj -= part.uj;
	current.due.runtime_ns -= part.runtime_ns;
	current.due.samples--;
	current.at = sample ? sample->earlier : 0;
	return 0;
}

// NOLINTEND(misc-unused-parameters)

static __u64 nearest_stack(const struct thread *thread)
{
	struct sample *before = sample_at(thread->cursor), *after;

	if (!before)
		return thread->newest_stack;
	after = sample_at(before->later);
	if (after && before->time_ns <= current.start_ns &&
	    after->time_ns - current.end_ns <
		    current.start_ns - before->time_ns)
		return after->stack;
	return before->stack;
}

static __u64 unsampled_stack(const struct etop_who *who)
{
	struct profile_stack stack = {};

	__builtin_memcpy(stack.comm, who->comm, sizeof(stack.comm));
	stack.message.id = hash_name(&stack);
	return introduce(&stack, sizeof(stack));
}

/* Takes the part of a charge that falls within the recording, if any does. */
static bool begin_charge(const struct etop_charge *charge)
{
	__u64 length = charge->end_ns - charge->start_ns, part;

	current.start_ns = charge->start_ns > since_ns ? charge->start_ns :
							 since_ns;
	current.end_ns = charge->end_ns < until_ns ? charge->end_ns : until_ns;
	if (current.end_ns < current.start_ns)
		return false;

	current.due = (struct profile_cost){ charge->cpu_uj + charge->dram_uj,
					     charge->runtime_ns, 0 };
	if (current.end_ns - current.start_ns < length) {
		part = ((current.end_ns - current.start_ns) << 16) / length;
		current.due.uj = (current.due.uj * part) >> 16;
		current.due.runtime_ns = (current.due.runtime_ns * part) >> 16;
	}
	return true;
}

SEC("raw_tp/etop_charge")
int BPF_PROG(take_charge, const struct etop_charge *in_kernel)
{
	struct etop_charge charge;
	struct thread_key key;
	struct thread *thread;

	if (bpf_probe_read_kernel(&charge, sizeof(charge), in_kernel))
		return 0;
	key = (struct thread_key){ charge.who.tid, charge.who.birth_ns };
	thread = bpf_map_lookup_elem(&threads, &key);
	if (!thread || !begin_charge(&charge))
		return 0;

	current.at = sample_at(thread->cursor) ? thread->cursor :
						 thread->newest;
	bpf_loop(MOST_STEPS, seek, NULL, 0);
	thread->cursor = current.at;
	bpf_loop(MOST_STEPS, count, NULL, 0);

	if (current.due.samples) {
		thread->unsampled_ns = 0;
		current.at = thread->cursor;
		bpf_loop(current.due.samples, spread, NULL, 0);
		return 0;
	}
	thread->unsampled_ns += current.due.runtime_ns;
	if (thread->newest && thread->unsampled_ns <= REACH * period_ns)
		pay(nearest_stack(thread), &current.due);
	else
		pay(unsampled_stack(&charge.who), &current.due);
	return 0;
}

/* The kernel's symbols */

__u64 asked_address;
char found_name[PROFILE_NAME_SIZE];

/* The recorder calls this. To list /proc/kallsyms costs more than most runs. */
SEC("raw_tp")
int name_address(void)
{
	__u64 address = asked_address;

	bpf_snprintf(found_name, sizeof(found_name), "%ps", &address,
		     sizeof(address));
	return 0;
}
