// SPDX-License-Identifier: GPL-2.0-only
/*
 * In place of the netlink socket. The input is a run of attributes, each of which
 * has a command as its type and a whole reply as its payload. The replies to one
 * command take turns.
 */
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <netlink/attr.h>
#include <netlink/genl/genl.h>

#include "fuzz.h"
#include "wrap.h"

/* A list whose every page promises more would never end. */
#define MOST_REQUESTS 500

/* NULL without ASan. */
void __asan_poison_memory_region(const void *start, size_t size)
	__attribute__((weak));
void __asan_unpoison_memory_region(const void *start, size_t size)
	__attribute__((weak));

static struct {
	struct nlattr *first;
	int length, requests;
	const struct nlattr *last[UINT8_MAX + 1]; /* by command */
	const struct nlattr *due;
	uint32_t sequence;
} module;

void module_load(const char *replies, size_t size)
{
	module = (typeof(module)){ .first = (struct nlattr *)replies,
				   .length = (int)size };
}

static const struct nlattr *next_reply(int command)
{
	const struct nlattr *first = NULL;
	struct nlattr *reply;
	int left;

	nla_for_each_attr(reply, module.first, module.length, left) {
		if (reply->nla_type != command)
			continue;
		if ((uintptr_t)reply > (uintptr_t)module.last[command])
			return reply;
		first = first ?: reply;
	}
	return first;
}

/* Always readable, so that nothing waits. */
WRAP(int, socket, int domain, int type, int protocol)
{
	CHECK(domain == AF_NETLINK && protocol == NETLINK_GENERIC);
	return eventfd(1, type & SOCK_CLOEXEC);
}

/* The lookup of the family counts as command 0. */
WRAP(ssize_t, send, int fd __attribute__((unused)),
     const struct nlmsghdr *request, size_t size, int flags)
{
	const struct genlmsghdr *header = nlmsg_data(request);
	int command = request->nlmsg_type == GENL_ID_CTRL ? 0 : header->cmd;

	CHECK(size == request->nlmsg_len && !flags);
	module.sequence = request->nlmsg_seq;
	module.due = module.last[command] =
		++module.requests < MOST_REQUESTS ? next_reply(command) : NULL;
	return (ssize_t)size;
}

WRAP(ssize_t, recvfrom, int fd __attribute__((unused)), struct nlmsghdr *reply,
     size_t room, int flags __attribute__((unused)), struct sockaddr_nl *sender,
     const socklen_t *sender_size)
{
	size_t size = module.due ? nla_len(module.due) : 0;

	errno = EIO;
	if (!module.due || size > room)
		return -1;
	memset(sender, 0, *sender_size);
	if (__asan_unpoison_memory_region)
		__asan_unpoison_memory_region(reply, room);
	memcpy(reply, nla_data(module.due), size);
	if (size >= sizeof(*reply))
		reply->nlmsg_seq += module.sequence;
	/* What lies beyond is the library's own memory, but not its to read. */
	if (__asan_poison_memory_region)
		__asan_poison_memory_region((char *)reply + size, room - size);
	module.due = NULL;
	return (ssize_t)size;
}
