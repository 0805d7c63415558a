#include "formats/otf2/library.h"

#include <otf2/otf2.h>
#include <setjmp.h>

static struct {
	const char *failure;
	jmp_buf *exit;
	enum library_escape escape;
} library;

static OTF2_ErrorCode on_error(void *user, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
	if (code == OTF2_WARNING || code == OTF2_DEPRECATED)
		return code;
	if (!library.failure)
		library.failure = OTF2_Error_GetDescription(code);
	if (library.exit && (code == OTF2_ABORT || library.escape == ESCAPE_ON_FAILURE))
		longjmp(*library.exit, 1);
	return code;
}

const char *library_failure(void)
{
	return library.failure;
}

bool library_run(void (*work)(void *user), void *user, enum library_escape escape)
{
	jmp_buf exit;

	library.failure = NULL;
	OTF2_Error_RegisterCallback(on_error, NULL); /* which also silences the library */
	library.escape = escape;
	library.exit = &exit;
	if (!setjmp(exit))
		work(user);
	library.exit = NULL;
	return !library.failure;
}
