/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_CPU_H
#define _ETOP_CPU_H

#ifdef CONFIG_ARM64
#include "arm64/cpu.h"
#else
#include "x86/cpu.h"
#endif

#endif /* _ETOP_CPU_H */
