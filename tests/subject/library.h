/* SPDX-License-Identifier: GPL-2.0-only */
/* libsubject.so, which is stripped. Its symbols are in libsubject.debug. */
#ifndef SUBJECT_LIBRARY_H
#define SUBJECT_LIBRARY_H

enum {
	EXPORTED,
	STATIC,
	TEMPLATE,
	HOSTILE,
	LIBRARY_FUNCTIONS
};

/* Each spins for so many microseconds. */
extern void (*const library_functions[LIBRARY_FUNCTIONS])(long us);

#endif
