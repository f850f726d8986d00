/* SPDX-License-Identifier: LGPL-2.1-only */
/* A tally is all that a window's scope and the machine had spent at one time. */
#ifndef LIBETOP_TALLY_H
#define LIBETOP_TALLY_H

#include "../absent.h"
#include "internal.h"

/* The first four stand for a run of ETOP_CLASSES each. */
enum sum {
	SUM_ENERGY = 0,
	SUM_TOTAL = ETOP_CLASSES,
	SUM_TASKS = 2 * ETOP_CLASSES,
	SUM_IDLE = 3 * ETOP_CLASSES,
	SUM_RUNTIME = 4 * ETOP_CLASSES,
	SUM_UNCERTAINTY, /* of the scope's account; it may fall */
	SUM_CYCLES,
	SUM_CLOCKED,
	SUMS
};

struct tally {
	uint64_t now_ns;
	uint64_t metered_ns; /* the time that the figures reach */
	uint64_t id; /* of the account */
	int32_t phase;
	int32_t confidence; /* in the whole account */
	uint64_t sums[SUMS];
	struct parts parts; /* allocated */
};

/* The machine has no request. A result is to be freed, even after an error. */
int libetop_tally_now(struct etop *etop, const struct request *scope,
		      struct tally *tally);
int libetop_tally_on_return(struct etop *etop, const struct request *scope,
			    struct tally *tally);
int libetop_tally_at_call(struct etop *etop, const struct request *scope,
			  struct tally *tally);
void libetop_tally_free(struct tally *tally);

/* The same part in another tally, or NULL. @index is a hint. */
const struct part *libetop_tally_part(const struct tally *tally,
				      const struct part *part, size_t index);
void libetop_sum_system(struct parts *parts);

#endif /* LIBETOP_TALLY_H */
