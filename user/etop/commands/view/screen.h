/* SPDX-License-Identifier: GPL-2.0-only */
/* The interactive screen as a whole. */
#ifndef ETOP_VIEW_SCREEN_H
#define ETOP_VIEW_SCREEN_H

#include "parts.h"

void screen_draw(struct screen *screen);

#endif
