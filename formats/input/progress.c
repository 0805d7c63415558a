#include "formats/input/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "formats/base/clock.h"

enum { FIRST_DRAWING_MS = 1000, DRAWING_INTERVAL_MS = 100, WIDTH = 30, LINE_WIDTH = WIDTH + 16 };

void progress_start(struct progress *progress)
{
	*progress = (struct progress){ .lock = PTHREAD_MUTEX_INITIALIZER,
		                       .on_terminal = isatty(STDERR_FILENO),
		                       .next_drawing = clock_ms() + FIRST_DRAWING_MS };
}

static void draw(struct progress *progress, uint64_t total)
{
	static const char full[WIDTH + 1] = "##############################";
	int percent = progress->done >= total ? 100 : (int)(100 * progress->done / total);

	fprintf(stderr, "\rreading [%-*.*s] %3d%%\r", WIDTH, WIDTH * percent / 100, full, percent);
	progress->drawn = true;
	progress->next_drawing = clock_ms() + DRAWING_INTERVAL_MS;
}

void progress_add(struct progress *progress, uint64_t amount, uint64_t (*total)(void *user),
                  void *user)
{
	if (!progress->on_terminal)
		return;
	pthread_mutex_lock(&progress->lock);
	progress->done += amount;
	if (clock_ms() >= progress->next_drawing)
		draw(progress, total(user));
	pthread_mutex_unlock(&progress->lock);
}

void progress_clear(struct progress *progress)
{
	if (progress->drawn)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
	progress->drawn = false;
}
