/*
 * The time of threads and processes that are too short for samples of their own. A look that finds
 * one of them stands for a whole period, and so for its like that no look found. Threads with one
 * start routine, or main threads of one program, therefore pool their sightings, and their time is
 * moved between places until each place has its share of them. Every thread keeps its own total.
 */
#ifndef ACCPROF_FINALISE_SHORT_LIVES_H
#define ACCPROF_FINALISE_SHORT_LIVES_H

#include "formats/spool/reader.h"

/* Fewer keep their own samples, which are then the better evidence. */
enum { SHORT_LIVES_MIN = 8 };

struct short_lives;

struct short_lives *short_lives_new(void);
void short_lives_free(struct short_lives *lives); /* accepts NULL */

/* First add each spool, then settle. */
void short_lives_add(struct short_lives *lives, struct spool *spool);
void short_lives_settle(struct short_lives *lives);

/*
 * Rewrites the samples of one of those spools in memory. `serial` is different for each of them.
 * With `lives` NULL, the spool's threads are pooled among themselves.
 */
void short_lives_apply(struct short_lives *lives, struct spool *spool, uint32_t serial);

#endif
