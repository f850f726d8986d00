/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When a device may be read. A reading wakes one that is suspended, and restarts
 * the autosuspend timer of one that is not. So a device that can suspend is read
 * while it works, and is then left alone for longer than that timer runs.
 */
#ifndef ETOP_PROVIDE_RUNTIME_PM_H
#define ETOP_PROVIDE_RUNTIME_PM_H

#include "source.h"

/* Start with the first two set. The owner closes the directory. */
struct runtime_pm {
	int dir; /* the device's in sysfs, or -1 */
	double own_delay_s; /* if its driver has a timer that sysfs does not show */
	bool awake;
	double worked_s, read_s;
};

/* The directory of the PCI device with this address, or -1. */
int pci_dir(const char *address);

/*
 * READ_DONE if the device may be read now, READ_SKIPPED if it is being left alone,
 * and READ_PAUSED if it is suspended. Nothing here touches the device.
 */
enum read_result runtime_pm_admit(struct runtime_pm *pm, double now_s);

/* It has been seen to work, which keeps it awake whether it is read or not. */
void runtime_pm_note_work(struct runtime_pm *pm, double now_s);

#endif
