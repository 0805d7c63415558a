/* MD5 (RFC 1321), which is how DWARF 5 identifies the text of a source file. */
#ifndef ACCPROF_BASE_MD5_H
#define ACCPROF_BASE_MD5_H

#include <stddef.h>
#include <stdint.h>

enum { MD5_BYTES = 16 };

struct md5_text {
	char text[2 * MD5_BYTES + 1];
};

/* Both give lower-case hexadecimal. */
struct md5_text md5_of(const void *data, size_t size);
struct md5_text md5_spell(const uint8_t digest[MD5_BYTES]);

#endif
