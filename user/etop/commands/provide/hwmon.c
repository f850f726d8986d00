// SPDX-License-Identifier: GPL-2.0-only
/* hwmon's energy and power sensors: the known ones, and those that are chosen. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drm.h"
#include "held.h"
#include "system/chip.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"

#define INTERVAL_MS 1000
#define GPU_INTERVAL_MS 500
#define MOST_GPU_WATTS 5000
#define WORKING_PERCENT 25 /* an idle card can show a few, from being asked */

static struct choice {
	char chip[TEXT_SIZE], sensor[TEXT_SIZE];
	const char *devices; /* NULL for a name of our own */
	bool found;
} choices[MOST_SENSORS];
static size_t choice_count;
static bool without_gpus;

struct sensor {
	struct source source;
	int dir;
	struct text file;
	struct drm drm; /* of a sensor that is no GPU's, only the pm is used */
	unsigned int poll_ms;
	struct held held;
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

static enum read_result await_update(struct source *source,
				     struct reading *reading)
{
	struct sensor *sensor = (struct sensor *)source;
	double poll_s = sensor->poll_ms / 1e3;
	enum read_result result;
	bool is_total;

	do {
		sleep_s(poll_s - fmod(clock_s(CLOCK_MONOTONIC), poll_s));
		result = read_sensor(source, reading);
		is_total = isnan(reading->watts);
	} while (result == READ_DONE &&
		 !held_take(&sensor->held,
			    is_total ? reading->total_joules : reading->watts,
			    is_total, clock_s(CLOCK_MONOTONIC)));
	/* A meter around others is updated with them, and must report after them. */
	if (strchr(source->devices, ','))
		sleep_s(1.5 * poll_s);
	reading->total_joules = sensor->held.total_joules;
	reading->watts = NAN;
	return result;
}

static void close_sensor(struct source *source)
{
	struct sensor *sensor = (struct sensor *)source;

	close(sensor->dir);
	drm_free(&sensor->drm);
}

static bool is_gpu(const char *devices)
{
	return !strncmp(devices, "gpu-", 4);
}

static bool start_sensor(const struct chip *chip, const char *name,
			 const char *devices, unsigned int poll_ms)
{
	struct text file = chip_file(chip, name);
	struct text label = text_format("%.24s%s%.32s-%s",
					plain_name(chip->name).chars,
					chip->device.chars[0] ? "-" : "",
					plain_name(chip->device).chars, name);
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
		.poll_ms = poll_ms,
		.drm.pm.dir = openat(chip->dir, "device",
				     O_PATH | O_DIRECTORY | O_CLOEXEC),
	};
	snprintf(sensor->source.name, ETOP_NAME_MAX, "hwmon:%s", label.chars);
	snprintf(sensor->source.devices, ETOP_NAME_MAX, "%s%s",
		 devices ? devices : "other-", devices ? "" : label.chars);
	if (devices && is_gpu(devices)) {
		sensor->source.interval_ms = GPU_INTERVAL_MS;
		sensor->source.most_watts = MOST_GPU_WATTS;
		sensor->drm.proc = "/proc";
		sensor->drm.address = text_format("%s", devices + 4);
	} else if (poll_ms) {
		sensor->source.read = await_update;
		sensor->source.waits = true;
	}
	source_start(&sensor->source);
	return true;
}

static bool start_chosen(const struct chip *chip)
{
	bool chosen = false;

	for (struct choice *it = choices; it < choices + choice_count; it++)
		if ((!strcmp(it->chip, chip->name.chars) ||
		     !strcmp(it->chip, chip->device.chars)) &&
		    start_sensor(chip, it->sensor, it->devices, 0))
			chosen = it->found = true;
	return chosen;
}

static void tell_left_out(const struct chip *chip)
{
	const char *sensor = chip_first_sensor(chip);
	/* Such meters come in sets, of which the others are known. */
	bool by_device = !strcmp(chip->name.chars, "power_meter") &&
			 chip->device.chars[0];

	if (chip_is_apu(chip))
		fail("%s is an APU: its sensor includes the CPU and is left out, so its graphics count as CPU energy",
		     plain_name(chip->device).chars);
	else if (sensor)
		fail("left out, as it may overlap other sources; to take it: --sensor=%s/%s[=DEVICES]",
		     text_printable(by_device ? chip->device.chars :
						chip->name.chars)
			     .chars,
		     sensor);
}

static void visit_chip(int dir, void *first_search)
{
	struct known_sensor known[MOST_KNOWN_SENSORS];
	struct chip chip = chip_at(dir);
	size_t count;

	/* A power supply repeats its own values here. */
	if (start_chosen(&chip) || sysfs_is(dir, "device/type", "Battery"))
		return;
	count = chip_known_sensors(&chip, known);
	if (!count && *(bool *)first_search)
		tell_left_out(&chip);
	for (struct known_sensor *it = known; it < known + count; it++)
		if (!without_gpus || !is_gpu(it->devices.chars))
			start_sensor(&chip, it->name.chars, it->devices.chars,
				     it->poll_ms);
}

void hwmon_leave_gpus(void)
{
	without_gpus = true;
}

void hwmon_find(void)
{
	static bool first_search = true;

	sysfs_each(HWMON_DIR, visit_chip, &first_search);
	for (size_t i = 0; first_search && i < choice_count; i++)
		if (!choices[i].found)
			fail("there is no sensor %s/%s in /sys/class/hwmon; waiting for it",
			     text_printable(choices[i].chip).chars,
			     choices[i].sensor);
	first_search = false;
}
