// SPDX-License-Identifier: GPL-2.0-only
/* What replies have in common: energy by class, and the pages of a dump. */
#include "arch/signals.h"
#include "report.h"

/*
 * nla_put() takes several times as long over a number, and a row has some 20.
 * None needs padding: the protocol promises only 4-byte alignment.
 */
static __always_inline struct nlattr *reserve(struct sk_buff *skb, int type,
					      int size)
{
	struct nlattr *attr;

	BUILD_BUG_ON(size % NLA_ALIGNTO);
	if (unlikely(skb_tailroom(skb) < nla_attr_size(size)))
		return NULL;
	attr = __skb_put(skb, nla_attr_size(size));
	attr->nla_type = type;
	attr->nla_len = nla_attr_size(size);
	return attr;
}

static __always_inline int put_number(struct sk_buff *skb, int type,
				      const void *number, int size)
{
	struct nlattr *attr = reserve(skb, type, size);

	if (!attr)
		return -EMSGSIZE;
	memcpy(nla_data(attr), number, size);
	return 0;
}

/* To be ended by nla_nest_end(). */
struct nlattr *etop_start_nest(struct sk_buff *skb, int type)
{
	return reserve(skb, NLA_F_NESTED | type, 0);
}

int etop_put_u32(struct sk_buff *skb, int type, u32 value)
{
	return put_number(skb, type, &value, sizeof(value));
}

int etop_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return put_number(skb, type, &value, sizeof(value));
}

int etop_put_uncertainty(struct sk_buff *skb, int type,
			 const struct etop_usage *usage)
{
	u64 uj = etop_usage_uj(usage);

	return etop_put_u64(skb, type, etop_uncertainty_uj(usage->error, uj));
}

/* Puts the cycles as @type and their time as the next, if any were seen. */
int etop_put_cycles(struct sk_buff *skb, int type,
		    const struct etop_usage *usage)
{
	u64 khz = etop_signals_base_khz();
	/* This wraps after years, where a wide division would trap. */
	u64 cycles = usage->at_base / NSEC_PER_MSEC * khz +
		     usage->at_base % NSEC_PER_MSEC * khz / NSEC_PER_MSEC;

	if (!usage->clocked)
		return 0;
	return etop_put_u64(skb, type, cycles) ?:
		       etop_put_u64(skb, type + 1, usage->clocked);
}

/* Puts a nest with @uj[class] for each class in the mask @classes. */
int etop_put_energy(struct sk_buff *skb, int type, const u64 *uj,
		    unsigned int classes)
{
	struct nlattr *nest = etop_start_nest(skb, type);
	unsigned long mask = classes, class;

	if (!nest)
		return -EMSGSIZE;
	for_each_set_bit(class, &mask, ETOP_CLASSES)
		if (etop_put_u64(skb, ETOP_A_ENERGY_CPU + class, uj[class]))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* Returns 0 if the request does not have it. */
u64 etop_get_u64(const struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u64(info->attrs[type]) : 0;
}

bool etop_page_has_room(const struct sk_buff *skb)
{
	return skb_tailroom(skb) >= ETOP_ROW_ROOM;
}

int etop_page_end(struct sk_buff *skb, u64 cursor, bool more)
{
	if (more && nla_put_flag(skb, ETOP_A_MORE))
		return -EMSGSIZE;
	return etop_put_u64(skb, ETOP_A_CURSOR, cursor);
}
