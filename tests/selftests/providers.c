// SPDX-License-Identifier: GPL-2.0-only
/*
 * etop provide, on devices in the kernel's own classes and on its RAPL driver.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })
#define PROVIDE(...) launch(WORDS("etop", "provide", __VA_ARGS__), 0, said_fd)
#define ETOP(status, ...) run(status, WORDS("etop", __VA_ARGS__))
#define GADGETS(name, ...) \
	write_file("/sys/module/etop_gadgets/parameters/" name, __VA_ARGS__)
#define EXPECT_HOLDS(text, part)                     \
	EXPECT_NE(NULL, strstr(text, part))          \
	{                                            \
		TH_LOG("no %s in:\n%s", part, text); \
	}

#define CARD_ADDRESS "0000:00:00.0"
#define CARD "gpu-" CARD_ADDRESS
#define CARD_POWER "/sys/bus/pci/devices/" CARD_ADDRESS "/power/"
#define CARD_STATUS CARD_POWER "runtime_status"
#define PATIENCE_MS 200000

static int said_fd;
static char output[1 << 16];

static pid_t launch(char **words, int input, int out)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	dup2(input, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	MUST(execvp(words[0], words));
	return 0;
}

static const char *contents(int fd)
{
	output[MUST(pread(fd, output, sizeof(output) - 1, 0))] = '\0';
	return output;
}

static const char *run(int wanted, char **words)
{
	int fd = (int)MUST(memfd_create("output", 0)), status;

	MUST(waitpid(launch(words, 0, fd), &status, 0));
	contents(fd);
	close(fd);
	if (!WIFEXITED(status) || WEXITSTATUS(status) != wanted)
		fail("%s %s ended with %#x:\n%s", words[0], words[1], status,
		     output);
	return output;
}

/* A busy CPU keeps the clock from racing ahead while the host is read. */
static pid_t start_ballast(void)
{
	return start_job((struct job){ .busy_ms = FOREVER });
}

static void begin(bool counters, const char *plugged)
{
	said_fd = (int)MUST(memfd_create("said", 0));
	MUST(chdir("/tmp"));
	start_sim("");
	start_gadgets();
	GADGETS("plugged", "%s,", plugged);
	if (counters) {
		start_etop("");
		return;
	}
	sim("hide");
	MUST(load_etop("external=1"));
}

/* Its joules and state are absent if there is no such device. */
static struct etop_device device(const char *name)
{
	struct etop_device row = { .uj = ETOP_ABSENT, .state = -1 };

	etop_get_device(etop, name, ETOP_EXTRAPOLATE, &row, sizeof(row));
	return row;
}

static void await(const char *name, enum etop_state state, const char *source)
{
	for (int ms = 0; ms < PATIENCE_MS; ms += 100) {
		struct etop_device row = device(name);

		if (row.state == (int)state && strstr(row.source, source))
			return;
		sleep_ms(100);
	}
	fail("%s is not in state %d:\n%s", name, state, contents(said_fd));
}

/* How long a provider takes to start depends on the host. */
static void await_words(const char *words)
{
	for (int ms = 0; !strstr(contents(said_fd), words); ms += 100) {
		if (ms > PATIENCE_MS)
			fail("nobody said '%s':\n%s", words, output);
		sleep_ms(100);
	}
}

struct mark {
	uint64_t ns, uj;
};

static struct mark mark(const char *name)
{
	return (struct mark){ now_ns(), device(name).uj };
}

static double mw_since(const char *name, struct mark from)
{
	struct mark to = mark(name);

	return 1e6 * (double)(to.uj - from.uj) / (double)(to.ns - from.ns);
}

/* Once the source has had time for two samples. */
static double steady_mw(const char *name)
{
	struct mark from;

	sleep_ms(2100);
	from = mark(name);
	sleep_ms(3000);
	return mw_since(name, from);
}

static pid_t use_node(const char *node, const char *address, int percent)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	dprintf((int)MUST(open(node, O_WRONLY)), "%s %d", address, percent);
	for (;;)
		pause();
}

static pid_t use_gpu(const char *address, int percent)
{
	return use_node("/dev/dri/renderD128", address, percent);
}

static double gpu_uj(pid_t pid)
{
	return (double)or_zero(process(pid).energy.class_uj[ETOP_CLASS_GPU]);
}

