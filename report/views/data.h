/* What other views borrow from data. */
#ifndef ACCPROF_VIEWS_DATA_H
#define ACCPROF_VIEWS_DATA_H

#include "report/analysis/profile/profile.h"

/* The bytes that each directive of a dry run would move. `labels` are profile_labels. */
struct table predictions_table(const struct profile *profile, const char **labels);

#endif
