/* The prompt of classic pgprof, on a terminal or from a pipe. */
#include <dlfcn.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "report/shell/commands.h"

#define PROMPT "pgprof> "

/* libedit is loaded only here, so that no other command waits for it or needs it installed. */
struct editor {
	char *(*read_line)(const char *prompt);
	int (*add_history)(const char *line);
};

static struct editor load_editor(void)
{
	static const char *const names[] = { "libedit.so.2", "libedit.so.0", "libedit.so" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		void *library = dlopen(names[i], RTLD_NOW);
		struct editor editor = { 0 };

		if (library)
			editor = (struct editor){ dlsym(library, "readline"),
				                  dlsym(library, "add_history") };
		if (editor.read_line && editor.add_history) {
			setlocale(LC_CTYPE, "");
			return editor;
		}
	}
	return (struct editor){ 0 };
}

/* NULL at the end of input. The caller frees the line. */
static char *next_line(const struct editor *editor)
{
	char *line = NULL;
	size_t size = 0;

	if (editor->read_line) {
		fflush(stdout);
		line = editor->read_line(PROMPT);
		if (line && *line)
			editor->add_history(line);
		return line;
	}
	fputs(PROMPT, stdout);
	fflush(stdout);
	if (getline(&line, &size, stdin) < 0) {
		free(line);
		return NULL;
	}
	line[strcspn(line, "\r\n")] = '\0';
	if (!isatty(STDIN_FILENO)) /* where a terminal would have echoed the line's end */
		putchar('\n');
	return line;
}

/* A mistake at a terminal is put right there. One in a script fails the run when it ends. */
static void converse(struct session *session)
{
	bool interactive = isatty(STDIN_FILENO);
	struct editor editor = { 0 };
	struct error error;
	char *line;

	if (interactive && isatty(STDOUT_FILENO))
		editor = load_editor();
	while (!session->finished && (line = next_line(&editor))) {
		if (session_run(session, line, &error)) {
			fflush(stdout);
			say("%s", error.text);
			if (!interactive)
				session->report->status = STATUS_BAD_USAGE;
		}
		free(line);
	}
	if (!session->finished)
		putchar('\n');
}

static int run(struct report *report, struct error *error)
{
	struct session session = { .report = report };
	int result;

	if (report->output_path) {
		report->status = STATUS_BAD_USAGE;
		return error_set(error, "shell takes no -o; at its prompt, type: print > FILE");
	}
	result = session_load(&session, report->operands[0], error);
	if (!result)
		converse(&session);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = error_set(error, "cannot write to standard output");
	vec_free(&session.history);
	pool_free(&session.texts);
	return result;
}

const struct view shell_view = {
	.name = "shell",
	.operands = "[TRACE]",
	.summary = "classic pgprof's prompt: print, sort, select, display and the rest",
	.max_operands = 1,
	.own_output = true,
	.run = run,
};
