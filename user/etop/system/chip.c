// SPDX-License-Identifier: GPL-2.0-only
/*
 * hwmon does not say what a sensor covers, and one may repeat another. So a
 * sensor is known by its driver and its whole label, or not at all.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chip.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "base/util.h"

#define RAIL_MS 100 /* how late an update of a slow sensor may be seen */
#define SHORTEST_MEAN_MS 50
#define MOST_LABELS 256
#define MI300A "0x74a0"

static const char *const gpu_drivers[] = { "amdgpu", "i915", "xe", "nouveau" };

/* In devices, # stands for the socket's number. */
static const struct rail {
	const char *driver, *energy_label, *power_label, *devices;
} rails[] = {
	{ "macsmc_hwmon", NULL, "Total System Power", "system" },
	{ "apm_xgene", NULL, "CPU power", "cpu-#" },
	{ "apm_xgene", NULL, "IO power", "other-socket#-io" },
	{ "scmi_sensors", "CPU", "CPU", "cpu" },
	/* Arm's Juno, whose SYS is only what the other three leave of the chip. */
	{ "scmi_sensors", "BRD_ENRG_BIG", "BRD_PWR_BIG", "cpu-big" },
	{ "scmi_sensors", "BRD_ENRG_LITTLE", "BRD_PWR_LITTLE", "cpu-little" },
	{ "scmi_sensors", "BRD_ENRG_GPU", "BRD_PWR_GPU", "gpu-0" },
	{ "scmi_sensors", "BRD_ENRG_SYS", "BRD_PWR_SYS", "other-soc" },
};

/*
 * Grace's meters, in both spellings of its firmware. "Module" is left out: it
 * includes a GPU that NVML measures too, and does not say which.
 */
static const struct {
	const char *part, *devices;
} grace_meters[] = {
	{ "Grace", "cpu-#,other-socket#" },
	{ "TH500", "cpu-#,other-socket#" },
	{ "CPU", "cpu-#" },
	{ "SysIO", "other-socket#-io" },
	{ "SoC", "other-socket#-io" },
};

struct text plain_name(struct text text)
{
	for (char *at = text.chars; *at; at++)
		if (!isascii(*at) || !(isalnum(*at) || strchr(":.", *at)))
			*at = '_';
	return text;
}

/* Older drivers keep their files with the device. */
static struct text attribute(int dir, const char *name)
{
	struct text text = sysfs_text(dir, name);

	if (text.chars[0])
		return text;
	return sysfs_text(dir, text_format("device/%s", name).chars);
}

struct chip chip_at(int dir)
{
	return (struct chip){ dir, attribute(dir, "name"),
			      sysfs_link(dir, "device") };
}

struct text chip_file(const struct chip *chip, const char *sensor)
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

const char *chip_first_sensor(const struct chip *chip)
{
	static const char *const sensors[] = { "energy1", "energy2", "power1" };

	for (size_t i = 0; i < ARRAY_SIZE(sensors); i++)
		if (chip_file(chip, sensors[i]).chars[0])
			return sensors[i];
	return NULL;
}

/* Only an APU has a northbridge voltage, but the driver hides the MI300A's. */
bool chip_is_apu(const struct chip *chip)
{
	return !strcmp(chip->name.chars, "amdgpu") &&
	       (sysfs_is(chip->dir, "in1_label", "vddnb") ||
		sysfs_is(chip->dir, "device/device", MI300A));
}

static struct text on_socket(const char *devices, unsigned int socket)
{
	struct text text = text_format("%s", devices);

	for (const char *mark; (mark = strchr(text.chars, '#'));)
		text = text_format("%.*s%u%s", (int)(mark - text.chars),
				   text.chars, socket, mark + 1);
	return text;
}

/* Each reading is a mean, so readings no further apart leave no time out. */
static unsigned int averaging_ms(const struct chip *chip)
{
	double ms = integer_in(
		attribute(chip->dir, "power1_average_interval").chars);

	return is_between(ms, SHORTEST_MEAN_MS, RAIL_MS) ? (unsigned int)ms :
							   RAIL_MS;
}

/* ACPI's meter covers the system, unless the firmware says that it is a part's. */
static bool know_meter(const struct chip *chip, struct known_sensor *known)
{
	struct text info = attribute(chip->dir, "power1_oem_info");
	char part[16], socket[4];
	int end = 0;

	if (!strcasestr(info.chars, "socket")) {
		known->devices = text_format("system");
		return true;
	}
	if (sscanf(info.chars, "%15s Power Socket %3[0-9] %n", part, socket,
		   &end) != 2 ||
	    info.chars[end])
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(grace_meters); i++) {
		if (strcmp(part, grace_meters[i].part) != 0)
			continue;
		known->devices = on_socket(grace_meters[i].devices,
					   strtoul(socket, NULL, 10));
		known->poll_ms = averaging_ms(chip);
		return true;
	}
	return false;
}

static bool know_card(const struct chip *chip, struct known_sensor *known)
{
	known->devices = text_format("gpu-%s", plain_name(chip->device).chars);
	for (size_t i = 0; i < ARRAY_SIZE(gpu_drivers); i++)
		if (!strcmp(chip->name.chars, gpu_drivers[i]))
			return chip->device.chars[0] && !chip_is_apu(chip);
	return false;
}

/* Empty unless just one has the label: two would each cover an unknown part. */
static struct text labelled(const struct chip *chip, const char *kind,
			    const char *label)
{
	struct text found = { "" };

	for (int number = 1; label && number <= MOST_LABELS; number++) {
		struct text name = text_format("%s%d", kind, number);

		if (!chip_file(chip, name.chars).chars[0])
			break;
		if (!sysfs_is(chip->dir,
			      text_format("%s_label", name.chars).chars, label))
			continue;
		if (found.chars[0])
			return (struct text){ "" };
		found = name;
	}
	return found;
}

/* ACPI numbers the devices of one kind, and an Altra has one for each socket. */
static unsigned int socket_of(const struct chip *chip)
{
	unsigned int socket;

	return sscanf(chip->device.chars, "APMC0D29:%2x", &socket) == 1 ?
		       socket :
		       0;
}

static bool know_rail(const struct chip *chip, const struct rail *rail,
		      struct known_sensor *known)
{
	if (strcmp(chip->name.chars, rail->driver) != 0)
		return false;
	known->name = labelled(chip, "energy", rail->energy_label);
	if (!known->name.chars[0])
		known->name = labelled(chip, "power", rail->power_label);
	known->devices = on_socket(rail->devices, socket_of(chip));
	known->poll_ms = RAIL_MS;
	return known->name.chars[0];
}

size_t chip_known_sensors(const struct chip *chip,
			  struct known_sensor known[MOST_KNOWN_SENSORS])
{
	const char *first = chip_first_sensor(chip);
	size_t count = 0;

	if (!first)
		return 0;
	known->name = text_format("%s", first);
	known->poll_ms = 0;
	if (!strcmp(chip->name.chars, "power_meter"))
		return know_meter(chip, known);
	if (know_card(chip, known))
		return 1;
	for (size_t i = 0; i < ARRAY_SIZE(rails) && count < MOST_KNOWN_SENSORS;
	     i++)
		count += know_rail(chip, &rails[i], &known[count]);
	return count;
}
