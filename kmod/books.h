/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_BOOKS_H
#define _ETOP_BOOKS_H

#include "accounts.h"

/* All of this is under etop_mutex. */

/* What has been billed to processes that still run, and to the others. */
extern u64 etop_live_uj[ETOP_BILLED_CLASSES];
extern u64 etop_exited_uj[ETOP_BILLED_CLASSES];

void etop_books_collect(void);
void etop_books_close_paid(void);
void etop_books_free(void);

struct etop_process *etop_books_find_exited(const struct pid *pid, pid_t nr);
struct etop_process *etop_books_exit_at(u64 *seq);

#endif /* _ETOP_BOOKS_H */
