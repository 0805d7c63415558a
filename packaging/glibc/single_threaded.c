/* From glibc 2.32, libstdc++ skips atomic operations while this is set. Zero is always right. */
char __libc_single_threaded;
