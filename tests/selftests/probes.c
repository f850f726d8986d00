// SPDX-License-Identifier: GPL-2.0-only
/*
 * What providers report is counted once, however their probes overlap.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#define CREATE(name, ...)                                              \
	etop_probe_create(etop, name,                                  \
			  &(struct etop_probe_options){ __VA_ARGS__ }, \
			  sizeof(struct etop_probe_options))

static int activated(int probe)
{
	MUST(etop_probe_activate(etop, MUST(probe)));
	return probe;
}

static int open_probe(const char *name, const char *devices)
{
	return activated(CREATE(name, .devices = devices));
}

static void add(int probe, double joules)
{
	MUST(etop_probe_add(etop, probe, joules, NULL, 0));
}

static struct etop_device device_with(const char *name, unsigned int flags)
{
	struct etop_device row;

	MUST(etop_get_device(etop, name, flags, &row, sizeof(row)));
	return row;
}

static struct etop_device device(const char *name)
{
	return device_with(name, 0);
}

static struct etop_totals totals_now(void)
{
	struct etop_totals sums;

	MUST(etop_get_totals(etop, &sums, sizeof(sums)));
	return sums;
}

/* Checks that each device is the sum of its children. Returns their names. */
static const char *audit_tree(void)
{
	static struct etop_device rows[64];
	static char names[4096];
	struct etop_cursor cursor = { 0 };
	char *end = names;
	int count = 0;

	while (count < 64 &&
	       MUST(etop_next_device(etop, 0, &cursor, &rows[count],
				     sizeof(*rows))))
		end += sprintf(end, "%s ", rows[count++].name);
	for (int i = 0; i < count; i++) {
		uint64_t sum = ETOP_ABSENT;

		for (int j = i + 1; j < count && rows[j].depth > rows[i].depth;
		     j++)
			if (rows[j].depth == rows[i].depth + 1 &&
			    !rows[j].partial)
				sum = or_zero(sum) + rows[j].uj;
		if (sum != ETOP_ABSENT && sum != rows[i].uj)
			fail("%s is not the sum of its children", rows[i].name);
	}
	return names;
}

/* A machine whose counters are hidden, as a virtual one's are. */
static void start_external(void)
{
	start_sim("");
	sim("hide");
	MUST(load_etop("external=1"));
}

TEST(the_counters_alone_make_a_tree)
{
	start();
	spin_ms(50);
	stop_and_settle();
	EXPECT_STREQ(
		"system cpu cpu-0 cpu-0-cores cpu-0-cores-0 dram dram-0 gpu gpu-0 ",
		audit_tree());
	EXPECT_EQ(totals().total.uj, device("system").uj);
	EXPECT_EQ(ETOP_DERIVED, device("system").origin);
	EXPECT_EQ(ETOP_MEASURED, device("cpu-0").origin);
	EXPECT_STREQ("msr", device("cpu-0").source);
	EXPECT_EQ(domain(0, ETOP_DOMAIN_CORES).uj, device("cpu-0-cores").uj);
}

TEST(without_a_provider_nothing_is_known)
{
	struct etop_device row;

	start_external();
	spin_ms(20);
	EXPECT_EQ(ETOP_ABSENT, totals().total.uj);
	EXPECT_EQ(ETOP_ABSENT, process(getpid()).energy.uj);
	EXPECT_EQ(-ENXIO,
		  etop_get_device(etop, "system", 0, &row, sizeof(row)));
	EXPECT_EQ(0, info().stalls);
}

TEST(a_device_is_derived_from_sources_of_different_rates)
{
	uint64_t last_uj = 0;
	int both, dram;

	start_external();
	both = open_probe("fast", "cpu-0,dram-0");
	dram = open_probe("slow", "dram-0");
	for (int step = 1; step <= 100; step++) {
		sleep_ms(10);
		if (step % 10 == 0)
			add(dram, 3);
		add(both, 1);
		EXPECT_GE(device("cpu-0").uj, last_uj);
		last_uj = device("cpu-0").uj;
	}
	/* It runs ahead by no more than one sample of the slow one. */
	EXPECT_NEAR(71.5 * JOULE, last_uj, 2.2);
	EXPECT_EQ(30 * JOULE, device("dram-0").uj);
	EXPECT_EQ(ETOP_DERIVED, device("cpu-0").origin);
	EXPECT_EQ(ETOP_MEASURED, device("dram-0").origin);
	EXPECT_STREQ("system cpu cpu-0 dram dram-0 ", audit_tree());
}

