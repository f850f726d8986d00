// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "profiler.h"
#include "replay.h"
#include "base/text.h"
#include "base/util.h"

/* Or the analyzer assumes that this, being in a system header, frees nothing. */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

#include "profile.skel.h"

/* Samples are kept for longer than the 3 s after which a counter is stale. */
#define KEPT_SECONDS 4
/* At the usual rate, half a second of small stacks. */
#define MESSAGE_BYTES_A_CPU (4 << 20)
#define LEAST_CPUS 4 /* the buffer for messages is sized for this many */
#define MOST_CPUS 128
#define SIDEBAND_PAGES 128

struct profiler {
	struct profile_bpf *bpf;
	struct ring_buffer *messages;
	size_t ring_bytes, taken_bytes;
	struct perf_buffer *sideband;
	struct stacks stacks;
	struct replay replay;
	int hz;
	bool whole_machine;
	int *timers;
	size_t timer_count, timer_capacity;
};

/* Says why a step failed, going by errno. */
static int refuse(const char *step)
{
	int error = errno;
	const char *remedy = "";

	if (error == EPERM || error == EACCES)
		remedy =
			"\nRecording needs sudo, and a kernel that is not locked down for confidentiality.";
	else if (error == EMFILE)
		remedy =
			"\nEach thread takes an open file: raise 'ulimit -Hn', or use -a.";
	else if (access("/sys/kernel/btf/vmlinux", F_OK))
		remedy =
			"\nRecording needs a kernel with CONFIG_DEBUG_INFO_BTF and CONFIG_BPF_EVENTS.";
	return fail("cannot %s: %s%s", step, strerror(error), remedy);
}

static unsigned int power_of_two(unsigned long least)
{
	unsigned int power = 1;

	while (power < least)
		power *= 2;
	return power;
}

static unsigned int samples_kept(int hz)
{
	return power_of_two(sysconf(_SC_NPROCESSORS_ONLN) * hz * KEPT_SECONDS);
}

static int load(struct profiler *profiler)
{
	unsigned long cpus = MIN(sysconf(_SC_NPROCESSORS_ONLN), MOST_CPUS);
	unsigned int samples = samples_kept(profiler->hz);
	unsigned int bytes =
		power_of_two(MAX(cpus, LEAST_CPUS) * MESSAGE_BYTES_A_CPU);
	struct profile_bpf *bpf;

	if (!getenv("ETOP_BPF_LOG"))
		libbpf_set_print(NULL);

	bpf = profiler->bpf = profile_bpf__open();
	if (!bpf)
		return refuse("open the BPF programs");
	bpf_map__set_max_entries(bpf->maps.samples, samples);
	bpf_map__set_max_entries(bpf->maps.messages, bytes);
	profiler->ring_bytes = bytes;
	bpf_program__set_autoattach(bpf->progs.follow_existing, false);
	bpf->rodata->sample_mask = samples - 1;
	bpf->rodata->period_ns = 1000000000 / profiler->hz;
	bpf->bss->since_ns = bpf->bss->until_ns = UINT64_MAX;

	if (profile_bpf__load(bpf))
		return refuse("load the BPF programs");
	return profile_bpf__attach(bpf) ? refuse("attach the BPF programs") : 0;
}

/* The kernel may fill the ring as fast as it is read, so this stops after a lap. */
static int take_message(void *context, void *data, size_t size)
{
	struct profiler *profiler = context;

	replay_add_message(&profiler->replay, data, size);
	profiler->taken_bytes += size;
	return profiler->taken_bytes < profiler->ring_bytes ? 0 : -EAGAIN;
}

static enum bpf_perf_event_ret take_record(void *replay, int cpu,
					   struct perf_event_header *record)
{
	(void)cpu;
	replay_add_record(replay, record);
	return LIBBPF_PERF_EVENT_CONT;
}

/* On the CPUs that are online now. */
static struct perf_buffer *open_sideband(struct profiler *profiler)
{
	struct perf_event_attr sideband = replay_sideband();

	return perf_buffer__new_raw(bpf_map__fd(profiler->bpf->maps.sideband),
				    SIDEBAND_PAGES, &sideband, take_record,
				    &profiler->replay, NULL);
}

