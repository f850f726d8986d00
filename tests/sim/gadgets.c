// SPDX-License-Identifier: GPL-2.0-only
/*
 * Devices for the providers to find: hwmon chips and power supplies in the
 * kernel's own classes, and a file that shows a GPU client's fdinfo. Each draws
 * a constant power, so the truth is that times the time. See README.md.
 */
#include <linux/delay.h>
#include <linux/hwmon.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm_runtime.h>
#include <linux/power_supply.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "storm.h"

#define CARD_W 20
#define METER_W 100
#define UNKNOWN_W 3
#define AUTOSUSPEND_MS 1000
#define MICRO 1000000

static unsigned int meter_delay_ms, meter_error;
static bool charging, mains;
module_param(meter_delay_ms, uint, 0644);
module_param(meter_error, uint, 0644);
module_param(charging, bool, 0644);
module_param(mains, bool, 0644);

static unsigned int laptop_uwh;
module_param(laptop_uwh, uint, 0644);

static u64 card_plugged_ns;

/* The host bridge plays the card, whose runtime PM is the kernel's own. */
static struct pci_dev *bridge;
static unsigned int card_wakeups;
module_param(card_wakeups, uint, 0444);

static void hold_card(void)
{
	card_wakeups += pm_runtime_suspended(&bridge->dev);
	pm_runtime_get_sync(&bridge->dev);
}

static void release_card(void)
{
	pm_runtime_mark_last_busy(&bridge->dev);
	pm_runtime_put_autosuspend(&bridge->dev);
}

static ssize_t energy1_input_show(struct device *device,
				  struct device_attribute *attribute,
				  char *text)
{
	hold_card();
	release_card();
	return sysfs_emit(text, "%llu\n",
			  (ktime_get_ns() - card_plugged_ns) * CARD_W / 1000);
}

static ssize_t power1_average_show(struct device *device,
				   struct device_attribute *attribute,
				   char *text)
{
	if (meter_delay_ms)
		msleep(meter_delay_ms);
	if (meter_error)
		return -(int)meter_error;
	return sysfs_emit(text, "%d\n", METER_W * MICRO);
}

static ssize_t power1_input_show(struct device *device,
				 struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%d\n", UNKNOWN_W * MICRO);
}

static ssize_t in1_label_show(struct device *device,
			      struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "vddnb\n");
}

static DEVICE_ATTR_RO(energy1_input);
static DEVICE_ATTR_RO(power1_average);
static DEVICE_ATTR_RO(power1_input);
static DEVICE_ATTR_RO(in1_label);

static struct attribute *card_attrs[] = { &dev_attr_energy1_input.attr,
					  &dev_attr_power1_input.attr, NULL };
static struct attribute *meter_attrs[] = { &dev_attr_power1_average.attr,
					   NULL };
static struct attribute *unknown_attrs[] = { &dev_attr_power1_input.attr,
					     NULL };
static struct attribute *apu_attrs[] = { &dev_attr_power1_input.attr,
					 &dev_attr_in1_label.attr, NULL };
ATTRIBUTE_GROUPS(card);
ATTRIBUTE_GROUPS(meter);
ATTRIBUTE_GROUPS(unknown);
ATTRIBUTE_GROUPS(apu);

