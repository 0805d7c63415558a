#include "record/common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "record/common/exit_status.h"

/* 0, or the errno that exec would give. */
static int why_not_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return S_ISREG(status.st_mode) && !access(path, X_OK) ? 0 : EACCES;
}

static int search_path(const char *name, char **path)
{
	const char *folders = getenv("PATH"), *end;
	int cause = ENOENT;

	for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder = end + 1) {
		int obstacle;

		end = strchrnul(folder, ':');
		*path = mem_format("%.*s%s/%s", (int)(end - folder), folder,
		                   end == folder ? "." : "", name);
		obstacle = why_not_runnable(*path);
		if (!obstacle)
			return 0;
		if (obstacle == EACCES && !access(*path, F_OK))
			cause = obstacle;
		free(*path);
		*path = NULL;
		if (!*end)
			return cause;
	}
}

int program_find(const char *name, char **path, struct error *error)
{
	bool is_path = strchr(name, '/');
	int cause = is_path ? why_not_runnable(name) : search_path(name, path);

	if (!cause) {
		if (is_path)
			*path = mem_strdup(name);
		return 0;
	}
	if (cause == ENOENT && !is_path && !why_not_runnable(name))
		error_format(error, "%s: command not found; for the one in this folder type ./%s",
		             name, name);
	else if (cause == ENOENT)
		error_format(error, "%s: %s; check the program's name and path", name,
		             is_path ? "no such file" : "command not found");
	else
		error_format(error, "cannot run %s: %s%s", name, strerror(cause),
		             cause == EACCES ? "; make it executable with chmod +x" : "");
	return cause == ENOENT || cause == ENOTDIR ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

enum linkage { NOT_ELF, DYNAMIC, STATIC, NARROW, FOREIGN, MUSL };

/* The linker's name for the header of this command. */
extern const Elf64_Ehdr __ehdr_start;

/* Of the files that run with no loader, only the loader has a library's name. */
static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
	Elf_Data *entries =
		elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return true;
	return false;
}

static bool names_musl(Elf *elf, const GElf_Phdr *loader)
{
	Elf_Data *path =
		elf_getdata_rawchunk(elf, (int64_t)loader->p_offset, loader->p_filesz, ELF_T_BYTE);

	return path && memmem(path->d_buf, path->d_size, "ld-musl", strlen("ld-musl"));
}

static enum linkage read_linkage(Elf *elf)
{
	size_t count = 0;
	GElf_Ehdr header;
	GElf_Phdr part;

	if (!elf || elf_kind(elf) != ELF_K_ELF)
		return NOT_ELF;
	if (gelf_getclass(elf) != ELFCLASS64)
		return NARROW;
	if (gelf_getehdr(elf, &header) && header.e_machine != __ehdr_start.e_machine)
		return FOREIGN;
	elf_getphdrnum(elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(elf, i, &part); i++) {
		if (part.p_type == PT_INTERP)
			return names_musl(elf, &part) ? MUSL : DYNAMIC;
		if (part.p_type == PT_DYNAMIC && has_soname(elf, &part))
			return DYNAMIC;
	}
	return STATIC;
}

static enum linkage linkage_of(const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	enum linkage linkage;
	Elf *elf;

	if (file < 0)
		return NOT_ELF;
	elf_version(EV_CURRENT);
	elf = elf_begin(file, ELF_C_READ, NULL);
	linkage = read_linkage(elf);
	elf_end(elf);
	close(file);
	return linkage;
}

static bool gains_privilege(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

const char *program_obstacle(const char *path)
{
	enum linkage linkage = linkage_of(path);

	if (linkage == STATIC)
		return "it is statically linked, so the recorder cannot be loaded into it; link it "
		       "without -static";
	if (linkage == NARROW)
		return "it is a 32-bit program; build it for 64 bits";
	if (linkage == FOREIGN)
		return "it is built for another kind of processor; record it with an accprof that "
		       "was built for that kind";
	if (linkage == MUSL)
		return "it uses the C library musl, and the recorder needs glibc; link it with "
		       "glibc";
	if (linkage == DYNAMIC && gains_privilege(path))
		return "it is setuid, setgid or has capabilities, so the loader refuses the "
		       "recorder; record a plain copy of it";
	return NULL;
}

static bool is_named(const char *path, const char *const *prefixes)
{
	const char *name = basename(path);

	for (; *prefixes; prefixes++)
		if (!strncmp(name, *prefixes, strlen(*prefixes)) &&
		    strchr(".", name[strlen(*prefixes)]))
			return true;
	return false;
}

bool program_is_parallel_launcher(const char *path)
{
	static const char *const launchers[] = { "mpirun", "mpiexec", "orterun", "prterun",
		                                 "srun",   "aprun",   "jsrun",   NULL };

	return is_named(path, launchers);
}

static bool is_launcher(const char *word)
{
	static const char *const wrappers[] = { "env",  "numactl", "taskset", "nice", "timeout",
		                                "time", "stdbuf",  "setarch", NULL };

	return program_is_parallel_launcher(word) || is_named(word, wrappers);
}

const char *program_name(char *const *command)
{
	const char *name = command[0];
	bool wraps = is_launcher(name) || (strchr(name, '/') && linkage_of(name) == NOT_ELF);

	for (char *const *word = command + 1; wraps && *word; word++) {
		if (strchr(*word, '/') && !why_not_runnable(*word) && !is_launcher(*word)) {
			name = *word;
			wraps = linkage_of(name) == NOT_ELF;
		}
	}
	return basename(name);
}

bool program_is_open_mpi_launcher(const char *path)
{
	static const char *const names[] = { "orterun", "prterun", NULL };
	char *real = realpath(path, NULL), *sibling;
	bool found = real && is_named(real, names);

	/* Version 5's mpirun is a file of its own. */
	if (real && !found && !strcmp(basename(real), "mpirun")) {
		sibling = mem_format("%.*sompi_info", (int)(basename(real) - real), real);
		found = !access(sibling, X_OK);
		free(sibling);
	}
	free(real);
	return found;
}
