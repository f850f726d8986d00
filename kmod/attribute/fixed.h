/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Attribution's arithmetic, and all that it needs from its surroundings.
 *
 * Time is in nanoseconds. Energy is accounted for in microjoules and reasoned about in
 * nanojoules. Power is in watts with ETOP_WATT_SHIFT binary places, and ratios
 * have ETOP_RATIO_SHIFT.
 */
#ifndef _ETOP_FIXED_H
#define _ETOP_FIXED_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/compiler.h>
#include <linux/types.h>

#define etop_count_bits hweight64
#define etop_read_once READ_ONCE
#define etop_write_once WRITE_ONCE
#define etop_inline __always_inline
#define etop_noinline noinline
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define etop_count_bits __builtin_popcountll
#define etop_read_once(variable) (variable)
#define etop_write_once(variable, value) ((variable) = (value))
#define etop_inline inline __attribute__((always_inline))
#define etop_noinline
#endif

/* For a loop of a few rounds, most of which would go on counting them. */
#define etop_for_few(i, count) \
	_Pragma("GCC unroll 4") for ((i) = 0; (i) < (count); (i)++)

#define ETOP_US 1000LL
#define ETOP_MS 1000000LL
#define ETOP_SECOND 1000000000LL
#define ETOP_NJ_PER_UJ 1000

#define ETOP_WATT_SHIFT 20
#define ETOP_WATT (1LL << ETOP_WATT_SHIFT)

#define ETOP_RATIO_SHIFT 24
#define ETOP_ONE (1LL << ETOP_RATIO_SHIFT)
#define ETOP_WATTS_TO_RATIO (ETOP_RATIO_SHIFT - ETOP_WATT_SHIFT)
#define ETOP_PERCENT(n) (ETOP_ONE * (n) / 100)
#define ETOP_LN_2 ETOP_PERCENT(69)

/*
 * With these limits, the predicted energy of an interval fits in 63 bits even for
 * 8192 CPUs: 2^34 ns each, scaled by 2^5, at 2^10 W.
 */
#define ETOP_MAX_SPAN (1LL << 34)
#define ETOP_MAX_SCALE (32 * ETOP_ONE)
#define ETOP_MAX_WEIGHT (1024 * ETOP_WATT - 1)
#define ETOP_MAX_POWER (16384 * ETOP_WATT)

static inline s64 etop_min(s64 a, s64 b)
{
	return a < b ? a : b;
}

static inline s64 etop_max(s64 a, s64 b)
{
	return a > b ? a : b;
}

static inline s64 etop_abs(s64 a)
{
	return a < 0 ? -a : a;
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

/* @value * @ratio */
static inline s64 etop_scale(s64 value, s64 ratio)
{
	return etop_mul(value, ratio, ETOP_RATIO_SHIFT);
}

/* The same, and cheaper, where the product is known to fit in 63 bits. */
static inline s64 etop_times(s64 value, s64 ratio)
{
	return value * ratio >> ETOP_RATIO_SHIFT;
}

static inline s64 etop_bounded(s64 power)
{
	return etop_clamp(power, -ETOP_MAX_WEIGHT, ETOP_MAX_WEIGHT);
}

/* @a / @b for @b > 0, held within @limit on either side. */
static inline s64 etop_ratio(s64 a, s64 b, s64 limit)
{
	s64 ratio = etop_min(etop_div(etop_abs(a), b, ETOP_RATIO_SHIFT), limit);

	return a < 0 ? -ratio : ratio;
}

static inline s64 etop_bulge(s64 part)
{
	return part * (ETOP_ONE - part) * 11 >> (ETOP_RATIO_SHIFT + 5);
}

/* Both curves are parabolas between powers of two, and within 1% of the truth. */
static inline s64 etop_log2(s64 ratio)
{
	int whole = 63 - __builtin_clzll(ratio | 1);
	s64 part = ((u64)ratio << (63 - whole) >> (63 - ETOP_RATIO_SHIFT)) &
		   (ETOP_ONE - 1);

	return (whole - ETOP_RATIO_SHIFT) * ETOP_ONE + part + etop_bulge(part);
}

/* For @log from -16 to 16. */
static inline s64 etop_exp2(s64 log)
{
	s64 part = log & (ETOP_ONE - 1);
	s64 ratio = ETOP_ONE + part - etop_bulge(part);

	return ratio << 16 >> (16 - (log >> ETOP_RATIO_SHIFT));
}

static inline s64 etop_sqrt(s64 ratio)
{
	return ratio > 0 ? etop_exp2(etop_log2(ratio) / 2) : 0;
}

/* Moves *@mean towards @value, as @more time does to a mean over @memory. */
static inline void etop_follow(s64 *mean, s64 value, s64 more, s64 memory)
{
	*mean += etop_scale(value - *mean,
			    etop_ratio(more, more + memory + 1, ETOP_ONE));
}

/* An even spread of @deviation reaches 1.75 times as far. @place says where in it. */
static inline s64 etop_spread(u32 place, s64 deviation)
{
	return etop_mul(deviation * 7, (s32)place, 33);
}

/* An error of about @deviation, from a repeatable stream. */
static inline s64 etop_either_way(u32 *random, s64 deviation)
{
	*random = *random * 1664525 + 1013904223;
	return etop_spread(*random, deviation);
}

#endif /* _ETOP_FIXED_H */
