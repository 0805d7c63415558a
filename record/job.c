/* Tells one run from the next, without any word between ranks. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/md5.h"
#include "formats/base/memory.h"
#include "record/common/process_state.h"
#include "record/directory.h"

/* MPICH's launcher exports no job id, but tells its proxies on all nodes one address to call. */
static char *hydra_address(void)
{
	const char *descriptor = getenv("PMI_FD");
	struct ucred proxy;
	socklen_t size = sizeof(proxy);
	char path[64], *word = NULL;
	size_t capacity = 0;
	bool found = false;
	FILE *words;

	if (!descriptor ||
	    getsockopt(strtol(descriptor, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &size))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/cmdline", proxy.pid);
	words = fopen(path, "re");
	if (!words)
		return NULL;
	while (!found && getdelim(&word, &capacity, '\0', words) > 0)
		found = !strcmp(word, "--control-port") &&
		        getdelim(&word, &capacity, '\0', words) > 0;
	fclose(words);
	if (found)
		return word;
	free(word);
	return NULL;
}

/* A text that all ranks of this run compute alike, and other runs almost never. */
static char *job_token(const struct recording *recording)
{
	static const char *const variables[] = {
		"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
		"PMI_KVSNAME",    "PMI_JOBID",
		"PALS_APID",      "FLUX_JOB_ID",
		"SLURM_JOB_ID",   "SLURM_RESTART_COUNT"
	};
	char *token = NULL, *address;
	struct timespec now;
	size_t size;
	FILE *text;

	if (!recording->is_rank) {
		clock_gettime(CLOCK_REALTIME, &now);
		return mem_format("%s %d %ld.%09ld", host_name(), getpid(), (long)now.tv_sec,
		                  now.tv_nsec);
	}
	text = open_memstream(&token, &size);
	if (!text)
		return mem_strdup("");
	fprintf(text, "%u", recording->place.ranks);
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		fprintf(text, " %s", getenv(variables[i]) ?: "-");
	address = hydra_address();
	/* Under mpirun, only the ranks on other nodes are inside a Slurm step. */
	if (address)
		fprintf(text, " %s", address);
	else if (!getenv("OMPI_COMM_WORLD_RANK"))
		fprintf(text, " %s", getenv("SLURM_STEP_ID") ?: "-");
	free(address);
	fclose(text);
	return token;
}

void job_identify(struct recording *recording)
{
	char *token = job_token(recording);

	snprintf(recording->id, sizeof(recording->id), "%.*s", RUN_ID_SIZE - 1,
	         md5_of(token, strlen(token)).text);
	free(token);
}