TEST(without_counters_the_model_makes_everything_work)
{
	pid_t provider, job;

	begin(false, "");
	unload_etop();
	EXPECT_HOLDS(ETOP(1, "load", getenv("ETOP_KO")), "external=1");
	ETOP(0, "load", getenv("ETOP_KO"), "external=1");
	MUST(etop_reconnect(etop));
	EXPECT_HOLDS(ETOP(1, "doctor"), "no provider is feeding it");
	EXPECT_HOLDS(output, "Counters      none\n");
	EXPECT_HOLDS(ETOP(0, "-bn1"), "no provider is active");
	EXPECT_HOLDS(ETOP(1, "trace"), "no counters to trace");

	provider = PROVIDE("powercap", "hwmon", "igpu", "battery");
	await_words("no source found");
	EXPECT_EQ(0, info().modelled);
	kill_and_reap(provider);

	provider = PROVIDE("--model=10,50");
	await("cpu", ETOP_ACTIVE, "model");
	EXPECT_NEAR(10000, steady_mw("cpu"), 5);
	/* Its bursts are shorter than the kernel's tick. */
	job = run_job(
		(struct job){ .busy_ms = 1, .sleep_ms = 3, .bursts = 300 });
	EXPECT_NEAR(40e-3 * (double)true_process(job).runtime_ns,
		    process(job).energy.uj, 3);

	EXPECT_HOLDS(ETOP(0, "doctor"), "Modelled      yes");
	EXPECT_HOLDS(ETOP(3, "doctor", "--verify"), "Nothing to verify");
	EXPECT_HOLDS(ETOP(0, "devices"), "  modelled         active   model\n");
	EXPECT_HOLDS(ETOP(0, "-bn1"), "are modelled");
	EXPECT_HOLDS(output, "\ncpu   ");
	EXPECT_HOLDS(ETOP(0, "--json", "-n1"), "\"modelled\":true");
	EXPECT_HOLDS(ETOP(0, "stat", "etop", "--version"), "modelled");

	unload_etop();
	await_words("the module has gone");
	MUST(load_etop("external=1"));
	await("cpu", ETOP_ACTIVE, "model");
	EXPECT_NEAR(10000, steady_mw("cpu"), 5);
	kill_and_reap(provider);
}

TEST(powercap_stands_in_for_the_counters)
{
	static const char *const names[] = { "system", "gpu-0", "dram-0" };
	static const double mw[] = { 5500, 500, 1000 };
	struct mark from[3];
	pid_t provider, job;

	begin(false, "");
	sim("unhide");
	job = start_ballast();
	run(0, WORDS("modprobe", "intel_rapl_msr"));
	kill_and_reap(job);
	/* It wraps in what follows. */
	sim("raw 0 package %u", UINT32_MAX - 15 * 16384);
	provider = PROVIDE("powercap");
	await("cpu-0", ETOP_ACTIVE, "powercap:package-0");
	sleep_ms(1000);
	for (int i = 0; i < 3; i++)
		from[i] = mark(names[i]);
	sleep_ms(5000);
	for (int i = 0; i < 3; i++)
		EXPECT_NEAR(mw[i], mw_since(names[i], from[i]), 5);
	EXPECT_GT(UINT32_MAX / 2, true_domain(0, ETOP_DOMAIN_PACKAGE).raw);
	EXPECT_IF_TIMED(device("other").uj == ETOP_ABSENT);

	job = run_job((struct job){ .busy_ms = 400 });
	EXPECT_TRUE_JOULES(job, 10);
	kill_and_reap(provider);
}

