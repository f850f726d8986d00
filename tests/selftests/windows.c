// SPDX-License-Identifier: GPL-2.0-only
/*
 * Windows give what a stretch of code cost, however short, in each scope.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#define BEGIN(label, ...)                                               \
	etop_window_begin(etop, label,                                  \
			  &(struct etop_window_options){ __VA_ARGS__ }, \
			  sizeof(struct etop_window_options))

/* By default a task draws 10 + 2 W, over an idle power of 4 + 0.5 + 1 W. */
#define TASK_UJ(ms) ((ms)*12000.0)
#define IDLE_UJ(ms) ((ms)*5500.0)

static struct etop_result end(const char *label)
{
	struct etop_result result;

	MUST(etop_window_end(etop, label, &result, sizeof(result)));
	return result;
}

static struct etop_result sample(const char *label)
{
	struct etop_result result;

	MUST(etop_window_sample(etop, label, &result, sizeof(result)));
	return result;
}

static int try_end(const char *label)
{
	struct etop_result result;

	return etop_window_end(etop, label, &result, sizeof(result));
}

static uint64_t part_uj(enum etop_part_kind kind, const char *name)
{
	struct etop_cursor cursor = { 0 };
	struct etop_part part;

	while (MUST(etop_next_part(etop, &cursor, &part, sizeof(part))))
		if (part.kind == (int)kind && !strcmp(part.name, name))
			return part.uj;
	return ETOP_ABSENT;
}

/* The worst of many windows of 10 ms, at every phase of the counter. */
static double worst_uj(int scope, double true_uj)
{
	double worst = true_uj;

	for (int i = 0; i < 20; i++) {
		double uj;

		MUST(BEGIN("brief", .scope = scope));
		spin_ms(10);
		uj = (double)end("brief").energy.uj;
		if (fabs(uj - true_uj) > fabs(worst - true_uj))
			worst = uj;
	}
	return worst;
}

static int confidence_of(uint32_t flags, unsigned int busy_us,
			 unsigned int idle_ms)
{
	uint64_t until;

	MUST(BEGIN("graded", .flags = flags));
	for (until = now_ns() + busy_us * UINT64_C(1000); now_ns() < until;)
		__asm__ volatile(".rept 4000; nop; .endr");
	if (idle_ms)
		sleep_ms(idle_ms);
	return end("graded").confidence;
}

TEST(confidence_is_the_windows_own)
{
	start();
	spin_ms(500);
	EXPECT_IF_TIMED(process(getpid()).confidence == ETOP_CONFIDENCE_HIGH);
	for (int i = 0; i < 5; i++) {
		EXPECT_AT_MOST(ETOP_CONFIDENCE_LOW, confidence_of(0, 70, 0));
		EXPECT_AT_MOST(ETOP_CONFIDENCE_LOW, confidence_of(0, 70, 50));
		EXPECT_AT_MOST(ETOP_CONFIDENCE_MEDIUM,
			       confidence_of(0, 5000, 0));
		EXPECT_AT_MOST(ETOP_CONFIDENCE_MEDIUM,
			       confidence_of(ETOP_NO_WAIT, 10000, 0));
		EXPECT_IF_TIMED(confidence_of(0, 10000, 0) ==
				ETOP_CONFIDENCE_HIGH);
	}
}

TEST(confidence_goes_by_the_counters_period)
{
	start_sim("");
	sim("update 8000");
	start_etop("");
	spin_ms(500);
	EXPECT_AT_MOST(ETOP_CONFIDENCE_LOW, confidence_of(0, 10000, 0));
	EXPECT_IF_TIMED(confidence_of(0, 200000, 0) >= ETOP_CONFIDENCE_MEDIUM);
}

TEST(ten_milliseconds_over_an_idle_power_of_100_watts)
{
	start_sim("");
	sim("floor -1 package 100000");
	start_etop("");
	/* Both so high an idle power and the update period must be known well. */
	sleep_ms(3000);
	spin_ms(1500);
	EXPECT_NEAR(TASK_UJ(10), worst_uj(ETOP_SCOPE_THREAD, TASK_UJ(10)), 10);
	EXPECT_NEAR(1135000, worst_uj(ETOP_SCOPE_MACHINE, 1135000), 10);
}

TEST(ten_milliseconds_beside_a_hotter_neighbour)
{
	pid_t hot;

	start();
	hot = start_job((struct job){ .name = "hot",
				      .cpu_mw = 40000,
				      .dram_mw = 2000,
				      .busy_ms = FOREVER });
	/* They share the CPU in slices shorter than an update, so learning is slow. */
	spin_ms(1000);
	EXPECT_NEAR(TASK_UJ(10), worst_uj(ETOP_SCOPE_PROCESS, TASK_UJ(10)), 10);
	kill_and_reap(hot);
}

