// SPDX-License-Identifier: LGPL-2.1-only
/* Asking for a calibration. Only the module knows why it refuses one. */
#include "../calibration.h"
#include "internal.h"

int libetop_calibrate(struct etop *etop, uint64_t duration_ns,
		      const char **reason)
{
	struct attribute duration = { ETOP_A_CALIBRATION_NS, &duration_ns,
				      sizeof(duration_ns) };
	struct request request = { .command = ETOP_CMD_CALIBRATE,
				   .wants_reason = true,
				   .attributes = &duration,
				   .attribute_count = 1 };
	int err;

	libetop_start_call(etop);
	err = libetop_ask(etop, &request, &etop->reply);
	*reason = NULL;
	if (err == -EBUSY || err == -EOPNOTSUPP)
		*reason = libetop_reason(&etop->reply);
	return err;
}