TEST(a_battery_counters_and_a_card_lose_and_double_nothing)
{
	pid_t first, second, hwmon;
	struct mark from;

	begin(true, "batteries card");
	first = PROVIDE("battery");
	hwmon = PROVIDE("hwmon", "igpu", "powercap");
	await("other-rest", ETOP_ACTIVE, "battery");
	await(CARD, ETOP_ACTIVE, "i915");
	said_fd = (int)MUST(memfd_create("second", 0));
	second = PROVIDE("battery");
	await_words("battery measures system");
	EXPECT_NEAR(60000 - 20000 - 5500, steady_mw("other-rest"), 3);
	EXPECT_EQ(JOULE * 60 * 3600, device("system").stored_uj);
	EXPECT_HOLDS(ETOP(0, "devices"), "standby  system\n");
	TH_LOG("\n%s", output);
	EXPECT_HOLDS(ETOP(0, "-bn2"),
		     judges_timing() ? "battery: 60.0 W, 1 h 00 min left\n" :
				       " min left\n");

	/* A first frame is brief, and holds one of the battery's samples or none. */
	for (int frame = 0; frame < 4; frame++) {
		const char *total = strstr(ETOP(0, "-bn1"), "\nwhole system ");

		ASSERT_NE(NULL, total);
		EXPECT_NEAR(60000,
			    1e3 * strtod(total + strlen("\nwhole system"),
					 NULL),
			    5);
	}

	from = mark("system");
	GADGETS("plugged", "batteries");
	await(CARD, ETOP_STALE, "");
	EXPECT_NEAR(60000 - 5500, steady_mw("other-rest"), 3);
	GADGETS("plugged", "batteries card");
	await(CARD, ETOP_ACTIVE, "i915");
	EXPECT_NEAR(20000, steady_mw(CARD), 1);
	kill_and_reap(first);
	sleep_ms(1700);
	kill_and_reap(hwmon);
	await("gpu-0", ETOP_ACTIVE, "msr");
	EXPECT_HOLDS(ETOP(0, "-bn1"), " stale\n");
	hwmon = PROVIDE("hwmon");
	await(CARD, ETOP_ACTIVE, "i915");
	sleep_ms(3000);
	EXPECT_NEAR(60000, mw_since("system", from), 1);

	/* With the charger in, a battery that still discharges is not all. */
	GADGETS("mains", "1");
	await("system", ETOP_INACTIVE, "battery");
	EXPECT_NEAR(20000 + 5500, steady_mw("system"), 3);
	GADGETS("mains", "0");
	await("system", ETOP_ACTIVE, "battery");
	EXPECT_NEAR(60000, steady_mw("system"), 3);
	GADGETS("charging", "1");
	await("system", ETOP_INACTIVE, "battery");
	GADGETS("charging", "0");

	kill_and_reap(second);
	kill_and_reap(hwmon);
	await(CARD, ETOP_STALE, "");
	stop_and_settle();
	EXPECT_EQ(totals().total.uj, device("cpu").uj + device("dram").uj +
					     device("gpu").uj +
					     device("other").uj);
	EXPECT_NEAR(domains_uj(ETOP_DOMAIN_GPU), device("gpu-0").uj, 2);
}

TEST(gpus_are_billed_by_engine_time)
{
	pid_t provider, heavy, light, desktop;

	begin(true, "card");
	heavy = use_gpu(CARD_ADDRESS, 75);
	light = use_gpu(CARD_ADDRESS, 25);
	desktop = use_gpu("0000:00:02.0", 100);
	provider = PROVIDE("hwmon", "igpu");
	await(CARD, ETOP_ACTIVE, "i915");
	sleep_ms(3000);
	close((int)MUST(creat("/tmp/status", 0600)));
	write_file("/tmp/status", "suspended\n");
	MUST(mount("/tmp/status", CARD_STATUS, NULL, MS_BIND, NULL));
	await(CARD, ETOP_INACTIVE, "i915");
	MUST(umount2(CARD_STATUS, MNT_DETACH));
	kill_and_reap(provider);
	await(CARD, ETOP_STALE, "");

	EXPECT_NEAR(0.75 * (double)device(CARD).uj, gpu_uj(heavy), 3);
	EXPECT_NEAR(0.25 * (double)device(CARD).uj, gpu_uj(light), 3);
	EXPECT_LT(JOULE, (uint64_t)gpu_uj(desktop));
	EXPECT_GT(device("gpu-0").uj, (uint64_t)gpu_uj(desktop));
	kill_and_reap(heavy);
	kill_and_reap(light);
	kill_and_reap(desktop);
}

static const char *file_text(const char *path)
{
	int fd = (int)MUST(open(path, O_RDONLY));

	contents(fd);
	close(fd);
	return output;
}

#define CARD_WAKEUPS \
	file_text("/sys/module/etop_gadgets/parameters/card_wakeups")

/* Only the test itself may wake it, and it must then get back to sleep. */
static void let_card_sleep(struct __test_metadata *_metadata,
			   const char *source)
{
	int holder;

	await_words("measures " CARD);
	sleep_ms(7000);
	EXPECT_STREQ("0\n", CARD_WAKEUPS);

	holder = (int)MUST(open("/dev/nvidia0", O_RDONLY | O_CLOEXEC));
	await(CARD, ETOP_ACTIVE, source);
	close(holder);
	sleep_ms(8000);
	EXPECT_STREQ("suspended\n", file_text(CARD_STATUS));
	EXPECT_STREQ("1\n", CARD_WAKEUPS);
}