/* BAT0 gives 40 W of 40 Wh, and BAT1 2 A of 2 Ah at 10 V. BAT2 holds what it is told. */
static int get_property(struct power_supply *supply,
			enum power_supply_property property,
			union power_supply_propval *value)
{
	switch (property) {
	case POWER_SUPPLY_PROP_STATUS:
		value->intval = charging ? POWER_SUPPLY_STATUS_CHARGING :
					   POWER_SUPPLY_STATUS_DISCHARGING;
		return 0;
	case POWER_SUPPLY_PROP_POWER_NOW:
		value->intval = 40 * MICRO;
		return 0;
	case POWER_SUPPLY_PROP_ENERGY_NOW:
		value->intval = strcmp(supply->desc->name, "BAT2") ?
					40 * MICRO :
					laptop_uwh;
		return 0;
	case POWER_SUPPLY_PROP_ENERGY_FULL:
		value->intval = 500 * MICRO;
		return 0;
	case POWER_SUPPLY_PROP_CURRENT_NOW:
		value->intval = -2 * MICRO;
		return 0;
	case POWER_SUPPLY_PROP_CHARGE_NOW:
		value->intval = 2 * MICRO;
		return 0;
	case POWER_SUPPLY_PROP_VOLTAGE_NOW:
		value->intval = 10 * MICRO;
		return 0;
	case POWER_SUPPLY_PROP_ONLINE:
		value->intval = mains;
		return 0;
	case POWER_SUPPLY_PROP_SCOPE:
		value->intval = POWER_SUPPLY_SCOPE_DEVICE;
		return 0;
	default:
		return -EINVAL;
	}
}

#define PROPERTY(name) POWER_SUPPLY_PROP_##name
#define SUPPLY(supply_name, supply_type, ...)                                \
	(&(const struct power_supply_desc){                                  \
		.name = supply_name,                                         \
		.type = POWER_SUPPLY_TYPE_##supply_type,                     \
		.properties = (enum power_supply_property[]){ __VA_ARGS__ }, \
		.num_properties =                                            \
			sizeof((int[]){ __VA_ARGS__ }) / sizeof(int),        \
		.get_property = get_property })

static struct gadget {
	const char *name; /* for the parameters */
	const char *chip;
	const struct attribute_group **groups;
	bool on_pci;
	const struct power_supply_desc *supply;
	void *plugged;
} gadgets[] = {
	{ "card", "i915", card_groups, true },
	{ "meter", "power_meter", meter_groups },
	{ "stranger", "ina226", unknown_groups },
	{ "apu", "amdgpu", apu_groups, true },
	{ "batteries",
	  .supply = SUPPLY("BAT0", BATTERY, PROPERTY(STATUS),
			   PROPERTY(POWER_NOW), PROPERTY(ENERGY_NOW)) },
	{ "batteries",
	  .supply = SUPPLY("BAT1", BATTERY, PROPERTY(STATUS),
			   PROPERTY(CURRENT_NOW), PROPERTY(CHARGE_NOW),
			   PROPERTY(VOLTAGE_NOW)) },
	{ "laptop",
	  .supply = SUPPLY("BAT2", BATTERY, PROPERTY(STATUS),
			   PROPERTY(ENERGY_NOW), PROPERTY(ENERGY_FULL)) },
	{ "batteries", .supply = SUPPLY("AC", MAINS, PROPERTY(ONLINE)) },
	{ "batteries", .supply = SUPPLY("mouse", BATTERY, PROPERTY(STATUS),
					PROPERTY(POWER_NOW), PROPERTY(SCOPE)) },
};

static int plug(struct gadget *gadget)
{
	void *device;

	/* As a parameter at loading, it comes too early. */
	if (!bridge)
		return -ENODEV;
	if (gadget->groups == card_groups)
		card_plugged_ns = ktime_get_ns();
	if (gadget->supply)
		device = power_supply_register(&bridge->dev, gadget->supply,
					       NULL);
	else
		device = hwmon_device_register_with_groups(
			gadget->on_pci ? &bridge->dev : NULL, gadget->chip,
			NULL, gadget->groups);
	if (!IS_ERR(device))
		gadget->plugged = device;
	return PTR_ERR_OR_ZERO(device);
}

static void unplug(struct gadget *gadget)
{
	if (gadget->supply)
		power_supply_unregister(gadget->plugged);
	else
		hwmon_device_unregister(gadget->plugged);
	gadget->plugged = NULL;
}

