/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated processors, and the truth about who made them draw what. */
#ifndef BENCH_SILICON_H
#define BENCH_SILICON_H

#include "registers.h"
#include "schedule.h"

/* What differs from one chip to the next, and so from seed to seed. */
struct laws {
	double exponent; /* power goes as speed to this */
	double top_speed; /* over the base clock */
	double smt; /* what a task draws beside a busy sibling, against alone */
	double efficient; /* an E core's power against a P core's, at one speed */
	double efficient_spread; /* of that, between programs */
	double efficient_speed;
	int64_t tail;
	int64_t wake_up; /* how long a timer keeps an idle package awake */
	int64_t update; /* the period of a counter that is said to be 1 ms */
};

struct truth {
	double joules[DOMAINS]; /* above the floor */
	int64_t runtime;
};

struct laws draw_laws(unsigned int seed);

/* Adds to @truth, which has an element for each of the schedule's tasks. */
struct silicon *new_silicon(const struct scene *scene,
			    const struct schedule *schedule, unsigned int seed,
			    struct truth *truth);
void free_silicon(struct silicon *silicon);

/* Calls come in order of time. Between them, all power is constant. */
int64_t silicon_next_event(const struct silicon *silicon);
void silicon_event(struct silicon *silicon, int64_t now);
void silicon_switch(struct silicon *silicon, const struct step *step);

#endif /* BENCH_SILICON_H */
