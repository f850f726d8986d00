/* SPDX-License-Identifier: GPL-2.0-only */
/* The interrupts that bypass irq_handler_entry, and have tracepoints of their own. */
#ifndef _ETOP_VECTORS_H
#define _ETOP_VECTORS_H

#ifdef CONFIG_X86
#include <asm/trace/irq_vectors.h>

#define ETOP_VECTORS(each)                                                  \
	each(local_timer), each(call_function), each(call_function_single), \
		each(irq_work),

/* All have the same type. */
#define etop_check_vector_hook check_trace_callback_type_local_timer_entry
#else
#define ETOP_VECTORS(each)
#define etop_check_vector_hook(hook) ((void)(hook))
#endif

#endif /* _ETOP_VECTORS_H */
