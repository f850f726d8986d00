// SPDX-License-Identifier: GPL-2.0-only
/* The watts of devices, and what the viewer makes of them. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "snapshots.h"
#include "commands/view/summary.h"
#include "base/util.h"

static void add_device(const char *name, int depth, const char *source,
		       int state, uint64_t joules, double until_s)
{
	struct etop_device device = { .depth = depth,
				      .state = state,
				      .energy_class = !depth ? -1 :
						      *name == 'g' ?
							       ETOP_CLASS_GPU :
							       ETOP_CLASS_OTHER,
				      .power_uw = ETOP_ABSENT,
				      .uj = joules * JOULE,
				      .stored_uj = depth ? ETOP_ABSENT :
							   90000 * JOULE };

	snprintf(device.name, sizeof(device.name), "%s", name);
	snprintf(device.source, sizeof(device.source), "%s", source);
	tree_add(&now->tree, &device, (uint64_t)(until_s * SECOND));
}

/* A battery at 20 W, around a card of 8 W that has reported until then. */
static void laptop(int battery_state, int card_state, int card_s)
{
	struct device_tree *tree;
	uint64_t seconds;

	begin(0, 0);
	tree = &now->tree;
	seconds = now->totals.now_ns / SECOND;
	add_device("system", 0, "battery", battery_state, 20 * seconds, 0);
	add_device("gpu", 1, "", -1, 8ULL * card_s, 0);
	add_device("gpu-card", 2, "hwmon", card_state, 8ULL * card_s, card_s);
	add_device("other", 1, "", -1, 12 * seconds, 0);
	add_device("other-rest", 2, "battery", battery_state, 12 * seconds,
		   (double)seconds);
	tree->probes = allocated(calloc(1, sizeof(*tree->probes)));
	tree->probes[tree->probe_count++] =
		(struct etop_probe){ .devices = "system",
				     .state = battery_state,
				     .uj = 20 * seconds * JOULE,
				     .time_ns = seconds * SECOND };
	finish();
}

static double watts(const char *name)
{
	return tree_find(&now->tree, name)->watts;
}

static const char *gauges(void)
{
	static char text[256];
	struct gauge gauge;
	char *end = text;

	for (size_t place = 0; summary_next_gauge(now, &place, &gauge);)
		end += sprintf(end, "%s %s %s; ", gauge.name,
			       gauge.state ?:
				       text_number(gauge.drawn.watts, 0).chars,
			       text_joules(gauge.drawn.uj, 1).chars);
	return text;
}

TEST(watts_go_by_a_sources_own_samples)
{
	laptop(ETOP_ACTIVE, ETOP_ACTIVE, 1);
	EXPECT_UNKNOWN(watts("system"));
	laptop(ETOP_ACTIVE, ETOP_ACTIVE, 3);
	EXPECT_STREQ("", summary_notice(now, NOTICE_COARSE).chars);
	for (int until_s = 3; until_s <= 7; until_s += 4) {
		laptop(ETOP_ACTIVE, ETOP_ACTIVE, until_s);
		EXPECT_CLOSE(8, watts("gpu"));
		EXPECT_NE(NULL, strstr(summary_notice(now, NOTICE_COARSE).chars,
				       "gpu-card"));
	}
}

TEST(what_is_not_measured_has_no_watts)
{
	laptop(ETOP_ACTIVE, ETOP_ACTIVE, 2);
	laptop(ETOP_INACTIVE, ETOP_ACTIVE, 4);
	EXPECT_CLOSE(8, watts("system"));
	EXPECT_STREQ("", summary_battery(now).chars);
	EXPECT_STREQ(
		"system inactive 80.0; gpu-card 8 32.0; other-rest inactive 48.0; ",
		gauges());
	snapshot_reset(now);
	laptop(ETOP_ACTIVE, ETOP_STALE, 4);
	EXPECT_UNKNOWN(watts("gpu"));
	EXPECT_STREQ("system - 40.0; gpu-card stale 0.0; other-rest - 24.0; ",
		     gauges());
}

/* The CPU's 5 W, and 55 W more in each of the battery's samples so far. */
static void on_battery(uint64_t samples)
{
	uint64_t other_uj = 55 * samples * JOULE, seconds;
	struct device_tree *tree;

	begin(0, 0);
	tree = &now->tree;
	seconds = now->totals.now_ns / SECOND;
	now->totals.total.uj += other_uj;
	now->totals.unattributed.uj = other_uj;
	now->totals.total.class_uj[ETOP_CLASS_OTHER] = other_uj;
	add_device("system", 0, "battery", ETOP_ACTIVE, 60 * samples, 0);
	add_device("cpu", 1, "msr", ETOP_ACTIVE, 5 * seconds, (double)seconds);
	tree->rows[1].device.energy_class = ETOP_CLASS_CPU;
	add_device("other", 1, "", -1, 55 * samples, 0);
	add_device("other-rest", 2, "battery", ETOP_ACTIVE, 55 * samples,
		   (double)samples);
	tree->rows[3].device.power_uw = 55 * JOULE;
	tree->probes = allocated(calloc(1, sizeof(*tree->probes)));
	tree->probes[tree->probe_count++] =
		(struct etop_probe){ .devices = "system",
				     .uj = 60 * samples * JOULE,
				     .time_ns = samples * SECOND };
	finish();
}

TEST(the_total_is_steady_however_the_samples_fall)
{
	static const uint64_t samples[] = { 1, 6, 7, 7 };

	on_battery(1);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		on_battery(samples[i]);
		EXPECT_CLOSE(
			60,
			snapshot_consumption(now, ACCOUNT_TOTAL, false).watts);
		EXPECT_CLOSE(55, snapshot_consumption(now, ACCOUNT_UNATTRIBUTED,
						      false)
					 .watts);
		EXPECT_CLOSE(60, watts("system"));
		EXPECT_STREQ("", summary_notice(now, NOTICE_COARSE).chars);
	}
}

static const char *parts(void)
{
	static char text[256];
	char *end = text;

	for (int part = 0; part < SUMMARY_PARTS; part++) {
		struct gauge gauge = summary_part(now, part, false);

		end += sprintf(end, "%s %.0f; ", gauge.name, gauge.drawn.watts);
	}
	return text;
}

TEST(on_battery_the_header_is_the_same_with_a_provider_or_without)
{
	const struct battery battery = { 1, true, 60, 90000, 180000, 50 };

	for (int provided = 0; provided < 2; provided++) {
		for (int i = 1; i <= 2; i++) {
			if (provided) {
				on_battery(2 * (now + 1 - snapshots));
				continue;
			}
			begin(0, 0);
			finish();
		}
		now->battery = battery;
		EXPECT_STREQ(
			"whole system 60; tasks 0; idle 5; unattributed 0; screen and the rest 55; ",
			parts());
		EXPECT_STREQ("battery 50%: 60.0 W, 25 min left",
			     summary_battery(now).chars);
	}
	EXPECT_STREQ("CPU 5 40.0; screen and the rest 55 440.0; ", gauges());
}

TEST_HARNESS_MAIN
