/*
 * The bundle links libelf statically, and the libelf.a of elfutils 0.192, as in Debian 13, lacks
 * its own wrappers of <search.h>. Their tree begins with its root. They take no lock here, since
 * accprof shares no Elf or Dwarf between threads.
 */
#include <search.h>
#include <stddef.h>

#define FORWARD(name)                                                                              \
	void *eu_##name(const void *key, void **root, int (*order)(const void *, const void *))    \
	{                                                                                          \
		return name(key, root, order);                                                     \
	}

FORWARD(tsearch)
FORWARD(tfind)
FORWARD(tdelete)

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*release)(void *node))
{
	tdestroy(*root, release);
	*root = NULL;
}