TEST(another_process_is_cut_at_the_ends_of_the_window)
{
	struct etop_result result;
	pid_t busy;

	start();
	busy = start_job((struct job){ .busy_ms = FOREVER });
	MUST(BEGIN("other", .pid = busy));
	sleep_ms(10);
	result = end("other");
	EXPECT_NEAR(TASK_UJ(result.elapsed_ns / 1e6), result.energy.uj, 10);
	EXPECT_LT(result.elapsed_ns, 15 * MILLISECOND);
	kill_and_reap(busy);
}

TEST(windows_nest_overlap_and_reuse_their_labels)
{
	start();
	MUST(etop_window_begin(etop, "outer", NULL, 0));
	spin_ms(50);
	MUST(BEGIN("inner", 0));
	spin_ms(50);
	MUST(BEGIN("late", 0));
	EXPECT_NEAR(TASK_UJ(50), end("inner").energy.uj, 3);
	EXPECT_NEAR(TASK_UJ(100), end("outer").energy.uj, 3);
	MUST(BEGIN("inner", 0));
	spin_ms(50);
	EXPECT_NEAR(TASK_UJ(50), end("late").energy.uj, 3);

	EXPECT_EQ(-EEXIST, BEGIN("inner", 0));
	MUST(BEGIN("inner", .flags = ETOP_RESTART));
	spin_ms(20);
	EXPECT_NEAR(TASK_UJ(20), end("inner").energy.uj, 5);
	EXPECT_EQ(-ENOENT, try_end("inner"));
}

TEST(samples_add_up_to_the_whole)
{
	struct etop_result first, second, so_far;

	start();
	MUST(BEGIN("laps", 0));
	spin_ms(100);
	first = sample("laps");
	spin_ms(40);
	MUST(etop_window_read(etop, "laps", &so_far, sizeof(so_far)));
	second = sample("laps");
	EXPECT_NEAR(TASK_UJ(100), first.energy.uj, 3);
	EXPECT_NEAR(TASK_UJ(40), second.energy.uj, 5);
	EXPECT_NEAR(first.energy.uj + second.energy.uj, so_far.energy.uj, 1);
	EXPECT_NEAR(first.energy.uj + second.energy.uj, end("laps").energy.uj,
		    1);
}

static void *spin_50_ms(void *unused)
{
	spin_ms(50);
	return unused;
}

/* Leaves an orphan that runs for 50 ms, and then stays. */
static void run_family(void)
{
	int done[2];
	char byte;
	pid_t child;

	MUST(pipe(done));
	child = fork_child();
	if (!child) {
		spin_ms(50);
		if (!MUST(fork())) {
			spin_ms(50);
			MUST(write(done[1], "", 1));
			sleep_ms(500);
		}
		_exit(0);
	}
	reap(child);
	MUST(read(done[0], &byte, 1));
}

TEST(each_scope_has_what_belongs_to_it)
{
	struct etop_result machine;

	start();
	make_cgroup("/scope");
	MUST(BEGIN("thread", .scope = ETOP_SCOPE_THREAD));
	MUST(BEGIN("process", .scope = ETOP_SCOPE_PROCESS));
	MUST(BEGIN("family", .scope = ETOP_SCOPE_DESCENDANTS));
	MUST(BEGIN("cgroup", .scope = ETOP_SCOPE_CGROUP, .cgroup = "/scope"));
	MUST(BEGIN("machine", .scope = ETOP_SCOPE_MACHINE));
	run_family();
	move_to_cgroup(0, "/scope");
	spin_ms(100);
	pthread_join(start_thread(spin_50_ms, NULL), NULL);
	move_to_cgroup(0, "");

	machine = end("machine");
	EXPECT_NEAR(TASK_UJ(250), machine.tasks.uj, 3);
	EXPECT_NEAR(TASK_UJ(250) + IDLE_UJ(machine.elapsed_ns / 1e6),
		    machine.energy.uj, 3);
	EXPECT_EQ(-1, machine.confidence);
	EXPECT_NEAR(TASK_UJ(100), end("thread").energy.uj, 4);
	EXPECT_NEAR(TASK_UJ(150), end("process").energy.uj, 4);
	EXPECT_NEAR(TASK_UJ(250), end("family").energy.uj, 4);
	EXPECT_NEAR(TASK_UJ(150), end("cgroup").energy.uj, 4);
	remove_cgroup("/scope");
}

TEST(a_family_keeps_its_orphans_when_it_ends)
{
	pid_t head;

	start();
	head = fork_child();
	if (!head) {
		raise(SIGSTOP);
		run_family();
		_exit(0);
	}
	await_stop(head);
	MUST(BEGIN("family", .scope = ETOP_SCOPE_DESCENDANTS, .pid = head));
	MUST(kill(head, SIGCONT));
	reap(head);
	EXPECT_NEAR(TASK_UJ(100), end("family").energy.uj, 3);
}

