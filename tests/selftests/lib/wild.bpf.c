// SPDX-License-Identifier: GPL-2.0-only
/* A policy that writes numbers of every size all over the offer. */
#include "kernel.h"

static __always_inline __u64 any_size(void)
{
	__u64 bits = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
	__u32 shift = bpf_get_prandom_u32() % 80;

	return shift < 64 ? bits >> shift : 0;
}

SEC("raw_tp.w/etop_offer")
int wild(struct bpf_raw_tracepoint_args *context)
{
	__u64 *words = (__u64 *)context->args[0];

#pragma unroll
	for (unsigned int i = 0; i < sizeof(struct etop_offer) / 8; i++)
		words[i] = any_size();
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
