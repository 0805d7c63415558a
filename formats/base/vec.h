/* Growable arrays. A zeroed one is empty. Growing moves the items. */
#ifndef ACCPROF_BASE_VEC_H
#define ACCPROF_BASE_VEC_H

#include <stddef.h>

#include "formats/base/memory.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types or declarators */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Returns storage for at least `wanted` items; the part that is new is zeroed. */
__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t wanted,
                                                size_t item_size);

#define vec_reserve(v, wanted)                                                                     \
	((size_t)(wanted) > (v)->capacity || !(v)->items                                           \
	         ? (void)((v)->items = vec_grow((v)->items, &(v)->capacity, wanted,                \
	                                        sizeof(*(v)->items)))                              \
	         : (void)0)

/* Appends a value, which may be a compound literal. */
#define vec_push(v, ...)                                                                           \
	do {                                                                                       \
		__typeof__(*(v)->items) pushed_ = (__VA_ARGS__);                                   \
		vec_reserve(v, (v)->count + 1);                                                    \
		(v)->items[(v)->count++] = pushed_;                                                \
	} while (0)

/* Makes the vector at least `wanted` items long. Items never used before are zero. */
#define vec_extend(v, wanted)                                                                      \
	do {                                                                                       \
		size_t wanted_ = (wanted);                                                         \
		vec_reserve(v, wanted_);                                                           \
		if ((v)->count < wanted_)                                                          \
			(v)->count = wanted_;                                                      \
	} while (0)

#define vec_last(v) (&(v)->items[(v)->count - 1])

#define vec_each(item, v)                                                                          \
	for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->count;   \
	     item++)

#define vec_sort(v, compare)                                                                       \
	((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : (void)0)

#define vec_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
