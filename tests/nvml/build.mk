# SPDX-License-Identifier: GPL-2.0-only

$(BUILD)/tests/nvml/libnvidia-ml.so.1: tests/nvml/stand_in.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -fPIC -shared -o $@ $<

test-programs: $(BUILD)/tests/nvml/libnvidia-ml.so.1
