// SPDX-License-Identifier: GPL-2.0-only
/*
 * Totals match the counters, and the accounts add up.
 *
 * Machines: client server amd
 */
#include "lib/selftest.h"

#include <glob.h>

struct zone {
	char path[96];
	int package;
	enum etop_domain_kind kind;
	uint64_t first_uj;
};

static const char *zone_text(const struct zone *zone, const char *file)
{
	static char text[64];
	char path[160];

	snprintf(path, sizeof(path), "%.95s/%s", zone->path, file);
	if (!read_file(path, text, sizeof(text)))
		fail("%s: %m", path);
	return text;
}

static uint64_t zone_uj(const struct zone *zone, const char *file)
{
	return strtoull(zone_text(zone, file), NULL, 10);
}

static void identify_zone(struct zone *zone)
{
	static const char *const names[] = {
		[ETOP_DOMAIN_PACKAGE] = "package", [ETOP_DOMAIN_CORES] = "core",
		[ETOP_DOMAIN_GPU] = "uncore",	   [ETOP_DOMAIN_DRAM] = "dram",
		[ETOP_DOMAIN_PSYS] = "psys",
	};
	const char *name = zone_text(zone, "name");

	for (zone->kind = 0; strstr(name, names[zone->kind]) != name;)
		if (++zone->kind == ARRAY_SIZE(names))
			fail("unknown powercap zone %s", name);

	if (zone->kind == ETOP_DOMAIN_PSYS) {
		zone->package = 0;
		return;
	}
	if (zone->kind != ETOP_DOMAIN_PACKAGE)
		name = zone_text(zone, "../name");
	zone->package = (int)strtol(name + strlen("package-"), NULL, 10);
}

/* Takes a first reading of each of the kernel's own RAPL zones. */
static int find_zones(struct zone zones[SIM_MAX_DOMAINS])
{
	int count = 0;
	glob_t found;

	if (glob("/sys/class/powercap/intel-rapl:*", 0, NULL, &found))
		fail("the kernel's RAPL driver has found no counter");
	while (count < SIM_MAX_DOMAINS && found.gl_pathv[count]) {
		struct zone *zone = &zones[count];

		snprintf(zone->path, sizeof(zone->path), "%s",
			 found.gl_pathv[count++]);
		identify_zone(zone);
		zone->first_uj = zone_uj(zone, "energy_uj");
	}
	globfree(&found);
	return count;
}

static void set_all_near_the_wrap(void)
{
	struct true_domain domains[SIM_MAX_DOMAINS];

	for (int i = true_domains(domains); i--;)
		sim("raw %d %s 0xfffff800", domains[i].package,
		    domains[i].name);
}

/* The clock would race ahead while modprobe is read from the host. */
static void load_powercap(void)
{
	pid_t ballast = on_machine("client") ?
				start_job((struct job){ .busy_ms = FOREVER }) :
				0;
	pid_t pid = fork_child();

	if (!pid)
		MUST(execlp("modprobe", "modprobe", "intel_rapl_msr", NULL));
	reap(pid);
	if (ballast)
		kill_and_reap(ballast);
}

TEST(domains_match_powercap_across_a_wrap)
{
	struct zone zones[SIM_MAX_DOMAINS];
	int count;

	start_sim("");
	load_powercap();
	sim("stop");
	set_all_near_the_wrap();
	count = find_zones(zones);
	load_etop_level();
	spin_everywhere_ms(300);
	audit_domains();

	ASSERT_EQ(count, domain_count());
	for (const struct zone *zone = zones; zone < zones + count; zone++) {
		uint64_t last_uj = zone_uj(zone, "energy_uj");
		double uj = (double)(last_uj - zone->first_uj +
				     zone_uj(zone, "max_energy_range_uj"));

		ASSERT_LT(last_uj, zone->first_uj);
		/* On model 0x55, powercap rounds 2^-16 J up to 15.3 uJ. */
		if (zone->kind == ETOP_DOMAIN_DRAM && on_machine("server"))
			uj *= 1e6 / 65536 / 15.3;
		EXPECT_NEAR(uj, domain(zone->package, zone->kind).uj, 0.1);
	}
}

TEST(accounts_add_up_after_a_storm)
{
	struct etop_totals sums;
	pid_t parent;

	start();
	run_job((struct job){ .busy_ms = 50, .stop = true });
	parent = fork_child();
	if (!parent) {
		run_short_processes(2000, 0);
		_exit(0);
	}
	reap(parent);
	spin_everywhere_ms(20);
	sums = totals();
	/* They ran in lockstep with their parent, so only the sum is sure. */
	EXPECT_NEAR(true_processes(parent, INT32_MAX).uj, sums.exited.uj,
		    tolerance());
	/* Interrupts on idle CPUs are slow in an emulator, and come to 2%. */
	EXPECT_LT(sums.unattributed.class_uj[ETOP_CLASS_CPU],
		  sums.exited.uj / 20);
	EXPECT_EQ(0, info().lost_runs);
	EXPECT_EQ(0, info().late_tasks);
	audit();
}

TEST_HARNESS_MAIN
