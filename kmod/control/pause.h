/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_PAUSE_H
#define _ETOP_PAUSE_H

#include <net/genetlink.h>

struct etop_source;

int etop_pause_init(void);
void etop_pause_exit(void);

/* Under etop_mutex. Why no pause can measure @source, or else NULL. */
const char *etop_pause_obstacle(const struct etop_source *source);

/* Answers ETOP_CMD_CALIBRATE, as the calls in report.h answer theirs. */
int etop_serve_calibrate(struct sk_buff *skb, struct genl_info *info);

/* At least 1 for as long as a calibration runs, and 0 otherwise. */
u64 etop_calibration_left_ns(void);

#endif /* _ETOP_PAUSE_H */
