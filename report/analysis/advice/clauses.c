/* Writes a directive with its clauses. */
#include "report/analysis/advice/advisor.h"

enum { FREE_WIDTH = 90 };

/* A line is broken between clauses, so that a list which is too long becomes several. */
const char *phrase_clauses(struct advisor *advisor, uint32_t routine, const char *line,
                           const struct clauses *clauses)
{
	const struct routine *owner = advisor_routine(advisor, routine);
	bool is_fixed = routine_is_fortran(owner) && fortran_is_fixed_form(owner->file);
	const char *fresh = is_fixed ? "\n@&" : "< &\n@&| \\\n   >", *done = "", *close = "";

	vec_each (clause, &clauses->all) {
		if (strlen(line) + strlen(clause->variable) + strlen(clause->start) +
		            strlen(") ) &") >
		    (is_fixed ? FORTRAN_FIXED_WIDTH : FREE_WIDTH)) {
			done = phrase(advisor, "%s%s%s", done, line, close);
			line = phrase(advisor, "%s %s%s",
			              phrase_code(advisor, routine, fresh, fresh), clause->start,
			              clause->variable);
		} else if (*close && !strcmp(clause->start, clause[-1].start)) {
			line = phrase(advisor, "%s, %s", line, clause->variable);
		} else {
			line = phrase(advisor, "%s%s %s%s", line, close, clause->start,
			              clause->variable);
		}
		close = ")";
	}
	return phrase(advisor, "%s%s%s", done, line, close);
}
