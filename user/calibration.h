/* SPDX-License-Identifier: LGPL-2.1-only */
/* The one call of the library that is for the command alone. */
#ifndef ETOP_CALIBRATION_H
#define ETOP_CALIBRATION_H

#include <etop.h>

/*
 * Starts a calibration, which etop_close() ends early. Returns 0 or a negative
 * errno value. *@reason is then the module's own words, or NULL, and is valid
 * until the handle's next call.
 */
int libetop_calibrate(struct etop *etop, uint64_t duration_ns,
		      const char **reason);

#endif
