/* The message matrix, the sizes of messages, and the MPI calls that took longest. */
#include "formats/base/order.h"
#include "report/html/page.h"

enum { MATRIX_SIDE_MAX = 128, SITES_MAX = 1000, DELAYS_MAX = 100 };

static json_t *matrix_json(const struct communication *communication)
{
	json_t *cells = json_array();
	struct volume *volumes;
	size_t ranks = 0, group, side;

	vec_each (pair, &communication->pairs)
		ranks = MAX(ranks, (size_t)MAX(pair->from, pair->to) + 1);
	group = ranks_per_group(ranks, MATRIX_SIDE_MAX);
	side = (ranks + group - 1) / group;
	volumes = mem_zeroed(side * side, sizeof(*volumes));
	vec_each (pair, &communication->pairs) {
		struct volume *volume = &volumes[pair->from / group * side + pair->to / group];

		volume->messages += pair->volume.messages;
		volume->bytes += pair->volume.bytes;
	}
	for (size_t i = 0; i < side * side; i++)
		if (volumes[i].messages)
			json_append_all(cells, i, volumes[i].messages, volumes[i].bytes);
	free(volumes);
	return json_pack("{sI sI so}", "ranks", (json_int_t)ranks, "group", (json_int_t)group,
	                 "cells", cells);
}

static int compare_sites(const void *a, const void *b)
{
	const struct mpi_site *x = *(const struct mpi_site *const *)a;
	const struct mpi_site *y = *(const struct mpi_site *const *)b;

	return x->time != y->time ? ORDER(y->time, x->time) : ORDER(x, y);
}

static json_t *sites_json(struct page *page, const struct communication *communication)
{
	VEC(const struct mpi_site *) order = { 0 };
	json_t *sites = json_array();

	vec_each (site, &communication->sites)
		vec_push(&order, site);
	vec_sort(&order, compare_sites);
	for (size_t i = 0; i < order.count && (i < SITES_MAX || page->options->full); i++) {
		const struct mpi_site *site = order.items[i];
		json_t *row =
			json_pack("[oo]", json_of_text(site->call), page_file(page, site->file));

		json_append_all(row, site->line, site->routine, site->calls, site->time, site->wait,
		                site->bytes);
		json_array_append_new(sites, row);
	}
	vec_free(&order);
	return sites;
}

static json_t *delays_json(const struct communication *communication)
{
	json_t *delays = json_array();

	for (size_t i = 0; i < MIN(communication->delays.count, DELAYS_MAX); i++) {
		const struct delay *delay = &communication->delays.items[i];
		const struct mpi_site *site = &communication->sites.items[delay->site];
		json_t *row = json_pack("[o]", json_of_text(site->call));

		json_append_all(row, site->routine, site->line, delay->late_rank,
		                delay->busy_routine == TRACE_NONE ? NOT_MEASURED
		                                                  : delay->busy_routine,
		                delay->time);
		json_array_append_new(delays, row);
	}
	return delays;
}

json_t *messages_section(struct page *page, const struct communication *communication)
{
	json_t *sizes;

	if (!communication->sites.count && !communication->pairs.count)
		return json_null();
	sizes = json_array();
	for (size_t i = 0; i < SIZE_CLASSES; i++)
		if (communication->sizes[i].messages)
			json_append_all(sizes, i, communication->sizes[i].messages,
			                communication->sizes[i].bytes);
	return json_pack("{sb so so so sI so}", "hasEvents", communication->has_events, "matrix",
	                 matrix_json(communication), "sizes", sizes, "sites",
	                 sites_json(page, communication), "siteCount",
	                 (json_int_t)communication->sites.count, "delays",
	                 delays_json(communication));
}
