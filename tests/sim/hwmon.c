// SPDX-License-Identifier: GPL-2.0-only
/* Shows the energy through a hwmon chip, as the firmware of arm64 machines does. */
#include <linux/hwmon.h>
#include <linux/moduleparam.h>
#include <linux/platform_device.h>

#include "sim.h"

#define IO_UW 2000000

static const struct chip {
	const char *name;
	enum hwmon_sensor_types type;
	enum sim_domain domain; /* of the first sensor */
	const char *labels[2];
} chips[] = {
	{ "apm_xgene", hwmon_power, SIM_PACKAGE, { "CPU power", "IO power" } },
	{ "macsmc_hwmon", hwmon_power, SIM_PSYS, { "Total System Power" } },
	{ "scmi_sensors", hwmon_energy, SIM_PACKAGE, { "CPU" } },
}, *chip = chips;

static char *chip_name = "apm_xgene";
module_param_named(chip, chip_name, charp, 0444);
MODULE_PARM_DESC(chip, "apm_xgene (the default), macsmc_hwmon or scmi_sensors");

static struct platform_device *parent;
static struct device *hwmon;

/* The last update that anyone saw. Under the simulator's lock. */
static u64 seen_pj, seen_ns, mean_uw;

/* A power is the mean up to the last update, since the one that was read before. */
static int read_value(struct device *device, enum hwmon_sensor_types type,
		      u32 attribute, int channel, long *value)
{
	unsigned long flags = sim_enter();
	u64 pj = sim_counters[0][chip->domain].shown_pj;

	if (sim_next_update_ns > seen_ns) {
		mean_uw = mul_u64_u64_div_u64(pj - seen_pj, 1000,
					      sim_next_update_ns - seen_ns);
		seen_pj = pj;
		seen_ns = sim_next_update_ns;
	}
	*value = type == hwmon_energy ? pj / PJ_PER_UJ :
		 channel	      ? IO_UW :
					mean_uw;
	sim_leave(flags);
	return 0;
}

static int read_label(struct device *device, enum hwmon_sensor_types type,
		      u32 attribute, int channel, const char **label)
{
	*label = chip->labels[channel];
	return 0;
}

static umode_t is_visible(const void *data, enum hwmon_sensor_types type,
			  u32 attribute, int channel)
{
	return type == chip->type && chip->labels[channel] ? 0444 : 0;
}

static const struct hwmon_ops ops = {
	.is_visible = is_visible,
	.read = read_value,
	.read_string = read_label,
};

static const struct hwmon_channel_info *const channels[] = {
	HWMON_CHANNEL_INFO(power, HWMON_P_INPUT | HWMON_P_LABEL,
			   HWMON_P_INPUT | HWMON_P_LABEL),
	HWMON_CHANNEL_INFO(energy, HWMON_E_INPUT | HWMON_E_LABEL),
	NULL,
};

static const struct hwmon_chip_info info = { &ops, channels };

int sim_meter_init(void)
{
	while (strcmp(chip->name, chip_name))
		if (++chip == chips + ARRAY_SIZE(chips))
			return -EINVAL;
	seen_ns = sim_next_update_ns;

	parent = platform_device_register_simple("etop_sim", -1, NULL, 0);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	hwmon = hwmon_device_register_with_info(&parent->dev, chip->name, NULL,
						&info, NULL);
	if (IS_ERR(hwmon))
		platform_device_unregister(parent);
	return PTR_ERR_OR_ZERO(hwmon);
}

void sim_meter_exit(void)
{
	hwmon_device_unregister(hwmon);
	platform_device_unregister(parent);
}