static int open_buffers(struct profiler *profiler)
{
	profiler->messages =
		ring_buffer__new(bpf_map__fd(profiler->bpf->maps.messages),
				 take_message, profiler, NULL);
	if (!profiler->messages)
		return refuse("map the buffer for stacks");
	profiler->sideband = open_sideband(profiler);
	return profiler->sideband ? 0 : refuse("follow mappings");
}

/* An iterator knows PIDs by our namespace, and so translates them. */
static int follow(struct profiler *profiler, pid_t pid)
{
	union bpf_iter_link_info which = { .task.pid = pid };
	LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &which,
		    .link_info_len = sizeof(which));
	struct bpf_link *link = bpf_program__attach_iter(
		profiler->bpf->progs.follow_existing, &options);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1, status = 0;
	char nothing;

	if (fd < 0 || read(fd, &nothing, 1))
		status = refuse("list threads");
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return status;
}

/* A thread's timer runs only while it does, and passes to those it starts. */
static int add_timer(struct profiler *profiler, pid_t tid, int cpu)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = 1,
		.sample_freq = profiler->hz,
		.disabled = 1,
		.inherit = tid > 0,
		.exclude_idle = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &timer, tid, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);

	/* The thread has ended, or the CPU is offline. */
	if (fd < 0 && (errno == ESRCH || errno == ENODEV))
		return 0;
	if (fd < 0 && errno == EINVAL)
		return fail(
			"cannot sample at %d Hz: lower -F, or raise the sysctl kernel.perf_event_max_sample_rate",
			profiler->hz);
	if (fd < 0)
		return refuse("start a timer");

	profiler->timers = make_room(profiler->timers,
				     &profiler->timer_capacity,
				     profiler->timer_count, sizeof(fd));
	profiler->timers[profiler->timer_count++] = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		  bpf_program__fd(profiler->bpf->progs.take_sample)) ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return refuse("attach to a timer");
	return 0;
}

/* The next PID or TID in a directory of /proc; 0 at its end. */
static pid_t next_id(DIR *dir)
{
	const struct dirent *entry;
	pid_t id = 0;

	while (!id && (entry = readdir(dir)))
		id = (pid_t)strtol(entry->d_name, NULL, 10);
	return id;
}

/*
 * Threads are listed by age, so one that starts meanwhile is listed too. It may
 * then have two timers, which makes its samples denser but no heavier.
 */
static int time_process(struct profiler *profiler, pid_t pid)
{
	DIR *dir = opendir(text_format("/proc/%d/task", pid).chars);
	int status = 0;
	pid_t tid;

	if (!dir)
		return refuse("list the threads in /proc");
	spaces_get(&profiler->stacks.spaces, pid);
	while (!status && (tid = next_id(dir)))
		status = add_timer(profiler, tid, -1);
	closedir(dir);
	return status;
}

static int time_machine(struct profiler *profiler)
{
	int cpus = libbpf_num_possible_cpus(), status = 0;
	DIR *dir = opendir("/proc");
	pid_t pid;

	if (!dir)
		return refuse("list the processes in /proc");
	while ((pid = next_id(dir)))
		spaces_get(&profiler->stacks.spaces, pid);
	closedir(dir);

	for (int cpu = 0; !status && cpu < cpus; cpu++)
		status = add_timer(profiler, -1, cpu);
	return status;
}

static const char *name_in_kernel(void *context, uint64_t address)
{
	struct profile_bpf *bpf = ((struct profiler *)context)->bpf;
	LIBBPF_OPTS(bpf_test_run_opts, options);

	bpf->bss->asked_address = address;
	if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.name_address),
				   &options))
		return "";
	return bpf->bss->found_name;
}

static void tell_of_python(void *context, pid_t pid,
			   const struct profile_python *python)
{
	int map = bpf_map__fd(((struct profiler *)context)->bpf->maps.pythons);

	if (python)
		bpf_map_update_elem(map, &pid, python, BPF_ANY);
	else
		bpf_map_delete_elem(map, &pid);
}

