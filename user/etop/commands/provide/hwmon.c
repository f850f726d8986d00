// SPDX-License-Identifier: GPL-2.0-only
/*
 * hwmon's energy and power sensors. Nothing says what one covers, so only those
 * of known drivers are taken, one to a chip, unless the user chooses others.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drm.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"

#define GPU_INTERVAL_MS 500
#define INTERVAL_MS 1000
#define MOST_GPU_WATTS 5000
#define WORKING_PERCENT 25 /* an idle card can show a few, from being asked */
#define MI300A "0x74a0"

/* The best first. A card's first sensor covers its others. */
static const char *const usual_sensors[] = { "energy1", "energy2", "power1" };
static const char *const gpu_drivers[] = { "amdgpu", "i915", "xe", "nouveau" };

static struct choice {
	char chip[TEXT_SIZE], sensor[TEXT_SIZE];
	const char *devices; /* NULL for a name of our own */
	bool found;
} choices[MOST_SENSORS];
static size_t choice_count;

struct chip {
	int dir;
	struct text name, device; /* such as "amdgpu" and "0000:03:00.0" */
};

struct sensor {
	struct source source;
	int dir;
	struct text file;
	struct drm drm; /* of a sensor that is no GPU's, only the pm is used */
};

bool hwmon_choose(const char *text)
{
	struct choice *choice = &choices[choice_count];
	int end = 0;

	if (choice_count == MOST_SENSORS ||
	    sscanf(text, "%40[^/]/%16[a-z0-9]%n", choice->chip, choice->sensor,
		   &end) != 2 ||
	    (text[end] && text[end] != '=') || strlen(text) >= ETOP_NAME_MAX ||
	    (strncmp(choice->sensor, "energy", 6) != 0 &&
	     strncmp(choice->sensor, "power", 5) != 0))
		return false;
	choice->devices = text[end] ? text + end + 1 : NULL;
	choice_count++;
	return true;
}

/* Each driver has its own name for it. 0 if there is none. */
static double power_limit(int dir)
{
	static const char *const files[] = { "power1_cap", "power1_max",
					     "power2_max", "power1_rated_max" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		double watts = sysfs_micro(dir, files[i]);

		if (watts > 0)
			return watts;
	}
	return 0;
}

static enum read_result survey_gpu(struct sensor *sensor, double now_s,
				   struct users *users)
{
	enum read_result result = drm_read(&sensor->drm, now_s, users);
	struct runtime_pm *pm = &sensor->drm.pm;

	if (result != READ_DONE)
		return result;
	users->full_watts = power_limit(sensor->dir);
	/* ROCm's work is in no fdinfo. */
	if (!users->count &&
	    integer_in(sysfs_text(pm->dir, "gpu_busy_percent").chars) >=
		    WORKING_PERCENT)
		runtime_pm_note_work(pm, now_s);
	return READ_DONE;
}

static enum read_result read_sensor(struct source *source,
				    struct reading *reading)
{
	struct sensor *sensor = (struct sensor *)source;
	double now_s = clock_s(CLOCK_MONOTONIC), value;
	enum read_result result;

	if (!sysfs_has(sensor->dir, sensor->file.chars))
		return READ_GONE;
	result = sensor->drm.proc ? survey_gpu(sensor, now_s, &reading->users) :
				    runtime_pm_admit(&sensor->drm.pm, now_s);
	if (result != READ_DONE)
		return result;

	value = sysfs_micro(sensor->dir, sensor->file.chars);
	if (isnan(value))
		return errno == ENOENT ? READ_GONE : READ_FAILED;
	if (value < 0) {
		errno = ERANGE;
		return READ_FAILED;
	}

	if (strstr(sensor->file.chars, "energy"))
		reading->total_joules = value;
	else
		reading->watts = value;
	return READ_DONE;
}

static void close_sensor(struct source *source)
{
	struct sensor *sensor = (struct sensor *)source;

	close(sensor->dir);
	drm_free(&sensor->drm);
}