TEST(a_result_has_domains_cores_and_chosen_devices)
{
	struct etop_result result;

	start();
	MUST(BEGIN("all", .scope = ETOP_SCOPE_MACHINE));
	MUST(BEGIN("some", .scope = ETOP_SCOPE_MACHINE,
		   .devices = "dram,dram-0,gpu-0"));
	spin_ms(200);
	result = end("some");
	EXPECT_NEAR(3.5 * 200000, result.energy.uj, 2);
	EXPECT_EQ(ETOP_ABSENT, result.energy.class_uj[ETOP_CLASS_CPU]);

	result = end("all");
	EXPECT_NEAR(10 * 200000 + 4.5 * result.elapsed_ns / 1e3,
		    part_uj(ETOP_PART_DOMAIN, "package-0"), 3);
	EXPECT_NEAR(10 * 200000, part_uj(ETOP_PART_CORE, "core-0"), 3);
	EXPECT_EQ(part_uj(ETOP_PART_CORE, "core-0"),
		  part_uj(ETOP_PART_CORE_TYPE, "all"));
	EXPECT_NEAR(result.energy.uj, part_uj(ETOP_PART_DEVICE, "system"), 0.5);
	EXPECT_EQ(ETOP_ABSENT, result.energy.class_uj[ETOP_CLASS_OTHER]);
	EXPECT_EQ(ETOP_ABSENT, result.frequency_hz);
	EXPECT_EQ(-ENXIO, BEGIN("none", .scope = ETOP_SCOPE_MACHINE,
				.devices = "dram,fan"));
}

TEST(the_frequency_is_the_mean_while_running)
{
	uint64_t base_hz;

	start_sim("aperf=1");
	start_etop("");
	MUST(BEGIN("speeds", 0));
	spin_ms(100);
	base_hz = sample("speeds").frequency_hz;
	/* Under -icount, the time stamp counter counts nanoseconds. */
	EXPECT_NEAR(1e9, base_hz, 1);
	sim("speed cpu 0 200");
	spin_ms(100);
	sleep_ms(100);
	EXPECT_NEAR(2 * base_hz, sample("speeds").frequency_hz, 2);
	EXPECT_NEAR(1.5 * base_hz, end("speeds").frequency_hz, 2);
}

TEST(a_window_outlasts_wraps)
{
	start();
	MUST(BEGIN("long", .scope = ETOP_SCOPE_MACHINE, .devices = "cpu"));
	sim("floor -1 package 9000000");
	/* The counter wraps every 262 kJ. */
	sleep_ms(70000);
	EXPECT_NEAR(70 * 9000.0 * JOULE, end("long").energy.uj, 0.1);
}

TEST(quick_windows_never_wait)
{
	uint64_t began;

	start();
	MUST(BEGIN("quick", .flags = ETOP_NO_WAIT));
	spin_ms(100);
	sim("stall");
	began = now_ns();
	EXPECT_NEAR(TASK_UJ(100), end("quick").energy.uj, 5);
	EXPECT_LT(now_ns() - began, SECOND);
}

TEST(slow_counters_are_waited_for)
{
	start_sim("");
	sim("update 8000");
	start_etop("");
	spin_ms(200);
	MUST(BEGIN("slow", 0));
	spin_ms(50);
	EXPECT_NEAR(TASK_UJ(50), end("slow").energy.uj, 10);
}

TEST(what_is_not_known_is_an_error)
{
	struct etop *first;

	start();
	MUST(BEGIN("stalled", 0));
	sim("stall");
	spin_ms(10);
	EXPECT_EQ(-ETIME, try_end("stalled"));
	sim("unstall");
	spin_ms(10);

	MUST(BEGIN("one", 0));
	MUST(BEGIN("two", 0));
	first = etop;
	etop = NULL;
	unload_etop();
	MUST(load_etop(""));
	etop = first;
	EXPECT_EQ(-ESTALE, try_end("one"));
	MUST(etop_reconnect(etop));
	EXPECT_EQ(-ESTALE, try_end("two"));
}

TEST(bad_options_and_too_much_are_refused)
{
	struct {
		struct etop_window_options options;
		uint64_t newer;
	} future = { .newer = 1 };
	char label[ETOP_LABEL_MAX + 1] = "";

	start();
	EXPECT_EQ(-EINVAL, BEGIN("bad", .scope = 99));
	EXPECT_EQ(-EINVAL, BEGIN("bad", .scope = ETOP_SCOPE_CGROUP));
	EXPECT_EQ(-EINVAL, BEGIN("bad", .devices = "cpu"));
	EXPECT_EQ(-ESRCH, BEGIN("bad", .pid = 30000));
	EXPECT_EQ(-E2BIG, etop_window_begin(etop, "bad", &future.options,
					    sizeof(future)));
	EXPECT_EQ(-ENAMETOOLONG, BEGIN(memset(label, 'x', ETOP_LABEL_MAX), 0));

	for (int i = 0; i < ETOP_WINDOWS_MAX; i++) {
		snprintf(label, sizeof(label), "%d", i);
		MUST(BEGIN(label, .flags = ETOP_NO_WAIT));
	}
	EXPECT_EQ(-EMLINK, BEGIN("more", 0));
	EXPECT_EQ(0, etop_window_end(etop, "7", NULL, 0));
	EXPECT_EQ(0, BEGIN("more", 0));
}

TEST_HARNESS_MAIN
