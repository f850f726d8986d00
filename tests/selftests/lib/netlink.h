/* SPDX-License-Identifier: GPL-2.0-only */
/* The protocol itself, without libetop in between. */
#ifndef SELFTESTS_NETLINK_H
#define SELFTESTS_NETLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/etop.h>
#include <linux/genetlink.h>

/* Those that only read. */
#define FIRST_COMMAND ETOP_CMD_GET_INFO
#define LAST_COMMAND ETOP_CMD_DUMP_DEVICES

struct request {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	char attrs[128];
};

struct reply {
	int error; /* 0, or a negative errno value */
	const char *message; /* of the extended ACK, or NULL */
	size_t size; /* of the whole reply */
	const char *attrs;
	size_t attrs_size;
};

/* Opens a socket in the present namespaces, for all later requests. */
void netlink_connect(void);

/* The same, but returns false if etop is not loaded. */
bool netlink_try_connect(void);

/* One more socket, and a request on it whose reply is left unread. */
int netlink_socket(void);
void ask_and_ignore(int fd, struct request request);

/* A request without attributes, and one with all that it needs. */
struct request bare_request(uint8_t command);
struct request valid_request(uint8_t command);

void put(struct request *request, int type, const void *data, size_t size);
void put_u32(struct request *request, int type, uint32_t value);
void put_u64(struct request *request, int type, uint64_t value);

/* The reply is valid until the next request. */
struct reply ask(struct request request);

/* The first attribute of a type after "after", which may be NULL; or NULL. */
const struct nlattr *find(const struct reply *reply, int type,
			  const struct nlattr *after);

/* The first attribute of a type in a nest, or NULL. */
const struct nlattr *nested(const struct nlattr *nest, int type);

/* The value of a u32 or u64 attribute, which must be there. */
uint64_t number(const struct reply *reply, int type);
uint64_t nested_number(const struct nlattr *nest, int type);

#endif /* SELFTESTS_NETLINK_H */
