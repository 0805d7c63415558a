/* Who started whom, and how each ended: from the spools' headers and the hosts' process logs. */
#ifndef ACCPROF_FINALISE_PROCESS_TREE_H
#define ACCPROF_FINALISE_PROCESS_TREE_H

#include "record/finalise/process_table.h"

/* Comes first, and sorts the processes by host, pid and time, which the others need. */
void process_tree_build(struct process_table *table);

/* The index of the first image that is not before this host, pid and time. */
size_t process_tree_find(const struct process_table *table, const char *host, uint32_t pid,
                         uint64_t time);

/* The image at that index if it has this host and pid, or NULL. The index may be out of range. */
struct spooled *process_tree_image(const struct process_table *table, size_t index,
                                   const char *host, uint32_t pid);

/* Takes in one host's process log. */
void process_log_read(struct process_table *table, const char *path, const char *host);

#endif
