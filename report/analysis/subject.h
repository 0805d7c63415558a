/* An input with all that was worked out from it, in as few passes as will do. It prints nothing. */
#ifndef ACCPROF_ANALYSIS_SUBJECT_H
#define ACCPROF_ANALYSIS_SUBJECT_H

#include "report/analysis/activity/activity.h"
#include "report/analysis/advice/advice.h"
#include "report/analysis/overview/overview.h"
#include "report/analysis/profile/shared.h"

/* What the request did not ask for is NULL. So is the activity, if the input has no timeline. */
struct subject {
	struct input *input;
	struct profile *profile;
	struct communication *communication;
	struct overview *overview;
	struct advice *advice;
	struct activity_chart *activity;
};

/*
 * Set `input` in a zeroed one. Reads its selected locations and concludes it. With an MPI job, only
 * the root calls this; see profile_serve. The caller frees the results, also after a failure.
 */
int subject_read(struct subject *subject, const struct profile_request *request,
                 struct mpi_job *mpi, struct error *error);

/* Frees all but the input. */
void subject_free(struct subject *subject);

/* Only the profile. The input must outlive it. */
int profile_read(struct input *input, const struct profile_request *request, struct profile **out,
                 struct error *error);

#endif
