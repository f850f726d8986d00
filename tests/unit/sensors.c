// SPDX-License-Identifier: GPL-2.0-only
/* What can stand in for counters, on machines that are made up of files. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "folder.h"
#include "commands/provide/held.h"
#include "system/chip.h"
#include "system/energy_model.h"
#include "system/feed.h"
#include "base/util.h"

#define EXPECT_CLOSE(expected, seen) \
	EXPECT_TRUE(fabs((expected) - (seen)) < 1e-6)
#define CHIP "sys/class/hwmon/hwmon0/"
#define TABLES "sys/kernel/debug/energy_model/"
#define LITTLE "sys/devices/system/cpu/cpu0/cpufreq/"
#define BIG "sys/devices/system/cpu/cpu2/cpufreq/"

FIXTURE(machine)
{
	struct text root;
};

FIXTURE_SETUP(machine)
{
	self->root = text_format("/tmp/etop-sensors-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->root.chars));
	ASSERT_EQ(0, chdir(self->root.chars));
}

FIXTURE_TEARDOWN(machine)
{
	EXPECT_EQ(0, remove_folder(self->root.chars));
}

static void give(const char *path, const char *text)
{
	FILE *file;

	for (const char *end = path; (end = strchr(end, '/')); end++)
		mkdir(text_format("%.*s", (int)(end - path), path).chars, 0700);
	file = allocated(fopen(path, "w"));
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void give_chip(const char *name, const char *device)
{
	remove_folder(CHIP);
	give(CHIP "name", name);
	mkdir(text_format(CHIP "%s", device).chars, 0700);
	if (symlink(device, CHIP "device"))
		abort();
}

static void give_sensor(const char *name, const char *label)
{
	give(text_format(CHIP "%s_input", name).chars, "1000000");
	give(text_format(CHIP "%s_label", name).chars, label);
}

static const char *known(void)
{
	static char list[512];
	struct known_sensor sensors[MOST_KNOWN_SENSORS];
	struct chip chip = chip_at(open(CHIP, O_PATH));
	size_t count = chip_known_sensors(&chip, sensors);
	char *end = list;

	*end = '\0';
	for (size_t i = 0; i < count; i++)
		end += sprintf(end, "%s%s=%s@%u", i ? " " : "",
			       sensors[i].name.chars, sensors[i].devices.chars,
			       sensors[i].poll_ms);
	close(chip.dir);
	return list;
}

static const char *meter(const char *info, const char *interval)
{
	give_chip("power_meter", "ACPI000D:00");
	give(CHIP "device/power1_average", "1000000");
	give(CHIP "device/power1_average_interval", interval);
	give(CHIP "device/power1_oem_info", info);
	return known();
}

/* A virtual CPU keeps this machine's own batteries out of it. */
static enum feed_kind feed(void)
{
	return feed_find(".", &(struct cpu){ .virtual = true }).kind;
}

