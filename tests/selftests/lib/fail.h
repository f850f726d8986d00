/* SPDX-License-Identifier: GPL-2.0-only */
/* No helper returns an error unless it says so: it fails the test instead. */
#ifndef SELFTESTS_FAIL_H
#define SELFTESTS_FAIL_H

void fail(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));

long must_succeed(long result, const char *call, const char *file, int line);

/* Fails unless the text is one. */
unsigned int whole_number(const char *what, const char *text);

/* Returns the result of a call that sets errno, unless it is negative. */
#define MUST(call) must_succeed(call, #call, __FILE__, __LINE__)

#endif /* SELFTESTS_FAIL_H */
