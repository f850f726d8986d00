// SPDX-License-Identifier: GPL-2.0-only
/* The statistics of `etop stat`, and what it reads of the machine. */
#define _GNU_SOURCE
#include <math.h>

#include <kselftest_harness.h>

#include "commands/stat/setting.h"
#include "commands/stat/statistics.h"

#define SAMPLE(...)                                                     \
	(&(struct sample){ .values = (double[]){ __VA_ARGS__ },         \
			   .count = sizeof((double[]){ __VA_ARGS__ }) / \
				    sizeof(double) })

static struct sample sample_of(json_object *array)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < json_object_array_length(array); i++)
		sample_add(&sample,
			   json_object_get_double(
				   json_object_array_get_idx(array, i)));
	return sample;
}

/* What SciPy has no answer for must be NaN. Its quantiles are good to 1e-8. */
static bool agrees(json_object *answers, const char *key, double ours)
{
	json_object *answer = json_object_object_get(answers, key);
	double theirs = json_object_get_double(answer);

	if (answer ? fabs(ours - theirs) <= 1e-7 * fabs(theirs) + 1e-15 :
		     isnan(ours))
		return true;
	printf("# %s is %.12g in %s\n", key, ours,
	       json_object_get_string(answers));
	return false;
}

#define EXPECT_AGREES(answers, ours, key)                              \
	EXPECT_TRUE(agrees(json_object_object_get(one, answers), #key, \
			   (ours).key))

TEST(the_answers_are_scipys)
{
	json_object *root =
		json_object_from_file("tests/unit/fixtures/scipy.json");
	json_object *cases = json_object_object_get(root, "cases");

	ASSERT_NE(NULL, cases);
	ASSERT_LT(10, json_object_array_length(cases));
	for (size_t i = 0; i < json_object_array_length(cases); i++) {
		json_object *one = json_object_array_get_idx(cases, i);
		struct sample a = sample_of(json_object_object_get(one, "a"));
		struct sample b = sample_of(json_object_object_get(one, "b"));
		struct comparison comparison = compare(&a, &b);
		struct summary summary = summarise(&a);

		/* SciPy's interval is not cut off at 0. */
		if (summary.low == 0 && summary.high > 2 * summary.mean)
			summary.low = 2 * summary.mean - summary.high;
		EXPECT_AGREES("summary", summary, mean);
		EXPECT_AGREES("summary", summary, median);
		EXPECT_AGREES("summary", summary, deviation);
		EXPECT_AGREES("summary", summary, low);
		EXPECT_AGREES("summary", summary, high);
		EXPECT_AGREES("comparison", comparison, ratio);
		EXPECT_AGREES("comparison", comparison, low);
		EXPECT_AGREES("comparison", comparison, high);
		EXPECT_AGREES("comparison", comparison, u);
		EXPECT_AGREES("comparison", comparison, p);
		EXPECT_AGREES("comparison", comparison, delta);
		free(a.values);
		free(b.values);
	}
	json_object_put(root);
}

