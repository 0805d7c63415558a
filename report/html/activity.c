/* The activity chart, in thousandths of each slice. */
#include <math.h>

#include "report/html/page.h"

enum { PER_MILLE = 1000 };

static json_t *lane_json(const struct activity_chart *chart, const struct activity_lane *lane)
{
	json_t *series = json_array();

	for (int occupation = 0; occupation < OCCUPATION_COUNT; occupation++) {
		bool on_gpu = occupation == OCCUPATION_KERNEL || occupation == OCCUPATION_COPY;
		uint32_t members = on_gpu ? lane->gpu_ranks : lane->threads;
		json_t *shares = json_array();

		for (int i = 0; members && i < ACTIVITY_SLICES; i++)
			json_append_all(shares, llround((double)lane->times[occupation][i] *
			                                PER_MILLE / chart->slice / members));
		json_array_append_new(series, shares);
	}
	return json_pack("{si si so}", "threads", (int)lane->threads, "gpuRanks",
	                 (int)lane->gpu_ranks, "series", series);
}

json_t *activity_section(const struct activity_chart *chart)
{
	json_t *lanes;

	if (!chart)
		return json_null();
	lanes = json_array();
	vec_each (lane, &chart->lanes)
		json_array_append_new(lanes, lane_json(chart, lane));
	return json_pack("{so so si si so}", "begin", json_of_figure(chart->begin), "slice",
	                 json_of_figure(chart->slice), "slices", ACTIVITY_SLICES, "group",
	                 (int)chart->group, "lanes", lanes);
}
