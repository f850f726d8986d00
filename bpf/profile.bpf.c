// SPDX-License-Identifier: GPL-2.0-only
/*
 * Weighs stacks by energy. A timer sends the recorder a copy of each thread's stack
 * to unwind. When the module charges a thread for an interval, some time later, the
 * charge is spread over the samples from that interval, and each part is sent too.
 */
#include "profile_python.h"

#include <bpf/bpf_tracing.h>

#define MOST_THREADS 131072

/* A thread is remembered, for its last charges, until this many more have ended. */
#define MOST_ENDED 32768

/* How many periods of run time a sample may stand for. */
#define REACH 8

#define MOST_STEPS (1 << 20)

/* What a function may keep below its stack pointer. */
#define RED_ZONE 128

/*
 * A stack that is further than this from its thread's is a coroutine's, as in Go.
 * Its end is not known, so less is copied.
 */
#define LARGEST_STACK (64 << 20)
#define COROUTINE_PAGES 3

char LICENSE[] SEC("license") = "GPL";

struct thread_key {
	__u64 tid;
	__u64 birth_ns;
};

struct thread {
	/* Written by the timer, on the thread's CPU. */
	__u64 newest; /* the serial of its last sample */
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
};

struct scratch {
	struct profile_sample head;
	__u64 frames[PROFILE_KERNEL_DEPTH + 2 * PROFILE_PYTHON_DEPTH];
	struct python_walk python;
	__u64 copied, top; /* addresses on the user's stack */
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
	__type(value, struct scratch);
} scratch SEC(".maps");

/* For the recorder to open its perf buffers with. No program writes to them. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} sideband SEC(".maps");

const volatile __u32 sample_mask;
const volatile __u64 period_ns;

/* Set by the recorder. */
__u64 since_ns, until_ns;

/* Read by it. Only take_charge() writes the first; its calls never overlap. */
struct profile_cost lost;
__u64 threads_lost;

/* Set here, and cleared by the recorder. */
bool cpus_changed;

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

