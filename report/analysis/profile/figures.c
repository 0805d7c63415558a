#include "report/analysis/profile/figures.h"

const char *figure_title(enum figure figure)
{
#define X(id, key, title, unit, needs) title,
	static const char *const titles[] = { FIGURES(X) };
#undef X

	return titles[figure];
}

struct figures figures_unknown(void)
{
	struct figures figures;

	for (int i = 0; i < FIGURE_COUNT; i++)
		figures.of[i] = NOT_MEASURED;
	return figures;
}

void figures_add(struct figures *sum, const struct figures *term)
{
	for (int i = 0; i < FIGURE_COUNT; i++)
		if (term->of[i] != NOT_MEASURED)
			sum->of[i] = measured_or_0(sum->of[i]) + term->of[i];
}

bool figures_are_empty(const struct figures *figures)
{
	for (int i = 0; i < FIGURE_COUNT; i++)
		if (measured_or_0(figures->of[i]))
			return false;
	return true;
}

uint64_t figures_in_others_kernels(const struct figures *figures)
{
	uint64_t device = measured_or_0(figures->of[FIGURE_DEVICE]);
	uint64_t launched = measured_or_0(figures->of[FIGURE_KERNEL]);

	return device > launched ? device - launched : 0;
}

uint64_t figures_busy(const struct figures *figures)
{
	return measured_or_0(figures->of[FIGURE_WALL]) - measured_or_0(figures->of[FIGURE_MPI]) -
	       measured_or_0(figures->of[FIGURE_OMP_WAIT]);
}
