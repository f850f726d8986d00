// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin for QEMU that counts the instructions run in each block of kernel code,
 * on all CPUs, between two messages. Unlike the guest's clock, it is not misled
 * by idleness. It leaves out the way that a module's read of an MSR takes through
 * the simulator, which on real silicon is one instruction.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "qemu.h"

#define CALL 0xe8
#define INT3 0xcc

/* A block that is translated again gets another. */
struct tally {
	struct tally *older;
	uint64_t start, end;
	uint64_t length; /* in instructions */
	uint64_t runs;
	uint8_t last_opcode;
};

static struct cpu {
	const struct tally *last;
	uint64_t resume; /* where the simulator will return to, or 0 */
} cpus[MAX_CPUS];

static struct tally *newest;
static bool counting;

/* If that leads straight to a kprobe, it is the read of an MSR. */
static bool is_call_from_module(const struct tally *tally)
{
	return tally && tally->start >= MODULE_SPACE &&
	       tally->last_opcode == CALL;
}

static void on_block(unsigned int id, uintptr_t word)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct tally *tally = (struct tally *)word;
	struct cpu *cpu = &cpus[id];

	if (cpu->resume && cpu->resume != tally->start)
		return;
	cpu->resume = 0;
	if (tally->last_opcode == INT3 && is_call_from_module(cpu->last))
		cpu->resume = cpu->last->end;
	else
		tally->runs++;
	cpu->last = tally;
}

static void take_message(const struct message *message)
{
	for (struct tally *tally = newest; tally; tally = tally->older) {
		if (counting && !message->end && tally->runs)
			printf("block %jx %ju\n", (uintmax_t)tally->start,
			       (uintmax_t)(tally->runs * tally->length));
		tally->runs = 0;
	}
	fflush(stdout);
	counting = message->end;
}

static void on_translation(uint64_t id __attribute__((unused)),
			   struct block *block)
{
	uint64_t start = qemu_plugin_tb_vaddr(block);
	size_t length = qemu_plugin_tb_n_insns(block);
	struct instruction *last = qemu_plugin_tb_get_insn(block, length - 1);
	struct message message;
	struct tally *tally;

	if (start < KERNEL_SPACE) {
		if (read_message(block, &message))
			take_message(&message);
		return;
	}
	tally = malloc(sizeof(*tally));
	if (!tally)
		err(1, "malloc");
	*tally = (struct tally){
		.older = newest,
		.start = start,
		.end = qemu_plugin_insn_vaddr(last) +
		       qemu_plugin_insn_size(last),
		.length = length,
		.last_opcode = *(const uint8_t *)qemu_plugin_insn_data(last),
	};
	newest = tally;
	qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, 0,
					     (uintptr_t)tally);
}

int qemu_plugin_install(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
