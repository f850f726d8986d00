/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_NETLINK_H
#define _ETOP_NETLINK_H

int etop_netlink_init(void);
void etop_netlink_exit(void);

#endif /* _ETOP_NETLINK_H */
