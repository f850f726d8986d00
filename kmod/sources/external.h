/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_EXTERNAL_H
#define _ETOP_EXTERNAL_H

#include "attribute/attribution.h"

/* Constant once loaded: there are no counters, and providers stand in. */
extern bool etop_external;

int etop_external_init(void);

/* Under etop_mutex. */
void etop_external_add(unsigned int class, u64 uj);
void etop_external_publish(const u64 floor_uw[ETOP_BILLED_CLASSES]);
void etop_external_sample(struct etop_split *split, u64 now);

#endif /* _ETOP_EXTERNAL_H */
