#include "record/symbols/branches.h"

#include "record/symbols/instruction_set.h"

/* NULL for any other code, such as a GPU's, and where only a debug file is at hand. */
static const struct instruction_set *instructions_of(const struct image *image)
{
	static const struct instruction_set *const sets[] = { &x86_64_instructions,
		                                              &aarch64_instructions };
	GElf_Ehdr header;

	for (size_t i = 0; i < COUNT_OF(sets) && gelf_getehdr(image->file.elf, &header); i++)
		if (sets[i]->machine == header.e_machine)
			return sets[i];
	return NULL;
}

void branches_find(struct image *image, uint64_t low, uint64_t high, struct branches *found)
{
	const struct instruction_set *set = instructions_of(image);

	if (set)
		set->find(image, low, high, found);
}

uint64_t branches_resume_at(const struct image *image, uint64_t address)
{
	const struct instruction_set *set = instructions_of(image);

	return set ? set->resume_at(image, address) : address;
}

const struct elf_symbol *branches_find_user(struct image *image, uint64_t target)
{
	const struct instruction_set *set = instructions_of(image);

	return set ? set->find_user(image, target) : NULL;
}