TEST(sensors_and_fdinfo_leave_an_idle_card_asleep)
{
	pid_t provider, client;

	begin(true, "card");
	client = use_node("/dev/dri/renderD129", CARD_ADDRESS, 0);
	write_file(CARD_POWER "control", "auto");
	sleep_ms(3000);
	provider = PROVIDE("hwmon", "igpu");
	let_card_sleep(_metadata, "i915");
	kill_and_reap(provider);
	kill_and_reap(client);
	write_file(CARD_POWER "control", "on");
}

TEST(nvml_leaves_an_idle_card_asleep)
{
	char folder[4096];
	pid_t provider;

	begin(true, "");
	snprintf(folder, sizeof(folder), "%s/tests/nvml", getenv("ETOP_BUILD"));
	setenv("LD_LIBRARY_PATH", folder, 1);
	setenv("NVML_CARDS", "s", 1);
	MUST(mount("none", "/sys/bus/pci/drivers", "tmpfs", 0, NULL));
	MUST(mkdir("/sys/bus/pci/drivers/nvidia", 0755));
	MUST(mkdir("/sys/bus/pci/drivers/nvidia/" CARD_ADDRESS, 0755));
	write_file(CARD_POWER "control", "auto");
	sleep_ms(3000);
	provider = PROVIDE("nvml");
	let_card_sleep(_metadata, "nvml");
	kill_and_reap(provider);
	write_file(CARD_POWER "control", "on");
	MUST(umount2("/sys/bus/pci/drivers", MNT_DETACH));
}

static void give_file(const char *path, const char *text)
{
	close((int)MUST(creat("next", 0600)));
	write_file("next", "%s\n", text);
	MUST(rename("next", path));
}

/* A class of made-up devices, with the first of them as the current folder. */
static void fake_class(const char *path)
{
	MUST(mount("none", path, "tmpfs", 0, NULL));
	MUST(chdir(path));
	MUST(mkdir("first", 0755));
	MUST(chdir("first"));
}

TEST(an_mi300a_is_not_added_to_its_own_cpu)
{
	pid_t provider;

	begin(true, "");
	fake_class("/sys/class/hwmon");
	MUST(mkdir(CARD_ADDRESS, 0755));
	MUST(symlink(CARD_ADDRESS, "device"));
	give_file("device/device", "0x74a0");
	give_file("name", "amdgpu");
	give_file("power1_input", "400000000");
	provider = PROVIDE("hwmon");
	await_words("no source found");
	EXPECT_HOLDS(output, CARD_ADDRESS " is an APU");
	kill_and_reap(provider);
	MUST(umount2("/sys/class/hwmon", MNT_DETACH));
}

#define LOAD(status) ETOP(status, "load", getenv("ETOP_KO"))

static void begin_unloaded(const char *plugged)
{
	begin(false, plugged);
	unload_etop();
}

/* How many providers "etop load" has started, and the last of them. */
static int feeders(pid_t *pid)
{
	static const char line[] = "etop\0provide\0--feed";
	glob_t files = { 0 };
	int count = 0;

	glob("/proc/[0-9]*/cmdline", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		int fd = open(files.gl_pathv[i], O_RDONLY);

		if (fd < 0)
			continue;
		if (read(fd, output, sizeof(output)) == sizeof(line) &&
		    !memcmp(output, line, sizeof(line))) {
			*pid = atoi(files.gl_pathv[i] + strlen("/proc/"));
			count++;
		}
		close(fd);
	}
	globfree(&files);
	return count;
}

TEST(loading_starts_one_provider_and_unloading_ends_it)
{
	pid_t feeder = 0, provider;

	/* In a virtual machine, the battery is the host's. */
	begin_unloaded("batteries card stranger");
	EXPECT_HOLDS(LOAD(1), "virtual machine");
	GADGETS("plugged", "meter card");
	EXPECT_HOLDS(LOAD(0), "a provider feeds it from hwmon's power_meter");
	EXPECT_HOLDS(ETOP(0, "doctor"), "Energy from   hwmon's power_meter");
	EXPECT_EQ(NULL, strstr(output, CARD));
	EXPECT_HOLDS(LOAD(0), "a running provider");
	ASSERT_EQ(1, feeders(&feeder));

	MUST(kill(feeder, SIGKILL));
	while (feeders(&feeder))
		sleep_ms(100);
	sleep_ms(100);
	EXPECT_HOLDS(ETOP(1, "doctor"), "no provider is reading");
	EXPECT_HOLDS(LOAD(0), "a provider feeds it");
	MUST(etop_reconnect(etop));
	EXPECT_NEAR(100000, steady_mw("system"), 3);
	provider = PROVIDE("hwmon");
	await(CARD, ETOP_ACTIVE, "i915");
	ETOP(0, "unload");
	EXPECT_EQ(0, feeders(&feeder));

	await_words("the module has gone");
	EXPECT_HOLDS(LOAD(0), "a running provider");
	EXPECT_EQ(0, feeders(&feeder));
	kill_and_reap(provider);
}

