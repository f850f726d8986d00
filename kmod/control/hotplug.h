/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_HOTPLUG_H
#define _ETOP_HOTPLUG_H

int etop_hotplug_init(void);
void etop_hotplug_exit(void);

#endif /* _ETOP_HOTPLUG_H */
