/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's Energy Model: the power of a busy CPU at each frequency. */
#ifndef ETOP_ENERGY_MODEL_H
#define ETOP_ENERGY_MODEL_H

struct energy_model;

/*
 * NULL unless there is one in real watts for every CPU, and we may read it.
 * @root comes before /sys and /proc, and must outlast the model.
 */
struct energy_model *energy_model_open(const char *root);
void energy_model_close(struct energy_model *model);

/*
 * The mean power of a busy CPU since the last call, given which CPUs were busy
 * and at what frequencies. NaN if that cannot be told.
 */
double energy_model_busy_watts(struct energy_model *model);

#endif