static void give_meter(const char *name, const char *info, const char *uw)
{
	MUST(chdir("/sys/class/hwmon"));
	MUST(mkdir(name, 0755));
	MUST(chdir(name));
	MUST(mkdir(name, 0755));
	MUST(symlink(name, "device"));
	give_file("power1_oem_info", info);
	give_file("power1_average_interval", "50");
	give_file("power1_average", uw);
	give_file("name", "power_meter");
}

TEST(without_a_rail_a_meter_of_the_system_is_divided)
{
	struct etop_totals totals;
	pid_t provider, job = 0;
	int lines[2];

	begin(false, "");
	unload_etop();
	MUST(load_etop("external=1"));
	MUST(pipe2(lines, O_CLOEXEC));
	provider = fork_child();
	if (!provider) {
		MUST(dup2(lines[0], STDIN_FILENO));
		MUST(execlp("etop", "etop", "provide", "--meter=joules", NULL));
	}
	/* 7 W when idle, and 12 W more for the job. */
	for (int i = 0; i < 12; i++) {
		if (i == 6)
			job = run_job((struct job){ .busy_ms = 500 });
		else
			sleep_ms(500);
		dprintf(lines[1], "%.1f\n", i == 6 ? 9.5 : 3.5);
		sleep_ms(1);
	}
	EXPECT_NEAR(6 * JOULE, process(job).energy.uj, 5);
	MUST(etop_get_totals(etop, &totals, sizeof(totals)));
	EXPECT_EQ(totals.total.class_uj[ETOP_CLASS_CPU], device("cpu").uj);
	EXPECT_EQ(totals.unattributed.uj, device("other-rest").uj);
	EXPECT_EQ(ETOP_DERIVED, device("cpu").origin);
	audit_with_providers();
	kill_and_reap(provider);
}

TEST(each_joule_of_a_grace_counts_once)
{
	static const char *const names[] = { "system", "cpu",
					     "other-socket0-io",
					     "other-socket0" };
	static const double mw[] = { 170000, 110000, 10000, 40000 };
	struct mark from[ARRAY_SIZE(names)];

	begin_unloaded("");
	fake_class("/sys/class/hwmon");
	give_meter("a", "Module Power Socket 0", "500000000");
	give_meter("b", "Grace Power Socket 0", "100000000");
	give_meter("c", "CPU Power Socket 0", "60000000");
	give_meter("d", "SysIO Power Socket 0", "10000000");
	give_meter("e", "TH500 Power Socket 1", "70000000");
	give_meter("f", "CPU Power Socket 1", "50000000");
	LOAD(0);
	MUST(etop_reconnect(etop));
	/* Halfway between samples, which come once a second. */
	sleep_ms(500);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		from[i] = mark(names[i]);
	sleep_ms(3000);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_NEAR(mw[i], mw_since(names[i], from[i]), 5);
	ETOP(0, "unload");
	MUST(umount2("/sys/class/hwmon", MNT_DETACH));
}

#define TABLES "/sys/kernel/debug/energy_model"
#define FIRST_CPU "/sys/devices/system/cpu/cpu0"

TEST(the_energy_model_serves_until_there_is_a_meter)
{
	pid_t job;

	if (access(TABLES, F_OK))
		SKIP(return, "this kernel lacks CONFIG_ENERGY_MODEL");
	begin_unloaded("");
	fake_class(FIRST_CPU);
	give_file("scaling_cur_freq", "1000");
	MUST(rename(FIRST_CPU "/first", FIRST_CPU "/cpufreq"));
	fake_class(TABLES);
	give_file("cpus", "0");
	give_file("flags", "0x1");
	MUST(mkdir("ps:1000", 0755));
	give_file("ps:1000/frequency", "1000");
	give_file("ps:1000/power", "2000000");

	EXPECT_HOLDS(LOAD(0), "Energy Model (modelled)");
	MUST(etop_reconnect(etop));
	job = run_job(
		(struct job){ .busy_ms = 1, .sleep_ms = 3, .bursts = 200 });
	EXPECT_NEAR(2e-3 * (double)true_process(job).runtime_ns,
		    process(job).energy.uj, 5);
	EXPECT_EQ(1, info().modelled);

	GADGETS("plugged", "meter");
	await("other-rest", ETOP_ACTIVE, "power_meter");
	sleep_ms(3500);
	EXPECT_EQ(NULL, strstr(ETOP(0, "doctor"), "energy-model"));
	ETOP(0, "unload");
	MUST(umount2(TABLES, MNT_DETACH));
	MUST(umount2(FIRST_CPU, MNT_DETACH));
}

