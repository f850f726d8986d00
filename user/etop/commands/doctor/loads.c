// SPDX-License-Identifier: GPL-2.0-only
/* The loops. An empty asm keeps the compiler from working out their results. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loads.h"
#include "base/util.h"

#define CACHE_LINE 64
#define MIB (1L << 20)
#define LEAST_BUFFER (64 * MIB)
#define MOST_BUFFER (512 * MIB)

/* Enough independent sums to fill two pipelines, and to fit in registers. */
#define SUMS 12

#ifdef __x86_64__
#define RELAX "PAUSE"
#define MULTIPLY "IMUL"
#define VECTOR_REGISTER "+x"
#else
#define RELAX "YIELD"
#define MULTIPLY "MADD"
#define VECTOR_REGISTER "+w"
#endif

static void pause_step(void)
{
	for (int i = 0; i < 1024; i++)
		__asm__ volatile(RELAX);
}

/* Each operation waits for the one before, so most of the core stands by. */
static void integer_step(void)
{
	uint64_t x = 1;

	for (int i = 0; i < 16384; i++) {
		x = x * 6364136223846793005 + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

/* The sums change sign each time: bits that stay put would draw less. */
#define DEFINE_FLOAT_STEP(name, bytes, ...)                                    \
	__attribute__((__VA_ARGS__)) static void name(void)                    \
	{                                                                      \
		double __attribute__((vector_size(bytes))) sums[SUMS] = { 0 }; \
                                                                               \
		for (int i = 0; i < 8192; i++) {                               \
			_Pragma("GCC unroll 12") for (int j = 0; j < SUMS;     \
						      j++)                     \
			{                                                      \
				sums[j] = sums[j] * -0.99993 + 0.7183;         \
				__asm__ volatile(""                            \
						 : VECTOR_REGISTER(sums[j]));  \
			}                                                      \
		}                                                              \
	}

static volatile char *buffer;
static long buffer_size;

static void memory_prepare(void)
{
	long size = 4 * sysconf(_SC_LEVEL3_CACHE_SIZE);

	if (size < LEAST_BUFFER)
		size = LEAST_BUFFER;
	buffer_size = size < MOST_BUFFER ? size : MOST_BUFFER;
	buffer = memset(allocated(malloc(buffer_size)), 1, buffer_size);
}

static void memory_step(void)
{
	static long place;

	for (int i = 0; i < 4096; i++) {
		buffer[place]++;
		place += CACHE_LINE;
		if (place >= buffer_size)
			place = 0;
	}
}

static void nop_step(void)
{
	for (int i = 0; i < 128; i++)
		__asm__ volatile(".rept 400; nop; .endr");
	__asm__ volatile(RELAX);
}

#ifdef __x86_64__
DEFINE_FLOAT_STEP(avx512_step, 64, target("avx512f"))
DEFINE_FLOAT_STEP(fma_step, 32, target("fma"))
DEFINE_FLOAT_STEP(avx_step, 32, target("avx"))
DEFINE_FLOAT_STEP(sse2_step, 16, target("sse2"))

static struct load float_load(void)
{
	if (__builtin_cpu_supports("avx512f"))
		return (struct load){ "float", "AVX-512", .step = avx512_step };
	if (__builtin_cpu_supports("fma"))
		return (struct load){ "float", "FMA", .step = fma_step };
	if (__builtin_cpu_supports("avx"))
		return (struct load){ "float", "AVX", .step = avx_step };
	return (struct load){ "float", "SSE2", .step = sse2_step };
}
#else
DEFINE_FLOAT_STEP(neon_step, 16)

static struct load float_load(void)
{
	return (struct load){ "float", "NEON", .step = neon_step };
}
#endif

struct load load_choose(enum load_id id, bool simulated)
{
	const struct load loads[LOADS] = {
		[LOAD_PAUSE] = { "pause", RELAX, .step = pause_step },
		[LOAD_INTEGER] = { "integer", MULTIPLY, .step = integer_step },
		[LOAD_FLOAT] = float_load(),
		[LOAD_MEMORY] = { "memory", "stream", .prepare = memory_prepare,
				  .step = memory_step },
	};

	/* A simulator's power goes by name, and it is slow at all but NOP. */
	if (simulated)
		return (struct load){ loads[id].name, "NOP", .step = nop_step };
	return loads[id];
}