TEST(what_is_only_measured_together_stays_together)
{
	start_external();
	add(open_probe("both", "cpu-0,dram-0"), 5);
	EXPECT_STREQ("system other cpu-0+dram-0 ", audit_tree());
	EXPECT_EQ(ETOP_ABSENT, totals().total.class_uj[ETOP_CLASS_CPU]);
}

TEST(the_rest_of_the_system_is_what_its_parts_leave)
{
	uint64_t before;
	int wall, gpus, gpu;

	start();
	wall = open_probe("wall", "system");
	before = device("system").uj;
	gpus = open_probe("cards", "gpu");
	gpu = open_probe("card", "gpu-a");
	for (int step = 0; step < 10; step++) {
		spin_ms(50);
		add(gpu, 1);
		add(gpus, 3);
		add(wall, 10);
	}
	EXPECT_NEAR(100 * JOULE, device("system").uj - before, 0.05);
	EXPECT_EQ(ETOP_MEASURED, device("system").origin);
	EXPECT_STREQ("wall", device("system").source);
	EXPECT_EQ(ETOP_DERIVED, device("other-rest").origin);
	EXPECT_NEAR(20 * JOULE, device("gpu-rest").uj, 2);
	EXPECT_STREQ(
		"system cpu cpu-0 cpu-0-cores cpu-0-cores-0 dram dram-0 gpu gpu-0 gpu-a gpu-rest other other-rest ",
		audit_tree());
	stop_and_settle();
	EXPECT_EQ(totals().total.uj, device("system").uj);
}

TEST(rivals_stand_by_and_take_over)
{
	int first, second, model;

	start_external();
	model = activated(
		CREATE("model", .devices = "other", .flags = ETOP_MODELLED));
	first = open_probe("first", "other-a,other-b");
	second = open_probe("second", "other-b,other-c");
	for (int step = 0; step < 10; step++) {
		sleep_ms(100);
		add(second, 1);
		add(model, 50);
		add(first, 1);
	}
	EXPECT_EQ(10 * JOULE, device("system").uj);
	EXPECT_EQ(0, info().modelled);

	/* The second makes up for the 3 s in which the first is waited for. */
	for (int step = 0; step < 50; step++) {
		sleep_ms(100);
		add(second, 1);
	}
	EXPECT_NEAR(60 * JOULE, device("system").uj, 0.1);
	EXPECT_EQ(ETOP_STALE, device("other-a+other-b").state);

	/* What the first catches up has been counted already. */
	sleep_ms(100);
	add(first, 51);
	EXPECT_NEAR(61 * JOULE, device("system").uj, 0.1);
	EXPECT_EQ(ETOP_ACTIVE, device("other-a+other-b").state);
}

TEST(an_inner_probe_does_not_catch_up_what_the_outer_counted)
{
	int wall, gpu;

	start_external();
	wall = open_probe("wall", "system");
	gpu = open_probe("card", "gpu-a");
	for (int second = 0; second < 20; second++) {
		sleep_ms(1000);
		add(wall, 50);
	}
	add(gpu, 20 * 30);
	EXPECT_NEAR(1000 * JOULE, device("system").uj, 0.1);
}

TEST(a_takeover_keeps_its_idle_power)
{
	struct etop_share mine = { getpid(), 1 };
	int second;

	start_external();
	open_probe("silent", "gpu");
	second =
		activated(CREATE("second", .devices = "gpu", .idle_watts = 30));
	for (int step = 0; step < 6; step++) {
		sleep_ms(1000);
		MUST(etop_probe_add(etop, second, 30, &mine, 1));
	}
	EXPECT_EQ(180 * JOULE, totals().idle.uj);
}

TEST(sources_of_one_interval_are_charged_together)
{
	int cpu, dram;

	start_external();
	cpu = open_probe("package", "cpu");
	dram = open_probe("memory", "dram");
	for (int step = 1; step <= 5; step++) {
		spin_ms(20);
		add(cpu, 1);
		add(dram, 1);
		EXPECT_EQ(device("system").uj, totals_now().total.uj);
	}
}

