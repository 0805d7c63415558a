#include "formats/otf2/digest.h"

#include <ctype.h>
#include <inttypes.h>

#include "formats/base/order.h"

#define TIME_MAX (UINT64_C(1) << 62)

void digest_add(struct digest *digest, const struct sample *sample)
{
	struct sample total = { .context = sample->context, .weights = sample->weights };
	size_t kept = 0;

	vec_each (other, &digest->totals) {
		if (other->context == total.context)
			weights_add(&total.weights, &other->weights);
		else
			digest->totals.items[kept++] = *other;
	}
	digest->totals.count = kept;
	vec_push(&digest->totals, total);
	digest->end = MAX(digest->end, sample->time);
}

const char *digest_spell(struct trace *trace, const struct digest *digest,
                         const struct location *location)
{
	char *text = mem_format("%u %u %" PRIu64, location->number, location->later_threads + 1,
	                        digest->end);
	const char *whole;

	vec_each (total, &digest->totals) {
		char *longer = mem_format("%s %u %" PRIu64 " %" PRIu64 " %" PRIu64, text,
		                          total->context, total->weights.cpu,
		                          total->weights.blocked, total->weights.preempted);

		free(text);
		text = longer;
	}
	whole = pool_format(&trace->strings, "%s;%s", text, location->name);
	free(text);
	return whole;
}

static bool take_numbers(const char **text, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end;

		if (!isdigit((unsigned char)**text) ||
		    (numbers[i] = strtoull(*text, &end, 10)) > TIME_MAX)
			return false;
		*text = end + (*end == ' ');
	}
	return true;
}

bool digest_parse(struct trace *trace, const char *text, struct digest *digest,
                  struct location *location)
{
	uint64_t head[3], row[4], sum = 0;

	if (!take_numbers(&text, head, COUNT_OF(head)) || !head[1] || head[1] > INT32_MAX)
		return false;
	location->number = head[0];
	location->later_threads = head[1] - 1;
	digest->end = head[2];
	while (*text != ';' && take_numbers(&text, row, COUNT_OF(row)) &&
	       (sum += row[1] + row[2] + row[3]) < TIME_MAX)
		vec_push(&digest->totals, (struct sample){ .context = row[0],
		                                           .weights = { .cpu = row[1],
		                                                        .blocked = row[2],
		                                                        .preempted = row[3] } });
	if (*text != ';' || !digest->totals.count) {
		vec_free(&digest->totals);
		return false;
	}
	location->name = trace_text(trace, text + 1);
	return true;
}