/* Older drivers keep their files with the device. Empty if there is none. */
static struct text file_of(const struct chip *chip, const char *sensor)
{
	static const char *const forms[][2] = {
		{ "", "average" },
		{ "", "input" },
		{ "device/", "average" },
		{ "device/", "input" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct text file = text_format("%s%s_%s", forms[i][0], sensor,
					       forms[i][1]);

		if (sysfs_has(chip->dir, file.chars))
			return file;
	}
	return (struct text){ "" };
}

/* With nothing that would lead down the tree, or that a name may not hold. */
static struct text plain(struct text text)
{
	for (char *at = text.chars; *at; at++)
		if (!isascii(*at) || !(isalnum(*at) || strchr(":.", *at)))
			*at = '_';
	return text;
}

static bool start_sensor(const struct chip *chip, const char *name,
			 const char *devices)
{
	struct text file = file_of(chip, name);
	struct text label = text_format("%.24s%s%.32s-%s",
					plain(chip->name).chars,
					chip->device.chars[0] ? "-" : "",
					plain(chip->device).chars, name);
	struct sensor *sensor;

	if (!file.chars[0])
		return false;
	sensor = allocated(malloc(sizeof(*sensor)));
	*sensor = (struct sensor){
		.source = { .interval_ms = INTERVAL_MS,
			    .read = read_sensor,
			    .close = close_sensor },
		.dir = fcntl(chip->dir, F_DUPFD_CLOEXEC, 0),
		.file = file,
		.drm.pm.dir = openat(chip->dir, "device",
				     O_PATH | O_DIRECTORY | O_CLOEXEC),
	};
	snprintf(sensor->source.name, ETOP_NAME_MAX, "hwmon:%s", label.chars);
	snprintf(sensor->source.devices, ETOP_NAME_MAX, "%s%s",
		 devices ? devices : "other-", devices ? "" : label.chars);
	if (devices && !strncmp(devices, "gpu-", 4)) {
		sensor->source.interval_ms = GPU_INTERVAL_MS;
		sensor->source.most_watts = MOST_GPU_WATTS;
		sensor->drm.proc = "/proc";
		sensor->drm.address = text_format("%s", devices + 4);
	}
	source_start(&sensor->source);
	return true;
}

/* Only an APU has a northbridge voltage, but the driver hides the MI300A's. */
static bool is_apu(const struct chip *chip)
{
	return !strcmp(chip->name.chars, "amdgpu") &&
	       (sysfs_is(chip->dir, "in1_label", "vddnb") ||
		sysfs_is(chip->dir, "device/device", MI300A));
}

/* Empty if it is not known what the chip measures. */
static struct text usual_devices(const struct chip *chip)
{
	if (!strcmp(chip->name.chars, "power_meter"))
		return text_format("system");
	for (size_t i = 0; i < ARRAY_SIZE(gpu_drivers); i++)
		if (!strcmp(chip->name.chars, gpu_drivers[i]) &&
		    chip->device.chars[0])
			return text_format("gpu-%s", plain(chip->device).chars);
	return (struct text){ "" };
}

static bool start_chosen(const struct chip *chip)
{
	bool chosen = false;

	for (struct choice *it = choices; it < choices + choice_count; it++)
		if ((!strcmp(it->chip, chip->name.chars) ||
		     !strcmp(it->chip, chip->device.chars)) &&
		    start_sensor(chip, it->sensor, it->devices))
			chosen = it->found = true;
	return chosen;
}

static void visit_chip(int dir, void *first_search)
{
	struct chip chip = { dir, sysfs_text(dir, "name"),
			     sysfs_link(dir, "device") };
	struct text devices;

	if (!chip.name.chars[0])
		chip.name = sysfs_text(dir, "device/name");
	/* A power supply repeats its own values here. */
	if (start_chosen(&chip) || sysfs_is(dir, "device/type", "Battery"))
		return;
	if (is_apu(&chip)) {
		if (*(bool *)first_search)
			fail("%s is an APU: its sensor includes the CPU and is left out, so its graphics count as CPU energy",
			     plain(chip.device).chars);
		return;
	}

	devices = usual_devices(&chip);
	for (size_t i = 0; i < ARRAY_SIZE(usual_sensors); i++) {
		if (!file_of(&chip, usual_sensors[i]).chars[0])
			continue;
		if (devices.chars[0])
			start_sensor(&chip, usual_sensors[i], devices.chars);
		else if (*(bool *)first_search)
			fail("left out, as it may overlap other sources; to take it: --sensor=%s/%s[=DEVICES]",
			     text_printable(chip.name.chars).chars,
			     usual_sensors[i]);
		return;
	}
}

void hwmon_find(void)
{
	static bool first_search = true;

	sysfs_each("/sys/class/hwmon", visit_chip, &first_search);
	for (size_t i = 0; first_search && i < choice_count; i++)
		if (!choices[i].found)
			fail("there is no sensor %s/%s in /sys/class/hwmon; waiting for it",
			     text_printable(choices[i].chip).chars,
			     choices[i].sensor);
	first_search = false;
}