TEST(intervals_close_at_the_end_of_a_beat_however_they_began)
{
	int cpu, dram;

	start_external();
	cpu = activated(
		CREATE("package", .devices = "cpu", .interval_ms = 400));
	dram = activated(
		CREATE("memory", .devices = "dram", .interval_ms = 400));
	add(cpu, 1);
	for (int beat = 0; beat < 3; beat++) {
		sleep_ms(400);
		add(dram, 1);
		add(cpu, 1);
		EXPECT_EQ(device("system").uj, totals_now().total.uj);
	}
}

TEST(sources_without_a_common_beat_still_close_intervals)
{
	static const char *const names[] = { "cpu-0", "cpu-1", "dram" };
	int probes[3];

	start_external();
	for (int i = 0; i < 3; i++)
		probes[i] = activated(CREATE("meter", .devices = names[i],
					     .interval_ms = 300));
	for (uint64_t samples = 1; samples <= 15; samples++) {
		sleep_ms(100);
		add(probes[samples % 3], 1);
		/* Two intervals' samples may be waiting. */
		EXPECT_LE(samples * JOULE,
			  or_zero(totals_now().total.uj) + 6 * JOULE);
	}
}

TEST(a_window_does_not_take_a_silent_source_for_nothing)
{
	struct etop_window_options options = { .scope = ETOP_SCOPE_MACHINE };
	struct etop_result result;
	int fan;

	start();
	fan = open_probe("fan", "other-fan");
	add(fan, 1);
	MUST(etop_window_begin(etop, "all", &options, sizeof(options)));
	options.devices = "other-fan";
	MUST(etop_window_begin(etop, "fan", &options, sizeof(options)));
	add(fan, 2);
	MUST(etop_window_read(etop, "fan", &result, sizeof(result)));
	EXPECT_EQ(2 * JOULE, result.energy.uj);

	MUST(etop_probe_delete(etop, fan));
	EXPECT_EQ(-ETIME,
		  etop_window_end(etop, "fan", &result, sizeof(result)));
	MUST(etop_window_end(etop, "all", &result, sizeof(result)));
	EXPECT_EQ(ETOP_ABSENT, result.energy.class_uj[ETOP_CLASS_OTHER]);
	EXPECT_NEAR(0.5 * result.elapsed_ns / 1e3,
		    result.energy.class_uj[ETOP_CLASS_GPU], 10);
}

TEST(a_counter_is_never_doubled)
{
	start();
	add(open_probe("same", "cpu-0"), 100);
	add(open_probe("inside", "cpu-0-cores"), 100);
	add(open_probe("all of them", "cpu-0,dram-0"), 100);
	add(activated(
		    CREATE("model", .devices = "cpu", .flags = ETOP_MODELLED)),
	    100);
	audit();
}

TEST(shares_reach_processes_and_their_cgroups)
{
	struct etop_share shares[] = {
		{ 0, 2 }, { getpid(), 1 }, { 0, 1 }, { 30000, 1 }
	};
	struct etop_totals sums;
	int probe;

	start_external();
	make_cgroup("/render");
	shares[0].pid = run_job((struct job){ .stop = true });
	move_to_cgroup(shares[0].pid, "/render");
	probe = activated(CREATE("card", .devices = "gpu-a", .idle_watts = 10));
	sleep_ms(1000);
	MUST(etop_probe_add(etop, probe, 60, shares, ARRAY_SIZE(shares)));

	sums = totals();
	EXPECT_EQ(60 * JOULE, sums.total.class_uj[ETOP_CLASS_GPU]);
	EXPECT_NEAR(10 * JOULE, sums.idle.uj, 1);
	EXPECT_NEAR(20 * JOULE, sums.unattributed.uj, 1);
	EXPECT_NEAR(10 * JOULE,
		    process(getpid()).energy.class_uj[ETOP_CLASS_GPU], 1);
	EXPECT_NEAR(20 * JOULE, process(shares[0].pid).energy.uj, 1);
	EXPECT_EQ(process(shares[0].pid).energy.uj,
		  cgroup("/render").energy.uj);
	kill_and_reap(shares[0].pid);
	EXPECT_NEAR(20 * JOULE, totals().exited.uj, 1);
	remove_cgroup("/render");
}

