/* The timelines' subscriber: draws the events of one location. */
#ifndef ACCPROF_TIMELINE_PAINTER_H
#define ACCPROF_TIMELINE_PAINTER_H

#include "convert/timeline/arrows.h"

/* Reads canvas->location. Its messages go to the matcher, unless that is NULL. */
void paint_location(struct canvas *canvas, struct input *input, struct matcher *matcher);

#endif
