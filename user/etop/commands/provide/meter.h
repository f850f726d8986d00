/* SPDX-License-Identifier: GPL-2.0-only */
/* An external meter, on standard input. */
#ifndef ETOP_PROVIDE_METER_H
#define ETOP_PROVIDE_METER_H

#include <stdbool.h>

enum meter_kind {
	METER_NONE,
	METER_WATTS,
	METER_JOULES, /* since the line before */
	METER_TOTAL,
};

struct meter_request {
	enum meter_kind kind;
	const char *devices;
	const char *column; /* may be NULL */
	char decimal_mark; /* may be 0 */
	double interval_s;
	bool hurry; /* do not play a file at its own pace */
};

/* The program ends when the input does. */
void meter_start(const struct meter_request *request);

#endif
