/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include "targets.h"

void print_heading(unsigned int chosen);
void print_tasks(const struct trial *trial);
void print_score(const struct score *score, unsigned int chosen, bool missed);

/* Lists those that are missed, and counts the others. */
void print_checks(const struct checks *checks);

void print_json(const struct score *scores, int nr_scores,
		const struct checks *checks);

#endif /* BENCH_OUTPUT_H */
