/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_DOCTOR_JSON_H
#define ETOP_DOCTOR_JSON_H

#include <etop.h>

#include "system/diagnosis.h"

/* The info is NULL if the module did not answer. */
void doctor_write_json(const struct machine *machine,
		       const struct etop_info *info, struct diagnosis verdict);

#endif