/* Plugs in those that the text names, and unplugs the others. */
static int set_plugged(const char *names, const struct kernel_param *parameter)
{
	struct gadget *gadget;
	int err = 0;

	for (gadget = gadgets; gadget < gadgets + ARRAY_SIZE(gadgets);
	     gadget++) {
		bool wanted = strstr(names, gadget->name);

		if (wanted && !gadget->plugged)
			err = err ?: plug(gadget);
		else if (!wanted && gadget->plugged)
			unplug(gadget);
	}
	return err;
}

module_param_call(plugged, set_plugged, NULL, NULL, 0200);

struct client {
	char address[16];
	unsigned int percent;
	u64 since_ns; /* serves as its id too */
};

static int client_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct client), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int client_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static ssize_t client_write(struct file *file, const char __user *from,
			    size_t size, loff_t *offset)
{
	struct client *client = file->private_data;
	char text[32] = "";

	if (size >= sizeof(text) || copy_from_user(text, from, size) ||
	    sscanf(text, "%15s %u", client->address, &client->percent) != 2)
		return -EINVAL;
	client->since_ns = ktime_get_ns();
	return size;
}

static void client_show(struct seq_file *out, struct file *file)
{
	const struct client *client = file->private_data;

	seq_printf(
		out,
		"drm-driver:\ti915\ndrm-client-id:\t%llu\ndrm-pdev:\t%s\ndrm-engine-render:\t%llu ns\n",
		client->since_ns, client->address,
		(ktime_get_ns() - client->since_ns) * client->percent / 100);
}

static const struct file_operations client_operations = {
	.owner = THIS_MODULE,
	.open = client_open,
	.release = client_release,
	.write = client_write,
	.show_fdinfo = client_show,
};

/* As xe does. */
static void waking_client_show(struct seq_file *out, struct file *file)
{
	hold_card();
	client_show(out, file);
	release_card();
}

static const struct file_operations waking_client_operations = {
	.owner = THIS_MODULE,
	.open = client_open,
	.release = client_release,
	.write = client_write,
	.show_fdinfo = waking_client_show,
};

static int holder_open(struct inode *inode, struct file *file)
{
	hold_card();
	return 0;
}

static int holder_release(struct inode *inode, struct file *file)
{
	release_card();
	return 0;
}

static const struct file_operations holder_operations = {
	.owner = THIS_MODULE,
	.open = holder_open,
	.release = holder_release,
};

/* All but the first belong to the card. */
static struct miscdevice nodes[] = {
	{ .name = "etop_gadgets",
	  .nodename = "dri/renderD128",
	  .fops = &client_operations },
	{ .name = "etop_gadgets_waking",
	  .nodename = "dri/renderD129",
	  .fops = &waking_client_operations },
	{ .name = "nvidia0", .fops = &holder_operations },
};

static void remove_nodes(unsigned int count)
{
	while (count--)
		misc_deregister(&nodes[count]);
	pm_runtime_dont_use_autosuspend(&bridge->dev);
	pci_dev_put(bridge);
}

static int __init gadgets_init(void)
{
	unsigned int i;
	int err;

	bridge = pci_get_domain_bus_and_slot(0, 0, 0);
	pm_runtime_set_autosuspend_delay(&bridge->dev, AUTOSUSPEND_MS);
	pm_runtime_use_autosuspend(&bridge->dev);
	for (i = 0; i < ARRAY_SIZE(nodes); i++) {
		nodes[i].minor = MISC_DYNAMIC_MINOR;
		nodes[i].parent = i ? &bridge->dev : NULL;
		err = misc_register(&nodes[i]);
		if (err) {
			remove_nodes(i);
			return err;
		}
	}
	return 0;
}

static void __exit gadgets_exit(void)
{
	storm_stop();
	set_plugged("", NULL);
	remove_nodes(ARRAY_SIZE(nodes));
}

module_init(gadgets_init);
module_exit(gadgets_exit);

MODULE_DESCRIPTION("Batteries, sensors and interrupts for etop's tests");
MODULE_LICENSE("GPL");