TEST(a_battery_without_a_rate_is_measured_by_its_charge)
{
	struct mark from = { 0 };
	char charge[16];
	pid_t provider;

	begin(true, "");
	fake_class("/sys/class/power_supply");
	give_file("type", "Battery");
	give_file("status", "Discharging");
	give_file("voltage_now", "12000000");
	provider = PROVIDE("battery");
	await_words("battery measures system");
	/* 1.8 A, in whole milliampere-hours. */
	for (int step = 0; step < 14; step++) {
		if (step == 11)
			from = mark("system");
		sprintf(charge, "%d", 3000000 - 1000 * step);
		give_file("charge_now", charge);
		sleep_ms(2000);
	}
	EXPECT_EQ(ETOP_ACTIVE, device("system").state);
	EXPECT_NEAR(21600, mw_since("system", from), 10);
	kill_and_reap(provider);
	MUST(umount2("/sys/class/power_supply", MNT_DETACH));
}

TEST(unknown_sensors_are_left_out_and_a_bad_one_holds_up_no_other)
{
	pid_t provider;

	begin(true, "card meter stranger apu");
	provider = PROVIDE("hwmon");
	await("system", ETOP_ACTIVE, "power_meter");
	EXPECT_NEAR(100000, steady_mw("system"), 3);
	EXPECT_HOLDS(contents(said_fd), "--sensor=ina226/power1");
	EXPECT_HOLDS(output, CARD_ADDRESS " is an APU");
	EXPECT_EQ(ETOP_ABSENT, device("other-ina226-power1").uj);
	kill_and_reap(provider);

	provider = PROVIDE("hwmon", "--sensor=ina226/power1");
	await("other-ina226-power1", ETOP_ACTIVE, "ina226");
	GADGETS("meter_error", "%d", ENODATA);
	await("system", ETOP_STALE, "power_meter");
	EXPECT_HOLDS(contents(said_fd), "cannot read it: No data available");
	GADGETS("meter_error", "0");
	await("system", ETOP_ACTIVE, "power_meter");

	GADGETS("meter_delay_ms", "12000");
	await("system", ETOP_STALE, "power_meter");
	EXPECT_NEAR(3000, steady_mw("other-ina226-power1"), 1);
	EXPECT_EQ(ETOP_ACTIVE, device(CARD).state);
	GADGETS("meter_delay_ms", "0");
	kill_and_reap(provider);
}

TEST(a_meter_and_the_example_book_what_they_are_given)
{
	static const char lines[] = "Zeit;Energie (Wh)\r\n12:00:00;0,01\r\n"
				    "12:00:01;0,02\r\n";
	int input = (int)MUST(memfd_create("meter", 0));
	char example[4096];
	uint64_t start_ns;
	pid_t provider;

	begin(true, "");
	MUST(pwrite(input, lines, strlen(lines), 0));
	start_ns = now_ns();
	reap(launch(WORDS("etop", "provide", "--meter=joules",
			  "--devices=other-lamp"),
		    input, said_fd));
	EXPECT_LE(SECOND, now_ns() - start_ns);
	await("other-lamp", ETOP_STALE, "");
	EXPECT_EQ(108 * JOULE, device("other-lamp").uj);

	snprintf(example, sizeof(example), "%s/user/examples/provider",
		 getenv("ETOP_BUILD"));
	provider = launch(WORDS(example), 0, said_fd);
	await("other-fan", ETOP_ACTIVE, "example");
	EXPECT_NEAR(2500, steady_mw("other-fan"), 3);
	EXPECT_HOLDS(ETOP(0, "devices", "--json", "--extrapolate", "-d0"),
		     "\"origin\":[\"extrapolated\",\"modelled\"]");
	kill_and_reap(provider);
	EXPECT_HOLDS(ETOP(2, "provide", "--meter=watts", "--devices=fan"),
		     "no list of devices");
}

TEST_HARNESS_MAIN
