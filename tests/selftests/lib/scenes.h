/* SPDX-License-Identifier: GPL-2.0-only */
/* Scenes that are played both briefly and at length. */
#ifndef SELFTESTS_SCENES_H
#define SELFTESTS_SCENES_H

#include "accounts.h"

/*
 * Loads etop beside a steady task of 4 to 12 W on every CPU, and runs
 * `etop calibrate` for so long. Returns the errors of the next two seconds.
 */
struct errors errors_after_calibration(unsigned int seconds);

#endif /* SELFTESTS_SCENES_H */
