// SPDX-License-Identifier: GPL-2.0-only
/* A policy: threads named "avx..." count three times as much as the others. */
#include <linux/bpf.h>
#include <linux/etop_trace.h>

#include <bpf/bpf_helpers.h>

SEC("raw_tp.w/etop_offer")
int by_name(struct bpf_raw_tracepoint_args *context)
{
	struct etop_offer *offer = (struct etop_offer *)context->args[0];
	const char *name = offer->who.comm;

	if (name[0] == 'a' && name[1] == 'v' && name[2] == 'x')
		offer->cpu_work_ns *= 3;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