TEST(a_provider_may_share_out_the_integrated_gpu)
{
	struct etop_share mine = { getpid(), 1 };
	uint64_t last_uj, uj;
	int probe;

	start();
	probe = open_probe("drm", "gpu-0");
	last_uj = domain(0, ETOP_DOMAIN_GPU).uj;
	for (int step = 0; step < 10; step++, last_uj = uj) {
		sleep_ms(200);
		uj = domain(0, ETOP_DOMAIN_GPU).uj;
		MUST(etop_probe_add(etop, probe, etop_joules(uj - last_uj),
				    &mine, 1));
	}
	sleep_ms(200);
	MUST(etop_probe_delete(etop, probe));
	sleep_ms(200);
	EXPECT_NEAR(JOULE, process(getpid()).energy.class_uj[ETOP_CLASS_GPU],
		    1);
	EXPECT_NEAR(domain(0, ETOP_DOMAIN_GPU).uj,
		    totals().total.class_uj[ETOP_CLASS_GPU], 0.5);
}

/* Reports the simulator's package in place of a counter, until it is killed. */
static pid_t start_cpu_provider(unsigned int flags)
{
	pid_t pid = fork_child();
	uint64_t last_uj, uj;
	int probe;

	if (pid)
		return pid;
	probe = activated(CREATE("test", .devices = "cpu", .flags = flags,
				 .interval_ms = 100,
				 .idle_watts = flags ? 4.5 : 0));
	for (last_uj = true_domain(0, ETOP_DOMAIN_PACKAGE).uj;; last_uj = uj) {
		sleep_ms(100);
		uj = true_domain(0, ETOP_DOMAIN_PACKAGE).uj;
		add(probe, etop_joules(uj - last_uj));
	}
}

TEST(a_cpu_source_is_charged_by_run_time)
{
	struct etop_result result;
	pid_t provider, jobs[2];

	for (unsigned int flags = 0; flags <= ETOP_MODELLED;
	     flags += ETOP_MODELLED) {
		start_external();
		provider = start_cpu_provider(flags);
		sleep_ms(1050);
		jobs[0] = start_job((struct job){ .busy_ms = 300 });
		jobs[1] = start_job((struct job){ .busy_ms = 30 });
		for (int i = 0; i < 2; i++) {
			reap(jobs[i]);
			EXPECT_NEAR(true_process(jobs[i]).cpu_uj,
				    process(jobs[i]).energy.uj, 3);
		}

		MUST(etop_window_begin(etop, "brief", NULL, 0));
		spin_ms(50);
		MUST(etop_window_end(etop, "brief", &result, sizeof(result)));
		EXPECT_NEAR(0.5 * JOULE, result.energy.uj, 10);
		EXPECT_EQ(flags, result.origin & ETOP_MODELLED);
		EXPECT_EQ(!!flags, info().modelled);
		EXPECT_EQ(flags ?: ETOP_MEASURED, device("cpu").origin);
		EXPECT_EQ(ETOP_ABSENT, result.energy.class_uj[ETOP_CLASS_DRAM]);

		/* What it reported stays, and no reader waits for it for ever. */
		kill_and_reap(provider);
		EXPECT_EQ(totals().total.uj, device("cpu").uj);
		EXPECT_EQ(ETOP_STALE, device("cpu").state);
	}
}

TEST(a_slow_source_is_extrapolated_until_it_is_stale)
{
	int probe;

	start_external();
	probe = open_probe("meter", "other-fan");
	sleep_ms(1000);
	add(probe, 10);
	MUST(etop_probe_set_stored(etop, probe, 500));
	sleep_ms(500);
	EXPECT_EQ(10 * JOULE, device("other-fan").uj);
	EXPECT_EQ(500 * JOULE, device("other-fan").stored_uj);
	EXPECT_NEAR(15 * JOULE, device_with("system", ETOP_EXTRAPOLATE).uj, 1);
	EXPECT_TRUE(device_with("system", ETOP_EXTRAPOLATE).origin &
		    ETOP_EXTRAPOLATED);

	sleep_ms(3000);
	EXPECT_EQ(ETOP_STALE, device("other-fan").state);
	EXPECT_EQ(10 * JOULE, device_with("system", ETOP_EXTRAPOLATE).uj);
	MUST(etop_probe_deactivate(etop, probe));
	EXPECT_EQ(ETOP_INACTIVE, device("other-fan").state);
}

