/* SPDX-License-Identifier: GPL-2.0-only */
/* A chip of hwmon, and what its energy and power sensors are known to cover. */
#ifndef ETOP_CHIP_H
#define ETOP_CHIP_H

#include <stdbool.h>

#include "base/text.h"

#define HWMON_DIR "/sys/class/hwmon"
#define MOST_KNOWN_SENSORS 8

struct chip {
	int dir;
	struct text name, device; /* such as "amdgpu" and "0000:03:00.0" */
};

struct known_sensor {
	struct text name; /* such as "power1" */
	struct text devices;
	unsigned int
		poll_ms; /* to watch it for updates; or 0 to read it on the beat */
};

/* It borrows the directory. */
struct chip chip_at(int dir);

/* The file that holds a sensor's value. Empty if there is none. */
struct text chip_file(const struct chip *chip, const char *sensor);

/* The likeliest to cover the chip's others. NULL if it has none. */
const char *chip_first_sensor(const struct chip *chip);

/* Its sensor includes the CPU. */
bool chip_is_apu(const struct chip *chip);

/* Returns how many there are. No sensor is read, so no device is woken. */
size_t chip_known_sensors(const struct chip *chip,
			  struct known_sensor known[MOST_KNOWN_SENSORS]);

/* With nothing that would lead down the tree, or that a name may not hold. */
struct text plain_name(struct text text);

#endif
