/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * What the library's files share. Functions here return 0 or a negative errno
 * value. Their prefix keeps them apart from the names of a static user.
 */
#ifndef LIBETOP_INTERNAL_H
#define LIBETOP_INTERNAL_H

#include <errno.h>
#include <stdbool.h>

#include <etop.h>
#include <linux/etop.h>
#include <netlink/attr.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

/* What to ask the module. */
struct request {
	enum etop_cmd command;
	enum etop_attr subject_type; /* PID, PIDFD, INDEX, or 0 for none */
	uint32_t subject;
	uint64_t cursor; /* dumps only */
	const char *path; /* or NULL */
};

/* A run of netlink attributes. */
struct attrs {
	struct nlattr *first;
	int length;
};

struct reply {
	struct attrs attrs; /* points into the bytes */
	_Alignas(struct nlmsghdr) char bytes[ETOP_REPLY_MAX];
};

/* What a reply says besides its rows. */
struct envelope {
	uint64_t instance;
	uint64_t now_ns;
	uint64_t billed_ns;
	uint64_t cursor;
	uint64_t lost;
	int32_t more;
};

/* The part of a list that was last fetched. */
struct page {
	const struct etop_cursor *reader; /* or NULL; only ever compared */
	struct request request; /* its cursor is the key of the next row */
	struct envelope envelope;
	struct reply reply; /* its attrs are those not yet handed out */
};

struct etop {
	int socket; /* or -1 */
	pid_t socket_owner;
	ino_t socket_inode;
	uint32_t sequence;
	uint16_t family;
	uint64_t instance;
	int64_t timeout_ns;
	int64_t call_start_ns;
	struct reply reply; /* to the last request that was not for a list */
	struct page page;
};

/* A decoded row: what only the library needs, then the public struct. */
struct row {
	uint64_t sequence;
	int32_t socket;
	int32_t die;
	union {
		struct envelope envelope;
		struct etop_info info;
		struct etop_totals totals;
		struct etop_package package;
		struct etop_domain domain;
		struct etop_core core;
		struct etop_task task;
		struct etop_cgroup cgroup;
		struct etop_sample sample;
	};
};

/* The last step of a public call. */
static inline int with_errno(int result)
{
	if (result < 0)
		errno = -result;
	return result;
}

/* clock.c */
void libetop_start_call(struct etop *etop);
int64_t libetop_time_left(const struct etop *etop);
int libetop_pause(const struct etop *etop);

/* netlink.c */
int libetop_connect(struct etop *etop);
void libetop_disconnect(struct etop *etop);
int libetop_ask(struct etop *etop, const struct request *request,
		struct reply *reply);

/* decode.c */
struct layout;
extern const struct layout libetop_envelope, libetop_info, libetop_totals,
	libetop_package, libetop_domain, libetop_core, libetop_task,
	libetop_cgroup, libetop_sample;

struct attrs libetop_nested(const struct nlattr *nest);
int libetop_decode(const struct layout *layout, struct attrs attrs,
		   struct row *row);
void libetop_copy(const void *row, size_t row_size, void *result, size_t size);
void libetop_deliver(const struct layout *layout, const struct row *row,
		     void *result, size_t size);

#endif /* LIBETOP_INTERNAL_H */
