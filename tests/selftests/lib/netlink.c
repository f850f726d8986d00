// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fail.h"
#include "netlink.h"

static int netlink_fd = -1;
static uint16_t family;

static const void *payload(const struct nlattr *attr)
{
	return attr + 1;
}

static const struct nlattr *search(const char *attrs, size_t size, int type,
				   const struct nlattr *after)
{
	for (size_t offset = 0; offset < size;) {
		const struct nlattr *attr = (const void *)(attrs + offset);

		if (attr->nla_len < NLA_HDRLEN || attr->nla_len > size - offset)
			fail("an attribute overruns its reply");
		if ((attr->nla_type & NLA_TYPE_MASK) == type &&
		    (!after || attr > after))
			return attr;
		offset += NLA_ALIGN(attr->nla_len);
	}
	return NULL;
}

const struct nlattr *find(const struct reply *reply, int type,
			  const struct nlattr *after)
{
	return search(reply->attrs, reply->attrs_size, type, after);
}

static uint64_t value_of(const struct nlattr *attr, int type)
{
	uint64_t value = 0;

	if (!attr || attr->nla_len > NLA_HDRLEN + sizeof(value))
		fail("attribute %d is missing, or not a number", type);
	memcpy(&value, payload(attr), attr->nla_len - NLA_HDRLEN);
	return value;
}

uint64_t number(const struct reply *reply, int type)
{
	return value_of(find(reply, type, NULL), type);
}

const struct nlattr *nested(const struct nlattr *nest, int type)
{
	if (!nest || !(nest->nla_type & NLA_F_NESTED))
		fail("a nest is missing, or not marked as one");
	return search(payload(nest), nest->nla_len - NLA_HDRLEN, type, NULL);
}

uint64_t nested_number(const struct nlattr *nest, int type)
{
	return value_of(nested(nest, type), type);
}

struct request bare_request(uint8_t command)
{
	return (struct request){
		.header = { .nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN),
			    .nlmsg_type = family,
			    .nlmsg_flags = NLM_F_REQUEST },
		.genl = { .cmd = command, .version = ETOP_GENL_VERSION },
	};
}

struct request valid_request(uint8_t command)
{
	struct request request = bare_request(command);

	if (command == ETOP_CMD_GET_PROCESS || command == ETOP_CMD_GET_THREAD)
		put_u32(&request, ETOP_A_PID, getpid());
	if (command == ETOP_CMD_DUMP_SAMPLES)
		put_u32(&request, ETOP_A_INDEX, 0);
	if (command == ETOP_CMD_GET_CGROUP)
		put(&request, ETOP_A_PATH, "/", 2);
	return request;
}

void put(struct request *request, int type, const void *data, size_t size)
{
	struct nlattr attr = { .nla_len = NLA_HDRLEN + size, .nla_type = type };
	char *end = (char *)request + request->header.nlmsg_len;

	request->header.nlmsg_len += NLA_ALIGN(attr.nla_len);
	if (request->header.nlmsg_len > sizeof(*request))
		fail("the request is too long");
	memcpy(end, &attr, sizeof(attr));
	memcpy(end + NLA_HDRLEN, data, size);
}

void put_u32(struct request *request, int type, uint32_t value)
{
	put(request, type, &value, sizeof(value));
}

void put_u64(struct request *request, int type, uint64_t value)
{
	put(request, type, &value, sizeof(value));
}

struct reply ask(struct request request)
{
	static union {
		struct nlmsghdr header;
		char bytes[2 * ETOP_REPLY_MAX];
	} buffer;
	size_t skip = NLMSG_LENGTH(GENL_HDRLEN);
	struct reply reply = { 0 };
	const struct nlattr *message;

	MUST(send(netlink_fd, &request, request.header.nlmsg_len, 0));
	/* Handlers run within send(), so the reply is there by now. */
	reply.size =
		MUST(recv(netlink_fd, &buffer, sizeof(buffer), MSG_DONTWAIT));
	if (buffer.header.nlmsg_type == NLMSG_ERROR) {
		memcpy(&reply.error, NLMSG_DATA(&buffer), sizeof(reply.error));
		skip = NLMSG_LENGTH(sizeof(struct nlmsgerr));
	}
	reply.attrs = buffer.bytes + skip;
	reply.attrs_size = reply.size - skip;

	message = find(&reply, NLMSGERR_ATTR_MSG, NULL);
	if (reply.error && message)
		reply.message = payload(message);
	return reply;
}

int netlink_socket(void)
{
	return MUST(
		socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
}

bool netlink_try_connect(void)
{
	struct request request = bare_request(CTRL_CMD_GETFAMILY);
	struct reply reply;
	int on = 1;

	close(netlink_fd);
	netlink_fd = netlink_socket();
	MUST(setsockopt(netlink_fd, SOL_NETLINK, NETLINK_EXT_ACK, &on,
			sizeof(on)));
	MUST(setsockopt(netlink_fd, SOL_NETLINK, NETLINK_CAP_ACK, &on,
			sizeof(on)));

	request.header.nlmsg_type = GENL_ID_CTRL;
	put(&request, CTRL_ATTR_FAMILY_NAME, ETOP_GENL_NAME,
	    sizeof(ETOP_GENL_NAME));
	reply = ask(request);
	if (reply.error == -ENOENT)
		return false;
	if (reply.error)
		fail("no netlink family: %s", strerror(-reply.error));
	family = number(&reply, CTRL_ATTR_FAMILY_ID);
	return true;
}

void netlink_connect(void)
{
	if (!netlink_try_connect())
		fail("no netlink family: etop is not loaded");
}

void ask_and_ignore(int fd, struct request request)
{
	MUST(send(fd, &request, request.header.nlmsg_len, 0));
}
