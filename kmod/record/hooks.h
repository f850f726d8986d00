/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_HOOKS_H
#define _ETOP_HOOKS_H

int etop_hooks_init(void);
void etop_hooks_exit(void);

#endif /* _ETOP_HOOKS_H */
