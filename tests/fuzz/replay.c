// SPDX-License-Identifier: GPL-2.0-only
/* In place of libFuzzer: runs the target once, on standard input. */
#include "fuzz.h"

int main(void)
{
	static uint8_t input[1 << 20];
	size_t size = fread(input, 1, sizeof(input), stdin);

	CHECK(feof(stdin));
	return LLVMFuzzerTestOneInput(input, size);
}
