/* Replays the selected locations in parallel, for any number of analyses at once. */
#include "formats/base/order.h"
#include "report/analysis/replay/replay.h"

struct pass {
	struct input *input;
	struct path_tree *tree;
	const struct participants *participants;
};

static int replay_location(void *user, unsigned worker, uint32_t location, struct error *error)
{
	const struct pass *pass = user;
	struct replay *replay = replay_new(pass->input->trace, pass->tree, location);

	for (size_t i = 0; i < pass->participants->count; i++)
		pass->participants->items[i].attach(pass->participants->items[i].user, replay);
	replay_run(replay, pass->input);
	return 0;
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

int replay_pass(struct input *input, struct path_tree *tree,
                const struct participants *participants, struct error *error)
{
	struct input reordered = *input;
	struct pass pass = { input, tree, participants };
	int result;

	if (!participants->count || !input->selected.count)
		return 0;
	reordered.selected.items = mem_resize(NULL, input->selected.count, sizeof(uint32_t));
	for (size_t i = 0; i < input->selected.count; i++)
		reordered.selected.items[i] = input->selected.items[i];
	qsort_r(reordered.selected.items, input->selected.count, sizeof(uint32_t), streams_first,
	        input->trace->locations.items);
	result = input_each_location(&reordered, replay_location, &pass, error);
	free(reordered.selected.items);
	return result;
}
