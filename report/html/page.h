/* The report as one HTML file. */
#ifndef ACCPROF_HTML_PAGE_H
#define ACCPROF_HTML_PAGE_H

#include "report/html/sections.h"

/* The subject needs `elapsed`, LOADS_PER_THREAD, advice and activity. `before` may be NULL. */
int page_gather(const struct subject *subject, const struct subject *before,
                const struct page_options *options, json_t **data, struct error *error);

/* Sets the data, the style and the script into the template. */
void page_write(FILE *stream, const json_t *data);

/* The bytes that a value takes in the page. */
size_t page_size_of(const json_t *value);

#endif
