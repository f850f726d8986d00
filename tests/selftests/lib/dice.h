/* SPDX-License-Identifier: GPL-2.0-only */
/* Choices that srandom() makes repeatable. */
#ifndef SELFTESTS_DICE_H
#define SELFTESTS_DICE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static inline bool one_in(unsigned int chances)
{
	return !below(chances);
}

static inline uint64_t any_bits(void)
{
	uint64_t bits = 0;

	for (int i = 0; i < 3; i++)
		bits = bits << 31 | random();
	return bits;
}

#define ONE_OF(array) ((array)[below(sizeof(array) / sizeof(*(array)))])

#endif /* SELFTESTS_DICE_H */
