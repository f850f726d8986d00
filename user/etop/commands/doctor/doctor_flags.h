/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of etop doctor, as doctor_syntax stores it. */
#ifndef ETOP_DOCTOR_FLAGS_H
#define ETOP_DOCTOR_FLAGS_H

#include <stdbool.h>

struct doctor_request {
	bool json;
	double verify_s; /* 0 without --verify */
};

#endif
