/* SPDX-License-Identifier: GPL-2.0-only */
/* Plays a schedule on one silicon, with what interrupts it, to some methods. */
#ifndef BENCH_STAGE_H
#define BENCH_STAGE_H

#include "trial.h"

/* Fills in the truth and the answer of each method that has a bit in @cast. */
void perform(struct trial *trial, const struct schedule *schedule,
	     unsigned int cast);

#endif /* BENCH_STAGE_H */