TEST(bad_samples_are_refused)
{
	struct etop_share shares[ETOP_SHARES_MAX + 1] = { 0 };
	int probe;
	pid_t pid;

	start_external();
	probe = MUST(CREATE("meter", .devices = "system"));
	EXPECT_EQ(-ENOTCONN, etop_probe_add(etop, probe, 1, NULL, 0));
	MUST(etop_probe_activate(etop, probe));
	EXPECT_EQ(-EDOM, etop_probe_add(etop, probe, -1, NULL, 0));
	EXPECT_EQ(-EDOM, etop_probe_add(etop, probe, NAN, NULL, 0));
	EXPECT_EQ(-EDOM, etop_probe_add(etop, probe, INFINITY, NULL, 0));
	EXPECT_EQ(-ERANGE, etop_probe_add(etop, probe, 1e6, NULL, 0));
	EXPECT_EQ(-ERANGE, etop_probe_add(etop, probe, 1e300, NULL, 0));
	EXPECT_EQ(-EINVAL,
		  etop_probe_add(etop, probe, 1, shares, ARRAY_SIZE(shares)));
	EXPECT_EQ(0, etop_probe_add(etop, probe, 1, shares, ETOP_SHARES_MAX));

	/* Together, these are too much. */
	EXPECT_EQ(0, etop_probe_add(etop, probe, 60000, NULL, 0));
	EXPECT_EQ(-ERANGE, etop_probe_add(etop, probe, 60000, NULL, 0));

	pid = fork_child();
	if (!pid)
		_exit(etop_probe_add(etop, probe, 1, NULL, 0) != -ENOLINK);
	reap(pid);
	MUST(etop_probe_delete(etop, probe));
	EXPECT_EQ(-ENOLINK, etop_probe_add(etop, probe, 1, NULL, 0));
	EXPECT_EQ(60001 * JOULE, device("system").uj);
}

TEST(a_refused_sample_earns_no_room_for_the_next)
{
	int probe;

	start_external();
	probe = open_probe("meter", "system");
	for (int second = 0; second < 5; second++) {
		sleep_ms(1000);
		EXPECT_EQ(-ERANGE, etop_probe_add(etop, probe, 3e5, NULL, 0));
	}
	add(probe, 50);
	EXPECT_EQ(50 * JOULE, device("system").uj);
}

TEST(probes_and_names_are_bounded)
{
	static const char *const bad[] = {
		"",
		"fan",
		"cpus",
		"cpu-",
		"cpu--0",
		"cpu,",
		",cpu",
		"cpu,cpu-0",
		"system,gpu",
		"system-a",
		"gpu-a b",
		"gpu-\xe9",
		"gpu-1,gpu-2,gpu-3,gpu-4,gpu-5,gpu-6,gpu-7,gpu-8,gpu-9",
	};
	char name[ETOP_NAME_MAX + 1] = "";
	int probe, count = 0;

	start_external();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, CREATE("meter", .devices = bad[i]));
	EXPECT_EQ(-EINVAL, CREATE("\033[2J", .devices = "cpu"));
	EXPECT_EQ(-EINVAL,
		  CREATE(memset(name, 'x', ETOP_NAME_MAX), .devices = "cpu"));

	do {
		snprintf(name, sizeof(name), "other-%d", count);
		probe = CREATE("meter", .devices = name);
		if (probe > 0) {
			add(activated(probe), 1);
			MUST(etop_probe_delete(etop, probe));
		}
	} while (probe > 0 && ++count < 1000);
	EXPECT_EQ(-ENOSPC, probe);
	EXPECT_EQ(count * JOULE, device("system").uj);

	for (count = 0; count < ETOP_PROBES_MAX; count++)
		MUST(CREATE("meter", .devices = "other-1"));
	EXPECT_EQ(-ENOSPC, CREATE("meter", .devices = "other-1"));
}

TEST_HARNESS_MAIN
