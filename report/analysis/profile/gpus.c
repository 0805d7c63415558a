#include "report/analysis/profile/gpus.h"

struct gpus gpus_find(const struct input *input)
{
	static const struct device unknown = { .name = "", .uuid = "" };
	const struct trace *trace = input->trace;
	struct gpus gpus = { .of_location = mem_zeroed(trace->locations.count, sizeof(uint32_t)) };
	struct pool uuids = { 0 };
	struct map index = { 0 };

	for (size_t i = 0; i < trace->locations.count; i++)
		gpus.of_location[i] = TRACE_NONE;
	vec_each (selected, &input->selected) {
		const struct location *stream = &trace->locations.items[*selected];
		const struct process *process = &trace->processes.items[stream->process];
		const struct device *device = stream->device < trace->devices.count
		                                      ? &trace->devices.items[stream->device]
		                                      : &unknown;
		struct gpu *gpu;

		if (stream->kind != LOCATION_STREAM)
			continue;
		gpus.of_location[*selected] =
			map_index(&index,
		                  *device->uuid ? map_key(TRACE_NONE, pool_id(&uuids, device->uuid))
		                                : map_key(stream->process, stream->device),
		                  &gpus.all,
		                  (struct gpu){ device->name, process->host, device->ordinal,
		                                process->rank, process->rank, 1 });
		gpu = &gpus.all.items[gpus.of_location[*selected]];
		gpu->ranks += gpu->last_rank != process->rank;
		gpu->last_rank = process->rank;
	}
	map_free(&index);
	pool_free(&uuids);
	return gpus;
}

void gpus_free(struct gpus *gpus)
{
	vec_free(&gpus->all);
	free(gpus->of_location);
}
