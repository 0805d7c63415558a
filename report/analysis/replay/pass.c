/* Replays the selected locations in parallel, for any number of analyses at once. */
#include "formats/base/order.h"
#include "report/analysis/replay/replay.h"

struct pass {
	struct input *input;
	struct path_tree *tree;
	const struct participants *participants;
};

static void replay_location(void *user, uint32_t location)
{
	const struct pass *pass = user;
	struct replay *replay = replay_new(pass->input->trace, pass->tree, location);

	for (size_t i = 0; i < pass->participants->count; i++)
		pass->participants->items[i].attach(pass->participants->items[i].user, replay);
	replay_run(replay, pass->input);
}

/* Streams go one process ahead, so that a thread which needs them seldom has to wait. */
static int streams_first(const void *a, const void *b, void *locations)
{
	const struct location *x = (struct location *)locations + *(const uint32_t *)a;
	const struct location *y = (struct location *)locations + *(const uint32_t *)b;

	if (x->process + location_is_thread(x) != y->process + location_is_thread(y))
		return ORDER(x->process + location_is_thread(x),
		             y->process + location_is_thread(y));
	if (location_is_thread(x) != location_is_thread(y))
		return location_is_thread(x) ? 1 : -1;
	return ORDER(x, y);
}

void replay_pass(struct input *input, struct path_tree *tree,
                 const struct participants *participants)
{
	struct input reordered = input_copy(input);

	if (participants->count && reordered.selected.count) {
		qsort_r(reordered.selected.items, reordered.selected.count, sizeof(uint32_t),
		        streams_first, input->trace->locations.items);
		input_each_location(&reordered, replay_location,
		                    &(struct pass){ input, tree, participants });
	}
	vec_free(&reordered.selected);
}
