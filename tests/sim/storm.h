/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_STORM_H
#define ETOP_STORM_H

void storm_stop(void);

#endif /* ETOP_STORM_H */
