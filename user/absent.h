/* SPDX-License-Identifier: LGPL-2.1-only */
/* For the library, the command and their tests alike. It is not installed. */
#ifndef ETOP_ABSENT_H
#define ETOP_ABSENT_H

#include <etop.h>

static inline uint64_t or_zero(uint64_t value)
{
	return value == ETOP_ABSENT ? 0 : value;
}

#endif
