# SPDX-License-Identifier: GPL-2.0-only

PEERS_TASKS := $(BUILD)/bench/peers/tasks
PEERS_KERNEL := $(or $(KERNEL),6.12)
PEERS := tests/bench/peers/compare --build=$(BUILD) --kernel=$(PEERS_KERNEL)

$(PEERS_TASKS): tests/bench/peers/tasks.c \
		$(addprefix tests/bench/cost/guest/,charges.c work.c load.h) \
		$(BUILD)/libetop.a
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -Iinclude $(CFLAGS) $(WARNINGS) -o $@ \
		$(filter-out %.h,$^) $(LIBETOP_LIBS) -lm

.PHONY: peers-programs bench-peers bench-report-peers
peers-programs:
	@packaging/dependencies build guest
	+@$(QUIET_MAKE) module-$(PEERS_KERNEL) sim-$(PEERS_KERNEL) user \
		fetch-busybox $(PEERS_TASKS)

bench-peers: peers-programs
	@$(PEERS)

bench-report: bench-report-peers

bench-report-peers: peers-programs
	@$(PEERS) --page=docs/accuracy.md
