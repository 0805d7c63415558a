/* The variables by which accrecord instructs the agent. Child processes inherit them. */
#ifndef ACCPROF_COMMON_ENVIRONMENT_H
#define ACCPROF_COMMON_ENVIRONMENT_H

#define DEFAULT_RATE 250
#define MAX_RATE 10000

/* The libraries in PREFIX/lib/accprof. LD_PRELOAD names the filter, which brings the agent. */
#define LIBRARY_PREFIX "libaccprof-"
#define AGENT_NAME LIBRARY_PREFIX "agent.so"
#define FILTER_NAME LIBRARY_PREFIX "preload.so"
#define TOOL_NAME LIBRARY_PREFIX "tool.so"

#define ENV_PREFIX "ACCPROF_"
#define ENV_SPOOL "ACCPROF_SPOOL" /* absolute folder; without it the agent does nothing */
/* The folder to make and use on a host that does not share that one. It ends in the run's id. */
#define ENV_LOCAL_SPOOL "ACCPROF_LOCAL_SPOOL"
/* "PID:NS:DATE_NS:HOST": the program's process, and when and where it started */
#define ENV_LAUNCH "ACCPROF_LAUNCH"
#define ENV_SHELL "ACCPROF_SHELL" /* "JOB.STEP" of the srun --pty in whose shell accrecord runs */
#define ENV_APART "ACCPROF_APART" /* the ranks were given traces of their own */
#define ENV_WORLD "ACCPROF_WORLD" /* a number for the processes of one MPI_Comm_spawn */
#define ENV_RATE "ACCPROF_RATE"   /* samples a second */
#define ENV_DELAY "ACCPROF_DELAY_NS"
#define ENV_DURATION "ACCPROF_DURATION_NS"
#define ENV_PAUSED "ACCPROF_PAUSED"     /* off until the program switches it on */
#define ENV_MAX_SIZE "ACCPROF_MAX_SIZE" /* bytes a process */
#define ENV_SUMMARY "ACCPROF_SUMMARY"
#define ENV_TIME_CALLS "ACCPROF_TIME_CALLS"   /* pairs of file size and address, in hex */
#define ENV_OWN_CODE "ACCPROF_OWN_CODE"       /* libraries and folders, one on each line */
#define ENV_BUFFERED "ACCPROF_BUFFERED"       /* treat the disk as a network file system */
#define ENV_OWN_MODULES "ACCPROF_OWN_MODULES" /* do without _dl_find_object, as on glibc 2.34 */
#define ENV_CORE_WEIGHT "ACCPROF_CORE_WEIGHT" /* count each busy core as so many, for tests */

#define ENV_CUPTI "ACCPROF_CUPTI" /* set by the user: libcupti.so, its folder, or its toolkit */
#define ENV_REQUIRE_GPU "ACCPROF_REQUIRE_GPU" /* end a program whose GPU cannot be measured */
#define ENV_NO_GPU_SAMPLES "ACCPROF_NO_GPU_SAMPLES"
#define ENV_GPU_COUNTERS "ACCPROF_GPU_COUNTERS"
#define ENV_EVERY_MIGRATION "ACCPROF_EVERY_MIGRATION"
#define ENV_NOTIFY "ACCPROF_NOTIFY" /* the mask of ACC_NOTIFY */
#define ENV_SYNCHRONOUS "ACCPROF_SYNCHRONOUS"
#define ENV_DEBUG "ACCPROF_DEBUG"
#define ENV_LOG "ACCPROF_LOG" /* absolute file for the live output, in place of stderr */

#endif
