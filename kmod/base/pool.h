/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_POOL_H
#define _ETOP_POOL_H

#include <linux/atomic.h>
#include <linux/llist.h>

/* Zeroed objects, allocated ahead for contexts that may not allocate. */
struct etop_pool {
	struct llist_head objects;
	atomic_t count;
	struct kmem_cache *cache;
};

static inline unsigned int etop_pool_count(const struct etop_pool *pool)
{
	return atomic_read(&pool->count);
}

static inline bool etop_pool_empty(const struct etop_pool *pool)
{
	return llist_empty(&pool->objects);
}

void etop_pool_fill(struct etop_pool *pool, unsigned int count);
void *etop_pool_take(struct etop_pool *pool);
void etop_pool_destroy(struct etop_pool *pool);

#endif /* _ETOP_POOL_H */
