// SPDX-License-Identifier: GPL-2.0-only
/*
 * Objects allocated ahead of time. Filling needs no lock, so that it never
 * holds up a taker. Takers must exclude each other.
 */
#include <linux/slab.h>

#include "pool.h"

/* Tries to bring the pool up to @count objects. May sleep. */
void etop_pool_fill(struct etop_pool *pool, unsigned int count)
{
	unsigned int have;
	void *object;

	for (have = etop_pool_count(pool); have < count; have++) {
		object = kmem_cache_zalloc(pool->cache,
					   GFP_KERNEL | __GFP_NOWARN);
		if (!object)
			return;
		atomic_inc(&pool->count);
		llist_add(object, &pool->objects);
	}
}

/* The pool must not be empty. The caller frees the object to its cache. */
void *etop_pool_take(struct etop_pool *pool)
{
	struct llist_node *object;

	atomic_dec(&pool->count);
	object = llist_del_first(&pool->objects);
	object->next = NULL;
	return object;
}

/* Every object that was taken has been freed. */
void etop_pool_destroy(struct etop_pool *pool)
{
	while (!etop_pool_empty(pool))
		kmem_cache_free(pool->cache, etop_pool_take(pool));
	kmem_cache_destroy(pool->cache);
}