TEST_F(machine, graces_meters_nest_and_none_is_the_system)
{
	static const char *const cases[][2] = {
		{ "Grace Power Socket 0", "power1=cpu-0,other-socket0@50" },
		{ "TH500 Power Socket 3", "power1=cpu-3,other-socket3@50" },
		{ "CPU Power Socket 1", "power1=cpu-1@50" },
		{ "SysIO Power Socket 1", "power1=other-socket1-io@50" },
		{ "SoC Power Socket 2 ", "power1=other-socket2-io@50" },
		{ "Module Power Socket 0", "" },
		{ "Vera Power Socket 0", "" },
		{ "CPU Power Socket 0 peak", "" },
		{ "CPU Power Socket -1", "" },
		{ "Total power of socket 0", "" },
		{ "Intel(R) Node Manager", "power1=system@0" },
		{ "", "power1=system@0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i][1], meter(cases[i][0], "50"));
	EXPECT_STREQ("power1=cpu-0@100", meter("CPU Power Socket 0", "1000"));
	EXPECT_STREQ("power1=cpu-0@100", meter("CPU Power Socket 0", "0"));
	EXPECT_EQ(FEED_HWMON, feed());
	meter("SysIO Power Socket 0", "50");
	EXPECT_EQ(FEED_NONE, feed());
}

TEST_F(machine, a_sensor_is_known_by_its_label_and_not_its_number)
{
	give_chip("macsmc_hwmon", "macsmc-hwmon");
	give_sensor("power1", "AC Input Power");
	give_sensor("power2", "Heatpipe Power");
	EXPECT_STREQ("", known());
	EXPECT_EQ(FEED_NONE, feed());
	give_sensor("power3", "Total System Power");
	EXPECT_STREQ("power3=system@100", known());
	EXPECT_EQ(FEED_HWMON, feed());
	give(CHIP "name", "ina226");
	EXPECT_STREQ("", known());
}

TEST_F(machine, each_socket_of_an_altra_has_its_own_devices)
{
	give_chip("apm_xgene", "APMC0D29:01");
	give_sensor("power1", "CPU power");
	give_sensor("power2", "IO power");
	EXPECT_STREQ("power1=cpu-1@100 power2=other-socket1-io@100", known());
	unlink(CHIP "device");
	EXPECT_STREQ("power1=cpu-0@100 power2=other-socket0-io@100", known());
}

TEST_F(machine, scmi_gives_each_rail_once_and_by_its_energy_if_it_can)
{
	give_chip("scmi_sensors", "scmi_dev.5");
	give_sensor("power1", "BRD_PWR_SYS");
	give_sensor("power2", "BRD_PWR_BIG");
	give_sensor("power3", "CPU_0");
	give_sensor("energy1", "BRD_ENRG_BIG");
	EXPECT_STREQ("energy1=cpu-big@100 power1=other-soc@100", known());

	give_chip("scmi_sensors", "scmi_dev.5");
	give_sensor("energy1", "CPU");
	EXPECT_STREQ("energy1=cpu@100", known());
	give_sensor("energy2", "CPU");
	EXPECT_STREQ("", known());
}

/* 4 W, and 9 W more from the time 10 to 12.5. Each second's mean shows at its end. */
static double true_joules(double time_s)
{
	return 4 * time_s + 9 * fmin(fmax(time_s - 10, 0), 2.5);
}

TEST(a_mean_power_is_reported_when_it_changes_for_the_time_before)
{
	struct held held = { 0 };
	int reports = 0;

	for (int tenth = 10; tenth < 200; tenth++) {
		double now_s = tenth / 10.0 + 0.05;
		double updated_s = floor(now_s - 0.3) + 0.3;

		if (!held_take(&held,
			       round(10 * (true_joules(updated_s) -
					   true_joules(updated_s - 1))) /
				       10,
			       false, now_s) ||
		    now_s < 10.3)
			continue;
		reports++;
		EXPECT_TRUE(now_s - updated_s < 0.3)
		TH_LOG("at %f", now_s);
		EXPECT_TRUE(fabs(held.total_joules + 4 * 1.05 -
				 true_joules(now_s)) < 2.5)
		TH_LOG("%f at %f", held.total_joules, now_s);
	}
	/* The change at 10.3 comes too soon after a report, and goes with the next. */
	EXPECT_EQ(9, reports);
}

static void give_state(const char *domain, const char *khz, const char *uw)
{
	give(text_format(TABLES "%s/ps:%s/frequency", domain, khz).chars, khz);
	give(text_format(TABLES "%s/ps:%s/power", domain, khz).chars, uw);
}

static void give_ticks(int first, int second, int big)
{
	give("proc/stat",
	     text_format(
		     "cpu  9 9 9 9\ncpu0 %d 0 0 7\ncpu1 0 %d 0 7\ncpu2 0 0 %d 7\nintr 5",
		     first, second, big)
		     .chars);
}

/* Two little CPUs of 0.1 or 0.3 W, and a big one of 1 or 4 W. */
static void give_tables(void)
{
	give(TABLES "cpu0/cpus", "0-1");
	give(TABLES "cpu0/flags", "0x1");
	give_state("cpu0", "500000", "100000");
	give_state("cpu0", "1000000", "300000");
	give(TABLES "cpu2/cpus", "2");
	give(TABLES "cpu2/flags", "0x3");
	give_state("cpu2", "2000000", "4000000");
	give_state("cpu2", "1000000", "1000000");
	give(TABLES "gpu/flags", "0");
	give(LITTLE "scaling_cur_freq", "500000");
	give(BIG "scaling_cur_freq", "1000000");
	give(BIG "stats/time_in_state", "1000000 50\n2000000 50");
	give_ticks(100, 100, 100);
}

TEST_F(machine, the_energy_model_follows_each_domains_time_and_frequency)
{
	struct energy_model *model;

	give_tables();
	model = energy_model_open(".");
	ASSERT_NE(NULL, model);
	give_ticks(110, 105, 100);
	EXPECT_CLOSE(0.1, energy_model_busy_watts(model));
	/* No tick met a task, and the frequency is between two states. */
	give(LITTLE "scaling_cur_freq", "900000");
	EXPECT_CLOSE(0.3, energy_model_busy_watts(model));

	give_ticks(120, 110, 105);
	give(BIG "stats/time_in_state", "1000000 52\n2000000 58");
	EXPECT_CLOSE(0.75 * 0.3 + 0.25 * 3.4, energy_model_busy_watts(model));
	/* The statistics were reset. */
	give_ticks(120, 110, 115);
	give(BIG "stats/time_in_state", "1000000 0\n2000000 1");
	EXPECT_CLOSE(1, energy_model_busy_watts(model));

	remove_folder(BIG);
	EXPECT_TRUE(isnan(energy_model_busy_watts(model)));
	give("proc/stat", "cpu0 120 0 0 7\ncpu1 110 0 0 7");
	EXPECT_CLOSE(0.3, energy_model_busy_watts(model));
	/* The ticks of a CPU that returns are old ones. */
	give(BIG "scaling_cur_freq", "9000000");
	give_ticks(120, 110, 115);
	EXPECT_CLOSE((2 * 0.3 + 4) / 3, energy_model_busy_watts(model));
	energy_model_close(model);
}

TEST_F(machine, the_energy_model_must_be_whole_in_watts_and_the_last_resort)
{
	static const char *const faults[][2] = {
		{ TABLES "cpu2/flags", "0" },
		{ TABLES "cpu2/flags", "0x5" },
		{ TABLES "cpu2/flags", "" },
		{ TABLES "cpu0/cpus", "0" },
		{ TABLES "cpu0/cpus", "0-9999" },
		{ TABLES "cpu2/ps:2000000/power", "much" },
		{ LITTLE "scaling_cur_freq", "<unknown>" },
	};

	EXPECT_EQ(FEED_NONE, feed());
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		give_tables();
		EXPECT_EQ(FEED_ENERGY_MODEL, feed());
		give(faults[i][0], faults[i][1]);
		EXPECT_EQ(FEED_NONE, feed());
	}
	give_tables();
	meter("", "1000");
	EXPECT_EQ(FEED_HWMON, feed());
}

TEST_F(machine, an_arm_cpu_is_named_with_the_firmwares_help)
{
	struct cpu cpu;

	give("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x61\n"
			     "CPU architecture: 8\nCPU part\t: 0x022");
	cpu = cpu_identify_in(".");
	EXPECT_STREQ("Apple 0x022", cpu.name.chars);
	EXPECT_STREQ("8", cpu.family.chars);
	EXPECT_TRUE(cpu.arm && !cpu.virtual);

	give("sys/class/dmi/id/sys_vendor", "Amazon EC2");
	give("sys/class/dmi/id/product_name", "c7g.metal");
	cpu = cpu_identify_in(".");
	EXPECT_STREQ("Apple 0x022 in c7g.metal", cpu.name.chars);
	EXPECT_FALSE(cpu.virtual);
	give("sys/class/dmi/id/product_name", "c7g.large");
	EXPECT_TRUE(cpu_identify_in(".").virtual);

	remove_folder("sys");
	give("sys/firmware/devicetree/base/model", "linux,dummy-virt");
	EXPECT_TRUE(cpu_identify_in(".").virtual);
}

TEST_HARNESS_MAIN
