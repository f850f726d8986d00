/* SPDX-License-Identifier: GPL-2.0-only */
/* What the plugins have in common. Each is one file that includes this. */
#ifndef COST_QEMU_H
#define COST_QEMU_H

#include <stdbool.h>
#include <string.h>

#include "message.h"

#define MAX_CPUS 256
#define KERNEL_SPACE UINT64_C(0xffffffff80000000)
#define MODULE_SPACE UINT64_C(0xffffffffc0000000)

/* Debian 12 has no header for these. A callback gets back a word of choice. */
struct block;
struct instruction;
typedef void on_run(unsigned int cpu, uintptr_t word);

const int qemu_plugin_version = 1;
int qemu_plugin_install(uint64_t id);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, on_run *, int flags,
					  uintptr_t word);
void qemu_plugin_register_vcpu_insn_exec_cb(struct instruction *, on_run *,
					    int flags, uintptr_t word);
uint64_t qemu_plugin_tb_vaddr(const struct block *);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *);
const void *qemu_plugin_insn_data(const struct instruction *);
size_t qemu_plugin_insn_size(const struct instruction *);

/* Returns false if the instruction is longer than @size. */
static inline bool read_instruction(const struct instruction *instruction,
				    void *bytes, size_t size)
{
	if (qemu_plugin_insn_size(instruction) > size)
		return false;
	memcpy(bytes, qemu_plugin_insn_data(instruction),
	       qemu_plugin_insn_size(instruction));
	return true;
}

/* Returns false if the block is no message. */
static inline bool read_message(const struct block *block,
				struct message *message)
{
	union message_words said;

	if (qemu_plugin_tb_n_insns(block) < MESSAGE_WORDS)
		return false;
	for (size_t i = 0; i < MESSAGE_WORDS; i++) {
		struct load_constant part = { 0 };

		read_instruction(qemu_plugin_tb_get_insn(block, i), &part,
				 sizeof(part));
		said.words[i] = part.value;
	}
	*message = said.message;
	return message->key == KEY_OF_MESSAGES;
}

#endif /* COST_QEMU_H */