/* Student's quantiles at the fewest and the most runs allowed. */
TEST(intervals_are_students_at_any_count)
{
	static double values[10000] = { 1000, -1000 };
	const struct {
		size_t count;
		double t;
	} cases[] = { { 2, 12.7062047362 }, { 10000, 1.96020126362 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct summary summary = summarise(
			&(struct sample){ values, cases[i].count, 0 });
		double t = summary.high * sqrt((double)summary.count) /
			   summary.deviation;

		EXPECT_TRUE(fabs(t / cases[i].t - 1) < 1e-9);
	}
}

TEST(one_run_needs_40_on_the_other_side)
{
	EXPECT_FALSE(are_enough(1, 39) || are_enough(39, 1));
	EXPECT_TRUE(are_enough(1, 40) && are_enough(40, 1));
	EXPECT_TRUE(are_enough(10000, 10000));
}

static double noisy(double mean, double deviation)
{
	return mean + deviation * sqrt(-2 * log(1 - drand48())) *
			      cos(2 * M_PI * drand48());
}

TEST(intervals_hold_the_truth_and_equals_tie_19_times_in_20)
{
	int means = 0, ratios = 0, ties = 0;

	srand48(1);
	for (int trial = 0; trial < 4000; trial++) {
		double a[6], b[6], c[9];
		struct sample one = { a, 6, 0 }, same = { b, 6, 0 };
		struct comparison doubled;

		for (int i = 0; i < 9; i++) {
			a[i % 6] = noisy(10, 1);
			b[i % 6] = noisy(10, 1);
			c[i] = noisy(20, 4);
		}
		doubled = compare(&(struct sample){ c, 9, 0 }, &one);
		means += summarise(&one).low < 10 && summarise(&one).high > 10;
		ratios += doubled.low < 2 && doubled.high > 2;
		ties += compare(&one, &same).verdict == VERDICT_TIE;
	}
	TH_LOG("of 4000: %d means, %d ratios, %d ties", means, ratios, ties);
	EXPECT_GT(50, abs(means - 3800));
	EXPECT_GT(50, abs(ratios - 3800));
	EXPECT_LE(3800, ties);
}

TEST(verdicts)
{
	const struct sample *tens = SAMPLE(10, 10.001, 10.002, 10.003);
	const struct sample *more = SAMPLE(11, 12, 13, 14);
	const struct sample *zeros = SAMPLE(0, 0, 0, 0);
	struct sample none = { 0 };

	EXPECT_EQ(VERDICT_MORE, compare(more, tens).verdict);
	EXPECT_EQ(VERDICT_LESS, compare(tens, more).verdict);
	EXPECT_EQ(VERDICT_TIE, compare(more, more).verdict);
	EXPECT_EQ(VERDICT_TIE, compare(SAMPLE(9, 12, 13, 14), tens).verdict);
	EXPECT_EQ(VERDICT_TOO_FEW, compare(SAMPLE(20, 21, 22), tens).verdict);
	EXPECT_EQ(VERDICT_UNKNOWN, compare(&none, tens).verdict);
	EXPECT_EQ(VERDICT_TIE, compare(zeros, zeros).verdict);
	EXPECT_EQ(VERDICT_MORE, compare(tens, zeros).verdict);
	EXPECT_EQ(VERDICT_LESS, compare(zeros, tens).verdict);

	/* Significant, but a trifle. */
	EXPECT_EQ(VERDICT_TIE,
		  compare(SAMPLE(10.05, 10.06, 10.07, 10.08), tens).verdict);
	/* The ranks say less and the mean says more. */
	EXPECT_EQ(VERDICT_TIE, compare(SAMPLE(1, 1, 1, 1, 1, 1, 1, 1, 1, 99),
				       SAMPLE(2, 2, 2, 2, 2, 2, 2, 2))
				       .verdict);
}

TEST(outliers)
{
	bool first;

	EXPECT_EQ(0, count_outliers(SAMPLE(10, 12, 8, 14, 6), &first));
	EXPECT_EQ(0, count_outliers(SAMPLE(10, 10, 10, 10, 10.1), &first));
	EXPECT_EQ(0, count_outliers(SAMPLE(10, 10, 10, 50), &first));
	EXPECT_EQ(2, count_outliers(SAMPLE(1, 10, 10.1, 9.9, 10, 20), &first));
	EXPECT_FALSE(first);
	EXPECT_EQ(1, count_outliers(SAMPLE(20, 10, 10.1, 9.9, 10), &first));
	EXPECT_TRUE(first);
}

FIXTURE(sysfs)
{
	char root[32];
};

FIXTURE_SETUP(sysfs)
{
	strcpy(self->root, "/tmp/etop-sysfs-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->root));
}

static int shell(const char *format, const char *a, const char *b)
{
	char command[2048];

	snprintf(command, sizeof(command), format, a, b);
	return system(command); // NOLINT(cert-env33-c)
}

FIXTURE_TEARDOWN(sysfs)
{
	EXPECT_EQ(0, shell("rm -r %s%s", self->root, ""));
}

/* Makes files from words of the form PATH=TEXT. */
#define PUT(words)                                                         \
	ASSERT_EQ(0, shell("cd %s && for w in %s; do mkdir -p ${w%%/*} &&" \
			   " echo ${w#*=} >${w%%=*}; done",                \
			   self->root, words))

static const char *fact(const char *root, const char *key)
{
	json_object *setting = jsonl_object(), *value;
	static char text[256];

	setting_add_machine(setting, root);
	snprintf(text, sizeof(text), "%s",
		 json_object_object_get_ex(setting, key, &value) ?
			 json_object_to_json_string_ext(value, 0) :
			 "no such key");
	json_object_put(setting);
	return text;
}

TEST_F(sysfs, what_is_not_told_is_null)
{
	const char *keys[] = { "governor",     "turbo", "smt",
			       "power_limits", "mains", "battery_percent" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		EXPECT_STREQ("null", fact(self->root, keys[i]));
	EXPECT_TRUE(isnan(cpu_celsius(self->root)));
}

#define CPUS " devices/system/cpu/"
#define ZONE " class/powercap/intel-rapl:0/"
#define SUPPLY " class/power_supply/"
#define HWMON " class/hwmon/hwmon"

TEST_F(sysfs, an_intel_laptop_on_battery)
{
	PUT(CPUS "cpufreq/policy0/scaling_governor=powersave");
	PUT(CPUS "cpufreq/policy1/scaling_governor=performance");
	PUT(CPUS "cpufreq/policy2/scaling_governor=powersave");
	PUT(CPUS "intel_pstate/no_turbo=1" CPUS "smt/active=1");
	PUT(ZONE "name=package-0" ZONE "enabled=1");
	PUT(ZONE "constraint_0_name=long_term");
	PUT(ZONE "constraint_0_power_limit_uw=28000000");
	PUT(ZONE "constraint_0_time_window_us=27983872");
	PUT(ZONE "constraint_1_name=short_term");
	PUT(ZONE "constraint_1_power_limit_uw=0");
	PUT(SUPPLY "AC/type=Mains" SUPPLY "AC/online=0");
	PUT(SUPPLY "BAT0/type=Battery" SUPPLY "BAT0/capacity=81");
	PUT(SUPPLY "mouse/type=Battery" SUPPLY "mouse/capacity=5");
	PUT(SUPPLY "mouse/scope=Device");
	PUT(HWMON "0/name=nvme" HWMON "0/temp1_input=70000");
	PUT(HWMON "1/name=coretemp" HWMON "1/temp1_input=54500");

	EXPECT_STREQ("\"powersave,performance\"", fact(self->root, "governor"));
	EXPECT_STREQ("false", fact(self->root, "turbo"));
	EXPECT_STREQ("true", fact(self->root, "smt"));
	EXPECT_STREQ(
		"[{\"zone\":\"package-0\",\"name\":\"long_term\",\"watts\":28.000000,\"seconds\":27.983872,\"enabled\":true}]",
		fact(self->root, "power_limits"));
	EXPECT_STREQ("false", fact(self->root, "mains"));
	EXPECT_STREQ("81.000000", fact(self->root, "battery_percent"));
	EXPECT_TRUE(cpu_celsius(self->root) == 54.5);
}

TEST_F(sysfs, an_amd_server_on_mains)
{
	PUT(CPUS "cpufreq/boost=1" CPUS "smt/active=0");
	PUT(SUPPLY "AC/type=Mains" SUPPLY "AC/online=1");
	PUT(HWMON "0/name=k10temp" HWMON "0/temp1_input=61000");
	PUT(HWMON "1/name=k10temp" HWMON "1/temp1_input=48000");

	EXPECT_STREQ("true", fact(self->root, "turbo"));
	EXPECT_STREQ("false", fact(self->root, "smt"));
	EXPECT_STREQ("true", fact(self->root, "mains"));
	EXPECT_TRUE(cpu_celsius(self->root) == 61);
}

TEST_HARNESS_MAIN
