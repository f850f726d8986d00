// SPDX-License-Identifier: LGPL-2.1-only
/* Asking for a calibration. Only the module knows why it refuses one. */
#include <string.h>
#include <sys/socket.h>

#include <netlink/msg.h>

#include "../calibration.h"
#include "internal.h"

/* From the extended ACK, which must not hold a copy of the request. */
static const char *reason_in(struct reply *reply)
{
	struct nlmsghdr *header = (struct nlmsghdr *)reply->bytes;
	struct nlattr *text;

	if (header->nlmsg_type != NLMSG_ERROR ||
	    !(header->nlmsg_flags & NLM_F_CAPPED) ||
	    !(header->nlmsg_flags & NLM_F_ACK_TLVS))
		return NULL;
	text = nlmsg_find_attr(header, sizeof(struct nlmsgerr),
			       NLMSGERR_ATTR_MSG);
	return text && memchr(nla_data(text), 0, nla_len(text)) ?
		       nla_data(text) :
		       NULL;
}

int libetop_calibrate(struct etop *etop, uint64_t duration_ns,
		      const char **reason)
{
	struct nl_msg *message;
	int err, on = 1;

	*reason = NULL;
	if (setsockopt(etop->socket, SOL_NETLINK, NETLINK_EXT_ACK, &on,
		       sizeof(on)) ||
	    setsockopt(etop->socket, SOL_NETLINK, NETLINK_CAP_ACK, &on,
		       sizeof(on)))
		return -errno;
	message = libetop_new_request(etop, ETOP_CMD_CALIBRATE, 0);
	if (!message)
		return -ENOMEM;
	nla_put_u64(message, ETOP_A_CALIBRATION_NS, duration_ns);

	libetop_start_call(etop);
	err = libetop_send(etop, message, &etop->reply);
	if (err == -EBUSY || err == -EOPNOTSUPP)
		*reason = reason_in(&etop->reply);
	return err;
}
