/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The split's arithmetic, and all that it needs from its surroundings.
 *
 * Time is in nanoseconds. Energy is booked in microjoules and reasoned about in
 * nanojoules. Power is in watts with ETOP_WATT_SHIFT binary places.
 */
#ifndef _ETOP_SPLIT_MATH_H
#define _ETOP_SPLIT_MATH_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;
#endif

#define ETOP_US 1000LL
#define ETOP_MS 1000000LL
#define ETOP_SECOND 1000000000LL
#define ETOP_NJ_PER_UJ 1000

#define ETOP_WATT_SHIFT 20
#define ETOP_WATT (1LL << ETOP_WATT_SHIFT)

/* With these limits, no product of a power and a time overflows. */
#define ETOP_MAX_POWER (16384 * ETOP_WATT)
#define ETOP_MAX_TIME (1LL << 46)

static inline s64 etop_min(s64 a, s64 b)
{
	return a < b ? a : b;
}

static inline s64 etop_max(s64 a, s64 b)
{
	return a > b ? a : b;
}

static inline s64 etop_clamp(s64 value, s64 low, s64 high)
{
	return etop_min(etop_max(value, low), high);
}

/* @a * @b / 2^@shift, where only the result needs to fit in 64 bits. */
static inline s64 etop_mul(s64 a, s64 b, unsigned int shift)
{
	return (s64)((__int128)a * b >> shift);
}

/* @a * 2^@shift / @b, at most 2^62, for @a >= 0 and @b > 0. */
static inline s64 etop_div(s64 a, s64 b, unsigned int shift)
{
	unsigned int room = __builtin_clzll(a | 1) - 1;

	/* What the dividend has no room for comes off the divisor. */
	if (shift > room) {
		b >>= shift - room;
		shift = room;
	}
	return b ? etop_min((a << shift) / b, 1LL << 62) : 1LL << 62;
}

static inline s64 etop_energy(s64 power, s64 time)
{
	return etop_mul(power, time, ETOP_WATT_SHIFT);
}

static inline s64 etop_power(s64 energy, s64 time)
{
	if (energy <= 0 || time <= 0)
		return 0;
	return etop_min(etop_div(energy, time, ETOP_WATT_SHIFT),
			ETOP_MAX_POWER);
}

#endif /* _ETOP_SPLIT_MATH_H */
