/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs from seed to seed, so that no method can be tuned to one chip. */
#ifndef BENCH_LAWS_H
#define BENCH_LAWS_H

#include "schedule.h"

/* Turbo's droop is given as what a program with this exponent loses. */
#define USUAL_EXPONENT 1.7

/* Of a chip. */
struct laws {
	double top_speed; /* over the base clock */
	double efficient; /* an E core's power against a P core's, at one speed */
	double efficient_spread; /* of that, between programs */
	double efficient_speed;
	int64_t tail;
	int64_t wake_up; /* how long an interrupt keeps an idle package active */
	int64_t update; /* the period of a counter that is said to be 1 ms */
};

/* Of a program on that chip. */
struct nature {
	double exponent; /* power goes as speed to this */
	double smt; /* what it draws beside a busy sibling, against alone */
	double efficient;
};

struct laws draw_laws(unsigned int seed);
struct nature draw_nature(const struct scene *scene, const struct load *load,
			  unsigned int seed);

/* What each of so many memory-bound threads draws, against one alone. */
double crowding(int threads);

#endif /* BENCH_LAWS_H */