/* Each timer takes one. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static void stop_timers(struct profiler *profiler)
{
	while (profiler->timer_count)
		close(profiler->timers[--profiler->timer_count]);
}

static void free_profiler(struct profiler *profiler)
{
	stop_timers(profiler);
	perf_buffer__free(profiler->sideband);
	ring_buffer__free(profiler->messages);
	replay_free(&profiler->replay);
	stacks_free(&profiler->stacks);
	profile_bpf__destroy(profiler->bpf);
	free(profiler->timers);
	free(profiler);
}

struct profiler *profiler_start(struct profile *profile, pid_t pid, int hz)
{
	struct profiler *profiler = allocated(calloc(1, sizeof(*profiler)));

	profiler->hz = hz;
	profiler->whole_machine = pid == WHOLE_MACHINE;
	/* A charge may be for a sample that the kernel is about to overwrite. */
	stacks_init(&profiler->stacks, profile, 2UL * samples_kept(hz),
		    &(struct kernel){ name_in_kernel, tell_of_python,
				      profiler });
	profiler->replay.stacks = &profiler->stacks;

	allow_many_files();
	if (load(profiler) || open_buffers(profiler) || follow(profiler, pid) ||
	    (pid == WHOLE_MACHINE ? time_machine(profiler) :
				    time_process(profiler, pid))) {
		free_profiler(profiler);
		return NULL;
	}
	return profiler;
}

void profiler_count_since(struct profiler *profiler, uint64_t time_ns)
{
	profiler->bpf->bss->since_ns = time_ns;
}

void profiler_count_until(struct profiler *profiler, uint64_t time_ns)
{
	profiler->bpf->bss->until_ns = time_ns;
}

bool profiler_sources(const struct profiler *profiler, struct pollfd sources[2])
{
	sources[0].fd = ring_buffer__epoll_fd(profiler->messages);
	sources[1].fd = perf_buffer__epoll_fd(profiler->sideband);
	sources[0].events = sources[1].events = POLLIN;
	return profiler->replay.count || profiler->bpf->bss->cpus_changed;
}

static void drain(struct profiler *profiler)
{
	profiler->taken_bytes = 0;
	ring_buffer__consume(profiler->messages);
	/* The first call takes note of the wake-ups, and the second misses none. */
	perf_buffer__poll(profiler->sideband, 0);
	perf_buffer__consume(profiler->sideband);
}

/*
 * Opens anew all that is tied to a CPU. While CPUs come and go that can fail, and
 * is tried again with the next read.
 */
static void follow_cpus(struct profiler *profiler)
{
	struct perf_buffer *sideband;

	profiler->bpf->bss->cpus_changed = false;
	sideband = open_sideband(profiler);
	if (!sideband) {
		profiler->bpf->bss->cpus_changed = true;
		return;
	}
	drain(profiler);
	perf_buffer__free(profiler->sideband);
	profiler->sideband = sideband;
	replay_until(&profiler->replay, UINT64_MAX);

	/* What a new CPU mapped until now was not reported. */
	spaces_forget(&profiler->stacks.spaces);
	if (profiler->whole_machine) {
		stop_timers(profiler);
		time_machine(profiler);
	}
}

void profiler_read(struct profiler *profiler)
{
	uint64_t complete_ns;

	/* Whatever led to an event in the first round is there in the second. */
	drain(profiler);
	complete_ns = profiler->replay.latest_ns;
	drain(profiler);
	replay_until(&profiler->replay, complete_ns);
	if (profiler->bpf->bss->cpus_changed)
		follow_cpus(profiler);
}

void profiler_finish(struct profiler *profiler)
{
	const struct profile_bpf__bss *found = profiler->bpf->bss;
	struct stacks *stacks = &profiler->stacks;

	stop_timers(profiler);
	profile_bpf__detach(profiler->bpf);
	drain(profiler);
	replay_until(&profiler->replay, UINT64_MAX);

	stacks_charge_lost(stacks, &found->lost);
	stacks->profile->flaws.lost_threads = found->threads_lost;
	stacks_finish(stacks);
	free_profiler(profiler);
}