/* Of its process, as the recorder sees it. */
static __u32 visible_pid(const struct task_struct *task)
{
	struct pid *ids = BPF_CORE_READ(task, group_leader, thread_pid);
	char *number = (char *)ids->numbers +
		       namespace_level * bpf_core_type_size(struct upid);
	__u32 pid = 0;

	bpf_core_read(&pid, sizeof(pid), &((struct upid *)number)->nr);
	return pid;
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
	const struct task_struct *parent = bpf_get_current_task_btf();
	const struct profile_python *python;
	__u32 pid;

	if (!thread_of(parent))
		return 0;
	follow(child);
	if (child->pid != child->tgid)
		return 0;
	pid = visible_pid(parent);
	python = bpf_map_lookup_elem(&pythons, &pid);
	pid = visible_pid(child);
	if (python)
		bpf_map_update_elem(&pythons, &pid, python, BPF_ANY);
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
	__u32 pid;

	if (!thread)
		return 0;
	thread->ended = false;
	pid = visible_pid(task);
	bpf_map_delete_elem(&pythons, &pid);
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

#ifdef __TARGET_ARCH_arm64
/* They are saved in DWARF's order. */
static void copy_registers(__u64 *to, const void *from)
{
	bpf_probe_read_kernel(to, PROFILE_REGISTERS * sizeof(*to), from);
}
#else
static void copy_registers(__u64 *to, const struct pt_regs *from)
{
	const __u64 registers[PROFILE_REGISTERS] = {
		from->ax,  from->dx,  from->cx,	 from->bx,  from->si,
		from->di,  from->bp,  from->sp,	 from->r8,  from->r9,
		from->r10, from->r11, from->r12, from->r13, from->r14,
		from->r15, from->ip,
	};

	__builtin_memcpy(to, registers, sizeof(registers));
}
#endif

/* The C library keeps a thread's own data just above its stack. */
static __u64 top_of_stack(const struct task_struct *task, __u64 sp)
{
	__u64 first = task->mm->start_stack, own = thread_pointer_of(task);

	return own - sp < first - sp ? own : first;
}

/* A page that was never touched cannot be read, and holds no frame. */
// NOLINTNEXTLINE(misc-unused-parameters): bpf_loop() passes it.
static long send_page(__u32 step, struct scratch **context)
{
	struct scratch *scratch = *context;
	__u64 from = scratch->copied, size = PROFILE_PAGE - from % PROFILE_PAGE;
	struct profile_memory *page;

	if (from == scratch->top)
		return 1;
	if (size > scratch->top - from)
		size = scratch->top - from;
	barrier_var(size);
	if (size > PROFILE_PAGE)
		return 1;
	page = bpf_ringbuf_reserve(&messages, sizeof(*page), 0);
	if (!page)
		return 1;
	scratch->copied += size;
	page->message = scratch->head.message;
	page->message.kind = PROFILE_MEMORY;
	page->address = from;
	page->size = size;
	if (bpf_probe_read_user(page->bytes, size, (void *)from))
		bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
	else
		bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return 0;
}

static void take_user_stack(struct scratch *scratch, struct task_struct *task)
{
	struct profile_sample *head = &scratch->head;
	__u64 sp;

	copy_registers(head->registers, (void *)bpf_task_pt_regs(task));
	sp = head->registers[PROFILE_SP];
	/* A worker of io_uring has its process's memory, but never runs there. */
	if (!head->registers[PROFILE_PC])
		return;
	head->flags = PROFILE_IN_USER;
	if (task->thread_info.flags & 1UL << TIF_32_BIT)
		head->flags |= PROFILE_32_BIT;
	if (is_crowded()) {
		head->flags |= PROFILE_HURRIED;
		return;
	}
	head->python_depth = list_python_frames(&scratch->python, head, task);
	scratch->copied = sp - RED_ZONE;
	scratch->top = top_of_stack(task, sp);
	bpf_loop(scratch->top - sp > LARGEST_STACK ? COROUTINE_PAGES :
						     PROFILE_PAGES,
		 send_page, &scratch, 0);
	if (scratch->copied != scratch->top)
		head->flags |= PROFILE_DEEP;
}

static void send_sample(void *context, struct task_struct *task, __u64 serial,
			__u64 time_ns)
{
	const __u64 most_kernel = PROFILE_KERNEL_DEPTH * sizeof(__u64);
	__u32 zero = 0;
	struct scratch *own = bpf_map_lookup_elem(&scratch, &zero);
	__u64 kernel, python;

	if (!own)
		return;
	own->head.message =
		(struct profile_message){ time_ns, serial, PROFILE_SAMPLE,
					  bpf_get_smp_processor_id() };
	own->head.pid = visible_pid(task);
	own->head.flags = own->head.python_depth = 0;
	bpf_get_current_comm(own->head.comm, sizeof(own->head.comm));
	if (task->mm && !(task->flags & PF_KTHREAD))
		take_user_stack(own, task);

	kernel = bpf_get_stack(context, own->frames, most_kernel, 0);
	if (kernel > most_kernel)
		kernel = 0;
	own->head.kernel_depth = kernel / sizeof(__u64);
	python = own->head.python_depth * sizeof(struct profile_python_frame);
	barrier_var(python);
	if (python > sizeof(own->python.frames))
		return;
	if (python)
		bpf_probe_read_kernel((char *)own->frames + kernel, python,
				      own->python.frames);
	send(&own->head.message, sizeof(own->head) + kernel + python);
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
	__u64 serial, time_ns;

	if (!thread)
		return 0;
	time_ns = bpf_ktime_get_ns();
	serial = __sync_fetch_and_add(&samples_taken, 1) + 1;
	send_sample(context, task, serial, time_ns);
	sample = slot_for(serial);
	if (!sample)
		return 0;
	*sample = (struct sample){ .serial = serial,
				   .earlier = thread->newest,
				   .time_ns = time_ns };

	/* take_charge() may be walking the list on another CPU. */
	barrier();
	sample = sample_at(thread->newest);
	if (sample)
		sample->later = serial;
	thread->newest = serial;
	return 0;
}

/* Charges */

/* The current charge. On the stack, the verifier would follow every step. */
static struct {
	__u64 start_ns, end_ns;
	__u64 at; /* a serial */
	struct profile_cost due;
	struct profile_charge part;
} current;

static void pay(__u64 serial, const struct profile_cost *cost)
{
	current.part.message.id = serial;
	current.part.cost = *cost;
	if (send(&current.part.message, sizeof(current.part)))
		return;
	lost.uj += cost->uj;
	lost.runtime_ns += cost->runtime_ns;
	lost.samples += cost->samples;
}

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

	pay(current.at, &part);
	current.due.uj -= part.uj;
	current.due.runtime_ns -= part.runtime_ns;
	current.due.samples--;
	current.at = sample ? sample->earlier : 0;
	return 0;
}

// NOLINTEND(misc-unused-parameters)

/* 0 if the thread has had no sample lately. */
static __u64 nearest_sample(const struct thread *thread)
{
	struct sample *before = sample_at(thread->cursor), *after;

	if (!before)
		return 0;
	after = sample_at(before->later);
	if (after && before->time_ns <= current.start_ns &&
	    after->time_ns - current.end_ns <
		    current.start_ns - before->time_ns)
		return after->serial;
	return before->serial;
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

	current.part.message.time_ns = bpf_ktime_get_ns();
	current.part.message.kind = PROFILE_CHARGE;
	__builtin_memcpy(current.part.comm, charge.who.comm,
			 sizeof(current.part.comm));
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
	pay(thread->unsampled_ns <= REACH * period_ns ? nearest_sample(thread) :
							0,
	    &current.due);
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
