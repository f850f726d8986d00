/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of profile.bpf.c that carries messages to the recorder. */
#ifndef ETOP_BPF_PROFILE_SEND_H
#define ETOP_BPF_PROFILE_SEND_H

#include "kernel.h"
#include "profile.h"

/* The recorder is woken only when there is so much to read. */
#define WAKE_BYTES (256 << 10)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

static __u64 wakeup(void)
{
	return bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) > WAKE_BYTES ?
		       BPF_RB_FORCE_WAKEUP :
		       BPF_RB_NO_WAKEUP;
}

static bool send(struct profile_message *message, __u64 size)
{
	return !bpf_ringbuf_output(&messages, message, size, wakeup());
}

/* The last quarter is kept for samples and charges, which are small. */
static bool is_crowded(void)
{
	return bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) >
	       bpf_ringbuf_query(&messages, BPF_RB_RING_SIZE) / 4 * 3;
}

#endif
