/* SPDX-License-Identifier: LGPL-2.1-only */
/* The thresholds of enum etop_confidence, for the library and the command. */
#ifndef ETOP_CONFIDENCE_H
#define ETOP_CONFIDENCE_H

#include <etop.h>

/* Returns -1 if there is no energy, or its uncertainty is not known. */
static inline int32_t confidence_of(uint64_t uj, uint64_t uncertainty_uj)
{
	if (!uj || uj == ETOP_ABSENT || uncertainty_uj == ETOP_ABSENT)
		return -1;
	if (uncertainty_uj <= uj / 10)
		return ETOP_CONFIDENCE_HIGH;
	return uncertainty_uj <= uj / 3 ? ETOP_CONFIDENCE_MEDIUM :
					  ETOP_CONFIDENCE_LOW;
}

#endif
